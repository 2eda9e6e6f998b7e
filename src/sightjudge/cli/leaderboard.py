"""`sightjudge leaderboard`."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import click

from sightjudge.analysis.baseline import Matchup, against_baseline
from sightjudge.analysis.judged import choose_rubric
from sightjudge.analysis.leaderboard import Board, leaderboard
from sightjudge.analysis.sources import Source, name_models
from sightjudge.cli import analysis_options as shared
from sightjudge.cli.column_option import column_option
from sightjudge.cli.output import print_json, print_table, print_text
from sightjudge.judges.spec import spec_differences, without_calibration
from sightjudge.records import InputError

_WIDTH = 200


@click.command()
@click.argument("paths", metavar="DIR|FILE...", nargs=-1, required=True, type=shared.PATH)
@click.option(
    "--baseline", metavar="MODEL", help="Set each model against this one, on shared items."
)
@click.option("--by", metavar="COLUMN", help="Also give the figures for each value of a column.")
@shared.rubric_option
@column_option("model=checkpoint")
@shared.json_option
def command(
    paths: Sequence[Path],
    baseline: str | None,
    by: str | None,
    rubric: str | None,
    columns: Mapping[str, str],
    as_json: bool,
) -> None:
    """Rank the models that were judged, with intervals.

    Scores are ranked by their mean, and pairs and rankings by Bradley-Terry rating. Among several
    runs, scores that name no model take the name of their run.
    """
    shared.refuse_idle_columns(columns, paths)
    first = Source.open(paths[0], columns)
    sources = [first, *(Source.open(path, columns, task=first.task) for path in paths[1:])]
    _require_one_judge(sources)
    rows = choose_rubric(name_models(sources), rubric)
    found = leaderboard(rows, first.task, by=by)
    if not found.boards:
        raise InputError(
            f"No row of {first.path} names its model. Give the input a column `model` (`models` "
            "for pairs and rankings), or give several runs, one for each model."
        )
    matchups = [] if baseline is None else against_baseline(rows, first.task, baseline, by=by)
    if as_json:
        print_json(found.to_json() | {"baseline": [matchup.to_json() for matchup in matchups]})
        return
    for board in found.boards:
        _print_board(board, by)
        where = (board.rubric, board.part)
        if own := [matchup for matchup in matchups if (matchup.rubric, matchup.part) == where]:
            _print_matchups(own)


def _require_one_judge(sources: Sequence[Source]) -> None:
    if len({source.path.resolve() for source in sources}) < len(sources):
        raise InputError("A run or a file is given twice. Give each once.")
    judges = [(each.path, without_calibration(each.run.spec)) for each in sources if each.run]
    for path, spec in judges[1:]:
        if differences := spec_differences(judges[0][1], spec):
            raise InputError(
                f"{judges[0][0]} and {path} had different judges, so their verdicts do not "
                f"compare: {'; '.join(differences)}. Judge them with the same settings."
            )


def _print_board(board: Board, by: str | None) -> None:
    spec = ".0f" if board.measure == "rating" else ".2f"
    rows = [
        (x.model, *shared.cells(x.estimate, spec), x.n, x.failed, ", ".join(x.not_resolved_from))
        for x in board.standings
    ]
    title = [board.rubric and f"Rubric: {board.rubric}", board.part and f"{by}: {board.part}"]
    print_table(
        ["model", board.measure, "95% interval", "n", "failed", "not resolved from"],
        rows,
        title=", ".join(filter(None, title)),
    )
    shared.print_lines([board.finding, *board.notes])


def _print_matchups(matchups: Sequence[Matchup]) -> None:
    rows = [
        (x.model, *shared.cells(x.difference, "+.2f"), "yes" if x.resolved else "no", *_tally(x))
        for x in matchups
    ]
    headers = ["model", "difference", "95% interval", "resolved", "shared"]
    first = matchups[0]
    print_table(
        [*headers, "wins", "ties", "losses", "failed"],
        rows,
        title=f"Against {first.baseline}, which has {first.baseline_failed:,} failed",
    )
    print_text()
    for matchup in matchups:
        if not matchup.n:
            print_text(f"{matchup.model} and {matchup.baseline} have no judged item in common.\n")
        if matchup.worst and matchup.part is None:
            _print_regressions(matchup)


def _tally(matchup: Matchup) -> tuple[int, ...]:
    return matchup.n, matchup.wins, matchup.ties, matchup.losses, matchup.failed


def _print_regressions(matchup: Matchup) -> None:
    print_text(f"The worst regressions of {matchup.model}", style="bold")
    for item in matchup.worst:
        print_text(f"{item.id} ({item.difference:+.2f})")
        names = (matchup.model, matchup.baseline, "feedback")
        texts = (item.response, item.baseline_response, item.feedback)
        for name, text in zip(names, texts, strict=True):
            if line := " ".join(text.split()):
                print_text(f"  {name}: {line[:_WIDTH]}{'...' * (len(line) > _WIDTH)}")
    print_text()
