"""Measures a report of 10,000 cases. Run: python benchmarks/report.py

The verdicts are scripted. One report has few enough pictures to hold them, and one does not.
"""

import random
import statistics
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

import PIL.Image
from playwright.sync_api import Browser
from support.browser import chromium
from support.web import make_run

from sightjudge.protocols.claims import split_claims
from sightjudge.records import Case, Claim, Score
from sightjudge.web.report import write_report

CASES, MODELS, OPENINGS = 10_000, 5, 3
WORDS = "a the dog cat red blue runs sits beside under chart shows rises falls two three".split()  # noqa: SIM905
RANDOM = random.Random(0)
PAINTED = "() => new Promise(done => requestAnimationFrame(() => setTimeout(done)))"


def sentences(count: int) -> str:
    return " ".join(f"{' '.join(RANDOM.choices(WORDS, k=16)).capitalize()}." for _ in range(count))


def decide(case: Case) -> Score:
    claims = tuple(
        Claim(text=text, start=start, support=RANDOM.random())
        for start, text in split_claims(case.responses[0])
    )
    expected = RANDOM.uniform(1, 5)
    return Score(score=round(expected), expected=expected, feedback=sentences(5), claims=claims)


def write_rows(folder: Path, pictures: int) -> list[dict[str, object]]:
    for number in range(pictures):
        blotches = PIL.Image.frombytes("RGB", (32, 24), RANDOM.randbytes(32 * 24 * 3))
        blotches.resize((512, 384)).save(folder / f"{number}.jpg")
    return [
        {
            "id": str(number // MODELS),
            "image": str(folder / f"{number // MODELS % pictures}.jpg"),
            "model": f"model-{number % MODELS}",
            "response": sentences(5),
            "human": RANDOM.randint(1, 5),
        }
        for number in range(CASES)
    ]


def open_and_search(browser: Browser, report: Path) -> tuple[float, float]:
    """The seconds until the cases are painted, and then until a first search is."""
    page = browser.new_page()
    started = time.perf_counter()
    page.goto(report.as_uri())
    page.evaluate(PAINTED)
    opened = time.perf_counter()
    assert page.inner_text("#count") == f"{CASES:,} of {CASES:,}"
    typed = time.perf_counter()
    page.fill("[name=search]", "model-3")
    page.evaluate(PAINTED)
    searched = time.perf_counter()
    assert page.inner_text("#count") == f"{CASES // MODELS:,} of {CASES:,}"
    page.close()
    return opened - started, searched - typed


def measure(browser: Browser, folder: Path, pictures: int) -> None:
    run = make_run(folder / "run", write_rows(folder, pictures), decide)
    report, started = folder / "report.html", time.perf_counter()
    beside = write_report([run], report)
    written = time.perf_counter() - started
    openings, searches = zip(
        *(open_and_search(browser, report) for _ in range(OPENINGS)), strict=True
    )
    print(
        f"{CASES:,} cases, {pictures:,} pictures {'beside' if beside else 'inside'}: "
        f"{report.stat().st_size / 1e6:.1f} MB, written in {written:.1f} s, "
        f"opens in {statistics.median(openings):.2f} s (slowest {max(openings):.2f} s), "
        f"first search {statistics.median(searches):.2f} s"
    )


if __name__ == "__main__":
    with chromium() as opened_browser:
        for count in (200, 2_000):
            with tempfile.TemporaryDirectory() as scratch:
                measure(opened_browser, Path(scratch), count)
