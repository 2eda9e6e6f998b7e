"""Finds a row's counterparts in another source: a file of labels, or another judge's run.

Rows match by id, and by models, responses and rubric where both sides give them. So a response that
was edited between the two never inherits the other's label or verdict.
"""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace

from sightjudge.analysis.judged import Judged, split
from sightjudge.records import InputError

_Key = Callable[[Judged], Hashable]


def with_labels(rows: Sequence[Judged], labels: Sequence[Judged]) -> tuple[list[Judged], int]:
    """The rows with `labels` in place of their own, and how many of those belong to no row.

    Several labels for one row are several raters.
    """
    key = _common_key(rows, labels, by_rubric=True)
    found = split((label for label in labels if label.human), key)
    _refuse_twins([row for row in rows if key(row) in found], lambda row: (key(row), row.rubric))
    labelled = [
        replace(row, human=tuple(x for match in found.get(key(row), ()) for x in match.human))
        for row in rows
    ]
    return labelled, sum(len(found[stray]) for stray in found.keys() - map(key, rows))


def partners(rows: Sequence[Judged], others: Sequence[Judged]) -> dict[Judged, Judged]:
    """For each row, the verdict of `others` on the same case, where there is one."""
    # Two runs with one rubric each may be set side by side, to compare those rubrics.
    several_rubrics = any(len({row.rubric for row in side}) > 1 for side in (rows, others))
    key = _common_key(rows, others, by_rubric=several_rubrics)
    _refuse_twins(rows, lambda row: (key(row), row.rubric))
    _refuse_twins(others, key)
    found = {key(other): other for other in others if other.verdict is not None}
    return {row: other for row in rows if (other := found.get(key(row)))}


def _common_key(rows: Sequence[Judged], others: Sequence[Judged], *, by_rubric: bool) -> _Key:
    names = [
        name
        for name in ("models", "responses", *["rubric"] * by_rubric)
        if all(any(getattr(row, name) for row in side) for side in (rows, others))
    ]

    def key(row: Judged) -> Hashable:
        # A trip through a spreadsheet can change white space, and put a quote before a formula.
        texts = tuple("".join(text.split()).lstrip("'") for text in row.responses)
        parts = {"models": row.models, "responses": texts, "rubric": row.rubric}
        return row.id, *(parts[name] for name in names)

    return key


def _refuse_twins(rows: Sequence[Judged], key: _Key) -> None:
    for same in split(rows, key).values():
        if len(same) > 1:
            raise InputError(
                f"There are verdicts in {len(same)} rows with the id {same[0].id!r}, so the two "
                "sides cannot be matched. Give both the column that tells those rows apart, such "
                "as `model` or `rubric`, or give each row an id of its own."
            )
