"""The folder that `synth` writes and `train` reads."""

import json
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from sightjudge.records import InputError
from sightjudge.training.synth.report import Tally

FORMAT, VERSION = "sightjudge-dataset", 1
CARD, IMAGES = "dataset.json", "images"
SPLITS = {False: "train", True: "heldout"}

Row = dict[str, Any]


def is_heldout(index: int, fraction: float) -> bool:
    """Spreads the held-out images evenly, so that adding images moves none across the split."""
    return int((index + 1) * fraction + 1e-9) > int(index * fraction + 1e-9)


class DatasetWriter(ExitStack):
    """Streams rows to the two splits, and sums them up in `dataset.json`."""

    def __init__(self, out: Path, source: str) -> None:
        super().__init__()
        if out.exists() and any(out.iterdir()) and not (out / CARD).exists():
            raise InputError(f"{out} holds other files. Give --out a new or empty folder.")
        (out / IMAGES).mkdir(parents=True, exist_ok=True)
        self._out, self._source, self._tally = out, source, Tally()
        self._files = {
            held: self.enter_context((out / f"{split}.jsonl").open("w", encoding="utf-8"))
            for held, split in SPLITS.items()
        }

    def add(self, row: Row, *, heldout: bool) -> None:
        self._files[heldout].write(json.dumps(row) + "\n")
        self._tally.add(row, SPLITS[heldout])

    def finish(self, settings: Row) -> Row:
        card = {"format": FORMAT, "version": VERSION, "source": self._source, "settings": settings}
        card["report"] = self._tally.to_json()
        (self._out / CARD).write_text(json.dumps(card, indent=2) + "\n", encoding="utf-8")
        return card
