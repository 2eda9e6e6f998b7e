"""A loaded model: its network, and how requests become that network's inputs."""

from typing import Any

import torch

from sightjudge.engines.base import EngineSettings
from sightjudge.engines.embedded.chat import Chat
from sightjudge.engines.embedded.files import locate
from sightjudge.engines.embedded.loading import load_network, load_processor, place, quietly
from sightjudge.engines.embedded.memo import Memo
from sightjudge.engines.embedded.prompt import Layout, Prompt
from sightjudge.inputs.images import digest, open_image
from sightjudge.records import Image, InputError, Request, SightjudgeError

Pixels = dict[str, torch.Tensor]
"""An image as the vision tower takes it."""

_PIXEL_BYTES = 128 << 20
_LAYOUTS = 4096
_PER_TOKEN = ("input_ids", "attention_mask", "token_type_ids", "mm_token_type_ids")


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
        self.context: int | None = getattr(text_config, "max_position_embeddings", None)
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
            cause = str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
            raise InputError(
                f"{settings.model} cannot be loaded: {cause}. A judge must be an "
                "image-text-to-text model that transformers supports, with all its files."
            ) from error

    def encode(self, request: Request, answer: str = "") -> Prompt:
        """The request through the chat template, then any `answer` and its end token."""
        layouts = tuple(self._layout(image) for image in request.images)
        (text,), _ = self.processor.get_text_with_replacements(
            [self.chat.render(request)], [layout.text for layout in layouts]
        )
        ids = self.chat.tokens(text)
        written = self.chat.written(answer) if answer else []
        return Prompt(
            ids=(*ids, *written), answer_start=len(ids), images=request.images, layouts=layouts
        )

    def answer_ids(self, answer: str) -> list[int]:
        """The single tokens that spell `answer`. The first is the one the template would use."""
        return self.chat.answer_ids(answer)

    def image_features(self, image: Image) -> torch.Tensor:
        """One row for each of the image's tokens, after the projector."""
        _, pixels = self._process(image)
        output = self.network.get_image_features(**self.on_device(pixels), return_dict=True)
        return torch.cat([rows.flatten(end_dim=-2) for rows in output.pooler_output])

    def on_device(self, inputs: dict[str, torch.Tensor]) -> dict[str, torch.Tensor]:
        """Moves a processor's tensors to where the network is, in its type."""
        weight = self.network.get_input_embeddings().weight
        return {
            name: tensor.to(weight) if tensor.is_floating_point() else tensor.to(weight.device)
            for name, tensor in inputs.items()
        }

    def _layout(self, image: Image) -> Layout:
        return self._layouts.get(digest(image), lambda: self._process(image)[0])

    def _process(self, image: Image) -> tuple[Layout, Pixels]:
        key = digest(image)
        return self._processed.get(key, lambda: self._decode(image, key))

    def _decode(self, image: Image, key: str) -> tuple[Layout, Pixels]:
        inputs = self.processor(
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
