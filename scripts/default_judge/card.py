"""What the default judge says about itself."""

from collections import Counter
from collections.abc import Mapping, Sequence

from sheets import Response

from sightjudge.analysis.judged import Judged
from sightjudge.engines.base import BASE_MODEL
from sightjudge.training.drawn.criteria import KINDS
from sightjudge.training.finetune.measure import ALL_KINDS, rubric_following

CAVEAT = (
    "The default judge is a 500M model, tuned on captions, chart summaries and drawn pictures. It "
    "follows a rubric on one simple thing: objects, colour, text, tone, length or format. It is "
    "weak on counts, positions and real charts, and can't judge knowledge, reasoning or other "
    "criteria. For those, use a large judge such as --judge openai:gpt-6-luna, or sightjudge train."
)
_SOURCES = {
    "expert": "Flickr8k captions rated by experts (Hodosh, Young and Hockenmaier 2013)",
    "composite": "Flickr8k captions with the Composite ratings (Aditya et al. 2015)",
    "restyled": "those captions in other tones and formats, or padded, by a program",
    "altered": "the best of those captions with a word changed, by a program",
    "chocolate": "CHOCOLATE's chart summaries, checked by people (Huang et al. 2024)",
    "drawn": "responses about drawn pictures, whose scores are known by construction",
}


def model_card(
    sheets: Mapping[str, Sequence[Response]], heldout: Sequence[Judged], left_out: str
) -> str:
    counts = Counter(each.source for sheet in sheets.values() for each in sheet if each.scores)
    trained = [row for row in heldout if row.group != left_out]
    shares = {**rubric_following(heldout), **rubric_following(trained)}
    order = [ALL_KINDS, *KINDS, *sorted(shares.keys() - {ALL_KINDS, *KINDS})]
    names = {
        **{kind: f"the built-in `{kind}`" for kind in order},
        **{kind: kind for kind in KINDS},
        ALL_KINDS: "all that were trained on",
        left_out: f"{left_out}, **left out of training**",
    }
    data = "\n".join(f"| {text} | {counts[source]:,} |" for source, text in _SOURCES.items())
    figures = "\n".join(
        f"| {names[kind]} | {shares[kind][0]:,} | {shares[kind][1]:.2f} |"
        for kind in order
        if kind in shares
    )
    return f"""---
base_model: {BASE_MODEL}
pipeline_tag: image-text-to-text
tags: [sightjudge]
---

# sightjudge's default judge

A PEFT adapter for the last layer of `{BASE_MODEL}`.
It answers the yes/no questions in `judge.json`, and can't write text. Run it in fp32 or bf16: its
weights overflow fp16 when merged. `scripts/default_judge` makes it, and writes this card.

## Data

Of the human-rated sets, only the `train` files were used.

| Source | Responses |
|---|--:|
{data}

## Following the rubric

A response is right in one respect and wrong in another. How often does it score higher under the
rubric for the first? Chance is 0.5, and a tie counts as wrong. A pair counts for the kinds of both
its rubrics, so a kind that the judge is unsure of is helped by one that it is sure of.

The {len({row.image for row in heldout})} drawn pictures and the wordings of their rubrics were \
never trained on, but for the built-in
rubrics, which have one wording each. The responses come from the same templates as in training.

| Kind of criterion | Pairs | Right, with its 95% interval |
|---|--:|---|
{figures}

## Limits

{CAVEAT}
"""
