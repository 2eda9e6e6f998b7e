"""Runs all but the last layer once over each sheet, and keeps what goes into that layer."""

import functools
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from sheets import Response

from sightjudge.engines.base import BASE_MODEL, EngineSettings
from sightjudge.engines.embedded import int8, kernels
from sightjudge.engines.embedded.model import Model
from sightjudge.engines.embedded.packed import packed_states
from sightjudge.engines.embedded.tree import Tree
from sightjudge.protocols.mapping import ScoreMapping
from sightjudge.protocols.probe import Probe
from sightjudge.records.files import replacing
from sightjudge.training.finetune.features import FeatureCache

_OPENING = "{images}{#context}Known facts: {context}\n{/context}"
_REFERENCE = "{#reference}Ideal answer: {reference}\n{/reference}"
PROMPTS = {
    # The response comes first, so that its rubrics and a lone claim share its tokens.
    "rubric": _OPENING + _REFERENCE + "{#question}Question: {question}\n{/question}"
    'Does the image show this? "{response}"\n{^question}Task: {instruction}\n{/question}'
    "Rubric: {criterion}{#best} At best: {best}{/best}",
    "claim": _OPENING + "{#question}" + _REFERENCE + "Question: {question}\n{/question}"
    'Does the image show this? "{claim}"\nAnswer yes or no.',
}
_MOST_ERROR = 0.04
"""Of a layer in 8 bits. It is more than judging allows, since training averages the noise out."""


@functools.cache
def _lower_layers(features: Path) -> tuple[Model, FeatureCache, list[torch.Tensor]]:
    """The model without its last layer, and the list to which it adds each pass's output."""
    torch.set_num_threads(1)
    torch.set_grad_enabled(False)
    int8.check_support()
    model = Model.load(EngineSettings(model=BASE_MODEL, precision="int8"))
    network, outputs = model.network, []
    del network.get_decoder().layers[-1]
    for name, layer in int8.rounded(model, kernels.linear_layers(network), _MOST_ERROR).items():
        network.set_submodule(name, layer)
    kernels.use_kernels(network, torch.float32)
    network.get_decoder().norm.register_forward_pre_hook(lambda _, given: outputs.append(given[0]))
    return model, FeatureCache(model, features, (BASE_MODEL, _MOST_ERROR)), outputs


def keep_states(sheet: Sequence[Response], path: Path, features: Path) -> None:
    """Writes the states of the sheet's tokens, and for each question which of them it reads."""
    model, cache, outputs = _lower_layers(features)
    probe = Probe(prompts=PROMPTS, mapping=ScoreMapping())
    prompts, responses = [], []

    def ask(response: Response, claim: str | None = None, **changes: Any) -> int:
        prompts.append(model.encode(probe.question(replace(response.case, **changes), claim)))
        return len(prompts) - 1

    for each in sheet:
        asked = [(name, rubric, ask(each, rubric=rubric)) for name, rubric in each.asked]
        claims = [(float(true), ask(each, text)) for text, true in each.claims.items()]
        responses.append((each, asked, claims))
    packed_states(model, prompts, cache)
    paths = Tree(model.network, prompts).paths
    kept = [
        {
            "source": each.source,
            "scores": dict(each.scores),
            "asked": [(name, rubric.criterion, paths[n]) for name, rubric, n in asked],
            "claims": [(true, paths[n]) for true, n in claims],
        }
        for each, asked, claims in responses
    ]
    with replacing(path, sync=False) as file:
        torch.save({"states": outputs.pop()[0].bfloat16(), "responses": kept}, file)
