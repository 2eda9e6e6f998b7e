"""The result of comparing a response with a reference."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True, kw_only=True)
class Match:
    """How far a response gives the reference's answer, and why."""

    agreement: float
    """About 1 when right, about 0 when wrong, and between when partly right or unsure."""
    exact: bool
    """Whether a closed answer settled it, and not overlap or paraphrase."""
    reason: str
    """One short line for the user."""


def settled(right: bool, answer: str, reference: str) -> Match:
    """The match of one closed answer."""
    ending = "as in the reference" if right else f"and the reference has {brief(reference)}"
    reason = f"the answer is {brief(answer)}, {ending}"
    return Match(agreement=float(right), exact=True, reason=reason)


def graded(agreement: float, finding: str, reference: str) -> Match:
    """A match that no closed answer settled."""
    reason = f"{finding}; the reference has {brief(reference)}"
    return Match(agreement=min(max(agreement, 0.0), 1.0), exact=False, reason=reason)


def brief(text: str) -> str:
    """The start of a text, on one line."""
    line = " ".join(text.split()).rstrip(".")
    return line if len(line) <= 50 else line[:47] + "..."
