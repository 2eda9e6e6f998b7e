"""Excel workbooks."""

import re
import warnings
import zipfile
from collections.abc import Iterator
from typing import Any, BinaryIO

import openpyxl
from openpyxl.utils.cell import range_boundaries
from openpyxl.utils.escape import unescape

from sightjudge.inputs import grid
from sightjudge.inputs.cells import Lost, Spelt
from sightjudge.inputs.columns import listing
from sightjudge.inputs.limits import MAX_COLUMNS, MAX_WORKBOOK_BYTES, MB
from sightjudge.records import InputError

_MERGE = re.compile(rb'mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')
_NUMBER_FORMAT = re.compile(r"(0+)(?:\.(0+))?(%?)")

# It warns of styles and extensions that it would drop on saving, and nothing is saved here.
warnings.filterwarnings("ignore", category=UserWarning, module="openpyxl")


def read_workbook(stream: BinaryIO, name: str) -> Iterator[grid.Record]:
    try:
        if sum(part.file_size for part in zipfile.ZipFile(stream).infolist()) > MAX_WORKBOOK_BYTES:
            raise InputError(f"{name} unpacks to over {MAX_WORKBOOK_BYTES // MB:,} MB, the limit.")
        sheet = _table_sheet(openpyxl.load_workbook(stream, read_only=True), name)
        lines = _with_merged_cells(_lines(sheet, stream), sheet)
        yield from grid.records(lines, name, is_sheet=True)
    except InputError:
        raise
    except Exception as error:
        raise InputError(
            f"{name} is damaged, or is not an xlsx workbook ({error}). Save it as xlsx or CSV."
        ) from error


def _table_sheet(book: Any, name: str) -> Any:
    """The visible sheet with the table, among notes and summaries."""
    sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    if len(sheets) == 1:
        return sheets[0]
    known = {}
    for sheet in sheets:
        sheet.reset_dimensions()
        top = grid.top_of(enumerate(sheet.iter_rows(values_only=True)))
        known[sheet] = grid.known_names(top[grid.find_header(top)][1]) if len(top) > 1 else -1
    best = max(sheets, key=known.__getitem__)
    tables = [sheet.title for sheet in sheets if known[sheet] >= min(max(known[best], 2), 3)]
    if len(tables) > 1:
        raise InputError(
            f"{name} has a table on each of the sheets {listing(tables)}. "
            "Save each as a file of its own, or hide those that are not to be read."
        )
    return best


def _lines(sheet: Any, stream: BinaryIO) -> Iterator[grid.Line]:
    """Reads the workbook a second time, for the results, only once it meets a formula."""
    sheet.reset_dimensions()  # some writers state a wrong size
    results: Iterator[tuple[int, Any]] | None = None
    for number, cells in enumerate(sheet.iter_rows(), 1):
        values = [_shown(cell) for cell in cells[: MAX_COLUMNS + 1]]
        formulas = [i for i, cell in enumerate(cells[: len(values)]) if cell.data_type == "f"]
        if formulas:
            results = results or _results(stream, sheet.title)
            calculated = next(row for at, row in results if at == number)
            for i in formulas:
                known = calculated[i].value is not None or calculated[i].data_type == "str"
                values[i] = _shown(calculated[i]) if known else Lost(values[i])
        while values and values[-1] is None:
            values.pop()
        yield number, values


def _results(stream: BinaryIO, title: str) -> Iterator[tuple[int, Any]]:
    sheet: Any = openpyxl.load_workbook(stream, read_only=True, data_only=True)[title]
    sheet.reset_dimensions()
    return enumerate(sheet.iter_rows(), 1)


def _shown(cell: Any) -> Any:
    value = cell.value
    if isinstance(value, str):
        return Lost(value) if cell.data_type == "e" else unescape(value)
    if type(value) in (int, float) and (form := _NUMBER_FORMAT.fullmatch(cell.number_format)):
        digits, decimals, percent = len(form[1]), len(form[2] or ""), form[3]
        number = value * 100 if percent else value
        width = digits + (decimals + 1 if decimals else 0)
        # Where the format rounds, the cell's full value stands.
        if abs(round(number, decimals) - number) < 1e-9:
            return Spelt.of(value, f"{number:0{width}.{decimals}f}{percent}")
    return float(f"{value:.15g}") if type(value) is float else value


def _with_merged_cells(lines: Iterator[grid.Line], sheet: Any) -> Iterator[grid.Line]:
    """Gives a cell that is merged down several rows to each of them."""
    last_rows = _merged_ranges(sheet)
    running: dict[int, tuple[int, Any]] = {}
    for number, cells in lines:
        values = list(cells)
        running = {column: run for column, run in running.items() if run[0] >= number}
        for column, (_, value) in running.items() if cells else ():
            values += [None] * (column + 1 - len(values))
            values[column] = value
        for column, last in last_rows.get(number, {}).items():
            if column < len(values):
                running[column] = last, values[column]
        yield number, values


def _merged_ranges(sheet: Any) -> dict[int, dict[int, int]]:
    """The last row of each range, by its first row and column. Read-only sheets do not tell."""
    ranges: dict[int, dict[int, int]] = {}
    tail = b""
    with sheet._get_source() as source:
        while chunk := source.read(MB):
            for found in _MERGE.findall(tail + chunk):
                column, first, _, last = (n or 0 for n in range_boundaries(found.decode()))
                ranges.setdefault(first, {})[column - 1] = last
            tail = chunk[-60:]
    return ranges
