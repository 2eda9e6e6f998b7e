"""`sightjudge score`."""

from typing import Any

import click

from sightjudge.cli.judging import judge_files, judging_options


@click.command()
@judging_options
@click.option(
    "--fail-under",
    type=float,
    metavar="SCORE",
    help="Exit with status 4 if the mean score under any --rubric is lower.",
)
def command(**flags: Any) -> None:
    """Score each response from 1 to 5, with feedback.

    FILE is a table with the columns image, instruction and response. Give one file, or one a model.
    """
    judge_files("score", **flags)
