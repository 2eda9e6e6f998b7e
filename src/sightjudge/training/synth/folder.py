"""The folder that `synth` writes and `train` reads."""

import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from sightjudge.records import InputError, RunStopped
from sightjudge.records.files import UNFINISHED, read_json, replacing, write_json
from sightjudge.records.formats import check_format
from sightjudge.runs.storage import to_line
from sightjudge.training.synth.report import Tally

CARD, IMAGES = "dataset.json", "images"
SPLITS = ("train", "heldout")

_FORMAT, _VERSION = "sightjudge-dataset", 1
_LOCK = ".lock"

Row = dict[str, Any]


def split_of(index: int, heldout: float) -> str:
    """Spreads the held-out images evenly, so that adding images moves none across the split."""
    return SPLITS[int((index + 1) * heldout + 1e-9) > int(index * heldout + 1e-9)]


def read_card(folder: Path) -> Row:
    """`dataset.json`: the `source` and `settings`, and a `report` once rows have been written."""
    card: Row = read_json(folder / CARD)
    check_format(card, _FORMAT, _VERSION, folder / CARD)
    settings = card.get("settings")
    if not (isinstance(settings, dict) and isinstance(settings.get("teacher", {}), dict)):
        raise InputError(
            f"{folder / CARD} has lost its settings. Restore it, or give another --out."
        )
    return card


def write_card(folder: Path, source: str, settings: Row, report: Row | None = None) -> None:
    card = {"source": source, "settings": settings, "report": report}
    write_json(folder / CARD, {"format": _FORMAT, "version": _VERSION, **card})


def refuse_strangers(folder: Path, marker: str) -> None:
    """Leaves alone a folder that has files in it, unless `marker` shows that it is ours."""
    if folder.is_dir() and not (folder / marker).exists():
        names = (path.name for path in folder.iterdir())
        if any(not name.startswith(".") and not name.endswith(UNFINISHED) for name in names):
            raise InputError(
                f"{folder} has other files in it, so it was left alone. "
                "Give a new or empty folder as --out."
            )


@contextmanager
def claim(folder: Path, source: str) -> Iterator[None]:
    """Holds the folder for this process, and turns a full disk into a stop that can be resumed."""
    try:
        refuse_strangers(folder, CARD)
        folder.mkdir(parents=True, exist_ok=True)
        lock = FileLock(folder / _LOCK, timeout=0).acquire()
    except Timeout:
        raise InputError(f"Another process is writing to {folder}. Wait for it to end.") from None
    except OSError as error:
        raise InputError(
            f"Cannot write in {folder}: {error.strerror}. Give another --out."
        ) from None
    try:
        with lock:
            if not (folder / CARD).exists():
                write_card(folder, source, {})
            if (found := read_card(folder).get("source")) != source:
                raise InputError(f"{folder} holds {found} data. Give another --out.")
            (folder / IMAGES).mkdir(exist_ok=True)
            yield
    except (OSError, sqlite3.OperationalError) as error:
        raise RunStopped(
            f"cannot write in {folder}: {error}. Make room, and run the same command to go on."
        ) from error


class SplitWriter(ExitStack):
    """Streams rows to `train.jsonl` and `heldout.jsonl`, which appear only once they are whole."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.tally = Tally()
        self._files = {s: self.enter_context(replacing(folder / f"{s}.jsonl")) for s in SPLITS}

    def add(self, row: Row, split: str) -> None:
        self._files[split].write(to_line(row))
        self.tally.add(row, split)
