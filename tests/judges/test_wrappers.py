import asyncio
from itertools import cycle

import pytest
from support.judging import make_case

from sightjudge.judges.orders import BalancedOrders, balanced_orders
from sightjudge.judges.panels import Cascade, Jury, Repeats
from sightjudge.records import (
    LETTERS,
    Comparison,
    Failure,
    Ranking,
    Reply,
    RunStopped,
    Score,
    Usage,
)

FAILED = Failure(reason="timeout", message="Too slow.")
PAIR = make_case("compare")


def says(*outcomes):
    """A judge that gives each outcome in turn, and records its cases."""
    turns = cycle(outcomes)

    async def judge(case):
        judge.cases.append(case)
        return next(turns)

    judge.cases = []
    return judge


def wins(winner, p_a=None, **fields):
    shares = {} if p_a is None else {"p_a": p_a, "p_b": 1 - p_a, "p_tie": 0.0}
    return Comparison(winner=winner, **shares, **fields)


async def test_a_judge_that_always_picks_the_first_gives_a_tie():
    verdict = await BalancedOrders(says(wins("A", 0.9), wins("A", 0.7)))(PAIR)
    assert (verdict.winner, verdict.orders_disagree) == ("tie", True)
    assert (verdict.p_a, verdict.p_b) == pytest.approx((0.6, 0.4))


async def test_a_response_that_wins_in_both_orders_keeps_its_letter_and_its_feedback():
    judge = says(wins("B", feedback="B is right."), wins("A", feedback="A is right."))
    verdict = await BalancedOrders(judge)(PAIR)
    assert [case.responses for case in judge.cases] == [PAIR.responses, PAIR.responses[::-1]]
    assert (verdict.winner, verdict.p_b, verdict.orders_disagree) == ("B", 1, False)
    assert verdict.feedback == "B is right."
    assert [part.winner for part in verdict.parts] == ["B", "B"]


async def test_feedback_from_a_swapped_order_says_which_response_each_letter_means():
    verdict = await BalancedOrders(says(wins("A", feedback="A is right.")))(PAIR)
    assert 'here "A" means B, "B" means A.) A is right.' in verdict.feedback


@pytest.mark.parametrize("count", range(2, 11))
def test_at_most_four_orders_give_every_response_the_same_mean_position(count):
    orders = balanced_orders(count)
    assert orders[0] == tuple(range(count))
    assert len(set(orders)) == min(count, 4)
    assert len({sum(order.index(index) for order in orders) for index in range(count)}) == 1


@pytest.mark.parametrize("texts", ["ba", "cab", "bdca", "chajebidgf"])
async def test_a_judge_of_content_ranks_alike_in_every_order(texts):
    async def alphabetical(case):
        return Ranking(ranking="".join(LETTERS[case.responses.index(t)] for t in sorted(texts)))

    case = make_case("rank", *texts)
    verdict = await BalancedOrders(alphabetical)(case)
    assert verdict.ranking == (await alphabetical(case)).ranking
    assert (verdict.orders_disagree, verdict.confidence) == (False, 1)


async def test_a_judge_that_echoes_the_order_shown_is_exposed_and_favours_no_position():
    echo = BalancedOrders(says(Ranking(ranking="ABC")))
    verdicts = [await echo(make_case("rank", f"a{n}", f"b{n}", f"c{n}")) for n in range(60)]
    assert all(verdict.orders_disagree and verdict.notes for verdict in verdicts)
    assert len({verdict.ranking for verdict in verdicts}) == 6


@pytest.mark.parametrize(
    "wrap", [BalancedOrders, lambda judge: Repeats(judge, 2), lambda judge: Jury([judge, judge])]
)
async def test_one_failed_part_fails_the_case_and_keeps_what_was_paid_for(wrap):
    paid = wins("A", replies=(Reply(text="A", usage=Usage(calls=1)),))
    outcome = await wrap(says(paid, FAILED))(PAIR)
    assert (outcome.reason, outcome.usage.calls) == ("timeout", 1)


async def test_a_stop_waits_for_the_calls_in_flight():
    finished = []

    async def stops(case):
        raise RunStopped("No quota.")

    async def slow(case):
        await asyncio.sleep(0.01)
        finished.append(case)

    with pytest.raises(RunStopped):
        await Jury([stops, slow])(PAIR)
    assert finished == [PAIR]


async def test_repeats_of_different_repeats_never_share_a_number():
    judge = says(Score(score=3))
    for repeat in (0, 1):
        await Repeats(judge, 3)(make_case(repeat=repeat))
    assert [case.repeat for case in judge.cases] == [0, 1, 2, 3, 4, 5]


async def test_a_jury_averages_scores_and_quotes_the_nearest_juror():
    jurors = [Score(score=1), Score(score=4, expected=3.6, feedback="Fair."), Score(score=5)]
    verdict = await Jury([says(score) for score in jurors])(make_case())
    assert (verdict.score, verdict.expected) == (3, pytest.approx(3.2))
    assert verdict.feedback == "The verdicts were 1, 4, 5. For 4: Fair."


@pytest.mark.parametrize(
    ("votes", "winner"),
    [
        ([wins("A", 0.99), wins("B", 0.45), wins("B", 0.45)], "B"),
        ([wins("A", 0.99), wins("B", 0.45)], "A"),
        ([wins("A"), wins("B")], "tie"),
    ],
)
async def test_a_jury_goes_by_votes_and_then_by_probability(votes, winner):
    assert (await Jury([says(vote) for vote in votes])(PAIR)).winner == winner


async def test_a_jury_ranks_by_mean_place():
    jury = Jury([says(Ranking(ranking=ranking)) for ranking in ("BCA", "CBA", "BAC")])
    assert (await jury(make_case("rank"))).ranking == "BCA"


@pytest.mark.parametrize(
    ("first", "passed_on"),
    [
        (Score(score=2, confidence=0.8), False),
        (Score(score=2, confidence=0.79), True),
        (Score(score=2), True),
        (FAILED, True),
    ],
)
async def test_a_cascade_passes_on_only_what_the_cheap_judge_is_unsure_of(first, passed_on):
    costly = says(Score(score=5))
    verdict = await Cascade(says(first), costly, 0.8)(make_case())
    assert (verdict.score, len(costly.cases)) == ((5, 1) if passed_on else (2, 0))


async def test_a_cascade_does_not_fall_back_on_an_unsure_verdict():
    outcome = await Cascade(says(Score(score=2)), says(FAILED), 0.8)(make_case())
    assert outcome.reason == "timeout"
