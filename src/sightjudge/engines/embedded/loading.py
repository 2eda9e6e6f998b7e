"""Builds the network and its processor from a model's folders."""

import contextlib
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import torch
import transformers
from transformers.utils import is_torchvision_available, logging

from sightjudge.engines.embedded import llava_original
from sightjudge.engines.embedded.released import is_original_llava
from sightjudge.records import InputError, require_extra

PRECISIONS = ("auto", "fp32", "bf16", "int8")
_TILED = ("smolvlm", "idefics3")
_MOST_TILES = 6
"""Their tokenizers name only so many rows and columns."""


@contextlib.contextmanager
def quietly() -> Iterator[None]:
    """Holds back the notices and progress bars of transformers."""
    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity(logging.CRITICAL)
    logging.disable_progress_bar()
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()


def place(precision: str) -> tuple[torch.device, torch.dtype]:
    """Where the network runs, and the type that its weights are loaded as."""
    if precision not in PRECISIONS:
        raise InputError(f"There is no precision {precision!r}. Use {', '.join(PRECISIONS)}.")
    if precision == "int8":
        return torch.device("cpu"), torch.float32
    cuda = torch.cuda.is_available()
    device = "cuda" if cuda else "mps" if torch.backends.mps.is_available() else "cpu"
    half = precision == "bf16" or (precision == "auto" and cuda and torch.cuda.is_bf16_supported())
    return torch.device(device), torch.bfloat16 if half else torch.float32


def load_network(folders: Sequence[Path], device: torch.device, dtype: torch.dtype) -> Any:
    """The model in the first folder, with the adapters in the others merged into it."""
    if is_original_llava(folders[0]):
        network, missing = llava_original.load_network(folders[0], device, dtype)
    else:
        network, report = transformers.AutoModelForImageTextToText.from_pretrained(
            folders[0], dtype=dtype, device_map=device, output_loading_info=True
        )
        missing = sorted(report["missing_keys"])
    if missing:
        # transformers would fill them with random numbers, and the judge would talk nonsense.
        raise ValueError(f"its files lack {len(missing)} of its weights, such as {missing[0]}")
    for adapter in folders[1:]:
        network = _merge(network, adapter)
    return network.eval().requires_grad_(False)


def _merge(network: Any, adapter: Path) -> Any:
    require_extra("local", "An adapter", "peft")
    from peft import PeftConfig, PeftModel

    adapted = PeftModel(network, PeftConfig.from_pretrained(adapter))
    report = adapted.load_adapter(adapter, "default", torch_device=str(network.device))
    if report.missing_keys:
        raise ValueError(f"the adapter lacks weights, such as {report.missing_keys[0]}")
    return adapted.merge_and_unload()


def load_processor(folder: Path, config: Any, tiles: int) -> Any:
    """What turns text and images into the network's inputs. It needs no torchvision."""
    if is_original_llava(folder):
        return llava_original.load_processor(folder, config)
    if config.model_type in _TILED:
        return _tiling_processor(folder, config, tiles)
    if is_torchvision_available():
        return transformers.AutoProcessor.from_pretrained(folder)

    class StillImages(transformers.PROCESSOR_MAPPING[type(config)]):  # type: ignore[misc]
        """The model's processor without its part for video, which needs torchvision."""

        @classmethod
        def get_attributes(cls) -> list[str]:
            return [name for name in super().get_attributes() if name != "video_processor"]

    return StillImages.from_pretrained(folder)


def _tiling_processor(folder: Path, config: Any, tiles: int) -> Any:
    """SmolVLM's own processor needs torchvision. That of Idefics3 lays an image out alike."""
    if not 1 <= tiles <= _MOST_TILES:
        raise InputError(f"--tiles must be from 1 to {_MOST_TILES} for this model, not {tiles}.")
    vision = config.vision_config
    saved, _ = transformers.Idefics3Processor.get_processor_dict(folder)
    images = transformers.Idefics3ImageProcessorPil.from_pretrained(
        folder, do_image_splitting=tiles > 1, size={"longest_edge": vision.image_size * tiles}
    )
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    return transformers.Idefics3Processor(
        images,
        tokenizer,
        image_seq_len=(vision.image_size // vision.patch_size // config.scale_factor) ** 2,
        chat_template=saved.get("chat_template") or tokenizer.chat_template,
    )
