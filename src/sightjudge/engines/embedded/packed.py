"""Runs many prompts through the decoder as one sequence, in which each sees only its own."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch

from sightjudge.engines.embedded import families
from sightjudge.engines.embedded.model import Model
from sightjudge.engines.embedded.prompt import Prompt
from sightjudge.engines.embedded.tree import Tree
from sightjudge.records import Image

Features = Callable[[Image], torch.Tensor]
"""Gives what `Model.image_features` gives, from a cache if the caller keeps one."""


def packed_states(
    model: Model, prompts: Sequence[Prompt], features: Features
) -> list[torch.Tensor]:
    """For each prompt, the final hidden states at `Prompt.wanted`, from one differentiable pass.

    The model must pass `families.can_pack`. PEFT adapts a network in place, so this runs the
    adapters too.
    """
    tree = Tree(model.network, prompts)
    numbers = range(len(tree.nodes))
    states = run_nodes(model, tree, numbers, features, visible_nodes(model, tree, numbers))
    return [
        states[path[prompt.wanted.start :]]
        for prompt, path in zip(prompts, tree.paths, strict=True)
    ]


def visible_nodes(model: Model, tree: Tree, numbers: Sequence[int]) -> dict[str, torch.Tensor]:
    """For each kind of layer, which of the tree's nodes each of `numbers` attends to."""
    windows = families.windows(model.network.config)
    return {kind: tree.visible(numbers, window) for kind, window in windows.items()}


def run_nodes(
    model: Model,
    tree: Tree,
    numbers: Sequence[int],
    features: Features,
    visible: Mapping[str, torch.Tensor],
    cache: Any = None,
) -> torch.Tensor:
    """The final hidden states of some nodes. `visible` has a column for each key in `cache`."""
    inputs = _embed(model, tree, numbers, features)
    masks = {kind: _mask(allowed, inputs) for kind, allowed in visible.items()}
    axes = torch.tensor([tree.nodes[number].position for number in numbers], device=inputs.device)
    output = model.network.get_decoder()(
        inputs_embeds=inputs[None],
        attention_mask=masks.get("", masks),
        position_ids=axes.T if axes.shape[1] == 1 else axes.T[:, None],
        cache=cache,
        use_cache=False,
    )
    states: torch.Tensor = output.last_hidden_state[0]
    return states


def _embed(model: Model, tree: Tree, numbers: Sequence[int], features: Features) -> torch.Tensor:
    table = model.network.get_input_embeddings()
    labels = [tree.nodes[number].label for number in numbers]
    ids = [label if isinstance(label, int) else 0 for label in labels]
    inputs: torch.Tensor = table(torch.tensor(ids, device=table.weight.device))
    places: dict[str, list[tuple[int, int]]] = {}
    for place, label in enumerate(labels):
        if not isinstance(label, int):
            places.setdefault(label[0], []).append((place, label[1]))
    for digest, pairs in places.items():
        at, rows = torch.tensor(pairs, device=inputs.device).T
        inputs = inputs.index_copy(0, at, features(tree.images[digest]).to(inputs)[rows])
    return inputs


def _mask(allowed: torch.Tensor, like: torch.Tensor) -> torch.Tensor:
    blocked = ~allowed.to(like.device)
    return like.new_zeros(allowed.shape).masked_fill_(blocked, -torch.inf)[None, None]
