"""How a run folder remembers images: files by path and digest, and inline ones as copies."""

import os
import posixpath
from collections.abc import Iterator
from pathlib import Path
from typing import TypedDict

from sightjudge.inputs.images import BadImage, digest
from sightjudge.records import Image
from sightjudge.runs.storage import read_lines, replacing, scratch_database, to_line

IMAGES = "images"
DIGESTS = "digests.jsonl"

_URL = ("http://", "https://")
_SUFFIXES = {b"\xff\xd8\xff": ".jpg", b"\x89PN": ".png", b"GIF": ".gif", b"RIF": ".webp"}


class StoredImage(TypedDict, total=False):
    name: str
    source: str
    """An absolute path or a URL."""
    copy: str
    """In place of `source`: the name of its copy among the folder's images."""
    digest: str
    """Of its bytes. A URL is known by its address, and an unreadable image has none."""
    problem: str


class ImageIndex:
    """Describes images for a folder. A file is read again only if its size or time has changed."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._known = scratch_database(
            "CREATE TABLE files (path BLOB PRIMARY KEY, stamp TEXT, digest TEXT) WITHOUT ROWID"
        )
        self._known.executemany("INSERT OR REPLACE INTO files VALUES (?, ?, ?)", self._load())
        self._has_news = False

    def _load(self) -> Iterator[tuple[bytes, str, str]]:
        for line in read_lines(self._folder / DIGESTS):
            match line:
                case [str(path), str(stamp), str(found)]:
                    yield os.fsencode(path), stamp, found

    def describe(self, image: Image) -> StoredImage:
        source = image.source
        try:
            if isinstance(source, bytes):
                found = digest(image)
                copy = found + _SUFFIXES.get(source[:3], "")
                return {"name": image.name, "copy": copy, "digest": found}
            found = source if source.lower().startswith(_URL) else self._digest(image, source)
        except BadImage as error:
            where = source if isinstance(source, str) else ""
            return {"name": image.name, "source": where, "problem": str(error)}
        return {"name": image.name, "source": source.replace(os.sep, "/"), "digest": found}

    def _digest(self, image: Image, path: str) -> str:
        try:
            status = os.stat(path)  # noqa: PTH116 (making a Path would take longer than the call)
        except (OSError, ValueError):
            return digest(image)  # It says what is wrong, and how to put it right.
        name, stamp = os.fsencode(path), f"{status.st_size} {status.st_mtime_ns}"
        query = "SELECT digest FROM files WHERE path = ? AND stamp = ?"
        if known := self._known.execute(query, (name, stamp)).fetchone():
            return str(known[0])
        found = digest(image)
        self._known.execute("INSERT OR REPLACE INTO files VALUES (?, ?, ?)", (name, stamp, found))
        self._has_news = True
        return found

    def save(self) -> None:
        """Keeps the digests for the next time."""
        if self._has_news:
            with replacing(self._folder / DIGESTS, sync=False) as file:
                for path, stamp, found in self._known.execute("SELECT * FROM files"):
                    file.write(to_line([os.fsdecode(path), stamp, found]))

    def close(self) -> None:
        self._known.close()


def keep_copy(folder: Path, image: Image, stored: StoredImage) -> None:
    """Writes an inline image into the folder, unless it is there already."""
    if "copy" not in stored or not isinstance(image.source, bytes):
        return
    path = folder / IMAGES / stored["copy"]
    if not path.exists() or path.stat().st_size != len(image.source):
        path.parent.mkdir(exist_ok=True)
        with replacing(path, sync=False) as file:
            file.write(image.source)


def find_image(stored: StoredImage, folder: str, first_folder: str) -> Image:
    """The image as seen from `folder`, which was at `first_folder` when it was described."""
    name = stored["name"]
    if "copy" in stored:
        return Image(str(Path(folder, IMAGES, stored["copy"])), name)
    source = stored["source"]
    if folder != first_folder and source and not source.lower().startswith(_URL):
        moved = posixpath.normpath(f"{folder}/{posixpath.relpath(source, first_folder)}")
        if _has_digest(Image(moved, name), stored.get("digest")):
            return Image(moved, name)
    return Image(source, name)


def _has_digest(image: Image, expected: str | None) -> bool:
    """A file that merely has the right name must not pass for the one that was judged."""
    try:
        return digest(image) == expected
    except BadImage:
        return False
