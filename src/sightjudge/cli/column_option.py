"""`--column`, and the other flags of the commands that read a user's table."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click


def _columns(_context: click.Context, _flag: click.Parameter, pairs: Sequence[str]) -> Any:
    columns: dict[str, str] = {}
    for pair in pairs:
        role, equals, name = (part.strip() for part in pair.partition("="))
        if not (role and equals):
            raise click.BadParameter(f"{pair!r} is not ROLE=NAME, such as id=my_key.")
        if columns.setdefault(role, name) != name:
            raise click.BadParameter(f"{role} is given twice.")
    return columns


def column_option(example: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """The command receives `columns`, the name of the column for each role."""
    return click.option(
        "--column",
        "columns",
        multiple=True,
        callback=_columns,
        metavar="ROLE=NAME",
        help=f"Which column is which, as in {example}. No NAME ignores the role.",
    )


join_option = click.option(
    "--join",
    type=click.Path(path_type=Path),
    metavar="DATASET",
    help="A table that has, by id, the images and references that FILE leaves out.",
)
image_root_option = click.option(
    "--image-root",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    metavar="DIR",
    help="Where image paths start. [default: the folder of FILE]",
)
