"""Fits the score mapping of the small model without its adapter, and puts it in the package.

    python scripts/fit_untuned.py "$SIGHTJUDGE_TEST_DATA" --out untuned-work

It uses some images of each `train` file, and drawn pictures. It reads no `dev` file.
"""

import argparse
from pathlib import Path

from sightjudge.judges import trained
from sightjudge.judges.leaf import UNTUNED_PROBE
from sightjudge.protocols.claims import fact_criteria
from sightjudge.protocols.mapping import ScoreMapping
from sightjudge.protocols.probe import Probe, describe_probe
from sightjudge.training.drawn.dataset import draw_dataset
from sightjudge.training.finetune.features import FeatureCache
from sightjudge.training.finetune.fit_mapping import fit_mapping, observe
from sightjudge.training.finetune.lessons import Lesson, read_lessons
from sightjudge.training.finetune.settings import TrainSettings
from sightjudge.training.finetune.student import Student

IMAGES = {
    "flickr8k/expert.train.jsonl": 55,
    "flickr8k/composite.train.jsonl": 110,
    "chocolate/train.jsonl": 12,
}
DRAWN_IMAGES = 24


def first_images(lessons: list[Lesson], count: int) -> list[Lesson]:
    """The rows about `count` images. The images' digests put them in an arbitrary order."""
    chosen = sorted({lesson.picture for lesson in lessons})[:count]
    return [lesson for lesson in lessons if lesson.picture in chosen]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with flickr8k/ and chocolate/")
    parser.add_argument("--out", type=Path, required=True, help="a folder to work in")
    arguments = parser.parse_args()
    draw_dataset(arguments.out / "drawn", DRAWN_IMAGES, seed=1, heldout=0.16)
    drawn = read_lessons(arguments.out / "drawn/train.jsonl")
    lessons = [each for each in drawn if each.item.case.rubric.criterion in fact_criteria()]
    for name, count in IMAGES.items():
        lessons += first_images(read_lessons(arguments.data / name), count)

    settings, description = TrainSettings(), describe_probe()
    student = Student(settings)  # Its new adapter changes nothing until it is trained.
    features = FeatureCache(student.model, arguments.out / "features", (settings.model, 1))
    observed = observe(student, Probe.from_description(description), lessons, features)
    mapping = fit_mapping(observed, ScoreMapping())

    folder = Path(trained.__file__).parent / "cards" / "untuned"
    folder.mkdir(parents=True, exist_ok=True)
    protocol = {**description, "mapping": mapping.to_json()}
    trained.Card(protocol=protocol, caveats=(UNTUNED_PROBE,)).write(folder)
    print(f"Fitted on {len(lessons)} rows: {mapping}")


if __name__ == "__main__":
    main()
