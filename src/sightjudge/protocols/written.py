"""The `feedback` and `direct` protocols, in which the judge writes its verdict."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from sightjudge.protocols.probabilities import NO_PROBABILITIES, answer_probabilities
from sightjudge.protocols.reading.reply import read_reply
from sightjudge.protocols.reading.tokens import verdict_token
from sightjudge.protocols.templates import fill
from sightjudge.records import (
    Case,
    Comparison,
    Example,
    Failure,
    InputError,
    Outcome,
    Ranking,
    Reply,
    Request,
    Sampling,
    Score,
    Target,
    Task,
    Token,
    Verdict,
    Winner,
)

_SCORES = ("1", "2", "3", "4", "5")
_ANSWERS: dict[Task, tuple[str, ...]] = {"score": _SCORES, "compare": ("A", "B", "C"), "rank": ()}
_WINNERS: dict[str, Winner] = {"A": "A", "B": "B", "tie": "tie"}
_NEARLY_CERTAIN = math.log(0.99)


@dataclass(frozen=True, slots=True, kw_only=True)
class Written:
    """One request a case. With feedback, this is the protocol of Prometheus-Vision."""

    prompts: Mapping[Task, str]
    with_feedback: bool
    sampling: Sampling
    images: bool
    """Whether the judge is shown the images."""
    probabilities: bool
    """Whether to ask for the probabilities of the verdict."""

    def requests(self, case: Case) -> Sequence[Request]:
        weighed = self.probabilities and case.task != "rank"
        request = Request(
            parts=fill(self.prompts[case.task], case if self.images else replace(case, images=())),
            sampling=self.sampling,
            answers=() if self.with_feedback else _ANSWERS[case.task],
            probabilities="wanted" if weighed else "no",
            repeat=case.repeat,
        )
        return (request,)

    def verdict(self, case: Case, replies: Sequence[Reply]) -> Outcome:
        (request,), (reply,) = self.requests(case), replies
        prompt = "".join(part for part in request.parts if isinstance(part, str))
        reading = read_reply(reply, case, prompt)
        if isinstance(reading, Failure):
            return replace(reading, replies=(_with_only(reply, None),))
        weighed = request.probabilities != "no"
        token = verdict_token(reply, reading) if weighed else None
        shares = _shares(token, reading.verdict, case.task) if token else None
        return replace(
            _verdict(case.task, reading.verdict, shares),
            feedback=reading.feedback,
            confidence=shares[reading.verdict] if shares else None,
            replies=(_with_only(reply, token),),
            notes=(NO_PROBABILITIES,) if weighed and not shares else (),
        )

    def examples(self, case: Case, target: Target) -> Sequence[Example]:
        (request,) = self.requests(case)
        if not 1 <= target.score <= 5:
            raise InputError(f"A score to learn must be from 1 to 5, and one is {target.score}.")
        if self.with_feedback:
            verdict = f"[RESULT] {math.floor(target.score + 0.5)}"
            text = f"{(target.feedback or '').strip()}\n{verdict}".lstrip()
            return (Example(request=request, text=text),)
        # A mean of raters is shared between its two neighbours, so that it is the expected score.
        weights = tuple(max(0.0, 1 - abs(target.score - int(score))) for score in _SCORES)
        return (Example(request=request, weights=weights),)


def _with_only(reply: Reply, token: Token | None) -> Reply:
    """Alternatives for every word of feedback would be nearly all of a run folder's bytes."""
    return replace(reply, tokens=(token,) if token else ())


def _shares(token: Token, verdict: str, task: Task) -> dict[str, float] | None:
    """The probability of each verdict, at the place where the judge gave its own."""
    if len(token.alternatives) == 1 and token.alternatives[0][1] < _NEARLY_CERTAIN:
        return None  # Where the rest of the probability lies is unknown.
    shares = answer_probabilities(token, _SCORES if task == "score" else (*_WINNERS, "C"))
    if shares and task == "compare":
        shares["tie"] += shares.pop("C")
    return shares if shares and shares[verdict] > 0 else None


def _verdict(task: Task, verdict: str, shares: Mapping[str, float] | None) -> Verdict:
    if task == "rank":
        return Ranking(ranking=verdict)
    if task == "score":
        expected = sum(int(score) * share for score, share in shares.items()) if shares else None
        return Score(score=int(verdict), expected=expected and min(5.0, max(1.0, expected)))
    # Without probabilities the one vote is all there is, and the verdict's note says so.
    shares = shares or {winner: float(winner == verdict) for winner in _WINNERS}
    return Comparison(
        winner=_WINNERS[verdict], p_a=shares["A"], p_b=shares["B"], p_tie=shares["tie"]
    )
