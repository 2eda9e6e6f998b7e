import asyncio
import base64
import itertools
import json
import os
import random

import pytest
from support.chat_server import error
from support.desk import Desk, fair, number, png, worth

from sightjudge.runs import images


@pytest.fixture
def desk(tmp_path):
    with Desk(tmp_path) as desk:
        yield desk


def test_a_finished_run_makes_no_call_and_adds_nothing(desk):
    desk.write(7)
    assert len(desk.run().calls) == 7
    files = desk.files()
    again = desk.run("--concurrency", 3, "--max-calls", 100)
    assert (again.exit_code, again.calls) == (0, [])
    assert desk.files() == files
    assert desk.scores() == [worth(n) for n in range(7)]


def test_only_the_failed_rows_are_tried_again(desk):
    desk.write(6)
    desk.server.script = lambda call: "No verdict here." if number(call) in (1, 4) else fair(call)
    assert desk.run().exit_code == 1
    assert desk.scores() == [1, None, 3, 4, None, 1]
    desk.server.script = fair
    again = desk.run()
    assert (again.exit_code, sorted(map(number, again.calls))) == (0, [1, 4])
    assert desk.scores() == [1, 2, 3, 4, 5, 1]


@pytest.mark.parametrize(
    "edit",
    [
        {"response": "answer 1 is worth 5"},
        {"instruction": "Name it."},
        {"reference": "A square."},
        {"context": "It is small."},
        {"rubric": "Is it brief?"},
        {"image": "0.png"},
    ],
)
def test_an_edited_row_is_judged_again(desk, edit):
    rows = desk.write(3)
    desk.run()
    desk.write([rows[0], rows[1] | edit, rows[2]])
    assert [number(call) for call in desk.run().calls] == [1]
    assert desk.scores() == [1, 5 if "response" in edit else 2, 3]


def test_a_row_is_judged_again_when_the_bytes_of_its_image_change(desk):
    desk.write(3)
    desk.run()
    os.utime(desk.folder / "0.png", (1, 1))
    (desk.folder / "2.png").write_bytes(png(200))
    [call] = desk.run().calls
    assert call.images == [png(200)]


def test_an_image_is_not_read_again_while_its_size_and_time_hold(desk, monkeypatch):
    desk.write(3)
    desk.run()
    read, digest = [], images.digest
    monkeypatch.setattr(images, "digest", lambda image: read.append(image.name) or digest(image))
    os.utime(desk.folder / "1.png", (1, 1))
    desk.run()
    assert read == ["1.png"]


def test_rows_may_be_reordered_added_removed_and_labelled_without_paying_twice(desk):
    rows = desk.write(4)
    desk.run()
    desk.write([rows[3] | {"human": 2}, desk.row(9), rows[0]])
    assert [number(call) for call in desk.run().calls] == [9]
    assert [(row["id"], row.get("human")) for row in desk.export()] == [
        ("r3", 2),
        ("r9", None),
        ("r0", None),
    ]
    desk.write(rows)
    assert desk.run().calls == []
    assert desk.scores() == [1, 2, 3, 4]


def test_cases_are_judged_image_by_image_with_a_rows_rubrics_together(desk):
    rows = [desk.row(n, picture=n % 4) for n in range(16)]
    random.Random(0).shuffle(rows)
    desk.write(rows)
    calls = desk.run("--concurrency", 1, "--rubric", "chart", "--rubric", "concision").calls
    assert len(list(itertools.groupby(call.images for call in calls))) == 4
    assert len(list(itertools.groupby(map(number, calls)))) == 16
    expected = [(row["id"], rubric) for row in rows for rubric in ("chart", "concision")]
    assert [(row["id"], row["rubric"]) for row in desk.export()] == expected


def test_a_duplicate_id_is_refused_by_both_rows_before_any_call(desk):
    desk.write([desk.row(0, id=1), desk.row(1), desk.row(2, id="1")])
    result = desk.run()
    assert (result.exit_code, result.calls) == (2, [])
    assert "row 1" in result.stderr
    assert "row 3" in result.stderr
    assert not desk.out.exists()


def test_one_id_may_come_once_for_each_model(desk):
    desk.write([desk.row(0, id="q", model="a"), desk.row(1, id="q", model="b")])
    assert desk.run().exit_code == 0
    assert [(row["model"], row["score"]) for row in desk.export()] == [("a", 1), ("b", 2)]


def test_a_missing_image_fails_only_its_rows_until_it_is_there(desk):
    desk.write([desk.row(0), desk.row(1, image="late.png")])
    result = desk.run()
    assert (result.exit_code, len(result.calls)) == (1, 1)
    assert "row 2" in result.stdout
    assert "late.png" in desk.export()[1]["error"]
    (desk.folder / "late.png").write_bytes(png(1))
    assert desk.run().exit_code == 0
    assert desk.scores() == [1, 2]


@pytest.mark.parametrize("kept", [1, 40, -2, -1])
def test_a_half_written_last_line_costs_at_most_that_verdict(desk, kept):
    desk.write(4)
    desk.run()
    log = desk.out / "verdicts.jsonl"
    *whole, last = log.read_bytes().splitlines(keepends=True)
    log.write_bytes(b"".join(whole) + last[:kept])
    lost = kept != -1  # Without its line end, the verdict is still whole.
    assert len(desk.export()) == 4 - lost
    desk.write(5)
    assert len(desk.run().calls) == 1 + lost
    assert desk.scores() == [1, 2, 3, 4, 5]
    assert len([json.loads(line) for line in log.read_bytes().splitlines()]) == 5


