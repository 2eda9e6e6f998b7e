"""`sightjudge report`"""

from pathlib import Path

import click

from sightjudge.cli.output import print_message, print_text
from sightjudge.records import InputError
from sightjudge.runs.folder import Run
from sightjudge.web.report import write_report


@click.command()
@click.argument("folders", metavar="DIR...", nargs=-1, required=True, type=Path)
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The HTML file to write. [default: report.html in the last DIR]",
)
def command(folders: tuple[Path, ...], out: Path | None) -> None:
    """Write one HTML page with the pictures and verdicts.

    With several runs, give the oldest first: each is compared with the one before it.
    """
    out = out or folders[-1] / "report.html"
    if out.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"--out {out} does not end in .html. A report is an HTML file.")
    if pictures := write_report([Run.open(folder) for folder in folders], out):
        print_message(f"The pictures did not fit inside. Keep {pictures} beside the report.")
    print_text(str(out))
