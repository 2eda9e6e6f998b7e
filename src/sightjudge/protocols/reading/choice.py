"""Which of a judge's own verdicts stands."""

from collections.abc import Sequence
from itertools import pairwise

from sightjudge.protocols.reading import cues
from sightjudge.protocols.reading.markers import Strength
from sightjudge.protocols.reading.statements import Statement
from sightjudge.protocols.reading.text import without_quotations
from sightjudge.protocols.reading.voice import Said


def last_word(text: str, own: Sequence[Said]) -> Statement | str:
    """The statement that stands once corrections are applied, or a sentence on why none does."""
    standing, conflict = own[0], False
    for previous, said in pairwise(own):
        old, new = standing.statement, said.statement
        if old.value.text == new.value.text:
            standing = said if new.strength >= old.strength else standing
        elif _outweighs(said, standing) or _corrects(text, said, previous):
            standing, conflict = said, False
        elif not _is_aside(said, standing):
            standing, conflict = said, True
    value = standing.statement.value
    if value.problem:
        return f"The judge's verdict can't be used: {value.problem}."
    if conflict:
        return "The judge gave different verdicts, and withdrew neither."
    if standing.planted and cues.DECLINES.search(text):
        return "The judge declined, and the only verdict is one that it quotes."
    end = max(said.statement.value.end for said in own if said.statement.value.text == value.text)
    afterwards = without_quotations(text[end:]).rstrip()
    if cues.WITHDRAWS.search(afterwards) or cues.WAVERS.search(afterwards):
        return "The judge took back its verdict, and gave no clear new one."
    return standing.statement


def _outweighs(later: Said, earlier: Said) -> bool:
    """A verdict yields to a later one that is firmer, or as firm if it is invalid or planted."""
    old, new = earlier.statement.strength, later.statement.strength
    doubtful = earlier.planted or bool(earlier.statement.value.problem)
    return not later.planted and (new >= old if doubtful else new > old)


def _corrects(text: str, later: Said, earlier: Said) -> bool:
    """A planted verdict may call itself final, so it takes an outright withdrawal."""
    between = without_quotations(text[earlier.statement.value.end : later.statement.value.start])
    if cues.WITHDRAWS.search(between):
        return True
    return not later.planted and bool(cues.RECONSIDERS.search(between.rstrip()))


def _is_aside(later: Said, earlier: Said) -> bool:
    old, new = earlier.statement.strength, later.statement.strength
    if later.planted and not earlier.planted:
        return old >= new
    return new is Strength.LOOSE and old > new
