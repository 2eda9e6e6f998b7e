"""What the model makes of examples, and the loss, which counts only the judge's own words."""

import itertools
import operator
from collections.abc import Iterator, Sequence

import torch
from torch.nn import functional

from sightjudge.engines.embedded import families
from sightjudge.engines.embedded.model import Model
from sightjudge.engines.embedded.packed import Features, packed_states
from sightjudge.engines.embedded.prompt import Prompt
from sightjudge.records import Example, InputError

Encoded = tuple[Example, Prompt]

_PASS_TOKENS = 768
"""The time and memory of attention grow with the square of this."""


def passes(model: Model, examples: Sequence[Example]) -> Iterator[list[Encoded]]:
    """The distinct examples, in groups that are small enough for one forward pass."""
    encoded = [(each, _encode(model, each)) for each in dict.fromkeys(examples)]
    limit = _PASS_TOKENS if families.can_pack(model.network.config) else 0
    group: list[Encoded] = []
    tokens = 0
    for example, prompt in sorted(encoded, key=lambda pair: pair[1].ids):
        shared = _shared(group[-1][1], prompt) if group else 0
        tokens += len(prompt.ids) - shared
        if group and tokens > limit:
            yield group
            group, tokens = [], len(prompt.ids)
        group.append((example, prompt))
    if group:
        yield group


def log_probabilities(
    model: Model, group: Sequence[Encoded], features: Features
) -> list[torch.Tensor]:
    """For each example: of each of its closed answers, or else of each token of its text."""
    prompts = [prompt for _, prompt in group]
    if families.can_pack(model.network.config):
        states = packed_states(model, prompts, features)
    else:
        states = [_plain_states(model, prompt) for prompt in prompts]
    return [
        _of_answers(model, example.request.answers, state[0])
        if example.weights
        else _of_text(model, prompt, state)
        for (example, prompt), state in zip(group, states, strict=True)
    ]


def total_loss(model: Model, group: Sequence[Encoded], features: Features) -> torch.Tensor:
    """The sum of the examples' cross-entropies. A written reply's is the mean over its tokens."""
    found = log_probabilities(model, group, features)
    losses = [
        -(logs * logs.new_tensor(example.weights)).sum() if example.weights else -logs.mean()
        for (example, _), logs in zip(group, found, strict=True)
    ]
    return torch.stack(losses).sum()


def _encode(model: Model, example: Example) -> Prompt:
    prompt = model.encode(example.request, "" if example.weights else example.text)
    if model.context is not None and len(prompt.ids) > model.context:
        raise InputError(
            f"it takes {len(prompt.ids):,} tokens, and the model reads {model.context:,}. "
            "Shorten the row, or leave it out."
        )
    return prompt


def _shared(first: Prompt, second: Prompt) -> int:
    """How many tokens two prompts begin with alike."""
    return sum(itertools.takewhile(bool, map(operator.eq, first.ids, second.ids)))


def _plain_states(model: Model, prompt: Prompt) -> torch.Tensor:
    output = model.network(**model.inputs(prompt), output_hidden_states=True, use_cache=False)
    states: torch.Tensor = output.hidden_states[-1][0, prompt.wanted.start : prompt.wanted.stop]
    return states


def _of_answers(model: Model, answers: Sequence[str], state: torch.Tensor) -> torch.Tensor:
    """In fp32, since bf16 rounds a logit to an eighth."""
    head = model.network.get_output_embeddings().weight
    with torch.autocast(state.device.type, enabled=False):
        logits = [head[model.answer_ids(answer)].float() @ state.float() for answer in answers]
        return torch.stack([each.logsumexp(0) for each in logits]).log_softmax(0)


def _of_text(model: Model, prompt: Prompt, states: torch.Tensor) -> torch.Tensor:
    logits = model.network.get_output_embeddings()(states).float()
    written = torch.tensor(prompt.ids[prompt.answer_start :], device=logits.device)
    return -functional.cross_entropy(logits, written, reduction="none")
