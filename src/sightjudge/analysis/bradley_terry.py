"""Bradley-Terry ratings from wins and losses, for many resamples at once."""

import math

import numpy as np
from scipy.special import expit

from sightjudge.analysis.bootstrap import Floats

_PRIOR = 0.05
"""A weak pull towards the mean, without which a model that never lost has no finite rating."""
_POINTS_PER_LOGIT = 400 / math.log(10)


def ratings(wins: Floats) -> Floats:
    """The ratings that best explain `wins[resample, winner, loser]`, by Newton's method.

    They are on the Elo scale: their mean is 1000, and a lead of 400 is odds of 10 to 1. The shape
    is (resamples, models).
    """
    games, identity = wins + wins.transpose(0, 2, 1), np.eye(wins.shape[1])
    strength = np.zeros(wins.shape[:2])
    for _ in range(100):
        chance = expit(strength[:, :, None] - strength[:, None, :])
        slope = (wins - games * chance).sum(axis=2) - _PRIOR * strength
        spread = games * chance * (1 - chance)
        curvature = identity * (spread.sum(axis=2, keepdims=True) + _PRIOR) - spread
        step = np.linalg.solve(curvature, slope[:, :, None])[:, :, 0]
        # A full step can overshoot where one model nearly always wins.
        strength += step / np.abs(step).max(axis=1, keepdims=True).clip(min=1)
        if np.abs(step).max() < 1e-9:
            break
    return 1000 + _POINTS_PER_LOGIT * strength
