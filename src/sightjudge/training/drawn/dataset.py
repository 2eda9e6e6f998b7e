"""Draws a data set: the pictures, and the graded responses about each."""

from collections.abc import Collection, Iterator
from pathlib import Path
from random import Random
from typing import Any

from sightjudge.runs.progress import show_progress
from sightjudge.training.drawn.answers import Answer, random_answer
from sightjudge.training.drawn.balance import Balancer
from sightjudge.training.drawn.criteria import variants
from sightjudge.training.drawn.grades import Grade, grades
from sightjudge.training.drawn.pictures import Picture, random_picture
from sightjudge.training.synth.folder import (
    IMAGES,
    SPLITS,
    Row,
    SplitWriter,
    claim,
    split_of,
    write_card,
)

_SOURCE = "drawn"
_ANSWERS_AN_IMAGE = 4
_SHARE_WITH_REFERENCE = 0.12


def draw_dataset(
    out: Path,
    count: int,
    *,
    seed: int = 0,
    heldout: float = 0.1,
    leave_out: Collection[str] = (),
    progress: bool = False,
) -> Row:
    """Writes `count` pictures and their rows, and returns the report.

    A picture depends on the seed and its number alone, so a larger set begins with a smaller one.
    """
    settings = {"pictures": count, "seed": seed, "heldout": heldout, "leave_out": sorted(leave_out)}
    balancers = {split: Balancer() for split in SPLITS}
    with claim(out, _SOURCE), show_progress("Drawing", count, enabled=progress) as advance:
        with SplitWriter(out) as writer:
            for index in range(count):
                name, split = f"{seed}-{index:05}", split_of(index, heldout)
                rng, held = Random(f"picture {name}"), split == "heldout"
                picture = random_picture(rng)
                picture.draw(rng).save(out / IMAGES / f"{name}.png", compress_level=3)
                for row in _rows(name, picture, balancers[split], held, () if held else leave_out):
                    writer.add(row, split)
                advance(False)
        report = writer.tally.to_json()
        write_card(out, _SOURCE, settings, report)
    return report


def _rows(
    name: str, picture: Picture, balancer: Balancer, held: bool, leave_out: Collection[str]
) -> Iterator[Row]:
    rng = Random(f"rows {name}")
    for number in range(_ANSWERS_AN_IMAGE):
        answer = random_answer(rng, picture)
        shared = _answer_columns(rng, answer)
        allowed = [each for each in grades(answer, picture) if each.finding.kind not in leave_out]
        for grade in balancer.choose(rng, answer, allowed):
            yield {
                "id": f"{name}-{number}-{grade.variant}",
                "image": f"{IMAGES}/{name}.png",
                **shared,
                "rubric": _rubric(rng, grade, held),
                "human": grade.finding.score,
                "feedback": grade.finding.feedback,
                "group": grade.finding.kind,
            }


def _answer_columns(rng: Random, answer: Answer) -> Row:
    columns: Row = {"instruction": answer.instruction, "response": answer.text}
    if rng.random() < _SHARE_WITH_REFERENCE:
        columns["reference"] = answer.reference
    if answer.context:
        columns["context"] = answer.context
    if answer.sentences:
        columns["sentences"] = [text for text, _ in answer.sentences]
        columns["sentence_is_wrong"] = [wrong for _, wrong in answer.sentences]
    return columns


def _rubric(rng: Random, grade: Grade, held: bool) -> str | dict[str, Any]:
    if grade.built_in:
        return grade.variant
    return variants(grade.finding.kind)[grade.variant].rubric(rng, held)
