"""Rubrics to train the tagger on. None is one of those that `synth --drawn` keeps for measuring."""

from collections.abc import Iterator
from random import Random

import yaml
from corpus import DATA, read_labelled_lines

from sightjudge.checks.tagger import WORD
from sightjudge.inputs.rubrics import built_in_rubrics
from sightjudge.training.drawn.criteria import KINDS, variants

Labelled = tuple[str, tuple[str, ...]]

_FRAMES = yaml.safe_load((DATA / "frames.yaml").read_text(encoding="utf-8"))
_CRITERION_OF = {
    "faithfulness": "facts",
    "completeness": "omission",
    "instruction-following": "instruction",
    "short-answer": "answer",
    "chart": "value",
    "text-in-image": "text",
}
"""The built-in rubrics whose criterion has another name."""
_VARIANTS = {name: variant for kind in KINDS for name, variant in variants(kind).items()}
_SHARE_WITH_LEVELS = 0.2
_FROM_FRAMES = 400


def _bare(text: str) -> str:
    return " ".join(WORD.findall(text.lower()))


def rubrics(rng: Random) -> list[Labelled]:
    """One epoch's: all that were written out, and some new ones from the frames."""
    reserved = {_bare(text) for each in _VARIANTS.values() for text in each.wordings_for(True)}
    written = read_labelled_lines(DATA / "rubrics.txt")
    drawn = [(text, (name,)) for name, v in _VARIANTS.items() for text in v.wordings_for(False)]
    framed = [_from_frames(rng) for _ in range(_FROM_FRAMES)]
    kept = [each for each in (*written, *drawn, *framed) if _bare(each[0]) not in reserved]
    return [*(_with_top_level(rng, *each) for each in kept), *_built_in(), *_built_in()]


def _built_in() -> Iterator[Labelled]:
    for name, rubric in built_in_rubrics().items():
        labels = (_CRITERION_OF.get(name, name),)
        for text in (name, rubric.criterion, f"{rubric.criterion} {rubric.levels[-1]}"):
            yield text, labels


def _with_top_level(rng: Random, text: str, labels: tuple[str, ...]) -> Labelled:
    if len(labels) == 1 and labels[0] in _VARIANTS and rng.random() < _SHARE_WITH_LEVELS:
        return f"{text} {_VARIANTS[labels[0]].levels[-1]}", labels
    return text, labels


def _from_frames(rng: Random) -> Labelled:
    def one(alternatives: str) -> str:
        return rng.choice(alternatives.split("|")).strip()

    name = rng.choice(list(_FRAMES["terms"]))
    form, terms = rng.choice(list(_FRAMES["terms"][name].items()))
    text = one(_FRAMES["frames"][form]).format(it=one(_FRAMES["it"]), x=one(terms))
    return text, (_CRITERION_OF.get(name, name),)
