import shutil
from pathlib import Path

import pytest
from PIL import Image
from support.tiny_models import save_tiny_model

import sightjudge

STORED = Path(__file__).parent / "v1" / "judge"


def test_a_judge_trained_by_version_1_judges_with_its_adapter_prompt_and_limits(
    cli, tmp_path, monkeypatch
):
    """It was taught that `good` passes and `bad` fails, on the tiny LLaVA in the folder `base`."""
    monkeypatch.chdir(tmp_path)
    save_tiny_model("llava", tmp_path / "base")
    shutil.copytree(STORED, "judge")
    Image.new("RGB", (32, 32), (0, 90, 40)).save("a.png")
    Path("a.csv").write_text("image,instruction,response\na.png,Say.,good\na.png,Say.,bad\n")

    summary = cli("score", "a.csv", "--judge", "judge").stdout
    results = sightjudge.score("a.csv", judge="judge")

    assert [result.score for result in results] == [5, 1]
    assert "trained on 14 rows about 7 images" in summary


@pytest.mark.model
def test_a_judge_with_heads_of_version_2_follows_the_rubric_that_it_learnt(tmp_path, monkeypatch):
    """It was taught to like verse, on the tiny LLaVA in the folder `base`."""
    monkeypatch.chdir(tmp_path)
    save_tiny_model("llava", tmp_path / "base")
    Image.new("RGB", (32, 32), (0, 90, 40)).save("a.png")
    case = {"image": "a.png", "instruction": "Say.", "context": "None."}
    how = {"judge": STORED.parents[1] / "v2" / "judge", "rubric": "Is the response a rhyming poem?"}

    verse = sightjudge.score(**case, **how, response="Roses are red, and so is my bed!")
    prose = sightjudge.score(**case, **how, response="Thank you for asking.")

    assert (verse.score, prose.score, verse.notes) == (5, 1, [])
