"""`sightjudge agree`."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import click

from sightjudge.analysis.agreement import Agreement, measure_agreement, measure_between
from sightjudge.analysis.scale import Scale
from sightjudge.analysis.sources import Source, labels_to_json
from sightjudge.cli import analysis_options as shared
from sightjudge.cli.column_option import column_option
from sightjudge.cli.output import print_json, print_table, print_text
from sightjudge.records import InputError, Task

_BY_GROUP: Mapping[Task, Sequence[str]] = {
    "score": ("pearson", "spearman", "kendall_b", "kendall_c", "weighted_kappa"),
    "compare": ("accuracy", "accuracy_without_human_ties", "accuracy_judge_ties_as_half"),
    "rank": ("kendall_tau", "levenshtein_per_item", "levenshtein_concatenated"),
}


@click.command()
@click.argument("path", metavar="DIR|FILE", type=shared.PATH)
@shared.labels_option
@shared.other_judge_option("--against", "to stand in for labels")
@shared.other_judge_option("--versus", "to see which of the two agrees more with the labels")
@shared.scale_option
@shared.rubric_option
@click.option("--whole-scores", is_flag=True, help="Use `score` even where there is `expected`.")
@column_option("score=my_grade")
@shared.json_option
def command(
    path: Path,
    labels: Path | None,
    against: Path | None,
    versus: Path | None,
    scale: Scale | None,
    rubric: str | None,
    whole_scores: bool,
    columns: Mapping[str, str],
    as_json: bool,
) -> None:
    """Measure agreement with people or with another judge.

    DIR is a run. A FILE has the columns `human` and `score`, `winner` or `ranking`, and may have
    `group`, `image` and the others that `sightjudge export` writes.
    """
    if against and (labels or versus or scale):
        raise click.UsageError(
            "--against uses no labels. Leave out --labels, --versus and --scale."
        )
    source = shared.open_labelled(path, columns, rubric, labels)
    if against:
        reference = source.other_judge(against)
        found = measure_between(source.rows, reference, source.task, whole_scores=whole_scores)
    else:
        _require_labels(source)
        found = measure_agreement(
            source.rows,
            source.task,
            scale=scale or source.review_scale(),
            whole_scores=whole_scores,
            rival=source.other_judge(versus) if versus else None,
        )
    if source.run and not (against or rubric):
        given = {"labels": labels and labels_to_json(source.rows), "scale": scale}
        stored = found.to_json() | {name: value for name, value in given.items() if value}
        shared.store(source.run, "agree", stored, uses_labels=True)
    if as_json:
        print_json(found.to_json())
        return
    for name, part in found.rubrics.items() or [("", found)]:
        if name:
            print_text(f"Rubric: {name}", style="bold")
        _print_agreement(part, source.task, "other judge" if against else "people")


def _require_labels(source: Source) -> None:
    if not any(row.human for row in source.rows):
        own = f"run `sightjudge review {source.path}`" if source.run else "add a column `human`"
        raise InputError(
            f"{source.path} has no labels. Give --labels FILE, or {own}. "
            "To measure against another judge, give --against."
        )


def _print_agreement(found: Agreement, task: Task, labeller: str) -> None:
    if found.n:
        _print_metrics(found, f"{found.n:,} cases, and {found.failed:,} that the judge failed on")
    shared.print_lines([found.finding, *found.notes])
    if matrix := found.confusion:
        rows = [(label, *row) for label, row in zip(matrix.human, matrix.counts, strict=True)]
        print_table([f"{labeller} \\ judge", *matrix.judge], rows)
        print_text()
    if found.groups:
        names = _BY_GROUP[task]
        print_table(
            ["group", "n", "failed", *names],
            [
                (name, group.n, group.failed, *(f"{group.metrics[x]:.2f}" for x in names))
                for name, group in found.groups.items()
            ],
        )
        print_text()
    if found.versus:
        _print_metrics(found.versus, "This judge minus the other")
        shared.print_lines([found.versus.finding])


def _print_metrics(found: Agreement, title: str) -> None:
    chance = ["chance"] if found.chance else []
    rows = [
        (name, *shared.cells(estimate), *(found.chance.get(name) for _ in chance))
        for name, estimate in found.metrics.items()
    ]
    print_table(["metric", "value", "95% interval", *chance], rows, title=title)
