"""JSON Lines and JSON files, read a record at a time."""

import json
import math
import re
from collections.abc import Iterator
from typing import Any, TextIO

from sightjudge.inputs.cells import Spelt
from sightjudge.inputs.columns import is_known
from sightjudge.inputs.decoding import too_long
from sightjudge.inputs.grid import Record
from sightjudge.inputs.limits import MAX_NESTING, MAX_RECORD_CHARACTERS
from sightjudge.records import InputError

_CHUNK = 256_000
# Joined files leave a byte-order mark between records, and old ones end with Ctrl-Z.
_NOT_SPACE = re.compile(r"[^\s\ufeff\x1a]")
_TABLE_KEYS = ("data", "rows", "records", "items", "results", "samples", "examples", "logs")


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    values = dict(pairs)
    if len(values) < len(pairs):
        for key, value in pairs:
            if values[key] != value:
                raise ValueError(f'the key "{key:.40}" is there twice, with different values')
    return values


def _number(text: str) -> float | str:
    number = float(text)
    if math.isinf(number):
        return text
    return number if repr(number) == text else Spelt.of(number, text)


_DECODER = json.JSONDecoder(object_pairs_hook=_object, parse_float=_number, strict=False)


class _Scanner:
    """Takes one JSON value after another from a text, holding little more than one in memory."""

    def __init__(self, text: TextIO, name: str) -> None:
        self._text, self._name = text, name
        self._buffer, self._at = "", 0
        self._line, self._counted = 1, 0

    @property
    def line(self) -> int:
        self._line += self._buffer.count("\n", self._counted, self._at)
        self._counted = self._at
        return self._line

    def peek(self) -> str:
        """The next character that is not space, or nothing at the end."""
        while not (found := _NOT_SPACE.search(self._buffer, self._at)):
            self._at = len(self._buffer)
            if not self._fill():
                return ""
        self._at = found.start()
        return found[0]

    def skip(self, character: str) -> bool:
        found = self.peek() == character
        self._at += found
        return found

    def value(self) -> Any:
        while True:
            try:
                value, self._at = _DECODER.raw_decode(self._buffer, self._at)
            except json.JSONDecodeError as error:
                near_end = error.pos > len(self._buffer) - 16
                if not ((near_end or error.msg.startswith("Unterminated")) and self._fill()):
                    raise self._invalid(error) from None
            except RecursionError:
                raise self.error(f"it is nested more than {MAX_NESTING} deep, the limit") from None
            except ValueError as error:
                raise self.error(str(error)) from None
            else:
                return value

    def error(self, cause: str) -> InputError:
        return InputError(
            f"{self._name}, line {self.line}: not valid JSON: {cause}. Correct the record."
        )

    def _invalid(self, error: json.JSONDecodeError) -> InputError:
        line = self.line + self._buffer.count("\n", self._at, error.pos)
        if error.msg.startswith("Unterminated") or not self._buffer[error.pos :].strip():
            return self.error("the record that starts here is cut off")
        return self.error(f"{error.msg.removesuffix(' at')} at line {line}, column {error.colno}")

    def _fill(self) -> bool:
        held = len(self._buffer) - self._at
        if held >= MAX_RECORD_CHARACTERS:
            raise too_long(f"{self._name}, line {self.line},")
        chunk = self._text.read(min(max(_CHUNK, 3 * held), MAX_RECORD_CHARACTERS - held))
        if chunk:
            self._line = self.line
            self._buffer, self._at, self._counted = self._buffer[self._at :] + chunk, 0, 0
        return bool(chunk)


def read_json(text: TextIO, name: str) -> Iterator[Record]:
    """The records of an array, of one object a line, or of an object that holds a table."""
    scanner = _Scanner(text, name)
    first = True
    while start := scanner.peek():
        if start == "[":
            yield from enumerate(_elements(scanner), 1)
        else:
            line, value = scanner.line, scanner.value()
            if first and isinstance(value, dict) and not scanner.peek():
                yield from enumerate(_unwrapped(value), 1)
            else:
                yield line, value
            scanner.skip(",")
        first = False


def _elements(scanner: _Scanner) -> Iterator[Any]:
    scanner.skip("[")
    while not scanner.skip("]"):
        if not scanner.peek():
            raise scanner.error("the file is cut off before the array's end")
        yield scanner.value()
        if not scanner.skip(",") and scanner.peek() not in ("]", ""):
            raise scanner.error("a comma is missing between two records")


def _unwrapped(whole: dict[str, Any]) -> list[Any]:
    """The rows of a file that is one object."""
    if isinstance(whole.get("columns"), list) and _is_list_of(list, whole.get("data")):
        return [dict(zip(map(str, whole["columns"]), row, strict=False)) for row in whole["data"]]
    known = [key for key in whole if is_known(key)]
    tables = [key for key, value in whole.items() if _is_list_of(dict, value)]
    named = [key for key in tables if key.lower() in _TABLE_KEYS]
    if len(named) == 1 and any(map(is_known, whole[named[0]][0])):
        return list(whole[named[0]])
    if len(tables) == 1 and len(known) <= 1:
        return list(whole[tables[0]])
    cells = list(whole.values())
    if len(known) > 2 and _is_list_of(list, cells) and len(set(map(len, cells))) == 1:
        return [dict(zip(whole, row, strict=True)) for row in zip(*cells, strict=True)]
    if not _is_list_of(dict, cells):
        return [whole]
    if len(known) < 2:  # keyed by id
        return [{"id": key, **row} for key, row in whole.items()]
    # A column at a time, as pandas writes by default.
    return [{key: column.get(row) for key, column in whole.items()} for row in whole[known[0]]]


def _is_list_of(kind: type, value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(v, kind) for v in value)
