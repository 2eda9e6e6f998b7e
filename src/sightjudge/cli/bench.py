"""`sightjudge bench`."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from sightjudge.analysis.bench import building, mllm, prometheus, prompts
from sightjudge.analysis.bench.files import (
    MODES,
    SUBSETS,
    TASKS,
    BenchFile,
    find_files,
    read_file,
    with_benchmark_labels,
    words_of,
)
from sightjudge.analysis.bench.judging import MOST_RUNS, Plan, slug
from sightjudge.analysis.bench.report import Report
from sightjudge.cli.analysis_options import PATH, json_option
from sightjudge.cli.bench_output import print_report
from sightjudge.cli.column_option import column_option, join_option
from sightjudge.cli.judge_options import model_options
from sightjudge.cli.main import EXIT_SOME_FAILED
from sightjudge.cli.output import print_json, print_message, print_table
from sightjudge.cli.summary import describe_usage
from sightjudge.engines.base import Runtime
from sightjudge.engines.budget import Budget
from sightjudge.inputs.cases import ReadOptions, read_items
from sightjudge.judges.leaf import base_urls
from sightjudge.judges.options import JudgeOptions
from sightjudge.judges.retired import refuse_retired
from sightjudge.judges.trained import DEFAULT_JUDGE
from sightjudge.protocols.build import PROTOCOLS
from sightjudge.records import InputError
from sightjudge.runs.folder import Run

_Command = Callable[..., Any]

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_FOLDER = click.Path(file_okay=False, path_type=Path)


def _reading_options(command: _Command) -> _Command:
    """Adds the flags that say how to read a file. The command receives `options`."""

    @click.option(
        "--image_dir",
        "--image_root",
        "--image-root",
        type=click.Path(exists=True, file_okay=False, path_type=Path),
        metavar="DIR",
        help="Where the images are. [default: found from the file]",
    )
    @column_option("response=my_output")
    @join_option
    @functools.wraps(command)
    def with_options(*, columns: Any, image_dir: Any, join: Any, **flags: Any) -> Any:
        options = ReadOptions(columns=columns, image_root=image_dir, join=join)
        return command(options=options, **flags)

    return with_options


class _MllmByDefault(click.Group):
    """Lets the flags of the authors' script follow `bench` directly."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        named = not args or args[0] in (*self.commands, *ctx.help_option_names)
        return super().parse_args(ctx, args if named else ["mllm", *args])


@click.group(cls=_MllmByDefault)
def command() -> None:
    """Run the MLLM-as-a-Judge and Prometheus-Vision benchmarks.

    With no COMMAND it is mllm, which takes the flags of the authors' script:

    \b
      sightjudge bench Dataset --model openai:gpt-6-luna --judge_mode pair
          --temperature 0.4 --top_p 0.2 --image_dir Dataset/image --setting "No COT"
    """


def _judging_options(temperature: float, top_p: float) -> Callable[[_Command], _Command]:
    flags = (
        click.option("--temperature", type=float, default=temperature, show_default=True),
        click.option("--top_p", "--top-p", type=float, default=top_p, show_default=True),
        click.option("--max-tokens", type=int, metavar="N", help="The longest reply allowed."),
        _reading_options,
        click.option(
            "--runs",
            type=click.IntRange(1, MOST_RUNS),
            default=1,
            metavar="N",
            help="Judge everything N times, and average the figures.",
        ),
        click.option(
            "--sample", type=click.IntRange(min=1), metavar="N", help="Judge N seeded ids."
        ),
        click.option("--template", type=_FILE, help="A prompt to use instead of our wording."),
        click.option(
            "--protocol",
            type=click.Choice(PROTOCOLS),
            help="Ask as `score`, `compare` and `rank` do, instead of as the paper did.",
        ),
        click.option(
            "--out",
            type=_FOLDER,
            metavar="DIR",
            help="Holds the runs. The same command resumes them. [default: in benchmark_result]",
        ),
        json_option,
        model_options,
    )
    return lambda function: functools.reduce(lambda f, flag: flag(f), reversed(flags), function)


