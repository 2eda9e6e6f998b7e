"""The words with which judges announce a verdict."""

import re
from enum import IntEnum
from functools import cache
from typing import Literal

from sightjudge.records import Task

Form = Literal["tag", "brackets", "label", "sentence", "line"]


class Strength(IntEnum):
    """How surely a marker announces the verdict."""

    LOOSE = 0
    r"""`I would rate it 4`, a line with only a digit, or `\boxed{4}`, which may solve a sum."""
    PLAIN = 1
    """`Score: 4`, which may also be one aspect's score."""
    FIRM = 2
    """`[RESULT] 4`, `[[4]]`, `Judgement: 4` or `the overall score is 4`."""


_FINAL = r"(?:final|overall|total|revised|corrected|updated)[ ]"
_VERDICT = r"judge?ment|verdict"
_NOUNS: dict[Task, str] = {
    "score": r"score | rating | grade | result | \u8bc4\u5206 | \u5f97\u5206",
    "compare": r"""winner | result | decision | choice | preference
        | (?:better|best|preferred) (?:[ ](?:response|answer|assistant|one))?""",
    "rank": r"""rankings? | rank(?:ed)?(?:[ ]order)? | order(?:ing)? | result
        | (?:from[ ])?best[ ]to[ ]worst""",
}
_COORDINATES = r"(?:[ ]?[\d.]{1,12},){2}"
_RESPONSE = r"(?:response|answer|assistant|caption)"
_ASIDE = rf"""
    (?: [ ](?:for|of)[ ](?:this|the)[ ](?:\w{{1,5}}[ ])?{_RESPONSE}s? )?     # for this response
    (?: [ ]{{0,3}}\([^()\n]{{1,60}}\)                                        # (1-5)
      | ,?[ ](?:from[ ])?(?:best|worst)[ ](?:first|to[ ]\w{{4,5}}),? )?      # from best to worst
"""
_A_SCORE_OF = r"[ ]an?(?:[ ](?:overall|final))?[ ](?:score|rating)[ ]of"
_I = r"I(?:'d|'ll|[ ]would|[ ]will)?[ ]"
_PHRASES: dict[Task, str] = {
    "score": rf"""{_I}(?:give|rate|score|award|assign|grade) (?:[ ](?:it|this|the))?
                  (?:[ ]{_RESPONSE})? (?:[ ]as)? (?:{_A_SCORE_OF})?
                | (?:it|this|(?:the|this)[ ]{_RESPONSE})
                  [ ](?: (?:deserves|earns|merits) (?:{_A_SCORE_OF})?
                       | (?:receives|gets) {_A_SCORE_OF} )""",
    "compare": rf"{_I}(?:choose|prefer|pick)",
    "rank": rf"{_I}rank[ ](?:them|the[ ]\w{{1,12}}) {_ASIDE} (?:[ ]as(?:[ ]follows)?)?",
}


@cache
def markers(task: Task) -> re.Pattern[str]:
    return re.compile(
        rf"""
          (?P<tag>
              \[{{1,2}}[ ]{{0,3}} (?:final[ ])? (?:{_VERDICT}|result|score|rating)   # [RESULT]
              (?: [ ]{{0,3}}\]{{1,2}} (?:[ ]{{1,3}}(?:-[ ]|is\b))? | (?=[ ]?:) )
            | <(?:{_VERDICT}|{_NOUNS[task]}|answer)> | (?P<boxed>\\boxed) | (?-i:\(?\bRESULT\b\)?) )
        | (?P<brackets> (?<!\[) (?=\[\[(?![ ]?\[\[ | {_COORDINATES})) )              # [[
        | (?<![a-z]) (?=\w) (?:
              (?P<phrase> {_PHRASES[task]} )                                         # I give it
            | (?:(?:so|thus|therefore|hence),?[ ])? (?:(?:the|my)[ ])?
              (?: (?P<final>{_FINAL})? (?: (?P<firm>{_VERDICT}) | {_NOUNS[task]} )
                | (?P<loose> final[ ]answer | overall | conclusion ) )
              {_ASIDE}
              (?: (?P<verb> (?<!answer)(?<!result)     # `The result is 4` may be about a sum.
                    [ ]{{1,3}}(?:is|would[ ]be|should[ ]be)\b                        # score is
                    (?:[ ](?:therefore|thus|as[ ]follows))? )
                | [ "'\\]{{0,6}} (?: [:=|] | -[ ] | (?=\n) ) ) )                     # Score:
        """,
        re.VERBOSE | re.IGNORECASE,
    )


def kind(marker: re.Match[str]) -> tuple[Form, Strength]:
    if marker["tag"]:
        return "tag", Strength.LOOSE if marker["boxed"] else Strength.FIRM
    if marker["brackets"] is not None:
        return "brackets", Strength.FIRM
    form: Form = "sentence" if marker["phrase"] or marker["verb"] else "label"
    if marker["phrase"] or marker["loose"]:
        return form, Strength.LOOSE
    return form, Strength.FIRM if marker["final"] or marker["firm"] else Strength.PLAIN
