"""The scale that labels are given on."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from sightjudge.analysis.bootstrap import Floats
from sightjudge.records import InputError


class Scale(NamedTuple):
    """The lowest and the highest value that could have been given."""

    lowest: float
    highest: float

    def stretched(self, values: Floats, onto: "Scale") -> Floats:
        """`values`, moved from this scale onto another so that the ends meet."""
        shares = (values - self.lowest) / (self.highest - self.lowest)
        return onto.lowest + shares * (onto.highest - onto.lowest)

    def __str__(self) -> str:
        return f"{self.lowest:g} to {self.highest:g}"


FIVE_POINTS = Scale(1, 5)
YES_NO = Scale(0, 1)


def scale_of_labels(labels: Iterable[float], given: Scale | None = None) -> Scale:
    """`given`, once checked, or else the scale from 1 (or lower) up to the highest label."""
    seen = set(labels) or set(given or FIVE_POINTS)
    if given is None and seen <= set(YES_NO):
        return YES_NO
    if given is None:
        highest = math.ceil(max(seen))
        return Scale(min(1, math.floor(min(seen)), highest - 1), highest)
    if outside := sorted(label for label in seen if not given.lowest <= label <= given.highest):
        raise InputError(
            f"The label {outside[-1]:g} is outside the scale {given}. Correct it, or --scale."
        )
    return given


def scale_of_scores(scores: Iterable[float]) -> Scale:
    """1 to 5, unless the scores come from another tool and lie outside it."""
    seen = set(scores)
    return FIVE_POINTS if all(1 <= score <= 5 for score in seen) else scale_of_labels(seen)


def are_yes_no(labels: Iterable[float], scale: Scale) -> bool:
    return scale == YES_NO and set(labels) <= set(YES_NO)
