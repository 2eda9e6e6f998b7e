"""The fields of a call beside its message, less those that the model has refused."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from sightjudge.engines.hosted.providers import Provider
from sightjudge.records import Request

_FEW_TOKENS = 16
_FEW_ALTERNATIVES = 5
_ALTERNATIVES_IN_PROSE = 10
_LIMIT_NAMES = ("max_tokens", "max_completion_tokens")
_OPTIONAL = ("top_logprobs", "logprobs", "temperature", "top_p", *_LIMIT_NAMES)


@dataclass(frozen=True, slots=True, kw_only=True)
class Quirks:
    """What a model has shown of itself."""

    refused: frozenset[str] = frozenset()
    few_alternatives: bool = False
    wordy: bool = False
    """Whether it thinks or talks before a one-token answer, so that a few tokens are too few."""

    def __or__(self, other: "Quirks") -> "Quirks":
        return Quirks(
            refused=self.refused | other.refused,
            few_alternatives=self.few_alternatives or other.few_alternatives,
            wordy=self.wordy or other.wordy,
        )


@dataclass(frozen=True, slots=True)
class Parameters:
    """The fields of one call."""

    fields: Mapping[str, Any]
    dropped: tuple[str, ...]
    """Those that were asked for, and left out because the model refuses them."""
    brief: bool
    """Whether the limit on tokens is our own small one."""


def choose_parameters(
    request: Request, provider: Provider, extra_body: Mapping[str, Any], quirks: Quirks
) -> Parameters:
    sampling, limit_name = request.sampling, provider.max_tokens_field
    limited = sampling.max_tokens is not None or any(name in extra_body for name in _LIMIT_NAMES)
    brief = bool(request.answers) and not limited and not quirks.wordy
    wanted: dict[str, Any] = {"temperature": sampling.temperature, "top_p": sampling.top_p}
    if not any(name in extra_body for name in _LIMIT_NAMES):
        wanted[limit_name] = _FEW_TOKENS if brief else sampling.max_tokens
    if provider.top_logprobs and (request.answers or request.probabilities != "no"):
        most = provider.top_logprobs if request.answers else _ALTERNATIVES_IN_PROSE
        most = _FEW_ALTERNATIVES if quirks.few_alternatives else min(most, provider.top_logprobs)
        wanted |= {"logprobs": True, "top_logprobs": most}
    wanted = {name: value for name, value in {**wanted, **extra_body}.items() if value is not None}

    for name, other in (_LIMIT_NAMES, _LIMIT_NAMES[::-1]):
        if name in wanted and name in quirks.refused and other not in quirks.refused:
            wanted[other] = wanted.pop(name)
    dropped = tuple(name for name in wanted if name in quirks.refused)
    fields = {name: value for name, value in wanted.items() if name not in dropped}
    if not fields.get("logprobs"):
        fields.pop("top_logprobs", None)
    return Parameters(fields, dropped, brief)


def blame(complaint: str, sent: Mapping[str, Any], quirks: Quirks) -> Quirks:
    """The quirks that would avoid an error which names a field that we can do without."""
    name = first_named(complaint, [name for name in _OPTIONAL if name in sent])
    if name == "top_logprobs" and not quirks.few_alternatives:
        return replace(quirks, few_alternatives=True)
    if name is None:
        return quirks
    return replace(quirks, refused=quirks.refused | {name.replace("top_logprobs", "logprobs")})


def first_named(complaint: str, names: list[str]) -> str | None:
    """Which of `names` comes first: `use X instead` comes after the field that is at fault."""
    found = names and re.search(rf"\b(?:{'|'.join(map(re.escape, names))})\b", complaint)
    return found[0] if found else None
