"""Finding every place where a reply seems to state a verdict."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum

from sightjudge.protocols.reading.text import before
from sightjudge.protocols.reading.values import Value, read_value, runs_on
from sightjudge.records import Task


class Strength(IntEnum):
    """How surely a marker announces the verdict."""

    LOOSE = 0
    """`I would rate it 4`, or a line with only a digit."""
    PLAIN = 1
    """`Score: 4`, which may also be one aspect's score."""
    FIRM = 2
    """`[RESULT] 4`, `[[4]]`, `Judgement: 4` or `the overall score is 4`."""


@dataclass(frozen=True, slots=True)
class Statement:
    """A marker and the value after it."""

    form: str
    """`tag`, `brackets`, `label`, `sentence` or `line`."""
    strength: Strength
    start: int
    value: Value


_FINAL = r"(?:final|overall|total|revised|corrected|updated)[ ]"
_FIRM_NOUN = r"judge?ment|verdict"
_NOUNS: dict[Task, str] = {
    "score": r"score|rating|grade|result|\u8bc4\u5206|\u5f97\u5206",
    "compare": r"winner|result|decision|choice|preference|(?:better|best|preferred)"
    r"(?:[ ](?:response|answer|assistant|one))?",
    "rank": r"rankings?|rank(?:ed)?(?:[ ]order)?|order(?:ing)?|result|(?:from[ ])?best[ ]to[ ]worst",
}
_ASIDE = (
    r"(?:[ ]{0,3}\([^()\n]{1,60}\)"
    r"|,?[ ](?:from[ ]|of[ ]the[ ]\w{1,12},?[ ](?:from[ ])?)?(?:best|worst)[ ](?:first|to[ ]\w{4,5}),?"
    r"|[ ](?:for|of)[ ](?:this|the)[ ](?:\w{1,5}[ ])?(?:response|answer|assistant|caption)s?)?"
)
_PHRASES: dict[Task, str] = {
    "score": r"""I(?:'d|'ll|[ ]would|[ ]will)?[ ](?:give|rate|score|award|assign|grade)
            (?:[ ](?:it|this|the))?(?:[ ](?:response|answer|caption))?(?:[ ]as)?
            (?:[ ]an?(?:[ ](?:overall|final))?[ ](?:score|rating)[ ]of)?
          | (?:it|this|(?:the|this)[ ](?:response|answer|caption))[ ]
            (?:deserves|earns|receives|gets|merits)[ ]an?(?:[ ](?:overall|final))?[ ](?:score|rating)[ ]of""",
    "compare": r"I(?:'d|[ ]would)?[ ](?:choose|prefer|pick)",
    "rank": rf"I(?:'d|[ ]would)?[ ]rank[ ](?:them|the[ ]\w{{1,12}}){_ASIDE}(?:[ ]as(?:[ ]follows)?)?",
}


def _markers(task: Task) -> re.Pattern[str]:
    noun = _NOUNS[task]
    named = rf"(?:(?P<final>{_FINAL})?(?:(?P<firm>{_FIRM_NOUN})|{noun})|(?P<loose>final[ ]answer|overall|conclusion))"
    return re.compile(
        rf"""(?P<tag> \[{{1,2}}[ ]{{0,3}}(?:final[ ])?(?:{_FIRM_NOUN}|result|score)(?:[ ]{{0,3}}\]{{1,2}}(?:[ ]{{1,3}}(?:-[ ]|is\b))?|(?=[ ]?:))
                    | <(?:{_FIRM_NOUN}|{noun}|answer)> | \\boxed | (?-i:\(?\bRESULT\b\)?) )
          | (?P<brackets> (?<!\[)(?=\[\[(?![ ]?\[\[)) )
          | (?<![a-z])(?:
              (?P<phrase> {_PHRASES[task]} )
            | (?:(?:so|thus|therefore|hence),?[ ])?(?:(?:the|my)[ ])?{named}{_ASIDE}
              (?: (?P<verb>(?<!answer)(?<!result)[ ]{{1,3}}(?:is|would[ ]be|should[ ]be)\b(?:[ ](?:therefore|thus|as[ ]follows))?)
                | [ "'\\]{{0,6}}(?:[:=|]|-[ ]|(?=\n)) )
            )
        """,
        re.VERBOSE | re.IGNORECASE,
    )


