"""One row as an entry: its parts read from their cells, whatever the task."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

from sightjudge.inputs.cells import BadCell, as_list, as_name, as_text, is_blank, role_of, storable
from sightjudge.inputs.columns import Layout, names_a_response
from sightjudge.inputs.image_files import is_url
from sightjudge.inputs.images import BadImage, is_inline, to_image
from sightjudge.inputs.rubrics import load_rubric
from sightjudge.records import LETTERS, Image, InputError, Rubric

_LEVEL_COLUMNS = tuple(f"score{score}_description" for score in range(1, 6))
_BETWEEN_IMAGES = re.compile(
    r"(?:(?<=\.(?:jpg|png|gif|bmp|tif))|(?<=\.(?:jpeg|webp|tiff)))\s*[;,|\n]\s*", re.I
)


@dataclass(slots=True, kw_only=True)
class Entry:
    """An item in the making. None is a part that the table does not give, and `--join` may."""

    id: str
    origin: str
    columns: dict[str, Any]
    instruction: str | None = None
    responses: tuple[str, ...] = ()
    models: tuple[str, ...] = ()
    images: tuple[Image, ...] | None = None
    reference: str | None = None
    context: str | None = None
    task_description: str | None = None
    rubric: Rubric | None = None
    group: str | None = None
    human: Any = None
    """The cell as it is, since its meaning depends on the task."""
    problem: str | None = None


@dataclass(slots=True, kw_only=True)
class EntryReader:
    """Reads the rows of one table."""

    folder: Path
    """What rubric files are relative to."""
    image_root: Path
    allow_paths: bool = True
    relocate: bool = False
    """Whether to look under `image_root` for another machine's absolute paths."""
    _named_rubric: Callable[[str], Rubric] = field(init=False)

    def __post_init__(self) -> None:
        self._named_rubric = lru_cache(maxsize=256)(
            lambda text: load_rubric(text, self.folder, allow_paths=self.allow_paths)
        )

    def fill(self, entry: Entry, values: Mapping[str, Any], layout: Layout) -> None:
        """Sets the parts that `values` has. A bad cell becomes the entry's problem."""
        for role, names in layout.items():
            try:
                if len(names) == 1:
                    if names[0] in values:
                        self._set(entry, role, values[names[0]])
                elif any(name in values for name in names):
                    self._set(entry, role, _series(role, names, values))
            except (BadCell, BadImage) as error:
                entry.problem = entry.problem or str(error)
        if entry.rubric and not entry.rubric.levels and _LEVEL_COLUMNS[0] in values:
            levels = [values.get(name) for name in _LEVEL_COLUMNS]
            if not all(map(is_blank, levels)):
                entry.rubric = load_rubric({"criterion": entry.rubric.criterion, "levels": levels})
        if entry.instruction is not None and "A" in values and "B" in values:
            entry.instruction += _options(entry.instruction, values, layout)

    def _set(self, entry: Entry, role: str, value: Any) -> None:
        if role == "instruction":
            entry.instruction = as_text(value)
        elif role == "response":
            entry.responses = _responses(value if _is_several(value) else [value])
        elif role == "human":
            entry.human = value
        elif is_blank(value):
            return
        elif role == "image":
            entry.images = self._images(value)
        elif role == "id":
            entry.id = as_name(value)
        elif role in ("model", "models"):
            entry.models = _models(value, role)
        elif role == "responses":
            entry.responses = _responses(value)
        elif role == "reference":
            entry.reference = _joined(value)
        elif role == "context":
            entry.context = _joined(value)
        elif role == "group":
            entry.group = as_name(value)
        else:
            entry.rubric = self._rubric(value)

    def _rubric(self, value: Any) -> Rubric:
        if isinstance(value, str):
            return self._named_rubric(as_text(value))
        return load_rubric(value, allow_paths=False)

    def _images(self, value: Any) -> tuple[Image, ...]:
        cells = _image_cells(value)
        if not self.allow_paths and not all(map(_is_embedded, cells)):
            raise BadCell("an image must be a data URI here: paths and URLs are not read.")
        return tuple([to_image(cell, self.image_root, relocate=self.relocate) for cell in cells])


def export_columns(values: dict[str, Any], layout: Layout) -> dict[str, Any]:
    """A row's columns without the images that are stored inside it."""
    columns = {
        name: value if type(value) is str and len(value) < 256 else _exported(value)
        for name, value in values.items()
    }
    for name in layout.get("image", ()):
        if name in columns:
            columns[name] = _without_images(columns[name])
    return columns


