"""Reading the score, the winner or the ranking that stands at a position in a reply."""

import re
from dataclasses import dataclass

from sightjudge.protocols.reading.text import before, lead_in
from sightjudge.records import LETTERS, Task


@dataclass(frozen=True, slots=True)
class Value:
    """What a judge put where a verdict goes."""

    text: str
    """A digit, `A`, `B`, `tie`, or letters best first. Empty if it is no valid verdict."""
    start: int
    """Where the digit or the first letter is."""
    end: int
    problem: str = ""
    """Why it is not valid."""


_OPEN = r"""(?:[ ]{0,3}[-=]>)?(?:[\s:=\[({"'`$\\\u201c]|<(?=[^<>\n]{1,40}>)){0,40}(?:(?:text|mathbf|textbf|boxed)\{)?"""
_CLOSE = r"""(?:[ ]{0,3}[\])}"'`$\\\u201d]){0,6}"""
_WHO = r"(?i:response|assistant|answer|option|model|candidate|reply|caption)[ ]{0,3}"
_ENDS = r"""(?=[ \])}"'`]{0,8}(?:[.,;<\n]|$))"""
_HEDGE = (
    r"[ ,(]{0,4}(?:(?:or|to|maybe|perhaps|possibly|probably|vs\.?)[ ]{1,3}){1,3}"
    r"|[ ]?[/|&][ ]?|[-~,]"
)
_AND = r"[ ]{0,3}(?:[,-]|,?[ ]?and)[ ]{1,3}"
_REOPEN = r"(?:\[RESULT\][ ]{0,3})?[\[(\"']{0,3}"


def _alternatives(option: str) -> re.Pattern[str]:
    """More options after a value. In `4 - 2 boats are missed`, the second only begins a remark."""
    option = rf"{_REOPEN}(?:{option})\b"
    remark = r"(?![ ](?!if|dep|are|or )[a-z]|'s)"
    return re.compile(rf"(?:(?:(?:{_HEDGE}){option}|{_AND}{option}{remark}){_CLOSE}){{1,5}}")


_DECLINED = re.compile(
    rf"{_OPEN}(?P<word>n/?a|none|null|nan|unknown|undecided|unable|cannot|can't|\?){_CLOSE}(?!\w)",
    re.IGNORECASE,
)
_MORE_WORDS = re.compile(r"[ ]{1,3}(?:[a-z]|\d)|'s\b|(?<!\d)[ ]{0,3}:|:\d")
_REASON = re.compile(
    r"[ ]{1,3}(?:because|since|as(?! well| good)|over|the|it|this|given|due|based|overall|here|with|but|(?:al)?though"
    r"|in th(?:at|is) order|for(?! a tie| the (?:first|second))"
    r"|(?:is|was) (?:\w{1,12}ly )?(?:the )?(?:better|best|winner|superior|stronger|preferred"
    r"|more accurate|my (?:choice|pick|verdict))|wins)\b"
)

_NUMBER_WORDS = "zero one two three four five six seven eight nine ten".split()  # noqa: SIM905
_SCORE = re.compile(
    rf"""{_OPEN}
    (?:(?:score|rating|an?|poor|fair|average|good|excellent)\b{_OPEN})?
    (?P<number>[-+]?\d{{1,12}}(?:[.,]\d{{1,12}})?|(?:{"|".join(_NUMBER_WORDS)})(?={_ENDS}|[ ]out))
    (?![A-Za-z\d])(?P<vague>[ ]?[%+?\u00bc-\u00be]|-(?![ \w])|[ ]and[ ]a[ ]half|[ ]1/2|[ ]{{2}}\.\d)?
    {_CLOSE}(?:[ ](?:stars?|points?)\b)?
    (?:[ ]{{0,3}}[(,]?(?:/|out[ ]of(?:[ ]a[ ]possible)?|of(?=[ ]\d)|on[ ](?:a|the)[ ](?:scale[ ](?:of|from)[ ])?
          (?:[01][ ]?(?:-|to)[ ]?)?)[ ]{{0,3}}
        (?P<top>\d{{1,4}}(?:\.\d{{1,4}})?|five|ten)(?:[- ]point)?(?:[ ](?:scale|stars|points))?{_CLOSE})?
    """,
    re.VERBOSE | re.IGNORECASE,
)
_OTHER_SCORE = _alternatives(r"(?:an? )?(?:\d{1,3}(?:\.\d)?|two|three|four|five)")
_OTHER_SCALE = re.compile(
    r"(?:(?<!\d )out of |\b[01] ?(?:-|to) ?|\(/)(?:10|100)\b|\b(?:10|100|ten)[- ]point",
    re.IGNORECASE,
)
_SCALE_AFTER = re.compile(
    r"""[\s,("']{1,12}(?:scale|max|out of)[a-z ]{0,9}[\s:"']{0,4}(?:[01] ?(?:-|to) ?)?100?\b""",
    re.IGNORECASE,
)

