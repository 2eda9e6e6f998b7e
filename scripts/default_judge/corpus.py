"""Reads the model-labelled files in `data/`. Run it on a file to list that file's faulty lines."""

import itertools
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from sightjudge.checks.labels import KINDS, ROLES
from sightjudge.checks.tagger import WORD

DATA = Path(__file__).parent / "data"


@dataclass(frozen=True)
class LabelledFact:
    kind: str
    words: tuple[int, ...]
    """Indices into the sentence's words."""
    focus: int
    wrong: bool | None
    """None where one can't tell."""


@dataclass
class LabelledSentence:
    text: str
    role: str
    facts: list[LabelledFact] = field(default_factory=list)


@dataclass
class Answer:
    photo: str = ""
    question: str = ""
    sentences: list[LabelledSentence] = field(default_factory=list)
    score: int = 0


def read_answers(path: Path, faults: list[str] | None = None) -> list[Answer]:
    """A faulty line is an error, unless there are `faults` to add it to."""
    answers, photo = [Answer()], ""
    for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), start=1):
        head, _, rest = line.strip().partition(" ")
        try:
            if line.startswith(" ") and head:
                sentence = answers[-1].sentences[-1]
                sentence.facts.append(_fact(sentence, head, rest))
            elif head == "=":
                photo = rest
            elif head == "?":
                answers.append(Answer(photo, rest))
            elif head == "score":
                answers[-1].score = int(rest)
            elif head in ROLES:
                answers[-1].sentences.append(LabelledSentence(rest, head))
            elif head:
                raise ValueError("there is no such role")
        except (ValueError, IndexError) as error:
            fault = f"{path.name}, line {number}: {error}: {line.strip()}"
            if faults is None:
                raise ValueError(fault) from None
            faults.append(fault)
    return [answer for answer in answers if answer.sentences]


def _fact(sentence: LabelledSentence, head: str, phrase: str) -> LabelledFact:
    kind = head.rstrip("!?")
    if kind not in KINDS or phrase.count("*") != 1:
        raise ValueError("a fact needs a known kind and one star")
    star = len(WORD.findall(phrase.partition("*")[0]))
    wanted = WORD.findall(phrase.replace("*", "").lower())
    words, taken = WORD.findall(sentence.text.lower()), {fact.focus for fact in sentence.facts}
    places = [[i for i, word in enumerate(words) if word == each] for each in wanted]
    found = [each for each in _increasing(places) if each[star] not in taken]
    if not found:
        raise ValueError("its words are not the sentence's, in order, or its star is taken")
    best = min(found, key=lambda each: sum(abs(i - each[star]) for i in each))
    return LabelledFact(kind, best, best[star], None if "?" in head else "!" in head)


def _increasing(places: list[list[int]]) -> Iterator[tuple[int, ...]]:
    for chosen in itertools.product(*places):
        if all(a < b for a, b in itertools.pairwise(chosen)):
            yield chosen


def read_labelled_lines(path: Path) -> list[tuple[str, tuple[str, ...]]]:
    """Each line, with the names in the heading above it."""
    found: list[tuple[str, tuple[str, ...]]] = []
    labels: tuple[str, ...] = ()
    for line in path.read_text(encoding="utf-8").splitlines():
        if line.startswith("# "):
            labels = tuple(line.split()[1:])
        elif line.strip():
            found.append((line.strip(), labels))
    return found


if __name__ == "__main__":
    faulty: list[str] = []
    read = read_answers(Path(sys.argv[1]), faulty)
    print(*faulty, f"{sum(len(answer.sentences) for answer in read)} sentences", sep="\n")
