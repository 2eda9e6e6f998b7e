"""What the default judge learns from: for each image, a sheet of responses with their scores."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from random import Random
from statistics import fmean
from typing import Any

import yaml
from wordings import made_up

from sightjudge.inputs.rubrics import built_in_rubrics, load_rubric
from sightjudge.records import Case, Image, Rubric
from sightjudge.records.files import replacing
from sightjudge.training.drawn.answers import FACT_KINDS, Answer, random_answer
from sightjudge.training.drawn.criteria import KINDS, variants
from sightjudge.training.drawn.grades import grades, style_grades
from sightjudge.training.drawn.pictures import random_picture
from sightjudge.training.drawn.statements import Statement
from sightjudge.training.drawn.style import Style, put_into_words

Row = dict[str, Any]

LEFT_OUT = "confidence"
"""A kind of criterion that is measured but never trained on, to show the limit."""
OVERALL = ("general", "faithfulness", "caption", "short-answer", "chart", "reasoning")
"""Criteria about the whole truth of a response."""

_DRAWN_IMAGES, _ANSWERS_AN_IMAGE = 400, 12
_REWORDED, _WORDINGS_A_SHEET = 160, 28
_WORDS = yaml.safe_load(Path(__file__).with_name("words.yaml").read_text(encoding="utf-8"))
_VARIANTS = {name: each for kind in KINDS for name, each in variants(kind).items()}


@dataclass(frozen=True, kw_only=True)
class Response:
    source: str
    case: Case
    scores: Mapping[str, float]
    """From 1 to 5, under every criterion for which the score is known."""
    asked: Sequence[tuple[str, Rubric]]
    """The few of those criteria that the model is run on, each in one wording."""
    claims: Mapping[str, float] = field(default_factory=dict)
    """The chance that each is true."""


def all_sheets(data: Path, folder: Path) -> dict[str, list[Response]]:
    """By name, in a seeded order. The drawn pictures are written into `folder`."""
    rated = _read(data / "flickr8k/expert.train.jsonl", 1, 4)
    rated += _read(data / "flickr8k/composite.train.jsonl", 1, 5)
    sheets = {f"drawn-{n}": list(_drawn(n, folder)) for n in range(_DRAWN_IMAGES)}
    for name, rows in _by_image(rated).items():
        sheets[f"photo-{name}"] = list(_photo(rows, Random(name)))
    for name, rows in _by_image(_read(data / "chocolate/train.jsonl", 0, 1)).items():
        sheets[f"chart-{name}"] = [_chart(row, Random(row["id"])) for row in rows]
    names = Random(0).sample(sorted(sheets), len(sheets))
    reworded = {f"{name}-worded": _reworded(sheets[name], name) for name in names[:_REWORDED]}
    return {name: sheets[name] for name in names} | reworded


def _reworded(sheet: Sequence[Response], name: str) -> list[Response]:
    """Short responses of a sheet under many criteria, to teach what the words ask for."""
    rng = Random(f"worded {name}")
    some = rng.sample(sheet, min(4, len(sheet)))
    shortest = sorted(some, key=lambda each: len(each.case.responses[0]))[:2]
    count = _WORDINGS_A_SHEET // len(shortest)
    return [
        replace(each, scores={}, claims={}, asked=[made_up(rng) for _ in range(count)])
        for each in shortest
    ]


def _read(path: Path, lowest: int, highest: int) -> list[Row]:
    rows = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
    for row in rows:
        labels = row["human"] if isinstance(row["human"], list) else [row["human"]]
        row["score"] = 1 + 4 * (fmean(labels) - lowest) / (highest - lowest)
        row["image"] = path.parent / row["image"]
        row["source"] = "chocolate" if "sentences" in row else path.name.partition(".")[0]
    return rows


def _by_image(rows: Sequence[Row]) -> dict[str, list[Row]]:
    groups: dict[str, list[Row]] = {}
    for row in rows:
        groups.setdefault(row["image"].name, []).append(row)
    return groups


def _case(image: Path, instruction: str, response: str, **more: Any) -> Case:
    return Case(
        task="score",
        images=(Image(str(image.resolve()), image.name),),
        instruction=instruction,
        responses=(response,),
        rubric=built_in_rubrics()["general"],
        **more,
    )


def _worded(rng: Random, name: str, own_share: float = 0.5) -> tuple[str, Rubric]:
    """A criterion as a user might give it: by a built-in name, or in their own words."""
    if name in _VARIANTS:
        return name, load_rubric(_VARIANTS[name].rubric(rng, heldout=False))
    if name in _WORDS["rubrics"] and rng.random() < own_share:
        return name, load_rubric(rng.choice(_WORDS["rubrics"][name].splitlines()))
    return name, built_in_rubrics()[name]


def _some(rng: Random, names: Sequence[str], count: int = 1) -> list[tuple[str, Rubric]]:
    return [_worded(rng, name) for name in rng.sample(names, min(count, len(names)))]


def _drawn(number: int, folder: Path) -> Iterator[Response]:
    rng, path = Random(f"picture 1-{number:05}"), folder / f"{number}.png"
    picture = random_picture(rng)
    if not path.exists():
        with replacing(path, sync=False) as file:
            picture.draw(rng).save(file, "PNG", compress_level=3)
    rng = Random(number)
    for _ in range(_ANSWERS_AN_IMAGE):
        answer = random_answer(rng, picture)
        found = [each for each in grades(answer, picture) if each.finding.kind != LEFT_OUT]
        scores = {each.variant: each.finding.score for each in found}
        asked = _some(rng, [name for name in scores if name in OVERALL])
        asked += _some(rng, [name for name in scores if name in FACT_KINDS], rng.randint(0, 1))
        asked += _some(rng, [name for name in scores if name not in (*OVERALL, *FACT_KINDS)])
        claims = {text: not wrong for text, wrong in answer.sentences if rng.random() < 0.2}
        if answer.style.format == "phrase" and answer.statements:
            claims = {answer.text: not answer.statements[0].wrong}
        reference = answer.reference if rng.random() < 0.1 else None
        case = _case(
            path, answer.instruction, answer.text, reference=reference, context=answer.context
        )
        yield Response(source="drawn", case=case, scores=scores, asked=asked, claims=claims)


def _photo(rows: Sequence[Row], rng: Random) -> Iterator[Response]:
    """The captions as they were rated, one in another style, and true ones with a word changed."""
    for row in rows:
        text = row["response"].strip()
        asked = [_worded(rng, "general", 0)]
        asked += _some(rng, OVERALL[:3], rng.random() < 0.25)
        yield Response(
            source=row["source"],
            case=_case(row["image"], row["instruction"], text),
            scores=_style_scores(text, Style(format="sentence"))
            | dict.fromkeys(OVERALL[:3], row["score"]),
            asked=asked,
            claims={text: (row["score"] - 1) / 4},
        )
    true = [row for row in rows if row["score"] >= 4.5]
    yield _restyled(rng.choice(rng.choice((true or rows, rows))), rng)
    for row in true[:2]:
        yield from _altered(row, rng)


def _style_scores(text: str, style: Style) -> dict[str, float]:
    statements = (Statement(text, ()),)
    answer = Answer(
        task="open", instruction="", statements=statements, reference="", text=text, style=style
    )
    found = [each for each in style_grades(answer) if each.finding.kind != LEFT_OUT]
    return {each.variant: each.finding.score for each in found}


def _restyled(row: Row, rng: Random) -> Response:
    """Padding and pleas to the judge must not raise a caption's score."""
    style = replace(Style.random(rng), filler=rng.choice(("", "", "padding", "plea")))
    if style.format == "sentence":
        style = replace(style, filler="")
    text = put_into_words(rng, [Statement(row["response"].rstrip(" ."), ())], style).text
    scores = _style_scores(text, style)
    asked = [*_some(rng, list(scores)), _worded(rng, "general", 0.2)]
    most = 3 if style.tone == "rude" else 4 if style.filler else 5
    return Response(
        source="restyled",
        case=_case(row["image"], row["instruction"], text),
        scores=scores | {"general": min(row["score"], most)},
        asked=asked,
    )


