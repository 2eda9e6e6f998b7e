"""A run that the first release made with no --judge, whose default is now `default-v1`."""

import json
import shutil
from pathlib import Path

import pytest

import sightjudge

STORED = Path(__file__).parent / "v1"
ROW = {"id": "1", "image": "stars.png", "instruction": "Describe the picture."}


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(STORED / "default-run", "run")
    shutil.copy(Path(__file__).parents[2] / "examples" / "images" / "stars.png", ".")
    Path("answers.jsonl").write_text(json.dumps(ROW | {"response": "There are blue stars."}))


@pytest.mark.parametrize("flags", [(), ("--judge", "default"), ("--judge", "default-v1")])
def test_it_resumes_with_the_judge_that_it_began_with(cli, flags):
    result = cli("score", "answers.jsonl", "--out", "run", *flags)

    assert result.exit_code == 0, result.stderr
    assert "default-v1 (probe): 1 judged (1 before)" in result.stdout


def test_it_resumes_from_python():
    (result,) = sightjudge.score("answers.jsonl", out="run")

    assert result.expected == pytest.approx(4.291, abs=1e-3)


@pytest.mark.model
def test_default_v1_gives_the_verdict_that_was_stored():
    (result,) = sightjudge.score("answers.jsonl", judge="default-v1")

    assert result.expected == pytest.approx(4.291, abs=0.01)


def test_a_calibration_of_that_judge_brings_it_along(cli):
    calibration = json.loads((STORED / "calibration.json").read_text(encoding="utf-8"))
    calibration["judge"] = json.loads(Path("run/run.json").read_text(encoding="utf-8"))["judge"]
    Path("calibration.json").write_text(json.dumps(calibration))

    result = cli("score", "answers.jsonl", "--calibration", "calibration.json", "--dry-run")

    assert "default-v1 (probe), calibrated" in result.stdout
