"""A request as the network reads it."""

from dataclasses import dataclass

from sightjudge.records import Image


@dataclass(frozen=True, slots=True, kw_only=True)
class Layout:
    """The room that an image takes in a prompt."""

    digest: str
    text: str
    """What replaces the image's placeholder."""
    length: int
    """How many of its tokens are filled with the image's features."""
    grid: tuple[int, ...] = ()
    """Its frames, rows and columns of patches, for a model whose positions follow them."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Prompt:
    """The tokens of a request, and in training those of its answer."""

    ids: tuple[int, ...]
    answer_start: int
    """Where the answer begins in `ids`, or would."""
    text: str = ""
    """The request as the chat template renders it."""
    images: tuple[Image, ...] = ()
    layouts: tuple[Layout, ...] = ()
    """One for each image, if the model can be packed."""

    @property
    def wanted(self) -> range:
        """The positions that predict the answer's tokens, or with no answer its first token."""
        return range(self.answer_start - 1, max(self.answer_start, len(self.ids) - 1))
