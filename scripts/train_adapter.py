"""Trains and measures a general adapter for the small judge. Run it again to resume.

    python scripts/train_adapter.py "$SIGHTJUDGE_TEST_DATA" --out adapter-work

It learns from drawn pictures and from the `train` files of the human-rated data. It reads no `dev`
file.
"""

import argparse
import json
import random
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

from sightjudge.training.drawn.dataset import draw_dataset
from sightjudge.training.finetune.lessons import read_course
from sightjudge.training.finetune.settings import TrainSettings
from sightjudge.training.finetune.train import train

Row = dict[str, Any]

SETTINGS = TrainSettings(epochs=1, learning_rate=4e-4)
DRAWN_IMAGES = 620
LEFT_OUT = "confidence"
"""A kind of criterion that is measured but never trained on, to show the limit."""

ACCURACY = (
    "Is the description accurate?",
    "Does the text match the picture?",
    "The response describes what is really there.",
    "Rate how truthful it is about the image.",
    "No hallucinations.",
    "factual accuracy",
    "Is everything in it visible in the image?",
    "Penalise anything that is made up.",
)
PHOTO_RUBRICS = ("caption",) * 8 + ("faithfulness",) * 6 + ACCURACY
CHART_RUBRICS = ("general",) * 16 + ("chart",) * 8 + ("faithfulness",) * 4 + ACCURACY
TEXT_KINDS = ("tone", "length", "format", "concision")
"""Their labels hold whatever the image shows."""
PLAIN_SENTENCE = {
    "brief": 5,
    "neutral": 5,
    "paragraph": 5,
    "detailed": 1,
    "enthusiastic": 1,
    "json": 1,
    "rude": 1,
}
"""What a short, plain caption scores under some of the drawn data's criteria."""


def read_rows(path: Path, lowest: int = 1, highest: int = 5) -> list[Row]:
    """A file's rows, with whole image paths and one label from 1 to 5."""
    rows = []
    for line in path.read_text(encoding="utf-8").splitlines():
        row = json.loads(line)
        labels = row["human"] if isinstance(row["human"], list) else [row["human"]]
        score = 1 + 4 * (fmean(labels) - lowest) / (highest - lowest)
        rows.append({**row, "image": str((path.parent / row["image"]).resolve()), "human": score})
    return rows


def grouped(rows: Sequence[Row], *columns: str) -> list[list[Row]]:
    groups: dict[object, list[Row]] = {}
    for row in rows:
        groups.setdefault(tuple(row[column] for column in columns), []).append(row)
    return list(groups.values())


def photo_rows(data: Path, drawn: Sequence[Row], dice: random.Random) -> Iterator[Row]:
    """Each rated caption under one or two rubrics on facts, and some on the text alone.

    Without the latter, the judge would learn to ignore the rubric whenever it sees a photo.
    """
    rated = read_rows(data / "flickr8k/expert.train.jsonl", highest=4)
    rated += read_rows(data / "flickr8k/composite.train.jsonl")
    on_text = [row for row in drawn if row["group"] in TEXT_KINDS]
    styled = grouped(on_text, "image", "response")
    fitting = [row for row in on_text if variant(row) in PLAIN_SENTENCE]
    for rows in grouped(rated, "image"):
        yield from ({**row, "rubric": "general"} for row in rows)
        yield from ({**row, "image": rows[0]["image"]} for row in dice.choice(styled))
        if dice.random() < 0.6:
            rubric = dice.choice(PHOTO_RUBRICS)
            yield from ({**row, "rubric": rubric} for row in rows)
        short = [row for row in rows if len(row["response"].split()) <= 14]
        for row in dice.sample(short, min(2, len(short))):
            like = dice.choice(fitting)
            yield {**row, "rubric": like["rubric"], "human": PLAIN_SENTENCE[variant(like)]}


def variant(row: Row) -> str:
    """The criterion of a drawn row, which ends its id."""
    return str(row["id"].split("-", 3)[3])


def write_data(data: Path, folder: Path) -> None:
    dice = random.Random(0)
    draw_dataset(folder / "drawn", DRAWN_IMAGES, seed=1, heldout=0.16, leave_out=[LEFT_OUT])
    drawn = read_rows(folder / "drawn/train.jsonl")
    photos = [
        {name: value for name, value in row.items() if not name.startswith("sentence")}
        for row in photo_rows(data, drawn, dice)
    ]
    charts = [
        {**row, "rubric": dice.choice(CHART_RUBRICS)}
        for row in read_rows(data / "chocolate/train.jsonl", lowest=0, highest=1)
    ]
    files = {"train": drawn + photos + charts, "heldout": read_rows(folder / "drawn/heldout.jsonl")}
    for name, rows in files.items():
        lines = (json.dumps({**row, "id": number}) + "\n" for number, row in enumerate(rows))
        (folder / f"{name}.jsonl").write_text("".join(lines), encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with flickr8k/ and chocolate/")
    parser.add_argument("--out", type=Path, required=True, help="a folder to work in")
    arguments = parser.parse_args()
    data, judge = arguments.out / "data", arguments.out / "judge"
    if not (data / "heldout.jsonl").exists():
        write_data(arguments.data, data)
    course = read_course([data], heldout=SETTINGS.heldout, seed=SETTINGS.seed)
    train(course, SETTINGS, judge, sources=[data], progress=True)
    print((judge / "README.md").read_text(encoding="utf-8"))


if __name__ == "__main__":
    main()
