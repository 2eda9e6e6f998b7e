import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sightjudge.analysis.calibrate import Goal, calibrate
from sightjudge.analysis.judged import Judged
from sightjudge.records import InputError


def table(scores, labels, **fields):
    return [
        Judged(id=str(n), verdict=round(score), expected=score, human=(label,), **fields)
        for n, (score, label) in enumerate(zip(scores, labels, strict=True))
    ]


def generous_judge(count, seed):
    """Scores that crowd the top of 1 to 5, and labels from 1 to 4."""
    generator = np.random.default_rng(seed)
    quality = generator.uniform(size=count)
    labels = np.clip(np.round(1 + 3 * quality + generator.normal(0, 0.5, count)), 1, 4)
    return (5 - 2 * (1 - quality) ** 2).tolist(), labels.tolist()


def yes_no_judge(count, seed):
    scores, labels = generous_judge(count, seed)
    return scores, [float(label > 2) for label in labels]


def test_a_calibration_beats_the_raw_scores_and_its_intervals_hold_on_new_cases():
    fit = calibrate(table(*generous_judge(400, 0)))
    assert fit.metrics["rmse_calibrated"].high < fit.metrics["rmse_uncalibrated"].low
    assert "judge beats guessing the mean" in fit.finding
    scores, labels = generous_judge(3000, 1)
    low, high = np.array([fit.calibration.interval(score) for score in scores]).T
    assert (low.min(), high.max()) == (1, 4)
    assert np.mean((low <= labels) & (labels <= high)) == pytest.approx(0.9, abs=0.035)


def test_a_judge_at_chance_is_not_credited_with_a_gain():
    fit = calibrate(table(generous_judge(200, 0)[0], generous_judge(200, 1)[1]))
    assert "does not clearly beat" in fit.finding


@settings(max_examples=25)
@given(st.lists(st.tuples(st.floats(1, 5), st.integers(1, 4)), min_size=10, max_size=40))
def test_the_map_never_falls_and_stays_on_the_labels_scale(pairs):
    fitted = calibrate(table(*zip(*pairs, (3, 1), (3, 4), strict=True))).calibration
    labels = np.array([fitted.label(score) for score in np.linspace(0, 6, 61)])
    assert (np.diff(labels) > -1e-12).all()
    assert 1 - 1e-12 <= labels[0] <= labels[-1] <= 4 + 1e-12


@pytest.mark.parametrize("wanted", ["precision", "recall"])
def test_a_threshold_gives_about_the_wanted_figure_on_new_cases(wanted):
    fit = calibrate(table(*yes_no_judge(500, 0)), goal=Goal(**{wanted: 0.95}))
    scores, labels = map(np.array, yes_no_judge(3000, 1))
    passed = scores >= fit.calibration.threshold
    reached = {"precision": labels[passed].mean(), "recall": passed[labels == 1].mean()}
    assert reached[wanted] == pytest.approx(0.95, abs=0.03)
    assert fit.metrics[wanted].value == pytest.approx(0.95, abs=0.03)


@pytest.mark.parametrize(
    ("rows", "goal", "message"),
    [
        (table([1, 2, 3], [1, 2, 3]), None, "needs 10 at the least"),
        (table([1, 5] * 6, [2] * 12), None, "the same label"),
        (table([1, 5] * 6, [1, 4] * 6), Goal(recall=0.9), "need yes/no labels"),
        (table([3] * 12, [0, 1] * 6), Goal(precision=0.9), "the best is 0.500"),
        (table([1], [1], rubric="a") + table([2], [2], rubric="b"), None, "--rubric: a, b"),
    ],
)
def test_what_cannot_be_fitted_is_refused_with_its_cause(rows, goal, message):
    with pytest.raises(InputError, match=message):
        calibrate(rows, goal=goal)
