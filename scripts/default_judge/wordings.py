"""Thousands of ways to word each criterion, none of them one of those kept for measuring."""

from pathlib import Path
from random import Random

import yaml

from sightjudge.inputs.rubrics import load_rubric
from sightjudge.records import Rubric
from sightjudge.training.drawn.answers import FACT_KINDS
from sightjudge.training.drawn.criteria import KINDS, variants

_DATA = yaml.safe_load(Path(__file__).with_name("frames.yaml").read_text(encoding="utf-8"))
_COMMON = (*FACT_KINDS, "omission", "brief", "detailed", "polite", "general")
_SHARE_WITH_ASIDE = 0.15


def _plain(text: str) -> str:
    return "".join(filter(str.isalnum, text.lower()))


_RESERVED = {
    _plain(text)
    for kind in KINDS
    for variant in variants(kind).values()
    for text in variant.wordings_for(heldout=True)
}


def _one(rng: Random, alternatives: str) -> str:
    return rng.choice(alternatives.split("|")).strip()


def made_up(rng: Random) -> tuple[str, Rubric]:
    """A criterion's name, and a wording of it."""
    terms = _DATA["terms"]
    name = rng.choice([*terms, *_COMMON])
    form = rng.choices(list(terms[name]), [len(each) for each in terms[name].values()])[0]
    text = _one(rng, _DATA["frames"][form])
    text = text.format(it=_one(rng, _DATA["it"]), x=_one(rng, terms[name][form]))
    text = text[0].upper() + text[1:]
    if _plain(text) in _RESERVED:
        return made_up(rng)
    if rng.random() < _SHARE_WITH_ASIDE and name != "general":
        other = terms[rng.choice([kind for kind in FACT_KINDS[:4] if kind != name])]["topic"]
        text = _one(rng, _DATA["asides"]).format(criterion=text, other=_one(rng, other))
    return name, load_rubric({"name": text, "criterion": text})
