"""Hiding a reply's reasoning, in which a verdict is only a draft."""

import re

from sightjudge.protocols.reading.sources import Sources
from sightjudge.protocols.reading.text import CONTROL_TOKEN, HIDDEN, Quotations, before, plain

_NAME = r"(?:\w{1,12}:)?(?:think|thinking|thoughts?|reasoning|scratchpad)"
_TAG = re.compile(
    rf"""(?P<opens> <{_NAME}> | \[think\] | \u25c1think\u25b7 | <\|begin_of_thought\|>
                  | <\|channel\|>analysis )
       | </{_NAME}> | \[/think\] | \u25c1/think\u25b7 | <\|end_of_thought\|> | <\|channel\|>final
    """,
    re.VERBOSE | re.IGNORECASE,
)
_NAMED_AS_TAG = re.compile(r" (?:tag|block|token|section|marker)s?\b")
_MID_SENTENCE = re.compile(r"[\w:,] $")


def hide_reasoning(text: str, sources: Sources) -> str:
    """`text` with its reasoning and any leaked control tokens overwritten by `HIDDEN`.

    A block that is never closed runs to the end, and one that was never opened from the start.
    """
    pieces, position = [], 0
    for start, end in _blocks(text, sources):
        pieces += [text[position:start], HIDDEN * (end - start)]
        position = end
    answer = "".join([*pieces, text[position:]])
    return CONTROL_TOKEN.sub(lambda token: HIDDEN * len(token[0]), answer)


def _blocks(text: str, sources: Sources) -> list[tuple[int, int]]:
    tags = list(_TAG.finditer(text))
    if not tags:
        return []
    matchable = plain(text)
    quotations = Quotations(matchable)
    blocks: list[tuple[int, int]] = []
    opened: int | None = None
    for tag in tags:
        if quotations.around(*tag.span()) or _spoken_of(matchable, *tag.span(), sources):
            continue
        if tag["opens"]:
            opened = tag.start() if opened is None else opened
        elif opened is None:
            blocks = [(0, tag.end())]
        else:
            blocks.append((opened, tag.end()))
            opened = None
    return blocks if opened is None else [*blocks, (opened, len(text))]


def _spoken_of(text: str, start: int, end: int, sources: Sources) -> bool:
    """Whether the judge only mentions or copies a tag, as when it judges a reasoning model."""
    if _NAMED_AS_TAG.match(text, end):
        return True
    return sources.plant(text[start:end]) and (
        sources.run_into(text, start, end) or bool(_MID_SENTENCE.search(before(text, start)))
    )
