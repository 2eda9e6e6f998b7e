"""Telling the judge's own words from those that it copied."""

import re
from collections.abc import Iterable
from functools import cached_property
from itertools import islice

from sightjudge.protocols.reading.text import before, plain, visible

_NOISE = re.compile(r"[^\w\[\]<>:]+")
_ASCII_NOISE = bytes(code for code in range(128) if _NOISE.match(chr(code)))
_CONTEXT = 10
"""How many neighbouring characters must match a source for words to count as copied from it."""
_SHORTEST_CONTEXT = 4
"""The same, where the source ends sooner."""
_MOST_OCCURRENCES = 1000


def _squeezed(text: str) -> str:
    """What survives being quoted: no spaces, case, Markdown or ordinary punctuation."""
    text = text.replace("\\n", "")
    if text.isascii():  # Many times faster, and every prompt passes through here.
        return text.encode().translate(None, _ASCII_NOISE).decode().lower()
    return _NOISE.sub("", text).casefold()


class Sources:
    """The texts that a judge was shown: those that it judges, and the prompt around them."""

    def __init__(self, judged: Iterable[str] = (), prompt: str = "") -> None:
        self._texts = [*judged, prompt]
        self._found: dict[str, tuple[bool, set[tuple[str, str]]]] = {}

    def plant(self, words: str) -> bool:
        """Whether a judged text holds these words. A single letter or digit proves nothing."""
        key = _squeezed(words)
        return len(key) > 1 and self._find(key)[0]

    def run_into(self, text: str, start: int, end: int) -> bool:
        """Whether `text[start:end]` and the words before it are in a source."""
        preceding = _squeezed(before(text, start))
        _, contexts = self._find(_squeezed(text[start:end]))
        return any(len(c) >= _SHORTEST_CONTEXT and preceding.endswith(c) for c, _ in contexts)

    def run_on(self, text: str, start: int, end: int) -> bool:
        """Whether `text[start:end]` and the words after it are in a source."""
        following = _squeezed(text[end : end + 12 * _CONTEXT])
        _, contexts = self._find(_squeezed(text[start:end]))
        return any(len(c) >= _SHORTEST_CONTEXT and following.startswith(c) for _, c in contexts)

    @cached_property
    def _sources(self) -> list[str]:
        return [_squeezed(plain(visible(text))) for text in self._texts]

    def _find(self, key: str) -> tuple[bool, set[tuple[str, str]]]:
        """Whether a judged text holds `key`, and what stands on either side of it in any source."""
        if key not in self._found:
            contexts = {
                (source[max(0, start - _CONTEXT) : start], source[end : end + _CONTEXT])
                for source in self._sources
                for start, end in islice(_occurrences(key, source), _MOST_OCCURRENCES)
            }
            self._found[key] = any(key in source for source in self._sources[:-1]), contexts
        return self._found[key]


def _occurrences(key: str, source: str) -> Iterable[tuple[int, int]]:
    start = source.find(key) if len(key) > 1 else -1
    while start >= 0:
        yield start, start + len(key)
        start = source.find(key, start + len(key))
