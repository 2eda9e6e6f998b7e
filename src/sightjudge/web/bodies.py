"""A request's body as a case. Whatever is wrong with it is refused by the name of its field."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from sightjudge.inputs.cases import case_from_mapping
from sightjudge.inputs.images import BadImage, to_image
from sightjudge.inputs.rubrics import load_rubric
from sightjudge.records import LETTERS, Case, Image, InputError, Rubric, Task
from sightjudge.web.replies import Refusal

RESPONSE_COUNTS = {"compare": range(2, 3), "rank": range(2, len(LETTERS) + 1)}
MOST_IMAGES = 32

_FIELDS = ("id", "image", "images", "instruction", "rubric", "reference", "context")
_IGNORED = ("model", "models", "group", "human")
"""Columns of an input file that no judge sees, so that a row can be sent as it is."""

Body = Mapping[str, Any]


def case_from_body(body: Body, task: Task, rubrics: Sequence[Rubric]) -> Case:
    """Opens no file and no URL. The first of the server's `rubrics` is for a body with none."""
    answer = "response" if task == "score" else "responses"
    _check_names(body, (*_FIELDS, answer))
    if type(body.get("id")) not in (str, int, type(None)):
        raise _wrong("id", "must be text or a whole number")
    texts = {
        "instruction": _text(body, "instruction"),
        answer: _text(body, answer) if task == "score" else _responses(body, task),
        **{name: _text(body, name) for name in ("reference", "context") if _has(body, name)},
    }
    with _blaming("body"):
        case = case_from_mapping({**texts, "images": []}, task, allow_paths=False)
    with _blaming("rubric"):
        rubric = _rubric(body.get("rubric"), rubrics) or case.rubric
    with _blaming(image_field(body)):
        return replace(case, rubric=rubric, images=_images(body))


def image_field(body: Body) -> str:
    return "images" if _has(body, "images") else "image"


def _has(body: Body, name: str) -> bool:
    return body.get(name) is not None


def _wrong(field: str, cause: str) -> Refusal:
    return Refusal(400, f'"{field}" {cause}.', field=field)


@contextmanager
def _blaming(field: str) -> Iterator[None]:
    try:
        yield
    except (InputError, BadImage) as error:
        raise Refusal(400, str(error), field=field) from None


def _check_names(body: Body, known: Sequence[str]) -> None:
    """A mistyped `rubric` or `reference` would otherwise change the verdict without a word."""
    for name in body:
        if name not in known and name not in _IGNORED:
            raise _wrong(name[:80], f"is not a field here. The fields are {', '.join(known)}")


def _text(body: Body, name: str) -> str:
    if not isinstance(value := body.get(name), str):
        raise _wrong(name, "must be text" if name in body else "is missing")
    return value


def _responses(body: Body, task: Task) -> list[str]:
    values, counts = body.get("responses"), RESPONSE_COUNTS[task]
    if isinstance(values, list) and len(values) in counts and all(type(x) is str for x in values):
        return values
    how_many = f"{counts[0]} to {counts[-1]}" if len(counts) > 1 else counts[0]
    raise _wrong("responses", f"must be a list of {how_many} texts")


def _rubric(value: Any, rubrics: Sequence[Rubric]) -> Rubric | None:
    if value is None:
        return next(iter(rubrics), None)
    named = next((rubric for rubric in rubrics if rubric.name == value), None)
    return named or load_rubric(value, allow_paths=False)


def _images(body: Body) -> tuple[Image, ...]:
    field = image_field(body)
    if not _has(body, field):
        raise _wrong(field, 'is missing. To judge the text alone, send "images": []')
    if field == "images" and _has(body, "image"):
        raise _wrong(field, 'cannot stand beside "image". Send one of them')
    values = body[field] if isinstance(body[field], list) else [body[field]]
    if len(values) > MOST_IMAGES:
        raise _wrong(field, f"has {len(values):,} images, and the limit is {MOST_IMAGES}")
    if not all(isinstance(value, str) and value.startswith("data:") for value in values):
        raise _wrong(
            field,
            "must hold the image itself, as data:image/png;base64,... "
            "This server reads no path and fetches no URL",
        )
    return tuple(map(to_image, values))
