"""Tables to items: the cases to judge, each with what the judge must not see."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from sightjudge.inputs.cells import plain
from sightjudge.inputs.columns import find_layout
from sightjudge.inputs.entries import Entry, EntryReader
from sightjudge.inputs.joining import Dataset
from sightjudge.inputs.labels import parse_human
from sightjudge.inputs.limits import MAX_TEXT_BYTES, MB
from sightjudge.inputs.matching import matched
from sightjudge.inputs.rubrics import built_in_rubrics
from sightjudge.inputs.sources import (
    CAPTION_INSTRUCTION,
    ReadOptions,
    Table,
    check_columns,
)
from sightjudge.inputs.spool import Spool
from sightjudge.inputs.tables import Source, path_of
from sightjudge.records import LETTERS, Case, Human, InputError, Item, Task

__all__ = ["ReadOptions", "Source", "case_from_mapping", "read_items"]

_DEFAULT_OPTIONS = ReadOptions()
_KEPT_OF_A_LONG_TEXT = 1_000


def read_items(
    sources: Sequence[Source], task: Task, options: ReadOptions = _DEFAULT_OPTIONS
) -> Iterator[Item]:
    """The items of some tables, in order, read as they are needed.

    What is wrong with a table raises an `InputError`. What is wrong with one row alone is its
    item's `problem`. To compare or rank, rows with one response each are matched by id.
    """
    with closing(Spool[Entry]()) as singles:
        to_match = False
        for entry, is_single in _entries(sources, task, options):
            if task == "score" and len(entry.responses) > 1:
                yield from (_item(part, task) for part in _one_by_one(entry))
            elif task == "score" or not is_single:
                yield _item(entry, task)
            else:
                singles.add(entry.id, entry)
                to_match = True
        if to_match:
            yield from (_item(entry, task) for entry in matched(singles, task))


def case_from_mapping(row: Mapping[str, Any], task: Task, *, allow_paths: bool) -> Case:
    """The case in one dict. Without `allow_paths`, no file is opened and no URL is accepted."""
    values = plain(row)
    layout = find_layout(list(values), {}, "The case", task=task)
    entry = Entry(id="", origin="The case", columns={})
    here = Path().absolute()
    EntryReader(folder=here, image_root=here, allow_paths=allow_paths).fill(entry, values, layout)
    if entry.instruction is None:
        placed = {name for names in layout.values() for name in names}
        if unknown := [name for name in values if name not in placed]:
            raise InputError(
                f'The case has no instruction, and the unknown key "{unknown[0]:.40}".'
            )
        entry.instruction = CAPTION_INSTRUCTION
    _check_parts(entry)
    item = _item(replace(entry, human=None), task)
    if item.problem:
        raise InputError(f"The case cannot be judged: {item.problem}")
    return item.case


def _entries(
    sources: Sequence[Source], task: Task, options: ReadOptions
) -> Iterator[tuple[Entry, bool]]:
    """Each entry, and whether it is from a table with one response a row."""
    with ExitStack() as stack:
        dataset = (
            stack.enter_context(closing(Dataset(options.join, options))) if options.join else None
        )
        joined = dataset.table if dataset else None
        for source, label in zip(sources, _labels(sources), strict=True):
            table = Table(source, options, task=task)
            for part in table.unmatched & (joined or table).unmatched:
                raise table.lacking(
                    f'column "{options.columns[part]}"', f"Correct --column {part}=."
                )
            instruction = check_columns(table, joined)
            no_images = table.layout.get("image") == ()
            single = not table.layout.get("responses")
            numbered = table.is_paper or not table.layout.get("id")
            for entry in table.entries():
                if dataset:
                    dataset.complete(entry)
                if entry.instruction is None:
                    entry.instruction = instruction
                if no_images:
                    entry.images = ()
                _check_parts(entry)
                is_single = single and len(entry.responses) < 2
                if label and numbered and (not is_single or (task == "score" and entry.models)):
                    entry.id = f"{label}:{entry.id}"  # row numbers repeat from file to file
                elif label and is_single and not entry.models:
                    entry.models = (label,)
                yield entry, is_single


def _labels(sources: Sequence[Source]) -> list[str]:
    """A name for each of several tables: its file's, or else its folder's."""
    if len(sources) == 1:
        return [""]
    paths = [path_of(source) or Path(f"input {n}") for n, source in enumerate(sources, 1)]
    stems = [path.with_suffix("").stem if path.suffix == ".gz" else path.stem for path in paths]
    folders = [path.absolute().parent.name for path in paths]
    both = [f"{folder}/{stem}" for folder, stem in zip(folders, stems, strict=True)]
    for names in (stems, folders if len(set(stems)) == 1 else [], both, list(map(str, paths))):
        if len(set(names)) == len(paths):
            return list(map(plain, names))
    twice = next(path for path in paths if paths.count(path) > 1)
    raise InputError(f"{twice} is given twice. Give each file once.")


def _check_parts(entry: Entry) -> None:
    if len(entry.models) == 1:  # one model may have written all the responses
        entry.models *= len(entry.responses) or 1
    if entry.problem:
        return
    if not entry.responses:
        entry.problem = "it has no response. To judge an empty one, give an empty text."
    elif entry.images is None:
        entry.problem = "it has no image. To judge its text alone, give the empty list [] as image."
    elif entry.instruction is None:
        entry.problem = "it has no instruction."


def _one_by_one(entry: Entry) -> Iterator[Entry]:
    """Splits a row of several responses, to score each. Its label is about all of them."""
    _check_count(entry, "rank")
    named = all(entry.models) and len(set(entry.models)) == len(entry.responses)
    for index, response in enumerate(entry.responses):
        models = tuple(filter(None, entry.models[index : index + 1]))
        own = {"response": response} | ({"model": models[0]} if models else {})
        yield replace(
            entry,
            id=entry.id if named else f"{entry.id}:{LETTERS[index]}",
            responses=(response,),
            models=models,
            human=None,
            columns=entry.columns | own,
        )


def _check_count(entry: Entry, task: Task) -> None:
    count = len(entry.responses)
    if count > len(LETTERS):
        raise InputError(f"{entry.origin} has {count} responses, and the limit is {len(LETTERS)}.")
    if count > 2 and task == "compare":
        raise InputError(
            f"{entry.origin} has {count} responses, and `sightjudge compare` takes two. "
            "Use `sightjudge rank`."
        )
    if count > 1 and task == "score":
        raise InputError(f"{entry.origin} has {count} responses. Use `compare` or `rank`.")
    if count < 2 and task != "score":
        entry.problem = entry.problem or f"it has only one response, and {task} needs two."
    elif entry.models and count and len(entry.models) != count:
        mismatch = f"it has {count} responses, but names {len(entry.models)} models."
        entry.problem = entry.problem or mismatch


def _item(entry: Entry, task: Task) -> Item:
    _check_count(entry, task)
    if _is_too_long(entry):
        entry = _refused_for_length(entry)
    responses = entry.responses
    if entry.problem:  # the case is never judged, but keeps the shape of its task
        responses += ("",) * ((1 if task == "score" else 2) - len(responses))
    case = Case(
        task=task,
        instruction=entry.instruction or "",
        responses=responses,
        rubric=entry.rubric or built_in_rubrics()["general"],
        images=entry.images or (),
        reference=entry.reference,
        context=entry.context,
        task_description=entry.task_description,
    )
    return Item(
        id=entry.id,
        case=case,
        origin=entry.origin,
        models=entry.models,
        group=entry.group,
        human=() if entry.problem else _human(entry, task),
        columns=entry.columns,
        problem=entry.problem,
    )


def _human(entry: Entry, task: Task) -> Human:
    try:
        if task != "rank" or len(entry.responses) != 2:
            labels = parse_human(entry.human, task)
        else:  # a winner is a ranking of two, and a tie is none
            winners = parse_human(entry.human, "compare")
            labels = tuple({"A": "AB", "B": "BA"}[str(won)] for won in winners if won != "tie")
        if task == "rank" and any(len(str(label)) != len(entry.responses) for label in labels):
            raise InputError(f'"{entry.human}" does not rank {len(entry.responses)} responses.')
    except InputError as error:
        raise InputError(
            f"{entry.origin}: the human label {error} Correct it, empty it, or ignore the labels "
            "by passing --column human= with no name."
        ) from None
    return labels


def _is_too_long(entry: Entry) -> bool:
    texts = [entry.instruction or "", entry.reference or "", entry.context or "", *entry.responses]
    texts.append(entry.task_description or "")
    if entry.rubric:
        texts += [entry.rubric.criterion, *entry.rubric.levels]
    if sum(map(len, texts)) * 4 <= MAX_TEXT_BYTES:  # no character takes more than four bytes
        return False
    return sum(len(text.encode()) for text in texts) > MAX_TEXT_BYTES


def _refused_for_length(entry: Entry) -> Entry:
    """Keeps only the start of each text, which is enough to know the row by."""
    keep = _KEPT_OF_A_LONG_TEXT
    return replace(
        entry,
        instruction=(entry.instruction or "")[:keep],
        responses=tuple(response[:keep] for response in entry.responses),
        reference=None,
        context=None,
        task_description=None,
        rubric=None,
        columns={k: v[:keep] if isinstance(v, str) else v for k, v in entry.columns.items()},
        problem=f"it has more text than the limit of {MAX_TEXT_BYTES // MB} MB. Shorten it.",
    )
