"""What the last layer is made to compute: a panel of experts, and a choice among them.

An expert gives the log-odds that a response is right in one respect. It is a linear function of the
tokens that its attention heads gather. The criterion's words, gathered likewise, choose the expert.
"""

import re

from sheets import OVERALL

from sightjudge.training.drawn.answers import FACT_KINDS
from sightjudge.training.drawn.criteria import variants

_SAME = {"completeness": "omission", "text-in-image": "text"}
_PICTURES = {"drawn": "drawing", "chocolate": "chart"}
OF_THE_WHOLE = tuple(
    f"{what} on a {picture}"
    for what in ("response", "claim")
    for picture in ("photo", *_PICTURES.values())
)
"""These also read the prompt's last token, in which the model has begun its own answer."""

MEAN_HEAD, END_HEAD = 10, 11
"""They are told where to look: evenly at the quoted text, and at its end. Left to learn that from
people's ratings, they overfit."""
HEADS_OF: dict[str, tuple[int, ...]] = {
    **{kind: (head,) for head, kind in enumerate(FACT_KINDS)},
    **dict.fromkeys(variants("tone"), (6,)),
    **dict.fromkeys(variants("format"), (7,)),
    **dict.fromkeys((*variants("length"), "concision"), (8,)),
    **dict.fromkeys(("omission", "instruction-following"), (9,)),
    **dict.fromkeys(OF_THE_WHOLE, (MEAN_HEAD, END_HEAD)),
    "response on a drawing": (0, 1, 5, MEAN_HEAD, END_HEAD),
}
CHOOSING_HEADS = (12, 13, 14)
HEADS = 15
EXPERTS = tuple(HEADS_OF)

_OPPOSED = ("brief", "detailed", "lowercase", "uppercase", "paragraph", "polite", "formal")
_OPPOSED += ("casual", "enthusiastic", "neutral")
_DENIAL = re.compile(
    r"^(?!.*(ignore|disregard|consider |regardless|aside|count\.|else matters))"
    r".*\b(not?|never|nothing|without|avoid|penali[sz]e|fail|low score|free of)\b",
    re.IGNORECASE,
)
CHOICES = tuple(EXPERTS.index(name) for name in (*EXPERTS, *_OPPOSED))
"""The expert behind each. No linear choice can take "not long" for "short" and "not short" for
"long", so an expert with an opposite has a second choice, for wordings that deny."""


def expert_for(criterion: str | None, source: str) -> str:
    """A claim has no criterion."""
    if criterion is None or criterion in OVERALL:
        return f"{'response' if criterion else 'claim'} on a {_PICTURES.get(source, 'photo')}"
    return _SAME.get(criterion, criterion)


def choice_for(expert: str, wording: str) -> int:
    """The place in `CHOICES`."""
    if expert in _OPPOSED and _DENIAL.search(wording):
        return len(EXPERTS) + _OPPOSED.index(expert)
    return EXPERTS.index(expert)