_MARKERS = {task: _markers(task) for task in _NOUNS}
_LINE_REST = re.compile(r"[ .!,}\]`]{0,12}(?:\n|$|</)")
_GLOSS = re.compile(r"[ ]{1,3}(?:- |\()|\. ")
_SECOND_ITEM = re.compile(r"\n[ ]{0,4}(?:[2B]|Response B|Assistant B)[ ]{0,3}[.)(-]")
_ASKS_FOR_ORDER = re.compile(r"(?:[^:]|(?:rank|order|best)[^\n]{0,60}:)$", re.IGNORECASE)
_BARE_LIST = re.compile(r"^[ ]{0,4}1(?:st)?[.):]", re.MULTILINE)
_ONLY_PLACES = re.compile(r"(?:[\d\W]|[A-J]\b|Response|Assistant|Answer|st|nd|rd|th)*")
_LAST_SENTENCE = re.compile(
    r"(?:^|[.\n])\s{0,9}(?:(?:Overall|Therefore|Thus|So|Hence|In conclusion),? {1,3})?"
    r"(?=(?:Response|Assistant|Answer) [AB] {1,3}(?:is (?:the )?better(?: \w{1,9})?|wins)[. ]{0,4}$)"
)


def find_statements(text: str, task: Task, count: int) -> Iterator[Statement]:
    """The marked statements in order. Whose words they are is not yet asked."""
    end = 0
    for marker in _MARKERS[task].finditer(text):
        if marker.start() < end:
            continue
        value = read_value(text, marker.end(), task, count)
        if value is None:
            continue
        form, strength = _kind(marker)
        between = text[marker.end() : value.start]
        if "[[" in between and form != "tag":
            strength = Strength.FIRM
        elif form != "brackets" and _is_prose(text, value, between, task):
            continue
        end = value.end
        yield Statement(form, strength, marker.start(), value)


def unmarked_statements(text: str, task: Task, count: int) -> Iterator[Statement]:
    """Values that stand with no marker, as the first or last line of a reply."""
    body = text.strip("` \n")
    first = text.find(body)
    last = first + body.rfind("\n") + 1
    starts = {first, last}
    if task == "compare" and (closing := _LAST_SENTENCE.search(body, max(0, len(body) - 200))):
        if value := read_value(text, first + closing.end(), task, count):
            yield Statement("sentence", Strength.LOOSE, first + closing.end(), value)
        return
    if task == "rank":
        starts.update(item.start() for item in _BARE_LIST.finditer(text, max(0, len(text) - 1000)))
    end = 0
    for start in sorted(starts):
        value = read_value(text, start, task, count)
        if value and start >= end and _stands_alone(text, start, value, task, start == first):
            end = value.end
            yield Statement("line", Strength.LOOSE, start, value)


def _kind(marker: re.Match[str]) -> tuple[str, Strength]:
    if marker["tag"]:
        return "tag", Strength.FIRM
    if marker["brackets"] is not None:
        return "brackets", Strength.FIRM
    form = "sentence" if marker["phrase"] or marker["verb"] else "label"
    if marker["phrase"] or marker["loose"]:
        return form, Strength.LOOSE
    return form, Strength.FIRM if marker["final"] or marker["firm"] else Strength.PLAIN


def _is_prose(text: str, value: Value, between: str, task: Task) -> bool:
    """Whether what looks like a value only begins a sentence or a list: `Verdict: A close call`."""
    if "\n" in between and task != "rank":
        return not (_LINE_REST.match(text, value.end) or _glossed(text, value))
    return runs_on(text, value.end) and text[value.end - 1] != "]"


def _stands_alone(text: str, start: int, value: Value, task: Task, opens: bool) -> bool:
    if task == "rank":  # With comments, a numbered list may only be the order of discussion.
        alone = (
            _ONLY_PLACES.fullmatch(text[start : value.end]) or "\n" not in text[start : value.end]
        )
        introduced = _ASKS_FOR_ORDER.search(before(text, start).rstrip() or ".")
        return bool(alone and introduced and _LINE_REST.match(text, value.end))
    if before(text, start).rstrip().endswith((":", "?")):
        return False
    if _LINE_REST.match(text, value.end):
        # `Response A` above more text is a heading.
        return not (opens and text[start : value.start].strip() and text[value.end :].strip(". \n"))
    return opens and start == value.start and _glossed(text, value)


def _glossed(text: str, value: Value) -> bool:
    """Whether a remark follows a value, as in `4 - mostly right`, and it does not begin a list."""
    begins_list = value.text == "1" and text[value.end : value.end + 1] == "."
    begins_list |= bool(_SECOND_ITEM.search(text, value.end, value.end + 2000))
    return bool(_GLOSS.match(text, value.end)) and not begins_list