def _exported(value: Any) -> Any:
    if isinstance(value, str):
        return None if is_inline(value) and " " not in value[:256] else value
    return storable(value)


def _without_images(value: Any) -> Any:
    if isinstance(value, str):
        return None if is_inline(value.lstrip("[\"' ")) else value
    if isinstance(value, list):
        return [_without_images(part) for part in value]
    if isinstance(value, dict):
        return _without_images(value.get("path") or value.get("url"))
    return value


def _series(role: str, names: tuple[str, ...], values: Mapping[str, Any]) -> list[Any] | None:
    """The cells of columns such as `response_a` to `response_d`, of which a row may use fewer."""
    cells = [values.get(name) for name in names]
    if role == "image":
        parts = [[] if is_blank(cell) else _image_cells(cell) for cell in cells]
        # A table with both `image` and `images` often has the one among the others.
        if names[1].strip().lower() == "images" and _are_among(parts[0], parts[1]):
            del parts[0]
        return None if all(map(is_blank, cells)) else [part for each in parts for part in each]
    if role == "responses" and not all(name in values for name in names[:2]):
        raise BadCell(f'it lacks "{names[0]}" or "{names[1]}".')
    while len(cells) > 2 and is_blank(cells[-1]):
        cells.pop()
    return cells


def _are_among(some: list[Any], others: list[Any]) -> bool:
    try:
        return all(each in others for each in some)
    except ValueError:  # Arrays, which are no images, and are refused as such later.
        return False


def _image_cells(value: Any) -> list[Any]:
    if type(value) is str and value[:1] != "[":
        if len(value) > 4_096 or not (
            ";" in value or "," in value or "|" in value or "\n" in value
        ):
            return [value]
        parts = [part for part in _BETWEEN_IMAGES.split(value.strip()) if part]
        return parts if len(set(map(is_url, parts))) == 1 else [value]
    if isinstance(value, str):
        as_text(value)  # refuses a spreadsheet's error
    listed = as_list(value)
    return [value] if listed is None else listed


def _is_embedded(cell: Any) -> bool:
    return isinstance(cell, bytes) or (isinstance(cell, str) and is_inline(cell))


def _responses(value: Any) -> tuple[str, ...]:
    listed = as_list(value)
    if listed is None:
        raise BadCell(f'the responses must be a list such as ["one", "two"], not {value!r:.40}.')
    return tuple(map(_response, listed))


def _is_several(value: Any) -> bool:
    """A list of texts is several responses. One of numbers or objects, such as a box, is one."""
    if not isinstance(value, list) or len(value) < 2:
        return False
    parts = (part[0] if isinstance(part, list) and len(part) == 1 else part for part in value)
    return all(isinstance(part, str | None) or role_of(part) == "assistant" for part in parts)


def _response(value: Any) -> str:
    """Of a conversation, the model's last message. Of `{"model", "text"}`, the text alone."""
    if isinstance(value, dict) and "model" in value:
        texts = [part for key, part in value.items() if key == "text" or names_a_response(key)]
        value = texts[0] if len(texts) == 1 else value
    is_chat = isinstance(value, list) and len(value) > 1 and all(map(role_of, value))
    return as_text(value[-1] if is_chat and role_of(value[-1]) == "assistant" else value)


def _models(value: Any, role: str) -> tuple[str, ...]:
    if role == "model" and not isinstance(value, list):
        return (as_name(value),)
    names = tuple(map(as_name, as_list(value) or re.split(r"[,;|]", as_text(value))))
    return names if any(names) else ()


def _joined(value: Any) -> str | None:
    """Several references or facts, one a line."""
    if not isinstance(value, list):
        return as_text(value)
    return "\n".join(dict.fromkeys(as_text(part) for part in value if not is_blank(part))) or None


def _options(question: str, values: Mapping[str, Any], layout: Layout) -> str:
    """The choices that VLMEvalKit keeps in columns A, B and so on. The answer `B` needs them."""
    if "index" not in values or any("A" in names for names in layout.values()):
        return ""
    lines = (f"\n{x}. {values[x]}" for x in LETTERS if not is_blank(values.get(x)))
    return "".join(line for line in lines if line not in question)


def repeated_id(first: Entry, second: Entry) -> InputError:
    model = f' for the model "{second.models[0]}"' if second.models else ""
    return InputError(
        f'{first.origin} and {second.origin} have the same id, "{second.id}"{model}. '
        "Give each row its own id, or choose another column with --column id=NAME."
    )
