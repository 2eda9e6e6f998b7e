"""Splits a response into the statements that `probe` checks one at a time."""

import math
import re

from sightjudge.checks.sentences import sentence_spans
from sightjudge.inputs.rubrics import built_in_rubrics

MAX_CLAIMS = 40
"""A longer response is checked in this many runs of sentences, which bounds its cost."""

_FACT_RUBRICS = ("general", "faithfulness", "caption", "short-answer", "chart", "text-in-image")

_LEAD_IN = re.compile(r"\s*(?:(?:[-*\u2022>]|#+|\d{1,2}[.)])[ \t]+(?=\S))?")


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
    for start, end in sentence_spans(response):
        if lead_in := _LEAD_IN.match(response, start, end):
            start = lead_in.end()
        text = response[start:end].rstrip()
        if any(character.isalnum() for character in text):
            spans.append((start, start + len(text)))
    size = math.ceil(len(spans) / MAX_CLAIMS) or 1
    runs = (spans[first : first + size] for first in range(0, len(spans), size))
    return [(run[0][0], response[run[0][0] : run[-1][1]]) for run in runs]
