"""Reading the ranking that stands at a position in a reply."""

import re

from sightjudge.protocols.reading.text import before, lead_in
from sightjudge.protocols.reading.values import CLOSE, ENDS, OPEN, WHO, Value
from sightjudge.records import LETTERS

_PLACE = (
    rf"""[\[("' ]{{0,6}}(?:{WHO})?\[{{0,2}}[A-Z](?!\w|'s){CLOSE}"""
    r"(?:[ ]{1,3}\((?:best|worst)\))?"
)
_THEN = r"[ ]{0,3}(?:,?[ ]?(?:and then|and|then|followed by)\b|-?>{1,2}|[,;=<|-])\s{0,12}"
_LINE_UPS = tuple(
    map(
        re.compile,
        (
            rf"[ :]{{0,9}}(?P<places>(?:\s{{1,12}}[-\u2022]{_PLACE}){{2,25}})",  # - B \n - A
            rf"{OPEN}(?P<places>{_PLACE}(?:{_THEN}{_PLACE}){{1,25}})",  # B > A
            rf"{OPEN}(?P<places>{_PLACE}(?:\s{{0,3}}{_PLACE}(?! [a-z])){{1,25}})",  # B A
            rf"{OPEN}(?P<places>[A-J]{{2,11}}\b{CLOSE})",  # BA
            rf"{OPEN}(?P<places>[a-j](?:[ ]?[,>][ ]?[a-j]){{1,10}}){ENDS}{CLOSE}",  # b, a
        ),
    )
)
_LETTERS = re.compile(r"(?<![A-Za-z])[A-Z]+(?![a-z])")
_NOT_STRICT = re.compile(r"[=<]|\(worst\).*[A-Z]|>.*\band (?!then)")

_ORDINALS = ("first", "second", "third", "fourth", "fifth")
_LIST_ITEM = re.compile(
    rf"""[\s,;:-]{{0,12}} (?:(?i:rank)[ ]|\#)?
    (?: (?P<place>\d{{1,2}})(?:st|nd|rd|th)? | (?P<ordinal>(?i:{"|".join(_ORDINALS)})) )
    (?i:[ ]place)? [ ]{{0,3}} [.):-] [ ]{{0,6}}
    (?P<who>{WHO})? \[{{0,2}} (?P<letter>[A-Z]) (?![\w'])
    (?(who) | (?![ ](?!is[ ])[a-z]) )                          # not: 1. A dog is missed
    {CLOSE}
    (?: [ ]{{0,3}} (?:[:(a-z-]|[.,][ ](?!\d)) [^\n]{{0,600}}   # a comment,
        (?: \n[ ]{{2}}[^\n\d][^\n]{{0,600}} ){{0,6}} )?        # and more of it, indented
    """,
    re.VERBOSE | re.ASCII,
)

_ANOTHER_ORDER = re.compile(
    r"[ ]{0,3}[,(]?[ ]?(?:or|/)[ ](?:maybe |perhaps )?[\[ ]{0,3}[A-J][\], >A-J]"
)
_SHARED_PLACE = re.compile(
    r"[\[(][A-J],[ ]?[A-J][\])]|\((?:\w{1,5}[ ]){0,4}(?:tied?|equal)\b|\btied[ ]with"
)
_WORST_FIRST = re.compile(
    r"(?:worst|weakest|lowest)(?: first\b|(?:[- ]to[- ]|[ ]?-?>[ ]?)(?:best|strongest|highest))"
    r"|best last",
    re.IGNORECASE,
)
_NEARBY = 24


def read_ranking(text: str, position: int, count: int) -> Value | None:
    """None unless two or more letters stand there. Here `C` is a response, and never a tie."""
    found = _numbered_list(text, position) or _line_up(text, position)
    if found is None or found.problem:
        return found
    letters, start, end = found.text, found.start, found.end
    if _ANOTHER_ORDER.match(text, end) or _SHARED_PLACE.search(text, start + 2, end + _NEARBY):
        return Value("", start, end, "it does not give one order without ties")
    if sorted(letters) != list(LETTERS[:count]):
        return Value("", start, end, f"it must name each of A to {LETTERS[count - 1]} once")
    return Value(letters[::-1] if _runs_worst_first(text, found) else letters, start, end)


def _runs_worst_first(text: str, found: Value) -> bool:
    """Whether its own sentence says so, or a heading that ends in a colon just above it."""
    above = before(text, found.start).rpartition("\n")[0].rstrip().rpartition("\n")[2]
    heading = above if above.endswith(":") else ""
    rest_of_line = text[found.end : found.end + _NEARBY].partition("\n")[0]
    return bool(_WORST_FIRST.search(f"{heading} {lead_in(text, found.start)} {rest_of_line}"))


def _line_up(text: str, position: int) -> Value | None:
    for pattern in _LINE_UPS:
        if match := pattern.match(text, position):
            places, start = match["places"], match.start("places")
            if _NOT_STRICT.search(places):
                return Value("", start, match.end(), "it has ties, or does not run best first")
            letters = _LETTERS.findall(places.upper() if places.islower() else places)
            return Value("".join(letters), start, match.end())
    return None


def _numbered_list(text: str, position: int) -> Value | None:
    items: list[re.Match[str]] = []
    while len(items) <= len(LETTERS) and (item := _LIST_ITEM.match(text, position)):
        items.append(item)
        position = item.end()
    if len(items) < 2:
        return None
    start = items[0].start("letter")
    places = [int(item["place"] or _ORDINALS.index(item["ordinal"].lower()) + 1) for item in items]
    if places != list(range(1, len(items) + 1)):
        return Value("", start, position, "its places are not numbered in turn")
    return Value("".join(item["letter"] for item in items), start, position)
