"""Which model is best: by mean score, or by Bradley-Terry rating for pairs and rankings."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from itertools import permutations
from typing import Any

import numpy as np
from scipy.sparse.csgraph import connected_components

from sightjudge.analysis import bradley_terry
from sightjudge.analysis.bootstrap import RESAMPLES, Estimate, Floats, bootstrap, ratio, totals
from sightjudge.analysis.judged import (
    Judged,
    all_have_expected,
    as_judged,
    by_rubric,
    clusters,
    share_won,
    split,
)
from sightjudge.records import InputError, Task
from sightjudge.runs.folder import Result

FEWEST_TO_RESOLVE = 6
"""With fewer images, even a win on every one happens by luck more than 1 time in 20."""
_MOST_MODELS = 100


@dataclass(frozen=True, slots=True, kw_only=True)
class Standing:
    """One model's place."""

    model: str
    estimate: Estimate
    n: int
    """The verdicts behind the estimate."""
    failed: int
    """The cases of this model that the judge failed on. They are in no figure."""
    not_resolved_from: tuple[str, ...]
    """The models whose difference from this one could be luck."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Board:
    """The models on one rubric, best first."""

    rubric: str
    part: str | None
    """The value of the column that the rows were split by, if they were."""
    measure: str
    """`mean score`, `mean expected score` or `rating`."""
    standings: tuple[Standing, ...]
    finding: str
    notes: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Leaderboard:
    boards: tuple[Board, ...]
    """One for each rubric. There are none if no row names its model."""

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


def leaderboard(
    results: Iterable[Result | Judged],
    task: Task,
    *,
    by: str | None = None,
    resamples: int = RESAMPLES,
) -> Leaderboard:
    """Ranks the models on each rubric, and within it for each value of the column `by`."""
    parts = slices([row for row in as_judged(results) if row.models], by)
    return Leaderboard(
        tuple(_board(rows, task, resamples, *where) for where, rows in parts.items())
    )


def slices(rows: Sequence[Judged], by: str | None) -> dict[tuple[str, str | None], list[Judged]]:
    """The rows of each rubric, each followed by those for each value of the column `by`."""
    found: dict[tuple[str, str | None], list[Judged]] = {}
    for rubric, part in by_rubric(rows).items():
        found[rubric, None] = part
        if by not in (None, "rubric"):
            found |= {(rubric, value): some for value, some in _by_column(part, str(by)).items()}
    return found


def _by_column(rows: Sequence[Judged], column: str) -> dict[str, list[Judged]]:
    def value(row: Judged) -> str:
        cell = row.group if column == "group" else row.columns.get(column)
        return "(empty)" if cell in (None, "") else str(cell)

    names = dict.fromkeys(name for row in rows for name in row.columns)
    if column not in names and not (column == "group" and any(row.group for row in rows)):
        raise InputError(f"--by: there is no column {column!r}. There are: {', '.join(names)}.")
    return split(rows, value)


def _board(
    rows: Sequence[Judged], task: Task, resamples: int, rubric: str, part: str | None
) -> Board:
    models = list(dict.fromkeys(model for row in rows for model in row.models))
    if len(models) > _MOST_MODELS:
        raise InputError(
            f"The rows name {len(models):,} models, and a leaderboard holds {_MOST_MODELS} at "
            "most. Check that the column `model` names the writer of each response."
        )
    judged = [row for row in rows if row.verdict is not None]
    expected = all_have_expected(judged)
    index = {model: place for place, model in enumerate(models)}
    values, leagues = _means(judged, index, expected) if task == "score" else _rated(judged, index)
    standings = _standings(rows, models, values, leagues, resamples)
    return Board(
        rubric=rubric,
        part=part,
        measure="rating" if task != "score" else f"mean {'expected ' * expected}score",
        standings=standings,
        finding=_finding(standings),
        notes=_notes(judged, task, leagues),
    )


_Values = Callable[[Floats], Floats]
"""Maps the rows' weights to each model's figure in each resample."""


def _means(
    rows: Sequence[Judged], index: Mapping[str, int], expected: bool
) -> tuple[_Values, list[int]]:
    codes = np.array([index[row.models[0]] for row in rows], dtype=np.intp)
    scores = np.array([row.score(expected) for row in rows])[:, None]

    def values(weights: Floats) -> Floats:
        return ratio(
            totals(codes, scores * weights, len(index)), totals(codes, weights, len(index))
        )

    return values, [0] * len(index)


def _rated(rows: Sequence[Judged], index: Mapping[str, int]) -> tuple[_Values, list[int]]:
    """Also gives each model's league: ratings compare only where games connect the models."""
    size = len(index)
    duels = [
        (place, index[one] * size + index[other], share_won(row.verdict, i, j))
        for place, row in enumerate(rows)
        for (i, one), (j, other) in permutations(enumerate(row.models), 2)
        if one != other
    ]
    table = np.reshape(duels, (-1, 3))
    places, cells, shares = table[:, 0].astype(np.intp), table[:, 1].astype(np.intp), table[:, 2:]
    met = np.bincount(cells, minlength=size * size).reshape(size, size)

    def values(weights: Floats) -> Floats:
        wins = totals(cells, shares * weights[places], size * size).T.reshape(-1, size, size)
        played = wins.sum(axis=1) + wins.sum(axis=2) > 0
        return np.where(played, bradley_terry.ratings(wins), np.nan).T

    return values, connected_components(met)[1].tolist()