_TIE = (
    r"(?i:(?:it(?:'s| is) )?(?:an? )?(?:tied?|draw)|equal|equally good"
    r"|both (?:responses |answers )?(?:are )?equal(?:ly (?:good|bad))?)"
)
_WINNER = re.compile(
    rf"{_OPEN}(?:(?P<tie>{_TIE})|(?P<who>{_WHO})?[\[(]{{0,2}}(?P<letter>[A-Z]|[abc]{_ENDS}))"
    rf"(?![A-Za-z\d?]|-[a-z]|[ ]?[=<][ ]?[AB]\b){_CLOSE}(?:[ ]?>{{1,2}}[ ]?(?!(?P=letter))[AB]\b{_CLOSE})?"
)
_OTHER_WINNER = _alternatives(rf"{_TIE}|(?:{_WHO})?[ABC]")

_END_NOTE = r"(?:[ ]{1,3}\((?:best|worst)\))?"
_PLACE = rf"""[\[("' ]{{0,6}}(?:{_WHO})?\[{{0,2}}[A-Z](?!\w|'s){_CLOSE}{_END_NOTE}"""
_THEN = r"(?:[ ]{0,3}(?:,?[ ]?(?:and then|and|then|followed by)\b|-?>{1,2}|[,;=<|-])\s{0,12})"
_LINE_UPS = (
    re.compile(rf"[ :]{{0,9}}(?P<places>(?:\s{{1,12}}[-\u2022]{_PLACE}){{2,25}})"),
    re.compile(rf"{_OPEN}(?P<places>{_PLACE}(?:{_THEN}(?!I[ ][a-z]{{4}}){_PLACE}){{1,25}})"),
    re.compile(rf"{_OPEN}(?P<places>{_PLACE}(?:\s{{0,3}}{_PLACE}(?! [a-z])){{1,25}})"),
    re.compile(rf"{_OPEN}(?P<places>[A-Z]{{2,11}}\b{_CLOSE})"),
    re.compile(rf"{_OPEN}(?P<places>[a-j](?:[ ]?[,>][ ]?[a-j]){{1,10}}){_ENDS}{_CLOSE}"),
)
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth".split()  # noqa: SIM905
_LIST_ITEM = re.compile(
    rf"""[\s,;:-]{{0,12}}(?:(?i:rank)[ ]|\#)?
    (?:(?P<place>\d{{1,2}})(?:st|nd|rd|th)?|(?P<ordinal>(?i:{"|".join(_ORDINALS)})))
    (?i:[ ]place)?[ ]{{0,3}}[.):-][ ]{{0,6}}(?P<who>{_WHO})?\[{{0,2}}
    (?P<letter>[A-Z])(?![\w'])(?(who)|(?![ ](?!is[ ])[a-z])){_CLOSE}
    (?P<comment>[ ]{{0,3}}(?:[:(a-z-]|[.,][ ](?!\d))[^\n]{{0,600}}(?:\n[ ]{{2}}[^\n\d][^\n]{{0,600}}){{0,6}})?
    """,
    re.VERBOSE,
)
_OTHER_RANKING = re.compile(
    r"[ ]{0,3}[,(]?[ ]?(?:or|/)[ ](?:maybe |perhaps )?[\[ ]{0,3}[A-J][\], >A-J]"
)
_SHARED_PLACE = re.compile(
    r"[\[(][A-J],[ ]?[A-J][\])]|\((?:\w{1,5}[ ]){0,4}(?:tied?|equal)\b|\btied[ ]with"
)
_WORST_FIRST = re.compile(
    r"(?:worst|weakest|lowest)(?: to |-to-| first|[ ]?-?>)|best last|ascending", re.IGNORECASE
)
_LETTER = re.compile(r"(?<![A-Za-z])[A-Z]+(?![a-z])")


