"""Finds a row's counterparts in another source: a file of labels, or another judge's run."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace

from sightjudge.analysis.judged import Judged, split
from sightjudge.records import InputError


def with_labels(rows: Sequence[Judged], labels: Sequence[Judged]) -> list[Judged]:
    """The rows, with labels from `labels` in place of their own. Repeated ids are more raters."""
    key = _common_key(rows, labels)
    found = split(labels, key)
    _refuse_ambiguity([row for row in rows if key(row) in found], key, "The verdicts have")
    return [
        replace(row, human=tuple(x for match in found.get(key(row), ()) for x in match.human))
        for row in rows
    ]


def partners(rows: Sequence[Judged], others: Sequence[Judged]) -> list[Judged | None]:
    """For each row, the row of `others` about the same case, if there is one."""
    key = _common_key(rows, others)
    _refuse_ambiguity(rows, key, "The verdicts have")
    _refuse_ambiguity(others, key, "The other judge's verdicts have")
    found = split(others, key)
    return [_partner(row, found.get(key(row), ())) for row in rows]


def _partner(row: Judged, matches: Sequence[Judged]) -> Judged | None:
    if len(matches) > 1:
        raise InputError(
            f"The other judge has verdicts on the id {row.id!r} under several rubrics. "
            "Choose one with --rubric."
        )
    return matches[0] if matches else None


def _common_key(rows: Sequence[Judged], others: Sequence[Judged]) -> Callable[[Judged], Hashable]:
    """The id, with the models, responses and rubric where both sides give them.

    So a response that was edited between the two never inherits the other's label or verdict.
    """
    sides = (rows, others)
    names = [
        name
        for name in ("models", "responses", "rubric")
        if all(any(getattr(row, name) for row in side) for side in sides)
    ]
    # Two runs with one rubric each may be set side by side to compare those rubrics.
    if "rubric" in names and all(len({row.rubric for row in side}) == 1 for side in sides):
        names.remove("rubric")

    def key(row: Judged) -> Hashable:
        # A trip through a spreadsheet can change white space, and put a quote before a formula.
        texts = tuple("".join(text.split()).lstrip("'") for text in row.responses)
        parts = {"models": row.models, "responses": texts, "rubric": row.rubric}
        return row.id, *(parts[name] for name in names)

    return key


def _refuse_ambiguity(
    rows: Sequence[Judged], key: Callable[[Judged], Hashable], whose: str
) -> None:
    for same in split(rows, lambda row: (key(row), row.rubric)).values():
        if len(same) > 1:
            raise InputError(
                f"{whose} {len(same)} rows with the id {same[0].id!r}, so they cannot be matched. "
                "Give both sides a `model` column, or give each row an id of its own."
            )
