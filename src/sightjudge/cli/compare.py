"""`sightjudge compare`."""

from typing import Any

import click

from sightjudge.cli.judging import judge_files, judging_options


@click.command()
@judging_options
@click.option(
    "--fail-under",
    type=click.FloatRange(0, 1),
    metavar="SHARE",
    help="Exit with status 4 if A wins a lower share. A tie is half a win.",
)
def command(**flags: Any) -> None:
    """Pick the better of two responses: A, B or tie.

    FILE is a table with the columns image, instruction and responses. Or give two files, one a
    model, whose rows are matched by id.
    """
    judge_files("compare", **flags)
