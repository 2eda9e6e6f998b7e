"""A run's verdicts as flat rows."""

from collections.abc import Iterable, Iterator
from typing import Any

from sightjudge.judges.spec import JudgeSpec, without_calibration
from sightjudge.records import Failure, Item, Outcome, Score, Task
from sightjudge.runs.cases import Result

VERDICT_COLUMNS: dict[Task, dict[str, type]] = {
    "score": {"score": int, "expected": float},
    "compare": {"winner": str, "p_a": float, "p_b": float, "p_tie": float, "orders_disagree": bool},
    "rank": {"ranking": str, "orders_disagree": bool},
}
"""Each task's own columns, with their types. They are named as the verdict's fields are."""

CALIBRATED_COLUMNS: dict[str, type] = {
    "calibrated": float,
    "calibrated_low": float,
    "calibrated_high": float,
    "passed": bool,
}


def verdict_fields(outcome: Outcome | None, task: Task) -> dict[str, Any]:
    """`status`, `error`, `feedback` and the task's fields (null with no verdict), and `notes`."""
    notes = list(outcome.all_notes) if outcome else []
    if outcome is None or isinstance(outcome, Failure):
        return {
            "status": "failed" if outcome else "pending",
            "error": f"{outcome.reason}: {outcome.message}" if outcome else None,
            **dict.fromkeys(["feedback", *VERDICT_COLUMNS[task]]),
            "notes": notes,
        }
    fields = {name: getattr(outcome, name) for name in VERDICT_COLUMNS[task]}
    if isinstance(outcome, Score) and (outcome.calibrated, outcome.passed) != (None, None):
        low, high = outcome.interval or (None, None)
        values = (outcome.calibrated, low, high, outcome.passed)
        fields.update(zip(CALIBRATED_COLUMNS, values, strict=True))
    return {"status": "ok", "error": None, "feedback": outcome.feedback, **fields, "notes": notes}


def export_row(item: Item, outcome: Outcome | None, *, calibrated: bool = False) -> dict[str, Any]:
    """The verdict, then the input's columns. `calibrated` gives a failure those columns too."""
    row: dict[str, Any] = {"id": item.id, "rubric": item.case.rubric.name}
    row |= verdict_fields(outcome, item.case.task)
    if calibrated:
        row |= {name: row.get(name) for name in CALIBRATED_COLUMNS}
    row["notes"] = row.pop("notes")  # Last of the verdict's columns, whichever those are.
    judged = _what_was_judged(item)
    row |= judged
    for name, value in item.columns.items():
        if (name == "id" and str(value) == item.id) or (name in judged and value == judged[name]):
            continue
        column = name
        while column in row or (column != name and column in item.columns):
            column = f"input_{column}"
        row[column] = value
    return row


def export_rows(results: Iterable[Result], spec: JudgeSpec) -> Iterator[dict[str, Any]]:
    """Rows for the results of the judge `spec`. If it is calibrated, all have those columns."""
    calibrated = without_calibration(spec) != spec
    return (export_row(each.item, each.outcome, calibrated=calibrated) for each in results)


def _what_was_judged(item: Item) -> dict[str, Any]:
    """The case under the usual column names, whatever the input called them."""
    case = item.case
    single = case.task == "score"
    columns: dict[str, Any] = {"instruction": case.instruction}
    if single:
        columns["response"] = case.responses[0] if case.responses else None
    else:
        columns["responses"] = list(case.responses)
    name = "model" if single else "models"
    if item.models and name not in item.columns:
        columns[name] = item.models[0] if single else list(item.models)
    return columns
