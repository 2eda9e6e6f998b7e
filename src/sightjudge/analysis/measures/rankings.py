"""Agreement on rankings. For both Levenshtein distances, lower is better."""

import random
from collections.abc import Sequence
from functools import cache
from itertools import combinations, permutations
from statistics import fmean

import numpy as np
from rapidfuzz.distance import Levenshtein

from sightjudge.analysis.bootstrap import Floats, mean, ratio
from sightjudge.analysis.judged import Judged
from sightjudge.analysis.measures.base import Matched, each_other, each_rating, of_raters
from sightjudge.records import LETTERS

NAMES = ("kendall_tau", "levenshtein_per_item", "levenshtein_concatenated")
_GUESSES = 5040
"""A chance level is a mean over about this many rankings, which is every order of seven."""


class RankingMeasures:
    """Each rater's ranking is a row of its own."""

    def __init__(self, rows: Sequence[Judged]) -> None:
        self._ratings, rater_pairs = each_rating(rows), each_other(rows)
        self._judge = _Distances(self._ratings)
        self._raters = _Distances(rater_pairs) if rater_pairs.answers else None

    def __call__(self, weights: Floats) -> dict[str, Floats]:
        ceiling = {} if self._raters is None else self._raters(weights)
        return self._judge(weights) | of_raters(ceiling)

    def chance(self) -> dict[str, float]:
        labels = self._ratings.labels
        return {
            "kendall_tau": 0.0,
            "levenshtein_per_item": fmean(_chance_per_item(len(label)) for label in labels),
            "levenshtein_concatenated": _chance_concatenated(labels[:_GUESSES]),
        }

    def confusion(self) -> None:
        return None


class _Distances:
    def __init__(self, matched: Matched) -> None:
        pairs = list(zip(matched.answers, matched.labels, strict=True))
        self._rows = matched.rows
        self._tau = np.array([_tau(*pair) for pair in pairs])
        self._per_item = np.array([Levenshtein.normalized_distance(*pair) for pair in pairs])
        self._lengths = np.array([[len(x), len(y)] for x, y in pairs], dtype=float).T
        self._edits = _edits_by_item(matched.answers, matched.labels)

    def __call__(self, weights: Floats) -> dict[str, Floats]:
        each = weights[self._rows]
        longer = (self._lengths @ each).max(axis=0)
        return {
            "kendall_tau": mean(self._tau, each),
            "levenshtein_per_item": mean(self._per_item, each),
            "levenshtein_concatenated": ratio(self._edits @ each, longer),
        }


def _tau(ranking: str, label: str) -> float:
    """Kendall's tau between two orders of the letters that both hold."""
    places = [ranking.index(letter) for letter in label if letter in ranking]
    agreed = [1 if first < second else -1 for first, second in combinations(places, 2)]
    return fmean(agreed) if agreed else np.nan


def _edits_by_item(rankings: Sequence[str], labels: Sequence[str]) -> Floats:
    """Shares out the edits between the joined strings to the items that they fall in.

    The items can then be resampled without aligning the long strings again each time.
    """
    edits = Levenshtein.editops("".join(rankings), "".join(labels))
    starts = np.cumsum([0, *map(len, rankings[:-1])])
    items = np.searchsorted(starts, [edit.src_pos for edit in edits], side="right") - 1
    return np.bincount(items, minlength=len(rankings)).astype(float)


def _shuffled(ranking: str, generator: random.Random) -> str:
    return "".join(generator.sample(ranking, len(ranking)))


@cache
def _chance_per_item(length: int) -> float:
    """Exact for up to seven responses, and simulated beyond."""
    label, generator = LETTERS[:length], random.Random(0)
    guesses = (
        map("".join, permutations(label))
        if length <= 7
        else (_shuffled(label, generator) for _ in range(_GUESSES))
    )
    return fmean(Levenshtein.normalized_distance(guess, label) for guess in guesses)


def _chance_concatenated(labels: Sequence[str]) -> float:
    """Simulated. It is below the chance level per item, because edits can cross items."""
    generator = random.Random(0)
    guesses = (
        "".join(_shuffled(label, generator) for label in labels)
        for _ in range(_GUESSES // len(labels))
    )
    return fmean(Levenshtein.normalized_distance(guess, "".join(labels)) for guess in guesses)
