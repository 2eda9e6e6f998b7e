"""Compared or ranked responses as a preference set, in the form that TRL's `DPOTrainer` reads."""

import json
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import combinations
from pathlib import Path
from typing import Any

from sightjudge.inputs.images import BadImage, ImageLimits, prepare
from sightjudge.records import (
    LETTERS,
    Comparison,
    Image,
    InputError,
    Item,
    Outcome,
    Ranking,
    require_extra,
)
from sightjudge.runs.cases import Result
from sightjudge.runs.table_files import (
    Row,
    as_text,
    output_file,
    write_json_lines,
    write_parquet_batches,
)

_BATCH = 100
# With this, the `datasets` library hands over the images as PIL images.
_FEATURES = {"info": {"features": {"images": {"_type": "Sequence", "feature": {"_type": "Image"}}}}}


def preference_rows(results: Iterable[Result]) -> Iterator[Row]:
    """A row for each pair of different responses that a verdict puts in order. Images are paths."""
    for item, row in _preferences(results):
        yield {**row, "images": [image.source for image in item.case.images]}


def write_preferences(results: Iterable[Result], path: Path) -> None:
    """In Parquet the images are inside the file, as the judge saw them."""
    suffix = path.suffix.lower()
    if suffix not in (".parquet", ".jsonl"):
        raise InputError(f"Cannot write preferences to {path}. Give a .parquet or .jsonl file.")
    with output_file(path) as file:
        if suffix == ".jsonl":
            write_json_lines(file, preference_rows(results))
        else:
            write_parquet_batches(file, _with_pictures(results), _schema(), _BATCH)


def _preferences(results: Iterable[Result]) -> Iterator[tuple[Item, Row]]:
    for result in results:
        case = result.item.case
        best_first = [case.responses[LETTERS.index(letter)] for letter in _order(result.outcome)]
        for chosen, rejected in combinations(dict.fromkeys(best_first), 2):
            row = {
                "id": as_text(result.item.id),
                "rubric": as_text(case.rubric.name),
                "prompt": _message("user", case.instruction),
                "chosen": _message("assistant", chosen),
                "rejected": _message("assistant", rejected),
            }
            yield result.item, row


def _order(outcome: Outcome | None) -> str:
    """Letters, best first. A tie or a failure prefers nothing."""
    if isinstance(outcome, Comparison):
        return {"A": "AB", "B": "BA", "tie": ""}[outcome.winner]
    return outcome.ranking if isinstance(outcome, Ranking) else ""


def _message(role: str, text: str) -> list[dict[str, str]]:
    return [{"role": role, "content": as_text(text)}]


def _with_pictures(results: Iterable[Result]) -> Iterator[Row]:
    @lru_cache(maxsize=8)  # A ranking gives many rows with the same images.
    def picture(image: Image) -> dict[str, Any]:
        return {"bytes": prepare(image, ImageLimits()).data, "path": None}

    for item, row in _preferences(results):
        try:
            yield {**row, "images": [picture(image) for image in item.case.images]}
        except BadImage as error:
            raise InputError(f"{item.origin}: {error}") from error


def _schema() -> Any:
    require_extra("parquet", "Writing Parquet", "pyarrow")
    import pyarrow

    text = pyarrow.string()
    messages = pyarrow.list_(pyarrow.struct({"role": text, "content": text}))
    images = pyarrow.list_(pyarrow.struct({"bytes": pyarrow.binary(), "path": text}))
    columns = {"id": text, "rubric": text, "prompt": messages, "chosen": messages}
    columns |= {"rejected": messages, "images": images}
    return pyarrow.schema(columns, metadata={"huggingface": json.dumps(_FEATURES)})
