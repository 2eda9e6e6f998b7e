"""The frozen types that every other package passes around."""

from sightjudge.records.case import LETTERS, Case, Human, Image, Item, Rubric, Task
from sightjudge.records.errors import InputError, RunStopped, SightjudgeError, require_extra
from sightjudge.records.exchange import Reply, Request, Sampling, Token, Usage
from sightjudge.records.target import Example, Target
from sightjudge.records.verdict import (
    Claim,
    Comparison,
    Failure,
    Outcome,
    Ranking,
    Score,
    Verdict,
    Winner,
)

__all__ = [
    "LETTERS",
    "Case",
    "Claim",
    "Comparison",
    "Example",
    "Failure",
    "Human",
    "Image",
    "InputError",
    "Item",
    "Outcome",
    "Ranking",
    "Reply",
    "Request",
    "Rubric",
    "RunStopped",
    "Sampling",
    "Score",
    "SightjudgeError",
    "Target",
    "Task",
    "Token",
    "Usage",
    "Verdict",
    "Winner",
    "require_extra",
]
