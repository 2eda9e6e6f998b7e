"""A loaded model: its network, and how requests become that network's inputs."""

import copy
from collections.abc import Sequence
from typing import Any

import torch
from transformers import BatchFeature

from sightjudge.engines.base import EngineSettings
from sightjudge.engines.embedded.chat import Chat
from sightjudge.engines.embedded.families import can_pack
from sightjudge.engines.embedded.files import locate, summarise
from sightjudge.engines.embedded.loading import load_network, load_processor, place, quietly
from sightjudge.engines.embedded.memo import Memo
from sightjudge.engines.embedded.prompt import Layout, Prompt
from sightjudge.inputs.images import digest, open_image
from sightjudge.records import Image, InputError, Request, SightjudgeError

Pixels = dict[str, torch.Tensor]
"""An image as the vision tower takes it."""

_PIXEL_BYTES = 128 << 20
_LAYOUTS = 4096
_UNSTATED_CONTEXT = 1 << 17
_PER_TOKEN = (
    "input_ids",
    "attention_mask",
    "token_type_ids",
    "mm_token_type_ids",
    "cross_attention_mask",
)


class Model:
    """A network with its processor. Judging and training both encode requests through it."""

    def __init__(self, network: Any, processor: Any, max_pixels: int | None = None) -> None:
        self.network = network
        self.processor = processor
        self.tokenizer = processor.tokenizer
        self.max_pixels = max_pixels
        stops = network.generation_config.eos_token_id
        self.chat = Chat(processor, stops if isinstance(stops, list) else [stops])
        text_config = network.config.get_text_config()
        self.context: int = getattr(text_config, "max_position_embeddings", _UNSTATED_CONTEXT)
        self.packs = can_pack(network.config)
        # A tokenizer changes its own settings as it works, so the images' thread gets another.
        self._for_images = copy.deepcopy(processor)
        self._layouts: Memo[Layout] = Memo(_LAYOUTS)
        self._processed: Memo[tuple[Layout, Pixels]] = Memo(
            _PIXEL_BYTES, lambda both: sum(tensor.nbytes for tensor in both[1].values())
        )

    @classmethod
    def load(cls, settings: EngineSettings) -> "Model":
        """Loads a hub name, a model's folder, or an adapter's folder, merged into its base."""
        device, dtype = place(settings.precision)
        folders = locate(settings.model)
        try:
            with quietly():
                network = load_network(folders, device, dtype)
                processor = load_processor(folders[0], network.config, settings.tiles)
                return cls(network, processor, settings.max_pixels)
        except SightjudgeError:
            raise
        except Exception as error:  # Each format and architecture fails in its own way.
            raise InputError(
                f"{settings.model} cannot be loaded: {summarise(error)}. A judge must be an "
                "image-text-to-text model that transformers supports, with all its files."
            ) from error

    def encode(self, request: Request, answer: str = "") -> Prompt:
        """The request through the chat template, then any `answer` and its end token."""
        text = self.chat.render(request)
        if self.packs:
            layouts = tuple(self._layout(image) for image in request.images)
            replacements = [layout.text for layout in layouts]
            (expanded,), _ = self.processor.get_text_with_replacements([text], replacements)
            ids = self.chat.tokens(expanded)
        else:
            layouts, ids = (), self._whole(text, request.images)["input_ids"][0].tolist()
        return Prompt(
            ids=(*ids, *(self.chat.written(answer) if answer else ())),
            answer_start=len(ids),
            text=text,
            images=request.images,
            layouts=layouts,
        )

    def inputs(self, prompt: Prompt) -> dict[str, Any]:
        """The arguments for the network's own forward pass, as a batch of one."""
        inputs = self._whole(prompt.text, prompt.images)
        # The answer's tokens are of the same kind as the last one before them.
        like = torch.arange(len(prompt.ids)).clamp(max=prompt.answer_start - 1)
        inputs.update({name: inputs[name][:, like] for name in _PER_TOKEN if name in inputs})
        return self._on_device({**inputs, "input_ids": torch.tensor([prompt.ids])})

    def read_ahead(self, images: Sequence[Image]) -> None:
        """Decodes images before they are needed. Any thread may call it."""
        for image in images if self.packs else ():
            self._layout(image)

    def answer_ids(self, answer: str) -> list[int]:
        """The single tokens that spell `answer`. The first is the one the template would use."""
        return self.chat.answer_ids(answer)

    def image_features(self, image: Image) -> torch.Tensor:
        """One row for each of the image's tokens, after the projector."""
        _, pixels = self._process(image)
        output = self.network.get_image_features(**self._on_device(pixels), return_dict=True)
        return torch.cat([rows.flatten(end_dim=-2) for rows in output.pooler_output])

    def _on_device(self, inputs: dict[str, Any]) -> dict[str, Any]:
        moved = BatchFeature(inputs).to(device=self.network.device, dtype=self.network.dtype)
        return dict(moved)

    def _whole(self, text: str, images: Sequence[Image]) -> dict[str, Any]:
        """What the processor makes of a whole prompt."""
        pictures = [open_image(image, self.max_pixels) for image in images]
        marked = {"sanitize_control_tokens": True} if self.chat.spells_control_token(text) else {}
        inputs = self.processor(
            text=[text],
            images=[pictures] if pictures else None,
            add_special_tokens=False,
            return_tensors="pt",
            **marked,
        )
        return dict(inputs)

    def _layout(self, image: Image) -> Layout:
        return self._layouts.get(digest(image), lambda: self._process(image)[0])

    def _process(self, image: Image) -> tuple[Layout, Pixels]:
        key = digest(image)
        return self._processed.get(key, lambda: self._decode(image, key))

    def _decode(self, image: Image, key: str) -> tuple[Layout, Pixels]:
        inputs = self._for_images(
            images=[[open_image(image, self.max_pixels)]],
            text=[str(self.processor.image_token)],
            return_text_replacement_offsets=True,
            return_tensors="pt",
        )
        ((replaced,),) = inputs.pop("text_replacement_offsets")
        layout = Layout(
            digest=key,
            text=replaced["replacement"],
            length=int((inputs["input_ids"] == self.network.config.image_token_id).sum()),
            grid=tuple(inputs["image_grid_thw"][0].tolist()) if "image_grid_thw" in inputs else (),
        )
        return layout, {name: value for name, value in inputs.items() if name not in _PER_TOKEN}
