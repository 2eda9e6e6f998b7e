"""Prompt templates.

`{name}` is a placeholder. `{#name}...{/name}` is kept only where `name` has a value, and
`{^name}...{/name}` only where it has none. Any other brace is text. A template is filled in one
pass, so a user's text is never searched for braces.
"""

import re
from collections.abc import Mapping
from functools import lru_cache
from importlib.resources import files
from itertools import zip_longest

from sightjudge.records import LETTERS, Case, Image, Rubric

_SECTION = re.compile(r"\{([#^])(\w+)\}(.*?)\{/\2\}", re.DOTALL)
_SECTION_START = re.compile(r"\{[#^](\w+)\}")
_PLACEHOLDER = re.compile(r"\{(\w+)\}")
_RESPONSE_NAMES = tuple(f"response_{letter.lower()}" for letter in LETTERS)

# Other spellings, so that the Prometheus prompts work as they are published.
_ALIASES = {
    "image": "images",
    "orig_instruction": "instruction",
    "orig_response": "response",
    "original_response": "response",
    "reference_answer": "reference",
    "orig_reference_answer": "reference",
    "criteria": "criterion",
    "criteria_description": "criterion",
    "orig_criteria": "criterion",
    **{
        f"{prefix}score{score}_description": f"level_{score}"
        for prefix in ("", "orig_")
        for score in range(1, 6)
    },
}


def built_in(name: str) -> str:
    """The text of `prompts/NAME.txt`."""
    path = files("sightjudge.protocols") / "prompts" / f"{name}.txt"
    return path.read_text(encoding="utf-8").rstrip("\n")


def placeholders(template: str) -> set[str]:
    """The names in braces, each in its usual spelling."""
    return set(_pieces(template)[1::2])


def fill(
    template: str, case: Case, extra: Mapping[str, str] | None = None
) -> tuple[str | Image, ...]:
    """The parts of a request: `template` with the case's text and images, and `extra`'s values.

    The images go where `{images}` first stands, or else before everything.
    """
    values = {**_values(case), **(extra or {})}
    given = tuple(
        (name, bool(case.images if name == "images" else values[name].strip()))
        for name in _section_names(template)
        if name == "images" or name in values
    )
    before: list[str] = []
    after: list[str] = []
    texts = before
    for index, piece in enumerate(_chosen_pieces(template, given)):
        if index % 2 == 0:
            texts.append(piece)
        elif piece == "images":
            texts = after
        else:
            texts.append(values.get(piece, f"{{{piece}}}"))
    if texts is before or not case.images:
        before, after = [], before + after
    parts: list[str | Image] = ["".join(before), *case.images, "".join(after)]
    return tuple(part for part in parts if part)


@lru_cache(maxsize=64)
def _section_names(template: str) -> tuple[str, ...]:
    return tuple({_ALIASES.get(name, name) for name in _SECTION_START.findall(template)})


@lru_cache(maxsize=64)
def _chosen_pieces(template: str, given: tuple[tuple[str, bool], ...]) -> tuple[str, ...]:
    """`_pieces` of the sections that apply. `given` says which names have a value."""
    has_value = dict(given)

    def section(match: re.Match[str]) -> str:
        name = _ALIASES.get(match[2], match[2])
        if name not in has_value:
            return match[0]
        return _SECTION.sub(section, match[3]) if has_value[name] == (match[1] == "#") else ""

    return _pieces(_SECTION.sub(section, template))


def _pieces(template: str) -> tuple[str, ...]:
    """Text and placeholders' names, by turns."""
    pieces = _PLACEHOLDER.split(template)
    pieces[1::2] = [_ALIASES.get(name, name) for name in pieces[1::2]]
    return tuple(pieces)


def _values(case: Case) -> dict[str, str]:
    lettered = dict(zip(LETTERS, case.responses, strict=False))
    return {
        **_rubric_values(case.rubric),
        "instruction": case.instruction,
        "response": case.responses[0],
        "responses": "\n\n".join(
            f"[Start of Response {letter}]\n{text}\n[End of Response {letter}]"
            for letter, text in lettered.items()
        ),
        **dict(zip_longest(_RESPONSE_NAMES, case.responses, fillvalue="")),
        "count": str(len(case.responses)),
        "reference": case.reference or "",
        "context": case.context or "",
        "task_description": case.task_description or "",
    }


@lru_cache(maxsize=64)
def _rubric_values(rubric: Rubric) -> Mapping[str, str]:
    described = dict(enumerate(rubric.levels, start=1))
    levels = "\n".join(f"Score {score}: {text}" for score, text in described.items())
    return {
        "criterion": rubric.criterion,
        "levels": levels,
        **{f"level_{score}": described.get(score, "") for score in range(1, 6)},
        "rubric": f"{rubric.criterion}\n{levels}" if levels else rubric.criterion,
    }
