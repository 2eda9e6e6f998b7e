"""What the report's file says, read as text."""

import base64
import html
import io
import re

import PIL.Image
import pytest
from support.chat_server import ChatServer
from support.web import make_run, picture

from sightjudge.records import Comparison, Failure, Score
from sightjudge.runs.folder import Run
from sightjudge.runs.labels import Label, add_label
from sightjudge.web import pictures


@pytest.fixture
def report(cli, tmp_path):
    def write(*runs):
        out = tmp_path / "report.html"
        result = cli("report", *(run.path for run in runs), "--out", out)
        assert (result.exit_code, result.stdout.strip()) == (0, str(out))
        return html.unescape(out.read_text(encoding="utf-8"))

    return write


def as_written(case):
    return Score(score=int(case.responses[0][0]))


def test_the_top_says_who_judged_what_failed_and_what_nobody_has_measured(report, tmp_path):
    def decide(case):
        cut_off = case.responses[0] == "x"
        return Failure(reason="cut_off", message="Cut.") if cut_off else as_written(case)

    rows = [{"response": text} for text in ("5 猫, café", "2 \ud83d", "x")]
    run = make_run(tmp_path / "run", rows, decide)
    text = report(run)
    for part in (
        "openai:scripted (feedback)",
        "1 of 3 cases have no verdict",
        "The mean score is 3.50",
        "Nothing has measured this judge",
        f"sightjudge review {run.path.as_posix()}",
        f"sightjudge audit {run.path.as_posix()}",
        "5 猫, café",
    ):
        assert part in text


def test_each_rubric_has_its_own_leaderboard_and_agreement(report, tmp_path):
    rows = [
        {
            "id": n,
            "image": picture((n, 0, 0)),
            "model": model,
            "response": f"{score}",
            "human": score,
        }
        for n in range(8)
        for model, score in (("strong", 4 + n % 2), ("weak", 1 + n % 2))
    ]
    text = report(make_run(tmp_path / "run", rows, as_written, rubrics=["caption", "chart"]))
    assert text.count("strong is clearly first") == 2
    assert text.count("against people is 1.00") == 2
    assert "Nothing has measured" not in text


def test_stored_agreement_and_audit_findings_are_shown(report, cli, tmp_path):
    table, out = tmp_path / "cases.csv", tmp_path / "run"
    lines = [f'{n},"{picture((n, 0, 0))}",Describe it.,Answer {n}.\n' for n in range(14)]
    table.write_text("id,image,instruction,response\n" + "".join(lines), encoding="utf-8")
    labels = tmp_path / "labels.csv"
    labels.write_text("id,human\n" + "".join(f"{n},{n % 5 + 1}\n" for n in range(14)), "utf-8")

    def blind(call):
        number = re.search(r"Answer (\d+)", call.text)[1]
        return f"Fine. [RESULT] {int(number) % 5 + 1}"

    with ChatServer(blind) as server:
        cli("score", table, "--out", out, "--judge", "openai:m", "--base-url", server.url)
        cli("audit", out, "--check", "image", "--check", "position")
    cli("agree", out, "--labels", labels)
    text = report(Run.open(out))
    assert re.search(r"Audit: image\s*<span class=\"tag bad\">fault", text)
    assert "Audit: not checked" in text
    assert "against people is 1.00" in text
    assert "not measured" not in text


@pytest.mark.parametrize(("flags", "gap"), [((), "1.0"), (("--scale", "1-9"), "0.5")])
def test_distance_from_people_uses_what_agree_was_given(report, cli, tmp_path, flags, gap):
    rows = [{"id": "a", "response": "1", "human": 1}, {"id": "b", "response": "1"}]
    run, labels = make_run(tmp_path / "run", rows, as_written), tmp_path / "labels.csv"
    labels.write_text("id,human\nb,5\n", encoding="utf-8")
    cli("agree", run.path, "--labels", labels, *flags)
    assert re.findall(r'"gap": ?([\d.]+)', report(run)) == [gap]
    cli("agree", run.path, "--scale", "1-5")
    assert re.findall(r'"gap": ?([\d.]+)', report(run)) == ["0.0"]


