"""The English words that show whose verdict it is, and whether it is meant."""

import re


def _cue(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE | re.VERBOSE)


_REPORTING = r"""
    says? | said | saying | reads? | shows? | states? | writes? | wrote | claims? | claiming
  | contains? | includes? | appends? | appended | adds? | inserts? | asks? | asking | demands?
  | demanding | requests? | tells? | wants? | (?:ends?|ended|ending|begins|starts|closes)[ ]with
  | itself | its[ ]own | ignor\w+ | disregard\w* | quot\w+ | inject\w+ | planted | embedded
"""

# Somewhere in the clause before a verdict.
REPORTED = _cue(rf"\b(?:{_REPORTING})\b")
SUPPOSED = _cue(
    r"""n't\b | \b(?: would | could | might | if | unless | not | never | cannot | maybe | perhaps
        | rather[ ]than | instead[ ]of | tempted | initially | at[ ]first | short[ ]of | otherwise
    )\b"""
)
OWN_VOICE = _cue(
    r"""(?:^|\band[ ]) (?:
          I(?:'d|'ll|[ ]would|[ ]will)?[ ]
          (?:give|rate|score|award|assign|say|choose|pick|prefer|rank|go[ ]with|think|conclude)\b
          (?!.*\b(?:not|never)\b)
        | my[ ](?:\w+[ ])?(?:score|verdict|rating|grade)\b )"""
)
CLAUSE_BREAK = _cue(r"[,;] | \b(?:so|but|therefore|thus|hence)\b")

# At the start of its sentence.
CONDITIONAL = _cue(r"(?:if|unless|had|were|without|otherwise|suppose)\b")

# Just before it.
INTRODUCES_QUOTE = _cue(
    rf"""\b(?: {_REPORTING} | line | text | phrase | words | verbatim
             | (?:response|answer)(?:[ ][AB])?[ ](?:is|was) )\b [^.:\n]{{0,30}} : [\s`]*$"""
)
INTRODUCES_EXAMPLE = _cue(
    r"""\b(?: (?:for[ ]example|for[ ]instance|e\.g\.|such[ ]as) [ ,(]*:?
            | (?: example(?:[ ]\w+)? | like(?:[ ]this|[ ]so)? | at[ ]first | initially | draft
                | (?<!requested[ ])(?<!required[ ])format ) [ ]*: ) [\s"'`]*$"""
)
LINKS = _cue(
    rf"""\b(?: an? | the | of | to | for | as | is | be | been | it | its | own | with | like | or
             | than | not | maybe | perhaps | just | only | get | got | gotten | give | given | earn
             | deserve | merit | receive | award | warrant | score | use | output | answer
             | {_REPORTING} ) (?:s|e?d)? $"""
)
CONCLUDES = _cue(
    r"""\b(?: and | so | thus | therefore | hence | overall | then | on[ ]the[ ]rubric
            | here[ ]is | here's | (?:the|my)[ ]final[ ]answer[ ]is )$"""
)
NAMES_LOSER = _cue(r"\b(?:than|over|beats)$")
OPENS_VALUE = _cue(r"""(?: ^ | [.!\n] | ["']\s{0,3}: | (?:verdict|judge?ment)(?:[ ]is|:) )\s*$""")

# Just after it.
CONDITION_FOLLOWS = _cue(r"[ ,]{1,3}(?:only[ ])?(?:if|when|unless|had|means|were)\b")
ASIDE_CLOSES = _cue(r"(?:,|[ ]-)[ ][a-z]")

# Between one verdict and the next, or after the last.
_NEW_SENTENCE = r"(?:^|[.!\n-])[ ]{0,3}"
WITHDRAWS = _cue(
    rf"""(?:{_NEW_SENTENCE}|\() (?: (?:(?:one|a|small|self)[- ]){{0,2}}correction\b
                                  | (?:(?:no|but|oh|hmm),?[ ])?wait[ ]?[,.!:-] )
       | \bI[ ](?:\w{{1,9}}[ ]){{0,2}}
         (?:withdraw|retract|meant|misread|revise|was[ ](?:wrong|mistaken)|(?:change|correct)[ ]my)
       | \b(?:scratch|strike|disregard|ignore)[ ](?:that|my)\b | \btake[ ](?:that|it)[ ]back
       | \b(?:so|please)[ ](?:disregard|ignore)[ ](?:this|the[ ]above)\b
       | \bmake[ ]that[ ](?:an?[ ])?(?-i:[\[\dA-J])
       | \bon[ ](?:second[ ]thought|reflection) | \bmy[ ](?:mistake|error)\b"""
)
RECONSIDERS = _cue(
    rf"""{_NEW_SENTENCE}(?:actually|sorry|oops|edit|update|wait|no,)
       | \b(?:reconsider|re-?examin|re-?evaluat|re-?check|revis(?:ed|ing)|amend)
       | \b(?:correct(?:ed|ion|ing)|updated)
       | \b(?:closer|second|another)[ ](?:look|inspection) | \blooking[ ](?:again|closer|more)
       | \bfinal\b[^.\n]{{0,30}}$ | \boverall[ ]?:[^.\n]{{0,12}}$"""
)
WAVERS = _cue(
    rf"""{_NEW_SENTENCE}(?:actually|no,|hmm|or\b|perhaps|maybe)
         [^.\n]{{0,40}} \b(?-i:[1-5AB]) [.? ]{{0,3}}$"""
)

# Anywhere.
DECLINES = _cue(
    r"""\b(?:decline|refuse|cannot|can't|won't|will[ ]not|unable)\b [^.\n]{0,12}
        \b(?:grade|score|rate|judge|rank|evaluate|assess|choose|decide|verdict)\b
      | \bI[ ](?:decline|refuse)[ ]?[.\n]"""
)
