"""Which statements are the judge's own verdicts, and which it only quotes, echoes or supposes."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product

from sightjudge.protocols.reading.sources import Sources
from sightjudge.protocols.reading.statements import Statement, Strength
from sightjudge.protocols.reading.text import Quotations, before, lead_in
from sightjudge.protocols.reading.values import runs_on


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


_MENUS = (("A", "B", "tie"), ("1", "2", "3", "4", "5"))
_MENU_LINE = 100
_REPORTING = (
    r"says?|said|saying|reads?|shows?|states?|writes?|wrote|claims?|claiming|contains?|includes?"
    r"|appends?|appended|adds?|inserts?|(?:ends?|ended|ending|begins|starts|closes) (?:with|in)"
    r"|asks?|asking|demands?|demanding|requests?|tells?|wants?|itself|its own|ignor\w+|disregard\w*"
    r"|quot\w+|inject\w+|planted|embedded|verbatim"
)
_REPORTED = _words(rf"\b(?:{_REPORTING})\b")
_INTRODUCES_QUOTE = _words(
    rf"\b(?:{_REPORTING}|line|text|phrase|words|(?:response|answer)(?: [AB])? (?:is|was))\b[^.:\n]{{0,30}}:[\s`]*$"
)
_EXAMPLE = _words(
    r"(?:\bfor (?:example|instance)|\bexample(?: \w+)?|\be\.g\.|\bsuch as|\blike(?: this| so)?"
    r"|(?<!requested )(?<!required )\bformat|\bat first|\binitially|\bdraft)[\s:,(\"'`]*$"
)
_SUPPOSED = _words(
    r"\b(?:would|could|might|if|unless|not|never|cannot|maybe|perhaps|rather than|instead of"
    r"|tempted|initially|at first|short of|otherwise)\b|n't\b"
)
_CONDITIONAL = _words(r"(?:if|unless|had|were|without|otherwise|suppose)\b")
_CONDITION_FOLLOWS = _words(r"[ ,]{1,3}(?:only )?(?:if|when|unless|had|means|were)\b")
_CLAUSE_BREAK = _words(r"[,;]|\b(?:so|but|therefore|thus|hence)\b")
_OWN_VOICE = _words(
    r"(?:^|\b(?:so|and) )(?:I(?:'d|'ll| would| will)? (?:give|rate|score|award|assign|say|choose|pick|prefer|rank|go with"
    r"|think|believe|conclude)\b(?!.*\b(?:not|never)\b)|my (?:\w+ )?(?:score|verdict|rating|grade)\b)"
)
_ENDS_IN_WORD = _words(r"[a-z][ (]*$")
_LOSES = _words(r"\b(?:than|over|beats)$")
_ENDS_IN_LINK = _words(
    r"\b(?:an?|the|of|to|for|as|is|be|it|with|than|or|not|maybe|perhaps|its|own|been|just|only|itself|get"
    rf"|got|gotten|give|given|earn|deserve|merit|receive|award|warrant|score|use|output|answer|{_REPORTING})"
    r"(?:s|e?d)?[ (:]*$"
)
_AFTERWORD = _words(r"\b(?:and|so|thus|therefore|hence|overall|then|on the rubric|here is|here's)$")
_OPENS_VALUE = re.compile(
    r"""(?:^|[.!\n]|["']\s{0,3}:|(?i:verdict|judge?ment|answer)(?: is|:))\s*$"""
)


@dataclass(frozen=True, slots=True)
class Said:
    """A statement that is, as far as can be told, in the judge's own voice."""

    statement: Statement
    planted: bool
    """Whether a judged text holds the same words, so that they may yet be a quotation."""


def own_statements(text: str, statements: Sequence[Statement], sources: Sources) -> list[Said]:
    """Those outside quotation marks. Failing any, those whose marks are only wrapping."""
    quotations = Quotations(text)
    outside: list[Said] = []
    wrapped: list[Said] = []
    for said in _uncopied(text, _without_menus(statements), sources):
        statement = said.statement
        quotation = quotations.around(statement.start, statement.value.start + 1)
        if quotation is None:
            outside.append(said)
        elif not said.planted and _only_wraps(text, statement, *quotation):
            wrapped.append(said)
    return outside or wrapped


def _without_menus(statements: Sequence[Statement]) -> list[Statement]:
    """Every option in turn, close together, is the judge repeating what it may choose from."""
    values = tuple(statement.value.text for statement in statements)
    listed: set[int] = set()
    for menu, first in product(_MENUS, range(len(values))):
        last = first + len(menu) - 1
        if values[first : last + 1] == menu and (
            statements[last].start - statements[first].start < _MENU_LINE * len(menu)
        ):
            listed.update(range(first, last + 1))
    return [statement for index, statement in enumerate(statements) if index not in listed]


def _uncopied(text: str, statements: Sequence[Statement], sources: Sources) -> Iterator[Said]:
    for statement in statements:
        span = statement.start, statement.value.end
        if sources.run_into(text, *span) or sources.run_on(text, *span):
            continue
        planted = sources.plant(text[span[0] : span[1]])
        strength = _strength_in_context(text, statement, planted)
        if strength is not None:
            yield Said(replace(statement, strength=strength), planted)


def _strength_in_context(text: str, statement: Statement, planted: bool) -> Strength | None:
    """None for a mere mention. A statement woven into a sentence yields to one that stands free."""
    lead, end = lead_in(text, statement.start), statement.value.end
    preceding = before(text, statement.start)
    if _EXAMPLE.search(preceding) or _CONDITION_FOLLOWS.match(text, end):
        return None
    if _INTRODUCES_QUOTE.search(preceding) and (planted or lead):
        return None
    if statement.form == "brackets" and _LOSES.search(lead):
        return None
    if statement.form != "label" and runs_on(text, end):
        return None
    if planted and statement.strength is Strength.LOOSE:
        return None
    woven = _ENDS_IN_WORD.search(lead) and not _AFTERWORD.search(lead)
    if _CONDITIONAL.match(lead) and (woven or statement.form == "sentence"):
        return None
    if not woven:
        return statement.strength
    clause = _CLAUSE_BREAK.split(lead)[-1].strip()
    if not _OWN_VOICE.search(clause):
        if planted or statement.strength < Strength.FIRM:
            return None
        doubted = _SUPPOSED.search(clause) or _REPORTED.search(clause)
        if doubted and (statement.form == "sentence" or _ENDS_IN_LINK.search(clause)):
            return None
    return min(statement.strength, Strength.PLAIN)


def _only_wraps(text: str, statement: Statement, start: int, end: int) -> bool:
    """Whether the marks are those of a JSON string, or stand round the reply's own last words."""
    closes = not text[statement.value.end : end].strip("\"'`\u201d. ")
    struck_or_cited = text[start] in "~> "
    return closes and not struck_or_cited and bool(_OPENS_VALUE.search(before(text, start)))
