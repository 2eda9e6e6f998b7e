"""Reading the winner of a pair that stands at a position in a reply."""

import re

from sightjudge.protocols.reading.values import CLOSE, ENDS, OPEN, WHO, Value, alternatives

_TIE = (
    r"(?i:(?:it(?:'s|[ ]is)[ ])?(?:an?[ ])?(?:tied?|draw)"
    r"|(?:both[ ](?:responses[ ]|answers[ ])?(?:are[ ])?)?equal(?:ly[ ](?:good|bad))?)"
)
_WINNER = re.compile(
    rf"""{OPEN}
    (?: (?P<tie>{_TIE}) | (?P<who>{WHO})? [\[(]{{0,2}} (?P<letter> [A-Z] | [abc]{ENDS} ) )
    (?! [A-Za-z\d?] | -[a-z] | [ ]?[=<][ ]?[AB]\b )                # not a word, a guess or A = B
    {CLOSE}
    (?: [ ]?>{{1,2}}[ ]? (?!(?P=letter))[AB]\b {CLOSE} )?          # A > B
    """,
    re.VERBOSE,
)
_MORE_WINNERS = alternatives(rf"{_TIE}|(?:{WHO})?[ABC]")


def read_winner(text: str, position: int) -> Value | None:
    """None if prose stands there, or the list of all three options. `C` is a tie."""
    match = _WINNER.match(text, position)
    if match is None:
        return None
    start, letter = match.start("tie" if match["tie"] else "letter"), match["letter"] or "C"
    if more := _MORE_WINNERS.match(text, match.end()):
        named = {letter, *re.findall(r"\b[ABC]\b", re.sub(_TIE, "C", more[0]))}
        if len(named) == 3:
            return None
        if len(named) == 2:
            return Value("", start, more.end(), "it names more than one winner")
    winner = {"A": "A", "B": "B", "C": "" if match["who"] else "tie"}.get(letter.upper(), "")
    return Value(winner, start, match.end(), "" if winner else "there is no such response")