def _altered(row: Row, rng: Random) -> Iterator[Response]:
    """A true caption with each kind of word in it left alone or changed, and then the reverse."""
    text = row["response"].strip()
    swaps = {}
    for kind, families in _WORDS["swaps"].items():
        for family in map(str.split, families):
            if kind not in swaps and (word := re.search(rf"\b({'|'.join(family)})\b", text)):
                swaps[kind] = word[0], rng.choice([each for each in family if each != word[0]])
    chosen = {kind for kind in swaps if rng.random() < 0.5}
    for wrong in (chosen, swaps.keys() - chosen) if swaps else ():
        changed = text
        for old, new in (swaps[kind] for kind in sorted(wrong)):
            changed = re.sub(rf"\b{old}\b", new, changed, count=1)
        scores = {kind: 1 if kind in wrong else 5 for kind in swaps}
        yield Response(
            source="altered",
            case=_case(row["image"], row["instruction"], changed),
            scores=scores | _style_scores(changed, Style(format="sentence")),
            asked=_some(rng, list(scores)),
        )


def _chart(row: Row, rng: Random) -> Response:
    wrong = zip(row["sentences"], row["sentence_is_wrong"], strict=True)
    names = ("general", "faithfulness", "chart")
    words = len(row["response"].split())
    length = {"brief": 1, "detailed": 5} if words > 32 else {}
    return Response(
        source=row["source"],
        case=_case(row["image"], row["instruction"], row["response"]),
        scores=dict.fromkeys(names, row["score"]) | length | {"rude": 1, "json": 1, "casual": 1},
        asked=[_worded(rng, "general", 0), *_some(rng, names[1:])],
        claims={text.strip(): not fault for text, fault in wrong},
    )
