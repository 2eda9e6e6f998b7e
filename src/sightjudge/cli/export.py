"""`sightjudge export`."""

import sys
from pathlib import Path

import click

from sightjudge.cli.output import print_message
from sightjudge.records import InputError
from sightjudge.runs.export import VERDICT_COLUMNS, export_rows
from sightjudge.runs.folder import Run
from sightjudge.runs.preferences import preference_rows, write_preferences
from sightjudge.runs.table_files import XLSX_CELL_LIMIT, write_json_lines, write_table


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    help="A .jsonl, .csv, .xlsx or .parquet file. [default: JSON Lines on standard output]",
)
@click.option(
    "--preferences",
    is_flag=True,
    help="Write chosen and rejected responses for TRL's DPOTrainer, from compare or rank.",
)
def command(folder: Path, out: Path | None, preferences: bool) -> None:
    """Print a run's verdicts in input order, or write them as a table."""
    run = Run.open(folder)
    if out is None:
        write_json_lines(sys.stdout.buffer, (preference_rows if preferences else export_rows)(run))
        sys.stdout.buffer.flush()
    elif run.owns(out):
        raise InputError(f"{out} is one of the run's own files. Give another --out.")
    elif preferences:
        write_preferences(run, out)
    elif cut := write_table(out, lambda: export_rows(run), VERDICT_COLUMNS[run.task]):
        print_message(
            f"Cells cut to the {XLSX_CELL_LIMIT:,} characters that a spreadsheet allows: {cut:,}. "
            "The other formats keep them whole."
        )
    if left := sum(result.outcome is None for result in run.results()):
        print_message(f"Cases left out because they have not been judged yet: {left:,}.")
    if out is not None:
        print_message(f"Wrote {out}")
