"""Pictures as the pages show them: upright, of modest size, and without their metadata."""

import base64
import hashlib
import io
import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from sightjudge.inputs.images import BadImage, open_image
from sightjudge.records import Image

INLINE_BYTES = 12_000_000
"""The most picture data that a report holds inside. In base64 that still passes as mail."""

_MAX_PIXELS = 1_200_000
_BATCH = 64
_OWN_FILE = re.compile(r"picture-[0-9a-f]{20}\.(png|jpeg)")

PictureView = dict[str, str]
"""A `name`, with the `source` of an img element or the `problem` that left it without one."""


@dataclass(frozen=True, slots=True)
class _Encoded:
    data: bytes
    format: str

    def data_uri(self) -> str:
        return f"data:image/{self.format};base64,{base64.b64encode(self.data).decode()}"

    def save(self, folder: Path) -> str:
        """Writes it into `folder`, and returns its address from beside that folder."""
        name = f"picture-{hashlib.sha256(self.data).hexdigest()[:20]}.{self.format}"
        (folder / name).write_bytes(self.data)
        return f"{quote(folder.name, errors='surrogateescape')}/{name}"


def _encode(image: Image) -> _Encoded | BadImage:
    """PNG keeps a drawing of few colours sharp. Anything else is far smaller as JPEG."""
    try:
        pixels = open_image(image, _MAX_PIXELS)
    except BadImage as problem:
        return problem
    pixels.info = {}
    buffer, format = io.BytesIO(), "png" if pixels.getcolors(128) else "jpeg"
    pixels.save(buffer, format, quality=82)
    return _Encoded(buffer.getvalue(), format)


def _view(image: Image, encoded: _Encoded | BadImage, folder: Path | None) -> PictureView:
    if isinstance(encoded, BadImage):
        return {"name": image.name, "problem": str(encoded)}
    return {"name": image.name, "source": encoded.save(folder) if folder else encoded.data_uri()}


def inline_picture(image: Image) -> PictureView:
    return _view(image, _encode(image), None)


def place_pictures(images: Sequence[Image], folder: Path) -> tuple[list[PictureView], bool]:
    """A view of each image, and whether they went into `folder` for being too large in all."""
    views: list[PictureView] = []
    held: list[tuple[Image, _Encoded | BadImage]] = []
    size = 0
    with ThreadPoolExecutor() as pool:
        for start in range(0, len(images), _BATCH):
            batch = images[start : start + _BATCH]
            for image, encoded in zip(batch, pool.map(_encode, batch), strict=True):
                held.append((image, encoded))
                size += len(encoded.data) if isinstance(encoded, _Encoded) else 0
            if size > INLINE_BYTES:
                folder.mkdir(exist_ok=True)
                views += [_view(*picture, folder) for picture in held]
                held.clear()
    views += [_view(*picture, None) for picture in held]
    return views, size > INLINE_BYTES


def remove_unused_pictures(folder: Path, views: Sequence[PictureView]) -> None:
    """Removes what an earlier report left in `folder`, and nothing of the user's."""
    used = {view.get("source", "").rpartition("/")[2] for view in views}
    for path in list(folder.glob("picture-*")):
        if _OWN_FILE.fullmatch(path.name) and path.name not in used:
            path.unlink()