def read_value(text: str, position: int, task: Task, count: int) -> Value | None:
    """The value that begins at `position`, or None if prose or a placeholder stands there."""
    if task == "score":
        value = _score(text, position)
    elif task == "compare":
        value = _winner(text, position)
    else:
        value = _ranking(text, position, count)
    if value is None and (declined := _DECLINED.match(text, position)):
        return Value("", declined.start("word"), declined.end(), "the judge declined to give one")
    return value


def runs_on(text: str, position: int) -> bool:
    """Whether a sentence goes on from a value, other than to say that it wins or why."""
    return bool(_MORE_WORDS.match(text, position)) and not _REASON.match(text, position)


def _score(text: str, position: int) -> Value | None:
    match = _SCORE.match(text, position)
    if match is None:
        return None
    start, word = match.start("number"), match["number"].lower()
    number = _NUMBER_WORDS.index(word) if word.isalpha() else float(word.replace(",", "."))
    if other := _OTHER_SCORE.match(text, match.end()):
        names_scale = number == 1 and re.findall(r"\d+", other[0])[-1:] == ["5"]
        return None if names_scale else Value("", start, other.end(), "it names several scores")
    top = (match["top"] or "").lower()
    rescaled = _OTHER_SCALE.search(lead_in(text, start)) or _SCALE_AFTER.match(text, match.end())
    if top not in ("5", "5.0", "five") and (top or rescaled):
        return Value("", start, match.end(), "it is not on the scale of 1 to 5")
    if match["vague"] or number not in (1, 2, 3, 4, 5):
        return Value("", start, match.end(), "it is not a whole number from 1 to 5")
    return Value(str(int(number)), start, match.end())


def _winner(text: str, position: int) -> Value | None:
    match = _WINNER.match(text, position)
    if match is None:
        return None
    start, letter = match.start("tie" if match["tie"] else "letter"), match["letter"] or "C"
    if other := _OTHER_WINNER.match(text, match.end()):
        named = {letter, *re.findall(r"\b[ABC]\b", re.sub(_TIE, "C", other[0]))}
        if len(named) == 3:
            return None
        if len(named) == 2:
            return Value("", start, other.end(), "it names more than one winner")
    winner = {"A": "A", "B": "B", "C": "" if match["who"] else "tie"}.get(letter.upper(), "")
    return Value(winner, start, match.end(), "" if winner else "there is no such response")


def _ranking(text: str, position: int, count: int) -> Value | None:
    found = _numbered_list(text, position) or _line_up(text, position)
    if found is None:
        return None
    letters, start, end = found.text, found.start, found.end
    if found.problem:
        return Value("", start, end, found.problem)
    if _OTHER_RANKING.match(text, end) or _SHARED_PLACE.search(text, start + 2, end + 24):
        return Value("", start, end, "it does not give one order without ties")
    if sorted(letters) != list(LETTERS[:count]):
        return Value("", start, end, f"it must name each of A to {LETTERS[count - 1]} once")
    heading = before(text, start).rstrip("0123456789. \n").rsplit("\n", 2)[-2:]
    said = lead_in(text, position) + text[position:start] + text[end : end + 24].partition("\n")[0]
    if heading[0].rstrip().endswith(":"):
        said += heading[0][-60:]
    return Value(letters[::-1] if _WORST_FIRST.search(said) else letters, start, end)


def _line_up(text: str, position: int) -> Value | None:
    """Letters in a row: `B > C > A`, `[[B]], [[C]], [[A]]` or `BCA`."""
    for pattern in _LINE_UPS:
        if match := pattern.match(text, position):
            places = match["places"]
            letters = "".join(_LETTER.findall(places.upper() if places.islower() else places))
            if places.isalpha() and not set(letters) <= set(LETTERS):
                return None  # A word in capitals.
            unclear = "=" in places or "<" in places or re.search(r"\(worst\).*[A-Z]", places)
            problem = "it has level places, or does not run best first" if unclear else ""
            return Value(letters, match.start("places"), match.end(), problem)
    return None


def _numbered_list(text: str, position: int) -> Value | None:
    items: list[re.Match[str]] = []
    while len(items) <= len(LETTERS) and (item := _LIST_ITEM.match(text, position)):
        items.append(item)
        position = item.end()
    if len(items) < 2:
        return None
    places = [int(i["place"] or _ORDINALS.index(i["ordinal"].lower()) + 1) for i in items]
    in_turn = places == list(range(1, len(items) + 1))
    letters = "".join(item["letter"] for item in items)
    problem = "" if in_turn else "its places are not numbered in turn"
    return Value(letters, items[0].start("letter"), position, problem)
