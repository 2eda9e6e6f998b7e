import math
import random

import pytest

from sightjudge.analysis.baseline import against_baseline
from sightjudge.analysis.judged import Judged
from sightjudge.analysis.leaderboard import leaderboard
from sightjudge.records import InputError


def scored(model, scores, **fields):
    return [
        Judged(id=str(n), image=n, models=(model,), verdict=x, failed=x is None, **fields)
        for n, x in enumerate(scores)
    ]


def contests(models, verdicts):
    return [Judged(id=str(n), models=tuple(models), verdict=x) for n, x in enumerate(verdicts)]


def standings(rows, task):
    return {each.model: each for each in leaderboard(rows, task).boards[0].standings}


def test_models_are_ordered_by_mean_and_close_ones_are_not_resolved():
    rows = scored("poor", [1, 2] * 15) + scored("good", [4, 5] * 15) + scored("twin", [5, 4] * 15)
    found = standings([*rows, Judged(id="x", models=("good",), failed=True)], "score")
    assert list(found) == ["good", "twin", "poor"]
    assert (found["good"].estimate.value, found["good"].n, found["good"].failed) == (4.5, 30, 1)
    assert [each.not_resolved_from for each in found.values()] == [("twin",), ("good",), ()]


def test_a_steady_lead_is_resolved_even_where_the_two_intervals_overlap():
    base = random.Random(0).choices([1, 4], k=40)
    rows = scored("old", base) + scored("new", [x + (n % 3 == 0) for n, x in enumerate(base)])
    found = standings(rows, "score")
    assert found["new"].estimate.low < found["old"].estimate.high
    assert found["new"].not_resolved_from == ()


def test_three_items_resolve_nothing():
    found = standings(scored("a", [5] * 3) + scored("b", [1] * 3), "score")
    assert found["a"].not_resolved_from == ("b",)


def test_a_rating_gap_is_the_log_odds_with_a_tie_as_half():
    found = standings(contests("xy", ["A"] * 650 + ["B"] * 150 + ["tie"] * 200), "compare")
    gap = found["x"].estimate.value - found["y"].estimate.value
    assert gap == pytest.approx(400 * math.log10(3), abs=0.1)


def test_a_rating_allows_for_the_strength_of_the_opponents():
    rows = contests(["best", "second"], "AAB" * 20) + contests(["second", "last"], "AAAAAB" * 30)
    assert list(standings(rows, "compare")) == ["best", "second", "last"]


def test_rankings_count_as_all_their_pairs_and_an_unbeaten_model_has_a_finite_rating():
    found = standings(contests("xyz", ["CAB"] * 20), "rank")
    assert list(found) == ["z", "x", "y"]
    assert found["z"].estimate.value < 2500


def test_models_that_never_met_are_not_resolved():
    rows = contests("ab", "A" * 30) + contests("cd", "AB" * 15)
    assert set(standings(rows, "compare")["a"].not_resolved_from) == {"c", "d"}


def test_each_rubric_has_a_board_of_its_own():
    rows = scored("m", [5, 5], rubric="style") + scored("m", [1, 1], rubric="facts")
    boards = leaderboard(rows, "score").boards
    assert [(x.rubric, x.standings[0].estimate.value) for x in boards] == [
        ("style", 5),
        ("facts", 1),
    ]


def test_a_baseline_is_met_only_on_shared_items_and_the_worst_loss_comes_first():
    rows = scored("old", [3, 3, 5, 4, None, 1]) + scored("new", [4, 3, 1, 3, 5, None, 5])
    (found,) = against_baseline(rows, "score", "old")
    assert (found.n, found.wins, found.ties, found.losses) == (4, 1, 1, 2)
    assert (found.difference.value, found.failed, found.baseline_failed) == (-1, 1, 1)
    assert [(item.id, item.difference) for item in found.worst] == [("2", -4), ("3", -1)]


def test_items_are_matched_by_image_and_instruction_where_the_ids_differ():
    rows = [
        Judged(id=f"{image}#{model}", image=image, instruction="Say", models=(model,), verdict=x)
        for image in "pqr"
        for model, x in (("old", 2), ("new", 4))
    ]
    assert against_baseline(rows, "score", "old")[0].wins == 3


def test_pairs_meet_the_baseline_head_to_head_on_either_side():
    rows = contests(["new", "old"], ["A", "A", "tie"]) + contests(["old", "new"], ["A", "B"])
    (found,) = against_baseline(rows, "compare", "old")
    assert (found.wins, found.ties, found.losses, found.difference.value) == (3, 1, 1, 0.4)


def test_an_unknown_baseline_or_column_is_refused_with_the_choices():
    rows = scored("a", [1], columns={"topic": "cats"})
    with pytest.raises(InputError, match="not among the models: a"):
        against_baseline(rows, "score", "b")
    with pytest.raises(InputError, match="There are: topic"):
        leaderboard(rows, "score", by="subject")
