"""Writes the fitted panel into the model's last layer, as an adapter that PEFT loads.

- Attention is replaced. Each head has a constant query, and the fitted keys lie in the dimensions
  that rotary positions turn least. The heads write their part of each logit into directions in
  which the last token's state hardly varies.
- Some units of the MLP are replaced. Each is a ramp of one choice's logit, times either its
  expert's logit or 1. They write so loudly that the rest of the state is drowned.
- The final norm divides the sum of the first kind by that of the second, which gives
  `Panel.answers` as the log-odds of yes against no.
"""

import math
from pathlib import Path
from typing import Any

import torch
from attention import Whitening, constant, unit_length
from experts import CHOICES, CHOOSING_HEADS, EXPERTS, HEADS, HEADS_OF, OF_THE_WHOLE
from panel import KNOTS, LEAST_SAY, SLOPES, Panel
from peft import LoraConfig, get_peft_model

from sightjudge.engines.base import BASE_MODEL
from sightjudge.engines.embedded.model import Model
from sightjudge.protocols.probe import ANSWERS

_WRITTEN = 40.0
"""The length of a logit of 1 in the state."""
_SHARPNESS, _LOUDNESS = 8.0, 300.0


@torch.no_grad()
def save_adapter(
    model: Model,
    whitening: Whitening,
    keys: torch.Tensor,
    panel: Panel,
    last: torch.Tensor,
    folder: Path,
) -> None:
    """`last` is a sample of last tokens' states. The model is changed."""
    network = model.network
    layer = network.get_decoder().layers[-1]
    quiet = torch.linalg.eigh((last.T @ last).double()).eigenvectors.float()
    places = quiet[:, : len(EXPERTS) + len(CHOICES)]
    for part, weight in _attention(layer, whitening, keys, panel, last, places).items():
        getattr(layer.self_attn, part).weight.copy_(weight)
    factors = _mlp(layer, _readers(whitening, panel, places), _outputs(model, last), last)

    name = next(name for name, module in network.named_modules() if module is layer)
    rank = len(factors["gate_proj"][0])
    config = LoraConfig(
        r=rank,
        lora_alpha=rank,
        rank_pattern={"down_proj": 2},
        alpha_pattern={"down_proj": 2},
        target_modules=[f"{name}.mlp.{part}" for part in factors],
        modules_to_save=[f"{name}.self_attn.{part}_proj" for part in "qkvo"],
    )
    adapted = get_peft_model(network, config)
    for part, (a, b) in factors.items():
        getattr(layer.mlp, part).lora_A["default"].weight.copy_(a)
        getattr(layer.mlp, part).lora_B["default"].weight.copy_(b)
    adapted.peft_config["default"].base_model_name_or_path = BASE_MODEL
    adapted.half().save_pretrained(folder, save_embedding_layers=False)


def _attention(
    layer: Any,
    whitening: Whitening,
    keys: torch.Tensor,
    panel: Panel,
    last: torch.Tensor,
    places: torch.Tensor,
) -> dict[str, torch.Tensor]:
    attention, width = layer.self_attn, last.shape[1]
    size, sharing = attention.head_dim, attention.num_key_value_groups
    q, o = torch.zeros(HEADS, size, width), torch.zeros(width, HEADS, size)
    k, v = torch.zeros(2, HEADS // sharing, size, width)
    one = constant(unit_length(last))
    for head in range(HEADS):
        still = size // 2 - 1 - head % sharing
        q[head, still] = one * math.sqrt(size)
        k[head // sharing, still] = whitening.tokens @ keys[:, head]

    free = [iter(range(size)) for _ in v]

    def carry(weights: torch.Tensor, heads: tuple[int, ...], place: int) -> None:
        """The heads must share their values."""
        row = next(free[heads[0] // sharing])
        v[heads[0] // sharing, row] = whitening.tokens @ weights
        o[:, heads, row] = _WRITTEN * places[:, place, None]

    for place, (expert, heads) in enumerate(HEADS_OF.items()):
        for head, weights in zip(heads, panel.experts[expert][:, 0].split(width), strict=False):
            carry(weights, (head,), place)
    for place, weights in enumerate(panel.choice[:width].T, start=len(EXPERTS)):
        carry(weights, CHOOSING_HEADS, place)
    gain = layer.input_layernorm.weight
    inputs = {f"{part}_proj": w.flatten(0, 1) / gain for part, w in (("q", q), ("k", k), ("v", v))}
    return inputs | {"o_proj": o.flatten(1)}


def _readers(whitening: Whitening, panel: Panel, places: torch.Tensor) -> torch.Tensor:
    """Rows that read from the state after attention: the experts, the choices, and a 1."""
    width = len(places)
    own = [
        whitening.last[:, -len(weights) :] @ weights
        for weights in (
            *(panel.experts[name][width * len(HEADS_OF[name]) : -1, 0] for name in EXPERTS),
            *panel.choice[width:-1].T,
            torch.ones(1),
        )
    ]
    rows = torch.stack(own)
    written = torch.eye(len(rows), places.shape[1]) / _WRITTEN
    return rows + (written - rows @ places) @ places.T


def _outputs(model: Model, last: torch.Tensor) -> torch.Tensor:
    """Two directions. One parts yes from no by 1, and the other has unit length and parts none."""
    ids = [model.answer_ids(answer) for answer in ANSWERS]
    table = model.network.get_output_embeddings().weight
    rows = table[ids[0] + ids[1]] * model.network.get_decoder().norm.weight
    inverse = torch.linalg.pinv(rows)
    parting = inverse @ torch.tensor([0.5] * len(ids[0]) + [-0.5] * len(ids[1]))
    neutral = unit_length(last.mean(0) - inverse @ (rows @ last.mean(0)))
    # Each answer's spellings are added up, and one may have more than the other.
    neutral += inverse @ torch.tensor([-math.log(len(each)) for each in ids for _ in each])
    return torch.column_stack([parting, neutral])


def _mlp(
    layer: Any, readers: torch.Tensor, outputs: torch.Tensor, last: torch.Tensor
) -> dict[str, tuple[torch.Tensor, torch.Tensor]]:
    """LoRA's two factors for each of the MLP's layers."""
    said, fits, (one,) = readers.split([len(EXPERTS), len(CHOICES), 1])
    ramps = [(one, LEAST_SAY, said[EXPERTS.index(OF_THE_WHOLE[0])])] + [
        (fit - knot * one, slope, said[expert])
        for fit, expert in zip(fits, CHOICES, strict=True)
        for knot, slope in zip(KNOTS, SLOPES, strict=True)
    ]
    gates = torch.stack([_SHARPNESS * ramp for ramp, _, _ in ramps]).repeat_interleave(2, 0)
    ups = torch.stack([row for _, _, expert in ramps for row in (expert, one)])
    slopes = torch.tensor([slope for _, slope, _ in ramps])
    mlp = layer.mlp
    units = torch.eye(mlp.gate_proj.out_features, len(gates))
    scale = last.square().mean().sqrt() / layer.post_attention_layernorm.weight
    down = torch.kron(slopes[None], torch.eye(2)) @ units.T
    return {
        "gate_proj": (gates * scale - mlp.gate_proj.weight[: len(gates)], units),
        "up_proj": (ups * scale - mlp.up_proj.weight[: len(gates)], units),
        "down_proj": (down * _LOUDNESS, outputs * _LOUDNESS),
    }