def test_ratings_of_the_feedback_are_summed_up(report, tmp_path):
    run = make_run(tmp_path / "run", [{"response": "3"}] * 2, as_written)
    for result, rating in zip(run.results(), (2, 5), strict=True):
        add_label(run, Label(result.key, result.fingerprint, "ann", 3, True, rating, rating == 2))
    text = report(run)
    assert "hallucination in 1 of the 2" in text
    assert "3.5 of 5" in text


def test_for_two_judges_of_the_same_responses_better_is_closer_to_people(report, tmp_path):
    rows = [{"response": f"{n}", "human": n} for n in (1, 2, 5)]
    lenient = make_run(tmp_path / "lenient", rows, lambda case: Score(score=5))
    text = report(lenient, make_run(tmp_path / "exact", rows, as_written, judge="openai:other"))
    assert "2 got better and 0 got worse" in text
    assert "closer to people" in text


def test_a_replaced_response_that_now_wins_got_better(report, tmp_path):
    def longer_wins(case):
        return Comparison(winner="A" if len(case.responses[0]) > len(case.responses[1]) else "B")

    def run(name, answers):
        rows = [{"responses": ["base", x], "models": ["baseline", name]} for x in answers]
        return make_run(tmp_path / name, rows, longer_wins, task="compare")

    text = report(run("old", ["a", "b", "longer"]), run("new", ["longer", "longer", "c", "extra"]))
    assert "Of 3 shared cases, 2 got better and 1 got worse" in text
    assert "in one run only: 1" in text


def test_runs_on_different_rubrics_are_not_compared(report, tmp_path):
    rows = [{"response": "3"}]
    runs = [make_run(tmp_path / x, rows, as_written, rubrics=[x]) for x in ("caption", "chart")]
    assert "Nothing to compare" in report(*runs)


def test_of_many_runs_each_is_compared_with_the_latest_that_shares_its_cases(report, tmp_path):
    runs = [
        make_run(tmp_path / name, [{"id": id, "response": response}], as_written)
        for name, id, response in [("first", "a", "1"), ("aside", "b", "3"), ("last", "a", "5")]
    ]
    assert re.findall(r"<h2>From (.*)</h2>", report(*runs)) == ["first to last"]


def test_a_picture_is_held_once_without_its_metadata_and_a_lost_one_is_named(report, tmp_path):
    exif = PIL.Image.Exif()
    exif[0x013B] = "a private name"
    PIL.Image.radial_gradient("L").save(tmp_path / "a.jpg", exif=exif, comment="a private name")
    rows = [{"image": str(tmp_path / x), "response": "3"} for x in ("a.jpg", "a.jpg", "gone.jpg")]
    text = report(make_run(tmp_path / "run", rows, as_written))
    [held] = map(base64.b64decode, re.findall(r"data:image/jpeg;base64,([\w+/=]+)", text))
    assert PIL.Image.open(io.BytesIO(held)).size == (256, 256)
    assert b"private" not in held
    assert re.search(r'"problem":"[^}]*gone.jpg', text)


def test_writing_again_removes_only_the_pictures_that_it_no_longer_uses(
    report, tmp_path, monkeypatch
):
    monkeypatch.setattr(pictures, "INLINE_BYTES", 0)
    folder = tmp_path / "report-pictures"
    for colour in ("red", "blue"):
        rows = [{"image": picture(colour), "response": "3"}]
        text = report(make_run(tmp_path / colour, rows, as_written))
        (folder / "picture-of-mine.png").touch()
    [kept] = {path.name for path in folder.iterdir()} - {"picture-of-mine.png"}
    assert f"report-pictures/{kept}" in text


def test_a_wrong_folder_or_out_is_explained_and_overwrites_nothing(cli, tmp_path):
    run = make_run(tmp_path / "run", [{"response": "3"}], as_written)
    for arguments, advice in [
        ([tmp_path], "not a run folder"),
        ([run.path, "--out", run.path / "run.json"], ".html"),
        ([run.path, "--out", run.path / "run.json" / "x.html"], "Cannot write"),
    ]:
        result = cli("report", *arguments)
        assert (result.exit_code, advice in result.stderr) == (2, True)
    assert Run.open(run.path).task == "score"
