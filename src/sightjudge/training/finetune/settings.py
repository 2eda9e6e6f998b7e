"""What a user chooses about a training, and the presets."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from sightjudge.engines.base import BASE_MODEL
from sightjudge.records import InputError

METHODS = ("lora", "full", "projector")


@dataclass(frozen=True, slots=True, kw_only=True)
class TrainSettings:
    """Whatever can change the trained weights. The defaults suit the small model on a CPU."""

    model: str = BASE_MODEL
    protocol: str = "probe"
    method: str = "lora"
    """`full` trains the language model, `projector` only what joins it to the vision tower."""
    rank: int = 16
    layers: int | None = 22
    """LoRA adapts this many of the top layers, or all. Those beneath need no backward pass."""
    epochs: int = 2
    batch: int = 16
    """Rows in a step, for each process."""
    learning_rate: float = 3e-4
    recompute: bool = False
    """Gradient checkpointing: less memory for a third more time."""
    precision: str = "auto"
    """`auto` is bf16 wherever the hardware multiplies in it, else fp32."""
    tiles: int = 1
    heldout: float = 0.15
    """The share of images kept for the final measurement, unless the data brings its own."""
    seed: int = 0


PRESETS: Mapping[str, Mapping[str, Any]] = {
    "cpu": {},
    "gpu": {"layers": None, "epochs": 1, "batch": 32, "learning_rate": 1e-4, "recompute": True},
    "paper": {
        "model": "llava-hf/llava-1.5-7b-hf",
        "protocol": "feedback",
        "method": "projector",
        "epochs": 1,
        "batch": 32,
        "learning_rate": 1e-3,
        "recompute": True,
    },
}
_FULL_LEARNING_RATE = 2e-5


def choose_settings(preset: str = "cpu", **flags: Any) -> TrainSettings:
    """A preset, changed by those `flags` that are not None."""
    given = {name: value for name, value in flags.items() if value is not None}
    if preset == "gpu" and "model" not in given:
        raise InputError("--preset gpu needs --model, such as Qwen/Qwen2.5-VL-7B-Instruct.")
    if given.get("method") == "full":
        given.setdefault("learning_rate", _FULL_LEARNING_RATE)
    return TrainSettings(**{**PRESETS[preset], **given})
