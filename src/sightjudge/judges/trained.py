"""A model's card: the protocol, prompts and score mapping that it was trained or fitted with.

A trained folder holds its card as `judge.json`. The cards of models on the hub, and the default
judge with its adapter, are in `cards/`.
"""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from sightjudge.engines.base import BASE_MODEL
from sightjudge.engines.embedded.released import is_prometheus_vision
from sightjudge.records import InputError
from sightjudge.records.files import write_json
from sightjudge.records.formats import check_format

DEFAULT_JUDGE = "default"
CARD_FILE = "judge.json"

_FORMAT, _VERSION = "sightjudge-judge", 1
_CARDS = Path(__file__).parent / "cards"
_PACKAGED = {DEFAULT_JUDGE: _CARDS / "default", BASE_MODEL: _CARDS / "untuned"}


@dataclass(frozen=True, slots=True, kw_only=True)
class Card:
    """How to ask one model."""

    protocol: Mapping[str, Any]
    """A complete description, so that a change to the built-in prompts never reaches it."""
    tiles: int = 1
    caveats: tuple[str, ...] = ()
    """What it can't do, for a run's summary."""

    def write(self, folder: Path) -> None:
        write_json(folder / CARD_FILE, {"format": _FORMAT, "version": _VERSION, **asdict(self)})


def resolve_model(name: str) -> str:
    """What the engine loads for the judge called `name`."""
    return str(_PACKAGED[name]) if name == DEFAULT_JUDGE else name


def read_card(name: str) -> Card | None:
    """The card of the judge called `name`, if it has one."""
    path = _PACKAGED.get(name, Path(name).expanduser()) / CARD_FILE
    if not path.is_file() and is_prometheus_vision(name):
        path = _CARDS / "prometheus-vision" / CARD_FILE
    if not path.is_file():
        return None
    try:
        data = json.loads(path.read_text(encoding="utf-8-sig"))
        check_format(data, _FORMAT, _VERSION, path)
        protocol = {**data["protocol"], "name": data["protocol"]["name"]}
        return Card(protocol=protocol, tiles=int(data["tiles"]), caveats=tuple(data["caveats"]))
    except (OSError, ValueError, KeyError, TypeError, RecursionError) as error:
        raise InputError(
            f"{path} is damaged ({type(error).__name__}: {error}). Restore it from a copy."
        ) from error
