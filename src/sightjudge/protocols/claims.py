"""Splits a response into the statements that `probe` checks one at a time."""

import math
import re
from collections.abc import Iterator

from sightjudge.inputs.rubrics import built_in_rubrics

MAX_CLAIMS = 40
"""A longer response is checked in this many runs of sentences, which bounds its cost."""

_FACT_RUBRICS = ("general", "faithfulness", "caption", "short-answer", "chart", "text-in-image")

_BREAK = re.compile(
    r"""
      (?<![.!?])[.!?]+["'\u201d\u2019)\]*]*(?=\s)   # the end of a sentence, with closing marks
    | (?<=[a-z]{2})[.!?](?=[A-Z][a-z])              # the same, with the space forgotten
    | [\u3002\uff01\uff1f]+                         # full-width marks take no space
    | \n
    """,
    re.VERBOSE,
)
_ABBREVIATION = re.compile(
    r"(?:\b(?:mrs?|ms|dr|prof|st|mt|vs|approx|fig|e\.g|i\.e)|(?:\b[a-z]\.)+[a-z])\.\Z",
    re.IGNORECASE,
)
_LEAD_IN = re.compile(r"\s*(?:(?:[-*\u2022>]|#+|\d{1,2}[.)])[ \t]+(?=\S))?")
_LIST_NUMBER = re.compile(r"(?:\A|\n)[ \t]*\d{1,2}\.\Z")


def fact_criteria() -> tuple[str, ...]:
    """The built-in criteria that a false claim counts against."""
    return tuple(built_in_rubrics()[name].criterion for name in _FACT_RUBRICS)


def split_claims(response: str) -> list[tuple[int, str]]:
    """The sentences and list items of `response`, each with the offset at which it begins.

    Text with no letter or digit claims nothing.

    >>> split_claims("A dog runs. It is 1.5 m long.")
    [(0, 'A dog runs.'), (12, 'It is 1.5 m long.')]
    """
    spans = []
    for start, end in _sentences(response):
        if lead_in := _LEAD_IN.match(response, start, end):
            start = lead_in.end()
        text = response[start:end].rstrip()
        if any(character.isalnum() for character in text):
            spans.append((start, start + len(text)))
    size = math.ceil(len(spans) / MAX_CLAIMS) or 1
    runs = (spans[first : first + size] for first in range(0, len(spans), size))
    return [(run[0][0], response[run[0][0] : run[-1][1]]) for run in runs]


def _sentences(text: str) -> Iterator[tuple[int, int]]:
    start = 0
    for match in _BREAK.finditer(text):
        end = match.end()
        window = max(0, end - 12)
        if not (_ABBREVIATION.search(text, window, end) or _LIST_NUMBER.search(text, window, end)):
            yield start, end
            start = end
    yield start, len(text)
