"""Verdicts from a run folder or from a file, in one form."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from sightjudge.analysis.judged import Judged, as_judged, choose_rubric
from sightjudge.analysis.pairing import with_labels
from sightjudge.analysis.scale import Scale
from sightjudge.analysis.verdict_files import read_label_file, read_verdicts
from sightjudge.records import InputError, Task
from sightjudge.runs.folder import Run
from sightjudge.runs.labels import labelled_results, read_labels


@dataclass(frozen=True, slots=True, kw_only=True)
class Source:
    path: Path
    task: Task
    rows: Sequence[Judged]
    run: Run | None = None
    """None for a file."""
    stray_labels: int = 0
    """How many rows of a file of labels belong to no case."""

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

    def labelled_by(self, path: Path) -> "Source":
        """With the labels of the file at `path` in place of its own."""
        rows, strays = with_labels(self.rows, read_label_file(path, self.task))
        if not any(row.human for row in rows):
            raise InputError(
                f"No label in {path} belongs to a case of {self.path}. They are matched by id, and "
                "by model, response and rubric where both have those columns. Check the ids."
            )
        return replace(self, rows=rows, stray_labels=strays)

    def review_scale(self) -> Scale | None:
        """The scale that raters were shown in review, if it holds every label."""
        shown = {label.scale for label in read_labels(self.run)} if self.run else set()
        if len(shown) != 1 or (ends := shown.pop()) is None:
            return None
        fits = all(ends[0] <= label <= ends[1] for row in self.rows for label in row.human)
        return Scale(*ends) if fits else None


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
