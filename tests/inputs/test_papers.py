import json

import pytest

from sightjudge.inputs.cases import read_items
from sightjudge.records import InputError

QUESTION = {"id": 5, "image_path": "9.jpg", "instruction": "Why?", "original_dataset": "coco"}
A, B, C = ({"name": name, "answer": f" {name} says</s>"} for name in "abc")
RESPONSE = "It quotes\n\n###Reference Answer (Score 5):\nand goes on."
PROMPT = (
    "###Task Description:\nGrade it.\n\n###The instruction to evaluate:\nWhat?\n\n"
    f"###Response to evaluate:\n{RESPONSE}\n\n###Reference Answer (Score 5):\nA cat.\n\n"
    "###Score Rubrics:\n[Is it right?]\n"
    + "".join(f"Score {n}: level {n}\n" for n in range(1, 6))
    + "\n###Feedback:"
)


def test_repeated_ids_become_unique_and_stored_judgements_stay_in_reach():
    row = {**QUESTION, "name": "a", "answer": "x", "result": {"judge": "4"}, "Human_answer": "3"}
    first, second = read_items([[row, {**row, "vision_information": "a dog"}]], "score")
    assert (first.id, second.id, first.human, first.group) == ("5#1", "5#2", (3.0,), "coco")
    assert first.columns["result"] == {"judge": "4"}
    assert second.columns["vision_information"] == "a dog"
    assert (second.case.context, second.case.reference) == (None, None)


def test_c_is_a_tie_in_a_pair_and_a_response_in_a_ranking():
    (pair,) = read_items([[{**QUESTION, "answer1": A, "answer2": B, "human": "C"}]], "compare")
    assert (pair.human, pair.models) == (("tie",), ("a", "b"))
    three = {**QUESTION, "answer1": B, "answer0": A, "answer2": C, "human_answer": "CAB"}
    (ranked,) = read_items([[three]], "rank")
    assert (ranked.human, ranked.case.responses[0]) == (("CAB",), " a says</s>")


@pytest.mark.parametrize("label", ["", "CABD"])
def test_a_ranking_that_does_not_fit_its_responses_is_no_label(label):
    (item,) = read_items([[{**QUESTION, "answers": [A, B, C], "human": label}]], "rank")
    assert (item.human, item.problem) == ((), None)


def test_a_prediction_added_to_a_record_is_judged_in_place_of_the_records_answer():
    case = next(read_items([[{**QUESTION, "answer": "truth", "prediction": "mine"}]], "score")).case
    assert (case.responses, case.reference) == (("mine",), "truth")


def test_the_padded_text_of_the_verbose_file_is_the_response():
    row = {**QUESTION, "name": "a", "result": {"analysis": "padded"}, "result_gemini": {}}
    assert next(read_items([[row]], "score")).case.responses == ("padded",)


@pytest.mark.parametrize("written", ["9.jpg", "image/9.jpg"])
def test_images_are_found_where_the_benchmark_keeps_them(tmp_path, written):
    image, table = tmp_path / "image/9.jpg", tmp_path / "Hard & HQ/HQ/Score.jsonl"
    for path in (image, table):
        path.parent.mkdir(parents=True)
        path.write_text(json.dumps({**QUESTION, "image_path": written, "answer": "x"}), "utf-8")
    assert next(read_items([table], "score")).case.images[0].source == str(image)


@pytest.mark.parametrize(
    "row",
    [
        {"question_id": 1, "image": "a.png", "text": PROMPT},
        {
            "id": 1,
            "image": "a.png",
            "conversations": [{"value": f"<image>\n{PROMPT}"}, {"value": ""}],
        },
    ],
)
def test_a_ready_made_prompt_is_taken_apart(row):
    (item,) = read_items([[row]], "score")
    case = item.case
    assert (case.instruction, case.responses, case.reference) == ("What?", (RESPONSE,), "A cat.")
    assert (case.rubric.criterion, case.rubric.levels[4]) == ("Is it right?", "level 5")
    assert item.columns["task_description"] == "Grade it."


@pytest.mark.parametrize("ending", ["\n[RESULT] 2", ""])
def test_a_training_target_gives_the_feedback_and_the_label(ending):
    feedback = "It is vague. So the overall score is 2."
    turns = [{"value": PROMPT}, {"value": feedback + ending}]
    (item,) = read_items([[{"image": "a.png", "conversations": turns}]], "score")
    assert (item.columns["feedback"], item.human) == (feedback, (2.0,))


def test_every_sample_file_of_both_papers_can_be_scored(shared_data):
    files = sorted((shared_data / "formats").glob("*/*.json*"))
    assert len(files) >= 17
    for path in files:
        if path.name == "step1.jsonl":
            with pytest.raises(InputError, match="sightjudge respond"):
                next(read_items([path], "score"))
            continue
        items = list(read_items([path], "score"))
        assert len({(item.id, item.models) for item in items}) == len(items)
        for item in items:
            assert item.problem is None
            assert item.case.images and item.case.responses[0]
            assert "###" not in item.case.instruction


def test_parsing_the_papers_own_prompts_gives_the_papers_own_fields(shared_data):
    path = shared_data / "formats/perception/sample_eval_data.jsonl"
    for item in read_items([path], "score"):
        row = {"image": item.case.images[0].source, "text": item.columns["instruction"]}
        parsed = next(read_items([[row]], "score")).case
        for part in ("instruction", "responses", "reference", "rubric"):
            assert getattr(parsed, part) == getattr(item.case, part)
