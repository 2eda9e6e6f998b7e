"""What a judge sees, and what travels beside it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

Task = Literal["score", "compare", "rank"]

LETTERS = "ABCDEFGHIJ"
"""The names of a case's responses, in order. Its length is the most that can be ranked."""

Human = tuple[float, ...] | tuple[str, ...]
"""One label for each rater: numbers on the labels' own scale, A, B or tie, or rankings."""


@dataclass(frozen=True, slots=True)
class Image:
    """Where an image is. Nothing is read until an engine needs it."""

    source: str | bytes = field(repr=False)
    """An absolute path, an http(s) URL, or the bytes of an image file."""
    name: str
    """What messages call it: the path as the user wrote it, for example."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Rubric:
    """What to judge a response by."""

    name: str
    """Its name in exports. A rubric given as a sentence is named by that sentence."""
    criterion: str
    """The question that the judge answers."""
    levels: tuple[str, ...] = ()
    """What each score from 1 to 5 means, or nothing."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Case:
    """Everything a judge may see. It holds no label and no model's name."""

    task: Task
    instruction: str
    responses: tuple[str, ...]
    """One to score, two to compare, or two to ten to rank."""
    rubric: Rubric
    images: tuple[Image, ...] = ()
    reference: str | None = None
    """An ideal answer."""
    context: str | None = None
    """Trusted facts that the image does not show."""
    task_description: str | None = None
    """The task's wording in a ready-made prompt. Only a template that asks for it shows it."""
    repeat: int = 0
    """Which of several independent judgements this is. Each has its own entry in the cache."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Item:
    """A row of the user's table: its case, and everything that the judge must not see."""

    id: str
    case: Case
    origin: str
    """The file and row, as messages give them: `data/pairs.jsonl, row 41`."""
    models: tuple[str, ...] = ()
    """Who wrote each response, where the table says."""
    group: str | None = None
    human: Human = ()
    columns: Mapping[str, Any] = field(default_factory=dict)
    """The row's own columns as JSON values, for export. Image bytes are left out."""
    problem: str | None = None
    """Why this row alone cannot be judged, such as an image cell that is not valid base64."""
