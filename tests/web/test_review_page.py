"""The review page in a real browser, against the real command."""

import pytest
from playwright.sync_api import expect
from support.web import make_run, server_process

from sightjudge.records import Comparison, Ranking, Score
from sightjudge.runs.labels import read_labels

MARKUP = "<img src=x onerror=alert(1)><b>bold</b>"


def press(page, keys, labelled):
    """Presses the keys, and waits for the page to show that many labels."""
    for key in keys:
        page.keyboard.press(key)
    expect(page.locator("#count")).to_contain_text(f"{labelled} of ")


def values(run):
    return [label.value for label in read_labels(run)]


def test_five_labels_by_keyboard_survive_a_kill_and_work_resumes_after_them(page, tmp_path):
    rows = [{"response": f"Answer {n}. {MARKUP}"} for n in range(8)]
    run = make_run(tmp_path / "run", rows, lambda case: Score(score=2, feedback=MARKUP))
    with server_process("review", run.path, "--rater", "ann") as server:
        page.goto(server.url)
        press(page, [], 0)
        for count, key in enumerate("35142", 1):
            press(page, key, count)
        sixth = page.locator(".response .text").inner_text()
        server.kill()
        server.wait()
        assert values(run) == [3, 5, 1, 4, 2]
        press(page, "1", 5)
        expect(page.get_by_role("alert")).to_contain_text("not saved")
        expect(page.locator(".response .text")).to_have_text(sixth)

    with server_process("review", run.path, "--rater", "ann") as server:
        page.goto(server.url)
        press(page, [], 5)
        expect(page.locator(".response .text")).to_have_text(sixth)
        press(page, "u", 4)
        assert values(run) == [3, 5, 1, 4]

        page.keyboard.press("r")
        expect(page.locator(".feedback")).to_have_text(MARKUP)
        for count, key in enumerate("2h", 1):
            page.keyboard.press(key)
            expect(page.get_by_role("button", pressed=True)).to_have_count(count)
        last = read_labels(run)[-1]
        assert (last.value, last.feedback_rating, last.hallucination) == (4, 2, True)
        page.keyboard.press("Enter")
        expect(page.locator(".feedback")).to_have_count(0)


def test_yes_and_no_on_a_shared_server_that_asks_for_a_name(page, tmp_path):
    run = make_run(tmp_path / "run", [{"response": x} for x in "ab"], lambda case: Score(score=2))
    token = "a+token/for=the-tests"
    with server_process("review", run.path, "--scale", "0-1", SIGHTJUDGE_TOKEN=token) as server:
        page.goto(server.url)
        press(page, ["B", "o", "Enter"], 0)
        press(page, "y", 1)
        press(page, "vn", 2)
        expect(page.locator("#case .badge")).to_have_text("2 / 5")
        page.keyboard.press("Enter")
        expect(page.locator("#case")).to_contain_text("Every case is labelled")
    assert [(x.rater, x.value, x.scale) for x in read_labels(run)] == [
        ("Bo", 1, (0, 1)),
        ("Bo", 0, (0, 1)),
    ]


@pytest.mark.parametrize(
    ("task", "verdict", "responses", "keys", "labels"),
    [
        ("compare", Comparison(winner="A"), "xy", ["b", "t", ["ArrowLeft"]], ["B", "tie", "A"]),
        ("rank", Ranking(ranking="ABC"), "xyz", ["ca", "aubc"], ["CAB", "BCA"]),
    ],
)
def test_pairs_and_rankings_are_labelled_by_keyboard(
    page, tmp_path, task, verdict, responses, keys, labels
):
    rows = [{"responses": list(responses)}] * 3
    run = make_run(tmp_path / "run", rows, lambda case: verdict, task=task)
    with server_process("review", run.path, "--rater", "ann") as server:
        page.goto(server.url)
        for count, pressed in enumerate([[], *keys]):
            press(page, pressed, count)
    assert values(run) == labels
