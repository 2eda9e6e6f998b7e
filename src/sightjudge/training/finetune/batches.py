"""The order of the lessons. Rows about one image stay together, so that its tokens run once."""

import random
from collections.abc import Iterator, Sequence

from sightjudge.training.finetune.lessons import Lesson

Bundle = Sequence[Lesson]
"""Lessons about one image."""

_LARGEST_BUNDLE = 12


def bundles(lessons: Sequence[Lesson], size: int = _LARGEST_BUNDLE) -> list[Bundle]:
    """Each image's lessons, cut into even parts of at most `size`."""
    by_picture: dict[str, list[Lesson]] = {}
    for lesson in lessons:
        by_picture.setdefault(lesson.picture, []).append(lesson)
    found: list[Bundle] = []
    for group in by_picture.values():
        rows, parts = len(group), -(-len(group) // size)
        found += [group[rows * part // parts : rows * (part + 1) // parts] for part in range(parts)]
    return found


def steps(lessons: Sequence[Lesson], rows: int, epochs: int, seed: int) -> Iterator[list[Bundle]]:
    """The bundles of each step, which hold at least `rows` lessons but at an epoch's end."""
    shuffled, generator = bundles(lessons, min(rows, _LARGEST_BUNDLE)), random.Random(seed)
    for _ in range(epochs):
        generator.shuffle(shuffled)
        step: list[Bundle] = []
        for bundle in shuffled:
            step.append(bundle)
            if sum(map(len, step)) >= rows:
                yield step
                step = []
        if step:
            yield step
