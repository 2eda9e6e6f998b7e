"""Draws a data set: the pictures, and the graded responses about each."""

from collections.abc import Collection, Iterator
from pathlib import Path
from random import Random
from typing import Any

from sightjudge.training.drawn.answers import Answer, random_answer
from sightjudge.training.drawn.balance import Balancer
from sightjudge.training.drawn.criteria import variants
from sightjudge.training.drawn.grades import Grade, grades
from sightjudge.training.drawn.pictures import Picture, random_picture
from sightjudge.training.synth.folder import IMAGES, DatasetWriter, Row, is_heldout

_ANSWERS_AN_IMAGE = 4
_SHARE_WITH_REFERENCE = 0.12


def draw_dataset(
    out: Path, count: int, *, seed: int = 0, heldout: float = 0.1, leave_out: Collection[str] = ()
) -> dict[str, Any]:
    """Writes `count` pictures and their rows, and returns what `dataset.json` says.

    A picture depends on the seed and its number alone, so a larger set begins with a smaller one.
    """
    settings = {"pictures": count, "seed": seed, "heldout": heldout, "leave_out": sorted(leave_out)}
    balancers = {False: Balancer(), True: Balancer()}
    with DatasetWriter(out, "drawn") as writer:
        for index in range(count):
            name, held = f"{seed}-{index:05}", is_heldout(index, heldout)
            rng = Random(f"picture {name}")
            picture = random_picture(rng)
            picture.draw(rng).save(out / IMAGES / f"{name}.png", compress_level=3)
            for row in _rows(name, picture, balancers[held], held, () if held else leave_out):
                writer.add(row, heldout=held)
        return writer.finish(settings)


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
