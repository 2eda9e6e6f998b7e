"""Which architectures can run many prompts as one sequence exactly, and their peculiarities."""

from typing import Any

import torch

from sightjudge.engines.embedded.prompt import Prompt

_MODELS = ("gemma3", "idefics3", "llava", "qwen2_5_vl", "qwen2_vl", "smolvlm")
"""Each puts an image's features in place of its tokens, and leaves the rest to the decoder."""
_DECODERS = ("gemma3_text", "llama", "mistral", "qwen2", "qwen2_5_vl_text", "qwen2_vl_text")
_FIXED_ROTATIONS = ("default", "linear", "llama3", "yarn")
"""The others change with the longest sequence in a batch, so one prompt would sway another."""


def can_pack(config: Any) -> bool:
    """Whether a packed pass gives what the model's own forward pass gives."""
    text = config.get_text_config()
    if config.model_type not in _MODELS or text.model_type not in _DECODERS:
        return False
    rope = text.rope_parameters
    rotations = [rope] if "rope_type" in rope else [each for each in rope.values() if each]
    causal = not getattr(text, "use_bidirectional_attention", False)
    return causal and all(each["rope_type"] in _FIXED_ROTATIONS for each in rotations)


def sees_whole_image(config: Any) -> bool:
    """Whether an image's tokens attend to its later tokens too."""
    return bool(config.model_type == "gemma3")


def windows(config: Any) -> dict[str, int | None]:
    """How far back each kind of layer attends. A decoder with one kind calls it `""`."""
    text = config.get_text_config()
    window = getattr(text, "sliding_window", None)
    kinds = getattr(text, "layer_types", None)
    if not kinds or text.model_type in ("llama", "mistral"):
        return {"": window if text.model_type == "mistral" else None}
    return {kind: window if kind == "sliding_attention" else None for kind in kinds}


def positions(network: Any, prompt: Prompt) -> list[tuple[int, ...]]:
    """Each token's rotary position. Qwen-VL's have three axes: time, row and column."""
    if not network.config.model_type.startswith("qwen"):
        return [(index,) for index in range(len(prompt.ids))]
    ids = torch.tensor([prompt.ids])
    axes, _ = network.model.get_rope_index(
        ids,
        mm_token_type_ids=(ids == network.config.image_token_id).long(),
        image_grid_thw=torch.tensor([layout.grid for layout in prompt.layouts]),
    )
    return [tuple(position) for position in axes[:, 0].T.tolist()]
