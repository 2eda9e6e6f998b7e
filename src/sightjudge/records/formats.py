"""The version check that every stored file goes through."""

from collections.abc import Mapping
from typing import Any

from sightjudge.records.errors import InputError


def check_format(data: Any, kind: str, version: int, where: object) -> None:
    """Refuses `data` unless it says `{"format": kind, "version": n}` with n at most `version`."""
    found = data.get("version") if isinstance(data, Mapping) else None
    if not isinstance(found, int) or data.get("format") != kind:
        raise InputError(f"{where} is not a {kind} file. Check the path.")
    if found > version:
        raise InputError(
            f"{where} has format version {found}, and this sightjudge reads up to {version}. "
            "Upgrade sightjudge."
        )
