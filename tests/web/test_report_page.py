"""The report in a real browser, opened from its file."""

import shutil

import pytest
from playwright.sync_api import expect
from support.web import make_run, picture

from sightjudge.records import Claim, Comparison, Failure, Ranking, Score
from sightjudge.web import pictures
from sightjudge.web.report import write_report


def show(page, *runs):
    out = runs[0].path.parent / "report.html"
    write_report(runs, out)
    page.goto(out.as_uri())


def ids(page):
    return page.locator("article h3").all_inner_texts()


def by_first_digit(case):
    if case.responses[0].startswith("x"):
        return Failure(reason="cut_off", message="The reply was cut off.")
    return Score(score=int(case.responses[0][0]), feedback=f"On {case.responses[0]}")


@pytest.fixture
def run(tmp_path):
    rows = [
        {"id": "cat", "response": "5 cats", "model": "m1", "human": 1, "reference": "One cat."},
        {"id": "dog", "response": "1 dog", "model": "m2", "human": 1},
        {"id": "eel", "response": "x", "model": "m1", "human": 2},
        {"id": "fox", "response": "3 red foxes", "model": "m2", "human": 5},
    ]
    return make_run(tmp_path / "run", rows, by_first_digit)


def test_cases_are_filtered_searched_and_sorted_without_the_network(page, run):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    show(page, run)
    for button, order in {
        "Lowest scores": ["dog", "fox", "cat", "eel"],
        "Furthest from people": ["cat", "fox", "dog", "eel"],
        "Failures": ["eel"],
        "All": ["cat", "dog", "eel", "fox"],
    }.items():
        page.get_by_role("button", name=button, exact=True).click()
        assert ids(page) == order
    page.get_by_label("Model").select_option("m2")
    assert ids(page) == ["dog", "fox"]
    page.get_by_role("searchbox").fill("FOXES red")
    assert ids(page) == ["fox"]
    expect(page.locator("#count")).to_have_text("1 of 4")
    assert all(url.startswith(("file:", "data:")) for url in requests)


def test_a_case_is_found_opened_and_enlarged_by_keyboard(page, run):
    show(page, run)
    for key in ["/", "m", "1", "Enter", "Enter"]:
        page.keyboard.press(key)
    detail = page.locator("#detail")
    for text in ("What is shown?", "5 cats", "5 / 5", "On 5 cats", "One cat.", "general: "):
        expect(detail).to_contain_text(text)
    page.keyboard.press("j")
    expect(detail).to_contain_text("The reply was cut off.")
    detail.locator(".picture").press("Enter")
    expect(page.locator("#enlarged img")).to_have_js_property("naturalWidth", 64)
    page.keyboard.press("Escape")
    page.keyboard.press("Escape")
    expect(page.get_by_label("Open eel")).to_be_focused()


def test_markup_stays_text_and_unsupported_claims_are_marked(page, tmp_path):
    markup = "</script><!--<script>document.title='x'</script><img src=x>\"'&amp;{{7*7}}"
    response = f"🐈 A cat. A <b>dog</b>. {markup}"
    claims = (
        Claim(text="🐈 A cat.", start=0, support=0.9),
        Claim(text="A <b>dog</b>.", start=9, support=0.1),
    )
    rows = [
        {"id": markup, "response": response, "model": f"{n}{markup}", "group": f"{n}{markup}"}
        for n in range(2)
    ]
    verdict = Score(score=2, feedback=markup, claims=claims)
    show(page, make_run(tmp_path / "run", rows, lambda case: verdict, rubrics=[f"{markup} ok?"]))
    card = page.locator("article").first
    expect(card.locator(".response .text")).to_have_text(response)
    expect(card.locator("mark")).to_have_text("A <b>dog</b>.")
    expect(card.locator(".feedback")).to_have_text(markup)
    assert page.locator("img[src=x], b").count() == 0
    assert page.title() == "run · sightjudge"


def test_the_policy_stops_any_script_but_the_pages_own(browser, run):
    page = browser.new_page()
    show(page, run)
    ran = page.evaluate("""() => {
        const script = document.createElement("script");
        script.textContent = "window.ran = true";
        document.body.append(script);
        return window.ran;
    }""")
    page.close()
    assert ran is None


@pytest.mark.parametrize(
    ("task", "verdict", "responses"),
    [("compare", Comparison(winner="B"), "xy"), ("rank", Ranking(ranking="BCA"), "xyz")],
)
def test_responses_stand_side_by_side_with_the_best_marked(
    page, tmp_path, task, verdict, responses
):
    rows = [{"responses": list(responses)}]
    show(page, make_run(tmp_path / "run", rows, lambda case: verdict, task=task))
    tops = [each.bounding_box()["y"] for each in page.locator(".response").all()]
    assert tops == [tops[0]] * len(responses)
    expect(page.locator(".response.chosen .text")).to_have_text("y")


def test_what_got_worse_is_one_click_away_beside_what_it_was(page, run, tmp_path):
    answers = {"cat": "4 cats", "dog": "2 dogs", "fox": "1 fox"}
    rows = [{"id": name, "response": text, "model": "m3"} for name, text in answers.items()]
    show(page, run, make_run(tmp_path / "later", rows, by_first_digit))
    page.get_by_role("button", name="See what got worse").click()
    assert ids(page) == ["fox", "cat"]
    expect(page.locator("article").first.locator(".response .text")).to_have_text(
        ["3 red foxes", "1 fox"]
    )
    page.get_by_role("button", name="run", exact=True).click()
    assert ids(page) == ["cat", "dog", "eel", "fox"]


def test_it_fits_a_phone_and_follows_dark_mode(page, tmp_path):
    rows = [{"response": "3" + "long" * 99, "model": f"{n}" * 90} for n in range(2)]
    page.set_viewport_size({"width": 360, "height": 700})
    page.emulate_media(color_scheme="dark")
    show(page, make_run(tmp_path / "run", rows, by_first_digit))
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    expect(page.locator("body")).to_have_css("background-color", "rgb(19, 21, 24)")


def test_a_long_list_comes_a_page_at_a_time_with_pictures_that_moved_beside_it(
    page, tmp_path, monkeypatch
):
    monkeypatch.setattr(pictures, "INLINE_BYTES", 1_000)
    rows = [{"image": picture((n, 0, 0)), "response": "3"} for n in range(70)]
    run = make_run(tmp_path / "run", rows, by_first_digit)
    assert write_report([run], tmp_path / "out" / "a #1.html") == tmp_path / "out" / "a #1-pictures"
    shutil.move(tmp_path / "out", tmp_path / "moved")
    page.goto((tmp_path / "moved" / "a #1.html").as_uri())
    for shown in (30, 60):
        assert len(ids(page)) == shown
        page.get_by_role("button", name="Show more").click()
    assert len(ids(page)) == 70
    for image in (page.locator("article img").first, page.locator("article img").last):
        expect(image).to_have_js_property("naturalWidth", 64)
