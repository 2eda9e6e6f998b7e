"""`verdicts.jsonl`: every outcome that a run has had, in the order that they came."""

import re
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO

from sightjudge.records import Failure, Outcome
from sightjudge.records.codec import outcome_from_json, outcome_to_json
from sightjudge.runs.cases import Result
from sightjudge.runs.storage import from_line, read_lines, scratch_database

VERDICTS = "verdicts.jsonl"

# Finding a line by how it starts spares parsing the raw replies twice.
_START = re.compile(rb'\{"key": ?"(\w+)", ?"fingerprint": ?"(\w+)"')
_FAILED = b'"outcome":{"kind":"failure"'


def verdict_line(result: Result, outcome: Outcome) -> dict[str, Any]:
    return {
        "key": result.key,
        "fingerprint": result.fingerprint,
        "id": result.item.id,
        "outcome": outcome_to_json(outcome),
    }


def has_verdicts(folder: Path) -> bool:
    """Whether any case, even one that has since been edited, has had a verdict."""
    # A whole line that this release cannot read may well be one.
    return any(not isinstance(_outcome(line), Failure) for line in read_lines(folder / VERDICTS))


class Verdicts:
    """Finds the last outcome for a key and fingerprint, among those stored when it was opened."""

    def __init__(self, folder: Path | None) -> None:
        path = folder and folder / VERDICTS
        self._file: BinaryIO = path.open("rb") if path and path.exists() else BytesIO()
        self._offsets = scratch_database(
            "CREATE TABLE last (name BLOB PRIMARY KEY, offset INTEGER, ok INTEGER) WITHOUT ROWID"
        )
        self._offsets.executemany("INSERT OR REPLACE INTO last VALUES (?, ?, ?)", self._scan())
        self._is_empty = self._file.tell() == 0

    def _scan(self) -> Iterator[tuple[bytes, int, bool]]:
        offset = 0
        for line in self._file:
            if start := _START.match(line):
                yield start[1] + start[2], offset, _FAILED not in line
            offset += len(line)

    def count(self) -> int:
        """How many keys and fingerprints have a verdict, and not a failure."""
        return int(self._offsets.execute("SELECT total(ok) FROM last").fetchone()[0])

    def get(self, key: str, fingerprint: str) -> Outcome | None:
        if self._is_empty:
            return None
        name = (key + fingerprint).encode()
        found = self._offsets.execute("SELECT offset FROM last WHERE name = ?", (name,)).fetchone()
        if found is None:
            return None
        self._file.seek(found[0])
        return _outcome(from_line(self._file.readline()))

    def close(self) -> None:
        self._file.close()
        self._offsets.close()


def _outcome(line: Any) -> Outcome | None:
    """None for a damaged line, whose case is then judged again."""
    try:
        return outcome_from_json(line["outcome"])
    except (KeyError, TypeError, ValueError):
        return None
