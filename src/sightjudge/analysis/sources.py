"""Verdicts from a run folder or from a file, in one form."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from sightjudge.analysis.judged import Judged, as_judged, choose_rubric, measurable
from sightjudge.analysis.pairing import partners, with_labels
from sightjudge.analysis.scale import Scale
from sightjudge.analysis.verdict_files import read_label_file, read_verdicts
from sightjudge.records import InputError, Task
from sightjudge.runs.folder import Run
from sightjudge.runs.labels import count_changed, labelled_results, read_labels


@dataclass(frozen=True, slots=True, kw_only=True)
class Source:
    path: Path
    task: Task
    rows: Sequence[Judged]
    run: Run | None = None
    """None for a file."""
    label_file: Path | None = None
    """Where the labels are from, if they are not its own."""
    stray_labels: int = 0
    """How many rows of that file belong to no case."""

    @classmethod
    def open(
        cls, path: Path, columns: Mapping[str, str] | None = None, *, task: Task | None = None
    ) -> "Source":
        """A run brings the labels that were given in review.

        `columns` names a file's columns. With `task`, the verdicts of any other task are refused.
        """
        run = Run.open(path) if path.is_dir() else None
        if run:
            found, rows = run.task, as_judged(labelled_results(run))
        else:
            found, rows = read_verdicts(path, columns or {})
        if task not in (None, found):
            raise InputError(
                f"{path} holds verdicts of `sightjudge {found}`. Give those of `sightjudge {task}`."
            )
        return cls(path=path, task=found, rows=rows, run=run)

    def on_rubric(self, name: str | None) -> "Source":
        return replace(self, rows=choose_rubric(self.rows, name))

    def labelled_by(self, path: Path, columns: Mapping[str, str]) -> "Source":
        """With the labels of the file at `path` in place of its own."""
        rows, strays = with_labels(self.rows, read_label_file(path, self.task, columns))
        if not any(row.human for row in rows):
            raise InputError(
                f"No label in {path} belongs to a case of {self.path}. They are matched by id, and "
                "by model, response and rubric where both have those columns. Check the ids."
            )
        return replace(self, rows=rows, label_file=path, stray_labels=strays)

    def other_judge(self, path: Path) -> Sequence[Judged]:
        """The verdicts at `path`, of which some must be on these cases."""
        rows = Source.open(path, task=self.task).rows
        if not partners(self.rows, rows):
            raise InputError(
                f"{path} has no verdict on a case of {self.path}. They are matched by id, and by "
                "model, response and rubric where both have those. Judge the same file with both."
            )
        return rows

    def label_warnings(self) -> list[str]:
        if self.stray_labels:
            return [
                f"{self.stray_labels:,} labels in {self.label_file} match no case by id, model, "
                "response and rubric, and are left out."
            ]
        return changed_label_warnings(self.run) if self.run and not self.label_file else []

    def review_scale(self) -> Scale | None:
        """The scale that raters were shown in review, if it holds every label."""
        if self.run is None or self.label_file:
            return None
        shown = {label.scale for label in read_labels(self.run)}
        if len(shown) != 1 or (ends := shown.pop()) is None:
            return None
        fits = all(ends[0] <= label <= ends[1] for row in self.rows for label in row.human)
        return Scale(*ends) if fits else None


def changed_label_warnings(run: Run) -> list[str]:
    """They still count. To drop them would drop disagreements too, and every mended slip."""
    if not (count := count_changed(run)):
        return []
    return [
        f"Labels that were changed after their rater had seen the verdict: {count:,}. "
        "They count, but are not blind, and may flatter the judge."
    ]


def labels_to_json(rows: Sequence[Judged]) -> list[Any]:
    """What `with_stored_labels` reads. A stored analysis lasts only as long as its verdicts."""
    return [[row.id, row.models, row.rubric, row.human] for row in measurable(rows)]


def with_stored_labels(rows: Sequence[Judged], stored: Sequence[Any]) -> list[Judged]:
    found = {(id_, tuple(models), rubric): tuple(human) for id_, models, rubric, human in stored}
    return [replace(row, human=found.get((row.id, row.models, row.rubric), ())) for row in rows]


def name_models(sources: Sequence[Source]) -> list[Judged]:
    """Several sources as one table. Scores that name no model take their run's or file's name."""
    if len(sources) == 1:
        return list(sources[0].rows)
    names = [source.path.resolve().name if source.run else source.path.stem for source in sources]
    if len(set(names)) < len(names):
        names = [str(source.path) for source in sources]
    return [
        replace(row, models=(name,)) if source.task == "score" and not row.models else row
        for name, source in zip(names, sources, strict=True)
        for row in source.rows
    ]
