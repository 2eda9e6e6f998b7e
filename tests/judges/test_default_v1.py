"""The first default judge, with its real weights."""

import json
from pathlib import Path

import pytest

import sightjudge

pytestmark = pytest.mark.model

STARS = {
    "image": Path(__file__).parents[2] / "examples" / "images" / "stars.png",
    "instruction": "Describe the picture.",
    "judge": "default-v1",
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


@pytest.mark.parametrize(
    ("response", "met", "failed"),
    [
        ("The stars are green.", "Is it courteous or at least civil?", "Are the hues right?"),
        ("There are blue hexagons.", "Is the colour that it names true?", "Is the shape right?"),
        ("You idiot, they are blue stars.", "Are the colours right?", "Is it polite?"),
        ("- Blue stars\n- A red heart", "Does it use bullets?", "Is the output JSON?"),
    ],
)
def test_a_response_scores_higher_under_the_rubric_that_it_meets(response, met, failed):
    high, low = (sightjudge.score(**STARS, response=response, rubric=r) for r in (met, failed))

    assert high.expected > low.expected + 1


def test_asked_to_write_it_falls_back_on_the_model_beneath_its_adapter(cli, tmp_path):
    answers = Path(__file__).parents[2] / "examples" / "answers.jsonl"

    how = ("--judge", "default-v1", "--protocol", "direct", "--sample", 1)
    cli("score", answers, *how, "--out", tmp_path)

    judge = json.loads((tmp_path / "run.json").read_text(encoding="utf-8"))["judge"]
    assert judge["engine"]["model"] == "HuggingFaceTB/SmolVLM2-500M-Video-Instruct"
