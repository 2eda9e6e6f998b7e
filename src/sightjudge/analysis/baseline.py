"""Each model against one baseline, on the items that they share."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from itertools import permutations
from statistics import fmean
from typing import Any, NamedTuple

from sightjudge.analysis.bootstrap import Estimate, estimate_mean
from sightjudge.analysis.judged import (
    Judged,
    all_have_expected,
    as_judged,
    clusters,
    share_won,
    split,
)
from sightjudge.analysis.leaderboard import FEWEST_TO_RESOLVE, slices
from sightjudge.records import InputError, Task
from sightjudge.runs.folder import Result

_WORST = 5


@dataclass(frozen=True, slots=True, kw_only=True)
class Regression:
    """An item on which a model did worse than the baseline."""

    id: str
    difference: float
    response: str
    baseline_response: str
    feedback: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Matchup:
    """One model against the baseline, on one rubric."""

    model: str
    baseline: str
    rubric: str
    part: str | None
    """The value of the column that the rows were split by, if they were."""
    difference: Estimate
    """In points for scores. Otherwise, the share of wins less the share of losses."""
    resolved: bool
    n: int
    """The items on which both have a verdict."""
    wins: int
    ties: int
    """For scores, a tie is the same whole score."""
    losses: int
    failed: int
    """The model's cases that the judge failed on."""
    baseline_failed: int
    worst: tuple[Regression, ...]

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


class _Meeting(NamedTuple):
    """The model and the baseline on one item."""

    row: Judged
    result: float
    """Above 0 for a win, and below for a loss."""
    difference: float
    response: str
    baseline_response: str


def against_baseline(
    results: Iterable[Result | Judged], task: Task, baseline: str, *, by: str | None = None
) -> list[Matchup]:
    """A matchup for each other model on each rubric, and within it for each value of `by`."""
    rows = [row for row in as_judged(results) if row.models]
    models = list(dict.fromkeys(model for row in rows for model in row.models))
    if baseline not in models:
        raise InputError(f"--baseline: {baseline!r} is not among the models: {', '.join(models)}.")
    return [
        _matchup(part, task, model, baseline, where)
        for where, part in slices(rows, by).items()
        for model in models
        if model != baseline
    ]


def _matchup(
    rows: Sequence[Judged], task: Task, model: str, baseline: str, where: tuple[str, str | None]
) -> Matchup:
    meetings = list((_by_scores if task == "score" else _head_to_head)(rows, model, baseline))
    units = clusters([meeting.row for meeting in meetings])
    difference = estimate_mean([meeting.difference for meeting in meetings], units)
    failed = Counter(name for row in rows if row.failed for name in set(row.models))
    lost = sorted((meeting for meeting in meetings if meeting.result < 0), key=_severity)
    return Matchup(
        model=model,
        baseline=baseline,
        rubric=where[0],
        part=where[1],
        difference=difference,
        resolved=difference.excludes_zero and len(set(units)) >= FEWEST_TO_RESOLVE,
        n=len(meetings),
        wins=sum(meeting.result > 0 for meeting in meetings),
        ties=sum(meeting.result == 0 for meeting in meetings),
        losses=len(lost),
        failed=failed[model],
        baseline_failed=failed[baseline],
        worst=tuple(map(_regression, lost[:_WORST])),
    )


def _severity(meeting: _Meeting) -> tuple[float, float]:
    """Sorts the largest loss first, and then the one that the judge was surest of."""
    return meeting.difference, -abs(meeting.row.margin or 0)


def _regression(meeting: _Meeting) -> Regression:
    return Regression(
        id=meeting.row.id,
        difference=meeting.difference,
        response=meeting.response,
        baseline_response=meeting.baseline_response,
        feedback=meeting.row.feedback,
    )


def _by_scores(rows: Sequence[Judged], model: str, baseline: str) -> Iterator[_Meeting]:
    """An item is an id that both models use, or else an image with an instruction."""
    ours, theirs = ([row for row in rows if row.models == (name,)] for name in (model, baseline))
    same_ids = bool({row.id for row in ours} & {row.id for row in theirs})
    expected = all_have_expected(rows)

    def item(row: Judged) -> Hashable:
        if row.verdict is None or not (same_ids or row.image or row.instruction):
            return None
        return (row.id if same_ids else row.image), row.instruction

    others = split(theirs, item)
    for key, own in split(ours, item).items():
        if other := others.get(key):
            result, difference = (
                fmean(row.score(fine) for row in own) - fmean(row.score(fine) for row in other)
                for fine in (False, expected)
            )
            yield _Meeting(own[0], result, difference, _text(own[0], 0), _text(other[0], 0))


def _head_to_head(rows: Sequence[Judged], model: str, baseline: str) -> Iterator[_Meeting]:
    for row in rows:
        for (i, one), (j, other) in permutations(enumerate(row.models), 2):
            if row.verdict is not None and (one, other) == (model, baseline):
                result = 2 * share_won(row.verdict, i, j) - 1
                yield _Meeting(row, result, result, _text(row, i), _text(row, j))


def _text(row: Judged, index: int) -> str:
    """A file of verdicts need not hold the responses."""
    return row.responses[index] if index < len(row.responses) else ""
