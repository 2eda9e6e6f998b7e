"""`cases.jsonl`: a run's own copy of its input, one line a row, after a line of shared facts."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import lru_cache
from hashlib import sha256
from pathlib import Path
from typing import Any, BinaryIO

from sightjudge.records import Case, InputError, Item, Outcome, Rubric, Task
from sightjudge.records.formats import check_format
from sightjudge.runs.images import StoredImage, find_image
from sightjudge.runs.storage import from_line, to_line

CASES = "cases.jsonl"

_FORMAT, _VERSION = "sightjudge-cases", 1


@dataclass(frozen=True, slots=True)
class Result:
    """One row under one rubric."""

    key: str
    """Stands for its id, models and rubric: unique in the run, and the same in every run."""
    fingerprint: str
    """Stands for all that the judge sees, the bytes of the images included."""
    item: Item
    outcome: Outcome | None
    """None until it has been judged."""


def short_hash(*texts: str) -> str:
    """The lengths go in too, so that moving a word from one text to the next changes it."""
    joined = "".join([f"{len(text)}:{text}" for text in texts])
    return sha256(joined.encode("utf-8", "surrogatepass")).hexdigest()[:24]


def rubric_from_json(data: dict[str, Any]) -> Rubric:
    return Rubric(name=data["name"], criterion=data["criterion"], levels=tuple(data["levels"]))


@lru_cache(maxsize=64)
def _rubric_hash(rubric: Rubric) -> str:
    return short_hash(rubric.criterion, *rubric.levels)


def identify(item: Item, images: Sequence[StoredImage], rubric: Rubric) -> tuple[str, str]:
    """The key and the fingerprint. Stored verdicts and labels are found by these: keep them so."""
    case = item.case
    fingerprint = short_hash(
        _rubric_hash(rubric),
        " ".join([image.get("digest", "unreadable") for image in images]),
        "unreadable" if item.problem else "",
        case.instruction,
        case.reference or "",
        case.context or "",
        *case.responses,
        *filter(None, [case.task_description]),
    )
    return short_hash(item.id, rubric.name, *item.models), fingerprint


def _address(folder: Path) -> str:
    # Links are not followed, as they are not in the paths of images.
    return Path(os.path.normpath(folder.absolute())).as_posix()


class CaseWriter:
    """Writes rows. Those that have one of the `common` rubrics refer to it by its number."""

    def __init__(self, file: BinaryIO, folder: Path, common: Sequence[Rubric]) -> None:
        self._file = file
        self._numbers = {rubric: number for number, rubric in enumerate(common)}
        header = {
            "format": _FORMAT,
            "version": _VERSION,
            "folder": _address(folder),
            "rubrics": [asdict(rubric) for rubric in common],
        }
        self._offset = file.write(to_line(header))

    def write(
        self,
        item: Item,
        images: Sequence[StoredImage],
        names: Sequence[tuple[Rubric, str, str]],
    ) -> int:
        """Takes the key and fingerprint under each rubric. Returns where the row's line starts."""
        case = item.case
        row: dict[str, Any] = {
            "id": item.id,
            "origin": item.origin,
            "instruction": case.instruction,
            "responses": case.responses,
            "images": images,
            "rubrics": [(self._refer_to(rubric), *name) for rubric, *name in names],
            "columns": dict(item.columns),
        }
        optional = {
            "reference": case.reference,
            "context": case.context,
            "task_description": case.task_description,
            "models": item.models or None,
            "group": item.group,
            "human": item.human or None,
            "problem": item.problem,
        }
        row.update({name: value for name, value in optional.items() if value is not None})
        start = self._offset
        self._offset += self._file.write(to_line(row))
        return start

    def _refer_to(self, rubric: Rubric) -> int | dict[str, Any]:
        number = self._numbers.get(rubric)
        return asdict(rubric) if number is None else number


class CaseReader:
    """Reads rows back as results with no outcome: one for each rubric."""

    def __init__(self, folder: Path, task: Task) -> None:
        self._path, self._task = folder / CASES, task
        self._file = self._path.open("rb")
        try:
            header = from_line(self._file.readline())
            check_format(header, _FORMAT, _VERSION, self._path)
        except InputError:
            self.close()
            raise
        self._folders = _address(folder), header["folder"]
        self._common = [rubric_from_json(rubric) for rubric in header["rubrics"]]

    def __iter__(self) -> Iterator[Result]:
        for line in self._file:
            row = from_line(line)
            if row is not None or line.endswith(b"\n"):
                yield from self._results(row)

    def at(self, offset: int) -> list[Result]:
        self._file.seek(offset)
        return self._results(from_line(self._file.readline()))

    def close(self) -> None:
        self._file.close()

    def _results(self, row: Any) -> list[Result]:
        try:
            return [
                Result(key, fingerprint, self._item(row, rubric), None)
                for rubric, key, fingerprint in row["rubrics"]
            ]
        except (LookupError, TypeError, ValueError) as error:
            raise InputError(
                f"{self._path} is damaged. Run the command that made it again: "
                "that writes it anew, and keeps the verdicts."
            ) from error

    def _item(self, row: dict[str, Any], rubric: int | dict[str, Any]) -> Item:
        case = Case(
            task=self._task,
            instruction=row["instruction"],
            responses=tuple(row["responses"]),
            rubric=self._common[rubric] if isinstance(rubric, int) else rubric_from_json(rubric),
            images=tuple([find_image(image, *self._folders) for image in row["images"]]),
            reference=row.get("reference"),
            context=row.get("context"),
            task_description=row.get("task_description"),
        )
        return Item(
            id=row["id"],
            case=case,
            origin=row["origin"],
            models=tuple(row.get("models", ())),
            group=row.get("group"),
            human=tuple(row.get("human", ())),
            columns=row["columns"],
            problem=row.get("problem"),
        )