def _standings(
    rows: Sequence[Judged],
    models: Sequence[str],
    values: _Values,
    leagues: Sequence[int],
    resamples: int,
) -> tuple[Standing, ...]:
    judged, places = [row for row in rows if row.verdict is not None], range(len(models))

    def figures(weights: Floats) -> dict[tuple[int, int], Floats]:
        """Each model's figure under (i, i), and each difference under (i, j)."""
        each = values(weights)
        return {(i, j): each[i] - each[j] if i < j else each[i] for i in places for j in places[i:]}

    units = clusters(judged)
    found = bootstrap(figures, units, resamples=resamples)
    seen = {(model, unit) for row, unit in zip(judged, units, strict=True) for model in row.models}
    images = Counter(model for model, _ in seen)
    counts = Counter(model for row in judged for model in set(row.models))
    failed = Counter(model for row in rows if row.failed for model in set(row.models))

    def resolved(i: int, j: int) -> bool:
        enough = min(images[models[i]], images[models[j]]) >= FEWEST_TO_RESOLVE
        return enough and leagues[i] == leagues[j] and found[min(i, j), max(i, j)].excludes_zero

    order = sorted(places, key=lambda i: np.inf if (x := found[i, i].value) is None else -x)
    return tuple(
        Standing(
            model=models[i],
            estimate=found[i, i],
            n=counts[models[i]],
            failed=failed[models[i]],
            not_resolved_from=tuple(models[j] for j in order if j != i and not resolved(i, j)),
        )
        for i in order
    )


def _finding(standings: Sequence[Standing]) -> str:
    best = standings[0]
    if len(standings) == 1:
        return f"{best.model} is the only model."
    if best.estimate.value is None:
        return "There are no verdicts to rank the models by."
    if best.not_resolved_from:
        close = ", ".join(best.not_resolved_from)
        return f"{best.model} comes first, but its lead over {close} is not resolved."
    return f"{best.model} is clearly first."


def _notes(rows: Sequence[Judged], task: Task, leagues: Sequence[int]) -> tuple[str, ...]:
    if len(set(leagues)) > 1:
        return ("Some models never met, even through others. Their ratings do not compare.",)
    if task == "score":
        by_model = split(rows, lambda row: row.models).values()
        if len({frozenset((row.image, row.instruction) for row in own) for own in by_model}) > 1:
            return ("The models were scored on different items. --baseline takes shared ones.",)
    return ()