def test_a_damaged_line_in_the_middle_is_judged_again(desk):
    desk.write(3)
    desk.run()
    log = desk.out / "verdicts.jsonl"
    first, rest = log.read_bytes().split(b"\n", 1)
    log.write_bytes(first[:100] + b"\0\xff" * 20 + b"\n" + rest)
    assert len(desk.run().calls) == 1
    assert desk.scores() == [1, 2, 3]


@pytest.mark.parametrize(
    ("flags", "named"),
    [
        (["--temperature", 0.9], "temperature"),
        (["--protocol", "direct"], "direct"),
        (["--rubric", "chart"], "chart"),
        (["--max-pixels", 100], "max_pixels"),
    ],
)
def test_a_setting_that_would_change_verdicts_is_refused_by_name(desk, flags, named):
    desk.write(2)
    desk.run()
    files = desk.files()
    result = desk.run(*flags)
    assert (result.exit_code, result.calls) == (2, [])
    assert named in result.stderr
    assert desk.files() == files


def test_an_edited_rubric_file_is_refused(desk):
    desk.write(1)
    rubric = desk.folder / "tone.json"
    rubric.write_text('{"criterion": "Is it kind?"}', encoding="utf-8")
    desk.run("--rubric", rubric)
    rubric.write_text('{"criterion": "Is it curt?"}', encoding="utf-8")
    result = desk.run("--rubric", rubric)
    assert result.exit_code == 2
    assert 'the criterion of the rubric "tone" changed' in result.stderr


def test_another_task_is_refused(desk):
    desk.write([desk.contest(0, 1, 2)])
    desk.run(task="compare")
    assert "the task was compare" in desk.run(task="rank").stderr


def test_a_run_with_no_verdict_yet_takes_corrected_settings(desk):
    desk.write(2)
    desk.server.script = lambda call: error(404, "No such model", code="model_not_found")
    assert desk.run().exit_code == 3
    desk.server.script, desk.judge["judge"] = fair, "openai:corrected"
    assert desk.run().exit_code == 0
    assert "openai:corrected" in (desk.out / "run.json").read_text(encoding="utf-8")


@pytest.mark.parametrize("name", ["notes.txt", "run.json", "verdicts.jsonl"])
def test_a_folder_that_is_not_a_run_is_left_alone(desk, name):
    desk.write(1)
    desk.out.mkdir()
    (desk.out / name).write_bytes(b'{"mine": true}')
    assert desk.run().exit_code == 2
    assert desk.files() == {desk.out / name: b'{"mine": true}'}


def test_a_file_is_refused_as_the_run_folder(desk):
    desk.write(1)
    desk.out = desk.table
    assert "is a file" in desk.run().stderr


@pytest.mark.parametrize("ending", ['{"id": "r0", "image": "0.png", "response": ""}', "{oops\n{}"])
def test_a_bad_input_leaves_the_run_as_it_was(desk, ending):
    desk.write(3)
    desk.run()
    files = desk.files()
    desk.write(5)
    with desk.table.open("a", encoding="utf-8") as table:
        table.write(ending)
    result = desk.run()
    assert (result.exit_code, result.calls) == (2, [])
    assert desk.files() == files


def test_a_sample_takes_whole_ids_and_can_grow_to_the_full_run(desk):
    rows = desk.write([desk.row(n, id=f"q{n // 2}", model="ab"[n % 2]) for n in range(40)])
    first = desk.run("--sample", 3)
    assert (first.exit_code, len(first.calls)) == (0, 6)
    ids = [row["id"] for row in desk.export()]
    assert (len(ids), len(set(ids))) == (6, 3)
    assert set(ids) != {"q0", "q1", "q2"}
    desk.write(rows[::-1])
    assert desk.run("--sample", 3).calls == []
    assert len(desk.run("--sample", 8).calls) == 10
    assert len(desk.run().calls) == 24
    desk.run("--sample", 1)
    assert len(desk.export()) == 40


def test_a_budget_stops_the_run_with_every_paid_verdict_kept(desk):
    desk.write(10)
    stopped = desk.run("--max-calls", 4)
    assert (stopped.exit_code, len(stopped.calls), len(desk.export())) == (3, 4, 4)
    assert len(desk.run().calls) == 6


def test_without_the_cache_half_finished_cases_hold_no_more_calls_than_the_concurrency(desk):
    desk.write([desk.contest(n, 1, 2) for n in range(8)])
    at_risk = []

    async def script(call):
        stored = len((desk.out / "verdicts.jsonl").read_bytes().splitlines())
        at_risk.append(call.number + 1 - 2 * stored)
        is_swapped = call.text.index("is worth 2") < call.text.index("is worth 1")
        await asyncio.sleep(0.05 * is_swapped)
        return fair(call)

    desk.server.script = script
    desk.run("--concurrency", 4, task="compare")
    assert max(at_risk) == 4


def test_inline_images_are_stored_once_each_and_only_when_needed(desk):
    uris = [f"data:image/png;base64,{base64.b64encode(png(n)).decode()}" for n in range(60)]
    desk.write([desk.row(n, picture=0, image=uris[n // 2]) for n in range(120)])
    desk.run("--sample", 1)
    assert len(list((desk.out / "images").iterdir())) < 20
    calls = desk.run().calls
    assert all(call.images == [png(number(call) // 2)] for call in calls)
    stored = [path.read_bytes() for path in (desk.out / "images").iterdir()]
    assert sorted(stored) == sorted(map(png, range(60)))


def test_no_key_or_header_is_stored(desk, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "made-up-secret")
    desk.write(1)
    assert desk.run("--header", "X-Key: made-up-secret").exit_code == 0
    assert not any(b"made-up-secret" in data for data in desk.files().values())
