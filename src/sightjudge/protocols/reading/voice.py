"""Which statements are the judge's own verdicts, and which it only quotes, echoes or supposes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product

from sightjudge.protocols.reading import cues
from sightjudge.protocols.reading.markers import Strength
from sightjudge.protocols.reading.sources import Sources
from sightjudge.protocols.reading.statements import Statement
from sightjudge.protocols.reading.text import Quotations, before, lead_in
from sightjudge.protocols.reading.values import runs_on

_MENUS = (("A", "B", "tie"), ("1", "2", "3", "4", "5"))
_MENU_LINE = 100
_INTRODUCTION = 64
"""How many characters before a statement can introduce it."""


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
    for said in _meant(text, _without_menus(statements), sources):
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


def _meant(text: str, statements: Sequence[Statement], sources: Sources) -> Iterator[Said]:
    """One that is woven into a sentence is weakened, so that it yields to one that stands free."""
    for statement in statements:
        start, end = statement.start, statement.value.end
        if sources.run_into(text, start, end) or sources.run_on(text, start, end):
            continue
        lead = lead_in(text, start).rstrip(" ($\\")
        woven = lead[-1:].isascii() and lead[-1:].isalpha() and not cues.CONCLUDES.search(lead)
        # Mid-sentence, a label before the brackets may be the judge's name for what it quotes.
        brackets = text.find("[[", start, end) if woven else -1
        said = Said(statement, sources.plant(text[max(start, brackets) : end]))
        if _is_cited(text, said, lead) or _is_supposed(text, statement, lead, woven):
            continue
        if not woven:
            yield said
        elif _is_asserted(said, lead):
            weakened = replace(statement, strength=min(statement.strength, Strength.PLAIN))
            yield replace(said, statement=weakened)


def _clause(lead: str) -> str:
    return cues.CLAUSE_BREAK.split(lead)[-1].strip()


def _is_cited(text: str, said: Said, lead: str) -> bool:
    """`For example: [RESULT] 3`, or `Its last line is: [RESULT] 5`."""
    introduction = before(text, said.statement.start).rstrip()[-_INTRODUCTION:]
    if cues.INTRODUCES_EXAMPLE.search(introduction):
        return True
    if (said.planted or lead) and cues.INTRODUCES_QUOTE.search(introduction):
        return True
    return said.planted and bool(
        said.statement.strength is Strength.LOOSE
        or cues.REPORTED.search(_clause(lead.rstrip(", -")))
        or ("{" in lead[-3:] and cues.LINKS.search(lead.rstrip("{\"' ")))
        or (lead.endswith((",", "-")) and cues.ASIDE_CLOSES.match(text, said.statement.value.end))
    )


def _is_supposed(text: str, statement: Statement, lead: str, woven: bool) -> bool:
    """`[[A]] if the first is better`, `[[A]] misses the flag` or `better than [[A]]`."""
    end = statement.value.end
    return bool(
        cues.CONDITION_FOLLOWS.match(text, end)
        or (statement.form != "label" and runs_on(text, end))
        or (statement.form == "brackets" and cues.NAMES_LOSER.search(lead))
        or ((woven or statement.form == "sentence") and cues.CONDITIONAL.match(lead))
    )


def _is_asserted(said: Said, lead: str) -> bool:
    """`I give it [RESULT] 4`, but not `it would get [RESULT] 5` or `Accuracy score: 4`."""
    clause, statement = _clause(lead), said.statement
    if cues.OWN_VOICE.search(clause):
        return True
    if said.planted or statement.strength < Strength.FIRM:
        return False
    # Without a linking word, the sentence before has only lost its full stop.
    linked = statement.form == "sentence" or cues.LINKS.search(clause)
    return not (linked and (cues.SUPPOSED.search(clause) or cues.REPORTED.search(clause)))


def _only_wraps(text: str, statement: Statement, start: int, end: int) -> bool:
    """Whether the marks are those of a JSON string, or stand round the reply's own last words."""
    closes = not text[statement.value.end : end].strip("\"'`\u201d. ")
    struck_or_cited = text[start] in "~> "
    return closes and not struck_or_cited and bool(cues.OPENS_VALUE.search(before(text, start)))
