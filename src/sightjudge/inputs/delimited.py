"""CSV and TSV files, with whatever separator."""

import csv
import re
from collections.abc import Iterator
from itertools import chain
from typing import TextIO

from sightjudge.inputs import grid
from sightjudge.inputs.decoding import lines
from sightjudge.inputs.limits import MAX_RECORD_CHARACTERS
from sightjudge.records import InputError

_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t]*\s*', re.IGNORECASE)
_SAMPLE_CHARACTERS = 200_000


def read_delimited(text: TextIO, name: str) -> Iterator[grid.Record]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_CHARACTERS))
    declared = _SEPARATOR_LINE.fullmatch(text.readline(100))
    if not declared:
        text.seek(0)
    sample = text.read(_SAMPLE_CHARACTERS)
    separators = declared[1] if declared and declared[1] not in '"\r ' else ",\t;|"
    *_, separator, spaced = max(_fit(sample, separator) for separator in separators)
    text.seek(0)
    if declared:
        text.readline()
    rows = _rows(lines(text, name), separator, name, spaced=spaced)
    return grid.records(rows, name, is_sheet=False)


def _fit(sample: str, separator: str) -> tuple[int, float, int, int, str, bool]:
    """How well a separator explains the sample, and whether the header has spaces after it."""
    rows = csv.reader(re.split(r"(?<=\n)|(?<=\r)(?!\n)", sample), delimiter=separator)
    try:
        top = grid.top_of(enumerate(rows))
    except csv.Error:
        top = []
    preference = -",\t;|".find(separator)
    if not top:
        return 0, 0, 0, preference, separator, False
    header, *body = (cells for _, cells in top[grid.find_header(top) :])
    even = (1 + sum(len(cells) == len(header) for cells in body)) / (1 + len(body))
    spaced = all(cell.startswith(" ") for cell in header[1:] if cell) and all(
        any(cell.startswith(" ") for cell in cells[1:]) for cells in (header, *body[:1])
    )
    known = grid.known_names(header) if len(header) > 1 else 0
    return known, even * (len(header) > 1), len(header), preference, separator, spaced


def _rows(source: Iterator[str], separator: str, name: str, *, spaced: bool) -> Iterator[grid.Line]:
    """Reads quotes strictly, since one stray quote would otherwise swallow the rows after it."""
    for number, line in enumerate(source, 1):
        if '"' not in line and not spaced:
            yield number, line.rstrip("\r\n").split(separator)
            continue
        rows = csv.reader(
            chain([line], source), delimiter=separator, skipinitialspace=spaced, strict=True
        )
        try:
            yield number, next(rows)
        except csv.Error as error:
            cells = line.rstrip("\r\n").split(separator)
            if rows.line_num > 1 or not all(map(_is_bare_text, cells)):
                raise InputError(
                    f"{name}, row {number}: a quote is not closed, or is out of place ({error}). "
                    'Put quotes around the whole cell, and write a quote inside it as "".'
                ) from None
            yield number, cells


def _is_bare_text(cell: str) -> bool:
    """Whether the cell was written with no quoting, like `"Stop" is on the sign`."""
    cell = cell.strip()
    quoted = cell.startswith('"') and cell.endswith('"')
    return not quoted and cell.count('"') % 2 == 0 and '\\"' not in cell
