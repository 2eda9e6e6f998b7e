"""One light record for a judged row, whether it comes from a run or from a file of verdicts."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import median
from typing import Any, TypeVar

from sightjudge.records import LETTERS, Comparison, Failure, InputError, Outcome, Ranking, Score
from sightjudge.runs.folder import Result

OWN_RUBRICS = "each case's own rubric"
Key = TypeVar("Key")
Row = TypeVar("Row")


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Judged:
    """A verdict, with what the analyses need of its case. The raw replies are left behind."""

    id: str
    rubric: str = ""
    image: Hashable = None
    """Equal for rows about the same image or images. None where no image is known."""
    instruction: str = ""
    responses: tuple[str, ...] = ()
    models: tuple[str, ...] = ()
    group: str | None = None
    human: tuple[Any, ...] = ()
    """One label for each rater, as in `Item.human`."""
    columns: Mapping[str, Any] = field(default_factory=dict)
    verdict: Any = None
    """The score, the winner or the ranking. None if the case failed or is not judged yet."""
    expected: float | None = None
    margin: float | None = None
    """For a pair with probabilities: `p_a - p_b`."""
    feedback: str = ""
    failed: bool = False

    def score(self, expected: bool) -> float:
        return float(self.expected if expected and self.expected is not None else self.verdict)


def as_judged(results: Iterable[Result | Judged]) -> list[Judged]:
    return [row if isinstance(row, Judged) else from_result(row) for row in results]


def from_result(result: Result) -> Judged:
    item, case, outcome = result.item, result.item.case, result.outcome
    return Judged(
        id=item.id,
        rubric=case.rubric.name,
        image=tuple(image.source for image in case.images) or None,
        instruction=case.instruction,
        responses=case.responses,
        models=item.models,
        group=item.group,
        human=item.human,
        columns=item.columns,
        verdict=verdict_of(outcome),
        expected=outcome.expected if isinstance(outcome, Score) else None,
        margin=_margin(outcome),
        feedback=getattr(outcome, "feedback", ""),
        failed=isinstance(outcome, Failure),
    )


def verdict_of(outcome: Outcome | None) -> int | str | None:
    """The whole score, the winner or the ranking."""
    match outcome:
        case Score():
            return outcome.score
        case Comparison():
            return outcome.winner
        case Ranking():
            return outcome.ranking
    return None


def _margin(outcome: Outcome | None) -> float | None:
    if isinstance(outcome, Comparison) and outcome.p_a is not None and outcome.p_b is not None:
        return outcome.p_a - outcome.p_b
    return None


def share_won(verdict: str, one: int, other: int) -> float:
    """1 if a winner or a ranking puts response `one` above `other`, 0 if below, and else half."""
    if verdict == "tie":
        return 0.5
    places = [(verdict + LETTERS[index]).index(LETTERS[index]) for index in (one, other)]
    return 0.5 if places[0] == places[1] else float(places[0] < places[1])


def measurable(rows: Iterable[Judged]) -> list[Judged]:
    """The rows that have both a verdict and a label."""
    return [row for row in rows if row.human and row.verdict is not None]


def all_have_expected(rows: Iterable[Judged]) -> bool:
    """Whether every row with a verdict has an expected score. The two kinds are never mixed."""
    found = {row.expected is not None for row in rows if row.verdict is not None}
    return found == {True}


def clusters(rows: Sequence[Judged]) -> list[Hashable]:
    """What to resample: images, or rows where no image is known or all show the same one."""
    if len({row.image for row in rows}) == 1:
        return list(range(len(rows)))
    return [index if row.image is None else row.image for index, row in enumerate(rows)]


def split(rows: Iterable[Row], key: Callable[[Row], Key | None]) -> dict[Key, list[Row]]:
    """The rows by `key`, in order of appearance, without those whose key is None."""
    parts: dict[Key, list[Row]] = {}
    for row in rows:
        if (value := key(row)) is not None:
            parts.setdefault(value, []).append(row)
    return parts


def by_rubric(rows: Sequence[Judged]) -> dict[str, list[Judged]]:
    """The rows of each rubric, since verdicts on different questions must not be pooled.

    Rubrics that were written for single cases, as in Prometheus-Vision, have too few rows to be
    measured apart. They make one part, named `OWN_RUBRICS`.
    """
    parts = split(rows, lambda row: row.rubric)
    if len(parts) >= 3 and median(map(len, parts.values())) <= 5:
        rubrics_of_case = Counter((row.id, row.models) for row in rows)
        if max(rubrics_of_case.values()) == 1:
            return {OWN_RUBRICS: list(rows)}
    return parts


def choose_rubric(rows: Sequence[Judged], name: str | None) -> list[Judged]:
    """The rows of the rubric `name`, or all the rows if it is None."""
    chosen = [row for row in rows if name in (None, row.rubric)]
    if name is not None and not chosen:
        names = ", ".join(list(filter(None, split(rows, lambda row: row.rubric)))[:20])
        raise InputError(f"--rubric: no verdict is on {name!r}. There are: {names or 'none'}.")
    return chosen
