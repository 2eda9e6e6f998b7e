"""What stands where a verdict goes, and the patterns that all three tasks' readers share."""

import re
from dataclasses import dataclass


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


OPEN = (
    r"(?:[ ]{0,3}[-=]>)?"
    r"""(?:[\s:=\[({"'`$\\\u201c]|<(?=[^<>\n]{1,40}>)){0,40}"""
    r"(?:(?:text|mathbf|textbf|boxed)\{)?"
)
"""What may come between a marker and its value: an arrow, brackets, quotation marks, LaTeX."""
CLOSE = r"""(?:[ ]{0,3}[\])}"'`$\\\u201d]){0,6}"""
ENDS = r"""(?=[ \])}"'`]{0,8}(?:[.,;<\n]|$))"""
"""Nothing follows in this clause."""
WHO = r"(?i:response|assistant|answer|option|model|candidate|reply|caption)[ ]{0,3}"

_HEDGE = (
    r"[ ,(]{0,4}(?:(?:or|to|maybe|perhaps|possibly|probably|vs\.?)[ ]{1,3}){1,3}"
    r"|[ ]?[/|&][ ]?|[-~,]"
)
_AND = r"[ ]{0,3}(?:[,-]|,?[ ]?and)[ ]{1,3}"
_REOPEN = r"(?:\[RESULT\][ ]{0,3})?[\[(\"']{0,3}"
_DECLINED = re.compile(
    rf"{OPEN}(?P<word>n/?a|none|null|nan|unknown|undecided|unable|cannot|can't|\?){CLOSE}(?!\w)",
    re.IGNORECASE,
)
_MORE_WORDS = re.compile(r"[ ]{1,3}[a-z\d]|'s\b|(?<!\d)[ ]{0,3}:|:\d")
_REASON = re.compile(
    r"""[ ]{1,3}(?:
        because | since | as(?![ ]well|[ ]good) | given | due | based | with | but | (?:al)?though
      | for(?![ ]a[ ]tie|[ ]the[ ](?:first|second))     # not: [[C]] for a tie
      | the | it | this                                 # a new sentence with no full stop
      | overall | here | in[ ]th(?:at|is)[ ]order | over | wins
      | (?:is|was)[ ](?:\w{1,12}ly[ ])?(?:the[ ])?
        (?:better|best|winner|superior|stronger|preferred|more[ ]accurate|my[ ](?:choice|verdict))
    )\b""",
    re.VERBOSE,
)


def alternatives(option: str) -> re.Pattern[str]:
    """More options after a value. In `4 - 2 boats are missed`, the second only begins a remark."""
    option = rf"{_REOPEN}(?:{option})\b"
    no_remark = r"(?![ ](?!if|dep|are|or )[a-z]|'s)"
    return re.compile(rf"(?:(?:(?:{_HEDGE}){option}|{_AND}{option}{no_remark}){CLOSE}){{1,5}}")


def read_refusal(text: str, position: int) -> Value | None:
    """`N/A`, `null` and the like."""
    match = _DECLINED.match(text, position)
    return match and Value("", match.start("word"), match.end(), "the judge declined to give one")


def runs_on(text: str, position: int) -> bool:
    """Whether a sentence goes on from a value, other than to say that it wins or why."""
    return bool(_MORE_WORDS.match(text, position)) and not _REASON.match(text, position)
