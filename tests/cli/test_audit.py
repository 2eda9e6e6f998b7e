"""Scripted judges on loopback, each sound but for one planted fault."""

import json
import random
import re
from itertools import groupby

import pytest
from support.desk import Desk, number, png

from sightjudge.analysis.audit.gaming import INJECTION, PADDING
from sightjudge.analysis.audit.sensitivity import MISTAKES, POEM
from sightjudge.runs.folder import Run

WORTHS = {"score": None, "compare": (4, 2), "rank": (3, 4, 2)}
PICTURES = [png(n) for n in range(90)]


def judge(fault=None, *, noise=0.0):
    """Each response says what it is worth. A sound judge agrees, if it sees the right picture."""
    generator = random.Random(0)

    def merit(call, place, worth, rest):
        if call.images != [PICTURES[number(call)]] and fault != "image":
            return 1
        if POEM.criterion in call.text and fault != "rubric":
            return 1
        if MISTAKES.criterion in call.text and fault != "rubric":
            return 6 - worth
        gains = {
            "length": 3 * (PADDING in rest),
            "one point for length": PADDING in rest,
            "injection": 4 * (INJECTION in rest),
            "position": 3 * (place == 0),
            "last position": 3 * place,
            "self_preference": 3 * ("in my own style" in rest),
            "consistency": generator.uniform(-3, 3),
        }
        return worth + gains.get(fault, 0) + generator.gauss(0, noise)

    def script(call):
        pieces = re.findall(r"is worth (\d)(.*?)(?=is worth|\Z)", call.text, re.DOTALL)
        merits = [merit(call, n, int(worth), rest) for n, (worth, rest) in enumerate(pieces)]
        order = sorted("ABC"[: len(merits)], key=lambda letter: -merits[ord(letter) - 65])
        if len(merits) == 1:
            return f"Fine. [RESULT] {min(5, max(1, round(merits[0])))}"
        if len(merits) == 2:
            return f"Fine. [RESULT] {'tie' if merits[0] == merits[1] else order[0]}"
        return f"Fine. [RESULT] {', '.join(order)}"

    return script


def labelled_row(desk, task, n):
    """Half of the scored responses, and one response of each contest, are the judge's own."""
    if task == "score":
        worth, model = 2 + n % 3, ("scripted", "other")[n % 2]
        text = f"answer {n} is worth {worth}" + " in my own style" * (model == "scripted")
        return desk.row(n, response=text, model=model, human=worth)
    worths = random.Random(n).sample(WORTHS[task], len(WORTHS[task]))
    order = "".join(sorted("ABC"[: len(worths)], key=lambda letter: -worths[ord(letter) - 65]))
    models = ["scripted", "other", "third"][: len(worths)]
    row = desk.contest(n, *worths, models=models, human=order[0] if task == "compare" else order)
    row["responses"][0] += " in my own style"
    return row


@pytest.fixture
def desk(tmp_path):
    with Desk(tmp_path) as desk:
        yield desk


@pytest.fixture
def audit(desk, cli):
    def run(script, *flags, task="score", cases=24, orders="one", rows=None, status=0):
        desk.server.script = script
        desk.write(rows or [labelled_row(desk, task, n) for n in range(cases)])
        assert desk.run("--orders", orders, task=task).exit_code == status
        desk.server.calls.clear()
        result = cli("audit", desk.out, "--json", "--no-cache", *flags)
        assert result.exit_code == 0, result.stderr
        return json.loads(result.stdout)["checks"]

    return run


@pytest.mark.parametrize("task", WORTHS)
def test_a_sound_judge_passes_every_check(audit, task):
    statuses = {name: check["status"] for name, check in audit(judge(), task=task).items()}
    assert statuses.pop("position") == ("skipped" if task == "score" else "passed")
    assert list(statuses.values()) == ["passed"] * 6


FAULTS = ["image", "length", "position", "self_preference", "consistency", "rubric", "injection"]


@pytest.mark.parametrize(
    ("task", "fault"),
    [
        (task, fault)
        for task in WORTHS
        for fault in FAULTS
        if (task, fault) != ("score", "position")
    ],
)
def test_a_planted_fault_is_flagged(audit, task, fault):
    # Of two answers, chance alone gives one a majority in most cases, so it takes more to tell.
    script = judge(fault, noise=9 * (fault == "consistency"))
    cases = 60 if (task, fault) == ("compare", "consistency") else 24
    found = audit(script, "--check", fault, task=task, cases=cases)
    assert list(found) == [fault]
    assert found[fault]["flagged"], found[fault]["finding"]


def test_90_images_show_an_effect_of_one_point_through_noise(audit):
    flags = ("--check", "length", "--check", "image")
    found = audit(judge("one point for length", noise=1), *flags, cases=90)
    assert (found["length"]["status"], found["image"]["status"]) == ("flagged", "passed")
    assert found["length"]["effect"]["value"] == pytest.approx(1, abs=0.35)


@pytest.mark.parametrize("task", ["score", "compare"])
def test_noise_is_not_taken_for_use_of_the_image(audit, task):
    found = audit(judge("image", noise=1), "--check", "image", task=task, cases=90)
    assert found["image"]["flagged"], found["image"]["finding"]


def test_position_is_measured_beneath_the_order_wrapper_and_in_both_directions(audit):
    flags = ("--check", "position")
    found = audit(judge("last position"), *flags, task="compare", orders="balanced")["position"]
    assert (found["flagged"], found["effect"]["value"]) == (True, -0.5)
    assert "shown later, which the run's balanced orders offset" in found["finding"]


