"""The flags and the printing that the commands which analyse verdicts share."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import click

from sightjudge.analysis.bootstrap import Estimate
from sightjudge.analysis.scale import Scale
from sightjudge.analysis.sources import Source
from sightjudge.cli.output import print_message, print_text
from sightjudge.records import InputError, Task
from sightjudge.runs.folder import Run

PATH = click.Path(exists=True, path_type=Path)


def _scale(_context: click.Context, _flag: click.Parameter, text: str | None) -> Scale | None:
    if text is None:
        return None
    match = re.fullmatch(r"\s*(-?\d{1,9}) ?[-/] ?(-?\d{1,9})\s*", text)
    if not match or int(match[1]) >= int(match[2]):
        raise click.BadParameter("give the lowest label and the highest, such as 1-4 or 0-1.")
    return Scale(int(match[1]), int(match[2]))


json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON instead of tables.")
rubric_option = click.option("--rubric", metavar="NAME", help="Take only this rubric's verdicts.")
scale_option = click.option(
    "--scale",
    callback=_scale,
    metavar="LOW-HIGH",
    help="The labels' scale; 0-1 is no and yes. [default: taken from the labels]",
)
labels_option = click.option(
    "--labels",
    type=PATH,
    metavar="FILE",
    help="A table of `id` and `human`, to use instead of the verdicts' own labels.",
)


def refuse_idle_columns(columns: Mapping[str, str], paths: Sequence[Path]) -> None:
    if columns and all(path.is_dir() for path in paths):
        raise InputError(
            f"--column names the columns of a file, and {paths[0]} is a run. Write it to a file "
            "with `sightjudge export`, and give that."
        )


def open_labelled(
    path: Path,
    columns: Mapping[str, str],
    rubric: str | None,
    labels: Path | None,
    task: Task | None = None,
) -> Source:
    """`columns` are those of the file of verdicts, or for a run those of the file of labels."""
    refuse_idle_columns(columns, [path, labels or path])
    source = Source.open(path, columns, task=task).on_rubric(rubric)
    if labels:
        source = source.labelled_by(labels, columns if source.run else {})
    for warning in source.label_warnings():
        print_message(warning)
    return source


def other_judge_option(flag: str, purpose: str) -> Callable[[Any], Any]:
    return click.option(
        flag, type=PATH, metavar="DIR|FILE", help=f"Another judge's verdicts, {purpose}."
    )


def cells(estimate: Estimate, spec: str = ".4f") -> tuple[str | None, str | None]:
    """A figure and its interval, as two cells of a table."""
    value = None if estimate.value is None else f"{estimate.value:{spec}}"
    return (
        value,
        None if estimate.low is None else f"{estimate.low:{spec}} to {estimate.high:{spec}}",
    )


def print_lines(lines: Iterable[str]) -> None:
    """Prints sentences under a table, with a blank line either side."""
    print_text("\n".join(["", *lines, ""]))


def store(run: Run, name: str, data: Any, *, uses_labels: bool = False) -> None:
    """Keeps a result for `sightjudge report`. A folder that is read-only still gets its figures."""
    try:
        run.save_analysis(name, data, uses_labels=uses_labels)
    except InputError as error:
        print_message(f"The result was not stored for the report. {error}")
