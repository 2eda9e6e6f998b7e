"""The pytest plugin. Every pytest run imports it, so it imports nothing until a test judges."""

from collections.abc import Callable
from typing import Any

import pytest

import sightjudge

_MOST_SHOWN = 20


@pytest.fixture
def sightjudge_options() -> dict[str, Any]:
    """Keywords for every `assert_score`, such as `judge`. Override it in your conftest.py."""
    return {}


@pytest.fixture
def assert_score(sightjudge_options: dict[str, Any]) -> Callable[..., Any]:
    """Fails the test, with the judge's feedback, unless every score is `at_least` so high.

        assert_score(image="cat.jpg", instruction="What is it?", response=answer, at_least=4)

    The other arguments are those of `sightjudge.score`, whose result it returns.
    """

    def check(data: Any = None, *, at_least: float, **options: Any) -> Any:
        __tracebackhide__ = True
        if not 1 <= at_least <= 5:
            raise ValueError(f"at_least is {at_least}. Scores run from 1 to 5.")
        judged = sightjudge.score(data, **{"progress": False, **sightjudge_options, **options})
        results = [judged] if isinstance(judged, sightjudge.Result) else judged
        missed = [each for each in results if each.score is None or each.score < at_least]
        if missed:
            heading = f"{len(missed)} of {len(results)} did not score at least {at_least:g}."
            raise AssertionError("\n".join([heading, *map(_explain, missed[:_MOST_SHOWN])]))
        return judged

    return check


def _explain(result: "sightjudge.Result") -> str:
    from sightjudge.records.scope import limit_notes

    verdict = "was not judged" if result.score is None else f"scored {result.score}"
    text = f"Case {result.id} {verdict} on {result.rubric}: {result.error or result.feedback}"
    text += "".join(f"\nNote: {note}" for note in limit_notes(result._outcome))
    # A model wrote the feedback, so it may hold a terminal's escape codes.
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)