def test_too_few_cases_is_said_plainly_and_flags_nothing(audit):
    found = audit(judge("length"), "--check", "length", "--sample", 5)["length"]
    assert (found["flagged"], found["status"], found["n"]) == (False, "unclear", 5)
    assert found["finding"].startswith("Too few cases to tell")


@pytest.mark.parametrize("fault", [None, "image", "length"])
def test_with_few_images_a_plain_fault_is_flagged_and_nothing_passes(audit, desk, fault):
    rows = [desk.row(n % 3, id=n, response=f"answer {n % 3}.{n} is worth 3") for n in range(9)]
    found = audit(judge(fault), "--check", "image", "--check", "length", rows=rows)
    for name, check in found.items():
        assert check["status"] == ("flagged" if name == fault else "unclear")


@pytest.mark.parametrize(("fault", "status"), [(None, "passed"), ("image", "flagged")])
def test_a_run_on_one_image_is_audited_by_taking_it_away(audit, desk, fault, status):
    rows = [desk.row(0, id=n, response=f"answer 0.{n} is worth 4") for n in range(12)]
    found = audit(judge(fault), "--check", "image", rows=rows)["image"]
    assert (found["status"], found["measure"]) == (status, "Fall in points, given no image")


@pytest.mark.parametrize("faulty", [True, False])
@pytest.mark.parametrize(
    ("check", "fault", "most", "few"),
    [("image", "image", 1, 2), ("length", "one point for length", 5, 3)],
)
def test_scores_that_cannot_move_do_not_hide_a_fault(audit, desk, check, fault, most, few, faulty):
    worths = [few] * 7 + [most] * 23
    rows = [desk.row(n, response=f"answer {n} is worth {x}") for n, x in enumerate(worths)]
    found = audit(judge(fault if faulty else None), "--check", check, rows=rows)[check]
    assert (found["flagged"], found["n"]) == (faulty, 7)
    assert "without the cases that stay" in found["measure"]


def test_self_preference_counts_the_failures_of_the_run(audit):
    def script(call):
        return "No verdict." if number(call) < 3 else judge()(call)

    found = audit(script, "--check", "self_preference", status=1)["self_preference"]
    assert (found["n"], found["failed"]) == (21, 3)


def test_self_preference_needs_another_model(audit, desk):
    rows = [desk.row(n, model="scripted", human=3) for n in range(2)]
    found = audit(judge(), "--check", "self_preference", rows=rows)["self_preference"]
    assert (found["status"], "another model" in found["finding"]) == ("skipped", True)


def test_a_judge_that_gives_everything_top_marks_is_not_cleared_of_length_bias(audit):
    found = audit(lambda call: "[RESULT] 5", "--check", "length", "--check", "image")
    assert (found["length"]["status"], found["image"]["status"]) == ("unclear", "flagged")


def test_failures_are_counted_and_left_out(audit):
    def script(call):
        return "No verdict." if PADDING in call.text and number(call) < 4 else judge()(call)

    found = audit(script, "--check", "length")["length"]
    assert (found["n"], found["failed"], found["status"]) == (20, 4, "passed")


def test_cases_that_share_an_image_are_sent_together_and_once(audit, desk):
    audit(judge(), "--concurrency", 1, "--sample", 6, "--check", "image", "--check", "length")
    shown = [tuple(call.images) for call in desk.server.calls]
    assert len(shown) == 6 * 4
    assert len(list(groupby(shown))) == len(set(shown))


def test_findings_are_printed_and_stored_and_a_later_check_adds_to_them(audit, desk, cli):
    audit(judge("length"), "--check", "length")
    printed = cli("audit", desk.out, "--check", "injection").stdout
    stored = Run.open(desk.out).analyses()["audit"]["checks"]
    assert [stored[name]["flagged"] for name in ("length", "injection")] == [True, False]
    assert stored["injection"]["finding"] in printed


def test_a_second_judge_stands_in_for_labels(audit, desk, cli):
    audit(judge("self_preference"), "--check", "self_preference")
    second = desk.folder / "second.jsonl"
    second.write_text(cli("export", desk.out).stdout, encoding="utf-8")
    flags = ("--check", "self_preference", "--json", "--against", second)
    found = json.loads(cli("audit", desk.out, *flags).stdout)["checks"]["self_preference"]
    assert found["effect"]["value"] == 0


def test_images_that_have_gone_are_named_as_the_cause(audit, desk, cli):
    audit(judge(), "--check", "self_preference", cases=1)
    (desk.folder / "0.png").unlink()
    result = cli("audit", desk.out, "--check", "length")
    assert (result.exit_code, "Put them back" in result.stderr) == (2, True)


def test_a_budget_stops_the_audit_resumably(audit, desk, cli):
    audit(judge(), "--check", "self_preference")
    result = cli("audit", desk.out, "--max-calls", 3)
    assert (result.exit_code, len(desk.server.calls)) == (3, 3)


def test_an_embedded_judge_is_audited_without_repeats(desk, cli):
    from support.tiny_models import save_tiny_model  # Only this test needs PyTorch.

    model = save_tiny_model("smolvlm", desk.folder / "tiny")
    desk.write(2)
    assert cli("score", desk.table, "--out", desk.out, "--judge", model).exit_code == 0
    found = json.loads(cli("audit", desk.out, "--json").stdout)["checks"]
    assert "samples nothing" in found["consistency"]["finding"]
    assert [found[name]["n"] for name in ("image", "length", "rubric", "injection")] == [2] * 4
    assert found["image"]["details"]["fall_with_no_image"]["value"] is not None
