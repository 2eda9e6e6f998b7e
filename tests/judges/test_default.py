"""The default judge, with its real weights."""

from pathlib import Path

import pytest

import sightjudge

pytestmark = pytest.mark.model

STARS = {
    "image": Path(__file__).parents[2] / "examples" / "images" / "stars.png",
    "instruction": "Describe the picture.",
}


def test_it_marks_the_claim_that_the_image_does_not_support():
    result = sightjudge.score(**STARS, response="There are blue stars. A dog sleeps on a sofa.")

    assert [line.split(" by ")[0] for line in result.feedback.splitlines()] == [
        "Supported",
        "Not supported",
    ]


def test_it_reads_a_bare_answer_with_its_question():
    case = {**STARS, "instruction": "What colour are the stars?"}

    right, wrong = (sightjudge.score(**case, response=word) for word in ("Blue", "Green"))

    assert right.score > wrong.score


def test_it_prefers_the_true_response_in_either_place():
    true, false = "Blue stars and a red heart.", "Two green triangles."

    winners = [
        sightjudge.compare(**STARS, responses=p).winner for p in ([true, false], [false, true])
    ]

    assert winners == ["A", "B"]