def _setting(_context: click.Context, _flag: click.Parameter, text: str) -> str:
    for setting in prompts.SETTINGS:
        if words_of(setting) == words_of(text):
            return setting
    raise click.BadParameter(f"choose from: {', '.join(prompts.SETTINGS)}.")


@command.command("mllm")
@click.argument("data", metavar="[DIR|FILE]", type=PATH, required=False)
@click.option(
    "--model",
    "--judge",
    metavar="NAME",
    help="PROVIDER:MODEL, a hub name, a folder or `default`. Without it, the judgements that are "
    "recorded in the files are measured.",
)
@click.option("--judge_mode", "mode", type=click.Choice(list(TASKS)), help="[default: all three]")
@click.option(
    "--subset",
    type=click.Choice(list(SUBSETS), case_sensitive=False),
    help="Which files of DIR. [default: benchmark]",
)
@click.option(
    "--setting",
    default=prompts.NO_COT,
    callback=_setting,
    metavar="NAME",
    help=f"{', '.join(prompts.SETTINGS)}. [default: {prompts.NO_COT}]",
)
@click.option(
    "--describer", metavar="NAME", help="Describes the images for Vision Expert. [default: --model]"
)
@click.option("--padder", metavar="NAME", help="Pads the responses, for the verbose ablation.")
@click.option("--labels", type=_FILE, help="A Benchmark file, to label the same cases in FILE.")
@_judging_options(mllm.TEMPERATURE, mllm.TOP_P)
def mllm_command(
    data: Path | None,
    model: str | None,
    mode: str | None,
    subset: str | None,
    setting: str,
    describer: str | None,
    padder: str | None,
    labels: Path | None,
    options: ReadOptions,
    as_json: bool,
    **flags: Any,
) -> None:
    """Run MLLM-as-a-Judge: score, pair and batch.

    DIR is the benchmark's Dataset folder, which is looked for here and one level up.
    """
    if describer and setting != prompts.VISION_EXPERT:
        raise click.UsageError(f'--describer needs --setting "{prompts.VISION_EXPERT}".')
    judging = (padder, setting != prompts.NO_COT, flags["sample"], flags["runs"] > 1)
    if model is None and any((*judging, flags["judge"].template, flags["judge"].protocol)):
        raise click.UsageError("Those flags are for judging. Name a judge with --model.")
    plan = _plan([model, describer, padder], setting, **flags) if model is not None else None
    paths = find_files(data, subset, mode)
    files = [with_benchmark_labels(_read(path, mode, options), labels) for path in paths]
    if labels and not any(item.human for file in files for item in file.items):
        raise InputError(f"No label in {labels} is for one of these cases. Check the file's mode.")
    if padder and all(file.task != "score" for file in files):
        raise InputError("--padder measures a change in score. Give --judge_mode score.")
    if model and plan:
        choices = mllm.Choices(setting=setting, describer=describer or model, padder=padder)
        reports = [mllm.run_benchmark(file, plan, choices) for file in files]
    elif not (reports := [report for file in files for report in mllm.measure_recorded(file)]):
        raise InputError(
            f"{paths[0]} holds no recorded judgement. Name a judge, as in --model "
            f"openai:gpt-6-luna, or --model {DEFAULT_JUDGE} for the embedded one."
        )
    _finish("MLLM-as-a-Judge", reports, plan, as_json)


def _read(path: Path, mode: str | None, options: ReadOptions) -> BenchFile:
    file = read_file(path, options)
    if {"orig_criteria", "task_description"} & file.items[0].columns.keys():
        raise InputError(f"{path} is Prometheus-Vision's. Use `sightjudge bench prometheus`.")
    if mode not in (None, MODES[file.task], *words_of(path.stem)):
        raise InputError(f"{path} holds {MODES[file.task]} records. Leave out --judge_mode {mode}.")
    return file


