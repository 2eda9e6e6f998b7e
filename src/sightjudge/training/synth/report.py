"""What a data set holds: its size, its balance of scores, and whether length gives them away."""

from collections import Counter, defaultdict
from typing import Any

SCORES = range(1, 6)


class Tally:
    """Running sums over rows, so that no row is kept."""

    def __init__(self) -> None:
        self._rows: Counter[str] = Counter()
        self._images: defaultdict[str, set[str]] = defaultdict(set)
        self._scores: defaultdict[str, Counter[int]] = defaultdict(Counter)
        self._words: Counter[int] = Counter()

    def add(self, row: dict[str, Any], split: str) -> None:
        self._rows[split] += 1
        self._images[split].add(row["image"])
        self._scores[row["group"]][row["human"]] += 1
        self._words[row["human"]] += len(row["response"].split())

    def to_json(self) -> dict[str, Any]:
        scores = sum(self._scores.values(), Counter[int]())
        return {
            "rows": dict(self._rows),
            "images": {split: len(images) for split, images in self._images.items()},
            "scores": {str(score): scores[score] for score in SCORES},
            "mean_words": {str(s): round(self._words[s] / scores[s], 1) for s in sorted(scores)},
            "groups": {g: [self._scores[g][s] for s in SCORES] for g in sorted(self._scores)},
        }
