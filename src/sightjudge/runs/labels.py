"""`labels.jsonl`: what people said of a run's cases."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from dataclasses import asdict, dataclass, fields, replace
from typing import Any

from filelock import FileLock

from sightjudge.records import InputError
from sightjudge.records.formats import check_format
from sightjudge.runs.folder import LABELS, Result, Run
from sightjudge.runs.storage import Log, read_lines

_FORMAT, _VERSION = "sightjudge-label", 1


@dataclass(frozen=True, slots=True)
class Label:
    """One rater's answer on one case."""

    key: str
    fingerprint: str
    """The case's as it was shown, so an edited row never inherits a label."""
    rater: str
    value: float | str | None
    """A score, `A`, `B` or `tie`, or a ranking. None takes back the rater's answer."""
    random_order: bool = True
    """Whether chance chose the case. Labels on cases picked by hand would bias agreement."""
    feedback_rating: int | None = None
    """What the rater thought of the judge's feedback."""
    hallucination: bool | None = None
    """Whether that feedback claims something that the image does not show."""
    scale: tuple[int, int] | None = None
    """The lowest and the highest score that the rater could give."""


def add_label(run: Run, label: Label) -> None:
    """The label is on disk when this returns. Several processes may add labels at once."""
    path = run.path / LABELS
    try:
        with FileLock(run.path / ".labels.lock"), closing(Log(path)) as log:
            log.append({"format": _FORMAT, "version": _VERSION, **asdict(label)})
    except OSError as error:
        raise InputError(
            f"The label was not saved in {path}: {error.strerror}. Put that right, and try again."
        ) from error


def read_labels(run: Run) -> list[Label]:
    """Each rater's last label on each case as it now stands, oldest first."""
    last: dict[tuple[str, str, str], Label] = {}
    for line in read_lines(run.path / LABELS):
        check_format(line, _FORMAT, _VERSION, run.path / LABELS)
        values: dict[str, Any] = {field.name: line.get(field.name) for field in fields(Label)}
        values["scale"] = values["scale"] and tuple(values["scale"])
        label = Label(**values)
        last.pop((label.key, label.fingerprint, label.rater), None)
        if label.value is not None:
            last[label.key, label.fingerprint, label.rater] = label
    if not last:
        return []
    labelled = {label.key for label in last.values()}
    current = {case.key: case.fingerprint for case in run.cases() if case.key in labelled}
    return [label for label in last.values() if current.get(label.key) == label.fingerprint]


def count_changed(run: Run) -> int:
    """How many of the labels that count differ from their rater's first, blind answer."""
    counted = [label for label in read_labels(run) if label.random_order]
    first: dict[tuple[str, str, str], object] = {}
    for line in read_lines(run.path / LABELS):
        first.setdefault((line["key"], line["fingerprint"], line["rater"]), line["value"])
    return sum(label.value != first[label.key, label.fingerprint, label.rater] for label in counted)


def labelled_results(run: Run) -> Iterator[Result]:
    """The run's results, with the labels that were given in random order added to `item.human`."""
    values: defaultdict[str, list[Any]] = defaultdict(list)
    for label in sorted(read_labels(run), key=lambda label: label.rater):
        if label.random_order:
            values[label.key].append(label.value)
    for result in run.results():
        if result.key in values:
            human = (*result.item.human, *values[result.key])
            yield replace(result, item=replace(result.item, human=human))
        else:
            yield result
