"""`sightjudge synth`."""

import json
from pathlib import Path

import click

from sightjudge.training.drawn.criteria import KINDS
from sightjudge.training.drawn.dataset import draw_dataset


@click.command()
@click.option("--drawn", type=click.IntRange(min=1), required=True)
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), required=True)
@click.option("--seed", type=click.IntRange(min=0), default=0)
@click.option("--heldout", type=click.FloatRange(0, 1), default=0.1)
@click.option("--leave-out", type=click.Choice(KINDS), multiple=True)
def command(drawn: int, out: Path, seed: int, heldout: float, leave_out: tuple[str, ...]) -> None:
    """Make rubrics and graded responses to train on."""
    card = draw_dataset(out, drawn, seed=seed, heldout=heldout, leave_out=leave_out)
    click.echo(json.dumps(card["report"]))
