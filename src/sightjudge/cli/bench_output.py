"""Printing what a benchmark came to."""

from collections.abc import Iterator, Mapping, Sequence

from sightjudge.analysis.bench.figures import NO_SOURCE
from sightjudge.analysis.bench.report import Report, Verbose
from sightjudge.analysis.bootstrap import FEW_CLUSTERS, Estimate
from sightjudge.cli.output import print_table, print_text

_MOST_VERDICTS = 6


def print_report(report: Report) -> None:
    figures = report.figures
    title = f"{report.file} ({report.judge_mode}): {report.judge} against {report.against}"
    print_text(title, style="bold")
    commonest = sorted(figures.verdicts, key=lambda verdict: -figures.verdicts[verdict])
    counts = [f"{x}: {figures.verdicts[x]:,}" for x in sorted(commonest[:_MOST_VERDICTS])]
    more = ["..."] * (len(commonest) > _MOST_VERDICTS)
    unlabelled = f" ({figures.unlabelled:,} with no label)" if figures.unlabelled else ""
    print_text(
        f"Cases: {report.cases:,}{unlabelled}. Verdicts   {'   '.join(counts + more) or 'none'}\n"
    )
    if figures.n:
        _print_figures(report)
    for line in (*_remarks(report), *report.notes):
        print_text(line)
    print_text("\nHow this differs from the paper:", style="bold")
    print_text("".join(f"- {line}\n" for line in report.differences))


def _columns(report: Report) -> list[str]:
    """Of the five metrics for pairs, the table has room for the two that the paper printed."""
    return list(report.figures.metrics)[: 2 if report.judge_mode == "pair" else None]


def _print_figures(report: Report) -> None:
    figures = report.figures
    names = _columns(report)

    def cells(metrics: Mapping[str, Estimate]) -> list[str]:
        return [f"{metrics[name]:.3f}" for name in names]

    def plain(metrics: Mapping[str, float | None]) -> list[object]:
        return ["", "", *(metrics.get(name) for name in names)]

    rows: list[Sequence[object]] = []
    totals = {"all rows pooled": figures.pooled}
    if len(figures.sources) == 1 and NO_SOURCE not in figures.sources:
        totals = dict.fromkeys(figures.sources, figures.pooled)
    elif len(figures.sources) > 1:
        rows += [(name, x.n, x.failed, *cells(x.metrics)) for name, x in figures.sources.items()]
        if figures.by_source:
            totals["mean of the sources"] = figures.metrics
    rows += [(name, figures.n, figures.failed, *cells(x)) for name, x in totals.items()]
    if len(figures.each_run) > 1:
        rows += [(f"  run {n}", *plain(run)) for n, run in enumerate(figures.each_run, 1)]
    rows.append(("chance", *plain(figures.chance)))
    for judge in dict.fromkeys(x.judge for x in report.published):
        rows.append((f"published, {judge}:", "", "", *("" for _ in names)))
        rows += [(f"  {x.on}", *plain(x.metrics)) for x in report.published if x.judge == judge]
    print_table(["source", "n", "failed", *names], rows)
    print_text()


def _remarks(report: Report) -> Iterator[str]:
    figures = report.figures
    if figures.n:
        for name in list(figures.metrics)[len(_columns(report)) :]:
            yield f"{name}: {figures.metrics[name]:.3f}"
        few = f" Below {FEW_CLUSTERS} cases they are rough." if figures.n < FEW_CLUSTERS else ""
        yield f"In brackets are 95% intervals, from resampling images.{few}"
    if report.verbose:
        yield _verbose(report.verbose)
        yield from (f"With padding: {note}" for note in report.verbose.notes)


def _verbose(found: Verbose) -> str:
    if not found.n:
        return f"Verbose ablation: no response was both padded by {found.padder} and scored."
    published = " and ".join(f"{x:+.2f} for {judge}" for judge, x in found.published.items())
    return (
        f"Verbose ablation: the score changes by {found.change:+.2f} on {found.n:,} responses "
        f"({found.failed:,} failed) that {found.padder} padded from {found.words_before:.0f} to "
        f"{found.words_after:.0f} words. Published, with GPT-4 padding: {published}."
    )
