"""The tagger: it splits sentences into facts, and classifies rubrics, questions and styles."""

import re
import threading
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from sightjudge.checks.labels import HEADS, KINDS, ROLES
from sightjudge.records import InputError, require_extra

if TYPE_CHECKING:
    import torch

    from sightjudge.checks.network import Network

TAGGER = "tagger-1"
"""The newest in `taggers/`. Stored judges name theirs, so a released one never changes."""

WORD = re.compile(r"[$\u20ac\u00a3]?\w+(?:[-'\u2019.,:/]\w+)*%?")
_WORD_OR_MARK = re.compile(rf"{WORD.pattern}|[^\s\ud800-\udfff]")
_LONGEST_TEXT = 2000
_QUESTION_WORDS = 48
_SURE_OF_A_STATEMENT = 0.9
"""Under this, a sentence in which no fact was found takes its next likeliest role."""
_REMEMBERED = 8192


@dataclass(frozen=True, slots=True, kw_only=True)
class TaggedFact:
    """Some words of a sentence, each as its start and end."""

    kind: str
    words: tuple[tuple[int, int], ...]
    focus: int
    """The index in `words` of the one that is wrong if the fact is."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Tags:
    """What the tagger makes of one sentence."""

    role: str
    facts: tuple[TaggedFact, ...]


def words_of(text: str) -> list[re.Match[str]]:
    """Its words and punctuation marks."""
    return list(_WORD_OR_MARK.finditer(text, 0, _LONGEST_TEXT))


def model_input(head: str, text: str, question: str = "") -> list[str]:
    """What a head is given. Rubrics and questions lose their punctuation, which must not count."""
    if head in ("criterion", "question"):
        return WORD.findall(text, 0, _LONGEST_TEXT)
    asked = [*WORD.findall(question[:_LONGEST_TEXT])[:_QUESTION_WORDS], "[SEP]"] if question else []
    return [*asked, *(match[0] for match in words_of(text))]


class Tagger:
    """Each text is run alone, so that its tags never depend on its neighbours."""

    def __init__(self, network: "Network") -> None:
        self._network = network
        self._lock = threading.Lock()  # A tokenizer changes its own settings as it works.
        self.tag = lru_cache(_REMEMBERED)(self._tag)
        self.classify = lru_cache(_REMEMBERED)(self._classify)

    def _tag(self, sentence: str) -> Tags:
        """A sentence's role and facts."""
        matches, heads = words_of(sentence), self._network.heads
        pooled, words = self._encode([match[0] for match in matches])
        chances = heads.kinds(words).softmax(1)
        is_word = [bool(WORD.match(match[0])) for match in matches]
        foci = chances.new_tensor(
            [i for i, none in enumerate(chances[:, 0].tolist()) if none < 0.5 and is_word[i]]
        ).long()
        kinds = chances[foci, 1:].argmax(1)
        members = heads.members(words, foci, kinds) > 0
        facts = []
        for focus, kind, row in zip(foci.tolist(), kinds.tolist(), members.tolist(), strict=True):
            places = [i for i, inside in enumerate(row) if i == focus or (inside and is_word[i])]
            spans = tuple(matches[place].span() for place in places)
            facts.append(TaggedFact(kind=KINDS[kind], words=spans, focus=places.index(focus)))
        roles = heads.texts["role"](pooled).softmax(0)
        if not facts and roles[ROLES.index("fact")] < _SURE_OF_A_STATEMENT:
            roles[ROLES.index("fact")] = 0
        return Tags(role=ROLES[int(roles.argmax())], facts=tuple(facts))

    def _classify(self, head: str, text: str, question: str = "") -> Mapping[str, float]:
        """The probability of each label of one of `HEADS`."""
        pooled, _ = self._encode(model_input(head, text, question))
        chances = self._network.heads.texts[head](pooled).sigmoid()
        return dict(zip(HEADS[head], chances.tolist(), strict=True))

    def _encode(self, words: list[str]) -> tuple["torch.Tensor", "torch.Tensor"]:
        with self._lock:
            encoded = self._network.encode([words or ["."]])
        return encoded.pooled[0], encoded.words[0][: len(words)]


def tagger_path(name: str) -> Path:
    return Path(__file__).parent / "taggers" / f"{name}.safetensors"


@cache
def load_tagger(name: str) -> Tagger:
    require_extra("local", "The default judge", "torch", "transformers")
    if not tagger_path(name).is_file():
        raise InputError(
            f"This judge reads text with {name!r}, which is newer. Upgrade sightjudge."
        )
    from sightjudge.checks.network import Network

    return Tagger(Network.load(tagger_path(name)))
