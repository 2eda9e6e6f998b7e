"""Cases and verdicts as the JSON that `static/case.js` draws."""

import shlex
from typing import Any

from sightjudge.analysis.judged import verdict_of
from sightjudge.records import Case, Comparison, Failure, Outcome, Rubric, Score, Verdict
from sightjudge.records.scope import limit_notes
from sightjudge.runs.folder import Run

View = dict[str, Any]


def without_blanks(view: View) -> View:
    return {name: value for name, value in view.items() if value not in (None, (), [])}


def command_for(name: str, run: Run) -> str:
    return shlex.join(["sightjudge", name, run.path.as_posix()])


def case_view(case: Case) -> View:
    """The case's text. Its pictures and rubric are the caller's to add."""
    optional = without_blanks({"reference": case.reference, "context": case.context})
    return {"instruction": case.instruction, "responses": case.responses, **optional}


def rubric_view(rubric: Rubric) -> View:
    return {"name": rubric.name, "criterion": rubric.criterion, "levels": rubric.levels}


def verdict_view(outcome: Outcome | None) -> View | None:
    if outcome is None:
        return None
    if isinstance(outcome, Failure):
        return {"failure": reason_text(outcome.reason), "feedback": outcome.message, "details": []}
    claims = [
        {
            "text": claim.text,
            **without_blanks({"fact": claim.fact or None}),
            "response": claim.response,
            "start": claim.start,
            "support": round(claim.support, 2),
            "supported": claim.supported,
        }
        for claim in outcome.claims
    ]
    view: View = {"label": verdict_of(outcome), "feedback": outcome.feedback, "claims": claims}
    view["limits"] = limit_notes(outcome)
    if isinstance(outcome, Score):
        view["value"] = round(outcome.value, 3)
    else:
        view["orders_disagree"] = outcome.orders_disagree
    return without_blanks(view) | {"details": _details(outcome)}


def reason_text(reason: str) -> str:
    return reason.replace("_", " ")


def _details(verdict: Verdict) -> list[str]:
    if isinstance(verdict, Score):
        return _score_details(verdict)
    details = []
    if isinstance(verdict, Comparison):
        chances = {"A": verdict.p_a, "B": verdict.p_b, "tie": verdict.p_tie}
        details += [f"{name} {p:.0%}" for name, p in chances.items() if p is not None]
    if verdict.orders_disagree:
        details.append("changed with the order shown")
    return details


def _score_details(score: Score) -> list[str]:
    details = []
    if score.expected is not None:
        details.append(f"expected {score.expected:.2f}")
    if score.calibrated is not None:
        interval = " ({:.1f} to {:.1f})".format(*score.interval) if score.interval else ""
        details.append(f"calibrated {score.calibrated:.2f}{interval}")
    if score.passed is not None:
        details.append("passes" if score.passed else "does not pass")
    return details