@command.command("prometheus")
@click.argument("paths", metavar="FILE...", type=_FILE, nargs=-1, required=True)
@click.option(
    "--model",
    "--judge",
    default=DEFAULT_JUDGE,
    metavar="NAME",
    help="The judge to measure. [default: the embedded judge]",
)
@click.option("--reference-judge", metavar="NAME", help="The judge to measure it against.")
@click.option(
    "--family",
    type=click.Choice(list(prometheus.FAMILIES)),
    default="instruction",
    show_default=True,
    help="Chooses the published figures, and the rubric of rows that have none.",
)
@_judging_options(prometheus.TEMPERATURE, prometheus.TOP_P)
def prometheus_command(
    paths: Sequence[Path],
    model: str,
    reference_judge: str | None,
    family: str,
    options: ReadOptions,
    as_json: bool,
    **flags: Any,
) -> None:
    """Run Prometheus-Vision: three correlations.

    FILE is one of its evaluation files, or the answers from `sightjudge respond`. The judge is
    measured against a reference judge, and against any labels.
    """
    plan = _plan([model, reference_judge], "prometheus", **flags)
    files = [read_file(path, options) for path in paths]
    found = (prometheus.run_benchmark(file, plan, family, reference_judge) for file in files)
    _finish("Prometheus-Vision", [report for each in found for report in each], plan, as_json)


def _plan(
    models: Sequence[str | None],
    variant: str,
    *,
    out: Path | None,
    runs: int,
    sample: int | None,
    judge: JudgeOptions,
    runtime: Runtime,
) -> Plan:
    """The first of `models` is the judge under test."""
    names = list(dict.fromkeys(name for name in models if name is not None))
    for name in names:
        refuse_retired(name, next(iter(judge.base_url or ()), None))
    urls = dict(zip(names, base_urls(names, judge.base_url), strict=True))
    return Plan(
        options=replace(judge, judge=(names[0],), base_url=urls[names[0]], orders="one"),
        base_urls=urls,
        out=out or Path("benchmark_result", slug(f"{names[0]} {variant}")),
        runs=runs,
        sample=sample,
        runtime=runtime,
        budget=Budget(runtime),
    )


def _finish(paper: str, reports: Sequence[Report], plan: Plan | None, as_json: bool) -> None:
    if as_json:
        print_json({"paper": paper, "results": [report.to_json() for report in reports]})
    else:
        for report in reports:
            print_report(report)
    if plan:
        print_message(
            f"Used by this command: {describe_usage(plan.budget.usage, plan.runtime.price)}"
        )
        print_message(f"The runs are in {plan.out}. `export`, `report` and `review` read each.")
        if any(each.figures.failed or (each.verbose and each.verbose.failed) for each in reports):
            raise click.exceptions.Exit(EXIT_SOME_FAILED)


@command.command("split")
@click.argument("paths", metavar="FILE...", type=_FILE, nargs=-1, required=True)
@click.option("--out", type=_FOLDER, required=True, metavar="DIR", help="The benchmark's folder.")
@click.option("--seed", type=int, default=0, show_default=True)
@_reading_options
def split_command(paths: Sequence[Path], out: Path, seed: int, options: ReadOptions) -> None:
    """Deal models' answers into score, pair and batch sets."""
    answers = list(read_items(paths, "score", options))
    _write(building.split_answers(answers, out, seed))


@command.command("subsets")
@click.argument("folders", metavar="RUN...", type=_FOLDER, nargs=-1, required=True)
@click.option("--out", type=_FOLDER, required=True, metavar="DIR", help="A new folder.")
def subsets_command(folders: Sequence[Path], out: Path) -> None:
    """Export labelled runs as Benchmark, HQ and Hard.

    HQ has the cases on which the judge agreed with the label, and nobody rated its feedback under
    4. Hard has those on which someone marked its feedback as hallucinated.
    """
    _write(building.labelled_sets([Run.open(folder) for folder in folders], out))


def _write(sets: building.Sets) -> None:
    building.write_sets(sets)
    rows = [
        (path, len({row["id"] for row in part}), len(part), sum("human" in row for row in part))
        for path, part in sets.items()
    ]
    print_table(["file", "questions", "cases", "labelled"], rows)
    if not all(sets.values()):
        print_message("A set with no case has no file.")
