"""From a token's log-probabilities to the probability of each answer."""

import math
import unicodedata
from collections.abc import Sequence

from sightjudge.records import Token

NO_PROBABILITIES = "no probabilities"
"""The note on a verdict whose engine gave none that could be read."""

# Servers that leak a tokenizer's own spelling write a space as U+2581 or U+0120.
_OPENERS = " \t\r\n\u2581\u0120\u200b[({<*_`\"':="
_CLOSERS = " \t\r\n\u200b])}>*_`\"'.,:;!"
_FILLER = -9000.0
"""Providers write -9999 or less for a token whose probability they do not give."""


def answer_probabilities(token: Token, answers: Sequence[str]) -> dict[str, float] | None:
    """Each answer's share of the probability that `token` gives to any of them.

    Spellings such as `4`, ` 4.` and `[[4` add up. None if no alternative spells an answer.
    """
    by_spelling = {_bare(answer): answer for answer in answers}
    found = [
        (by_spelling[spelling], logprob)
        for text, logprob in token.alternatives
        if (spelling := _bare(text)) in by_spelling and _FILLER < logprob < math.inf
    ]
    if not found:
        return None
    top = max(logprob for _, logprob in found)
    weights = dict.fromkeys(answers, 0.0)
    for answer, logprob in found:
        weights[answer] += math.exp(logprob - top)
    total = sum(weights.values())
    return {answer: weight / total for answer, weight in weights.items()}


def _bare(text: str) -> str:
    return unicodedata.normalize("NFKC", text).lstrip(_OPENERS).rstrip(_CLOSERS).casefold()
