"""The bytes of an image, from wherever it is, and their digest."""

import hashlib
import os
import stat
import threading
import time
from collections import OrderedDict
from functools import lru_cache

from sightjudge.inputs.limits import MAX_IMAGE_BYTES, MB
from sightjudge.records import Image

_DOWNLOAD_SECONDS = 60
_RETRY_WAITS = (0.5, 2.0)
_RECENT_BYTES = 16 * MB

_Version = tuple[str, int, int]
"""A path with its size and time, or a URL with zeros."""


class BadImage(Exception):
    """An image that cannot be judged. It fails its own rows, and the message names it."""

    @classmethod
    def of(cls, name: str, cause: str) -> "BadImage":
        return cls(f'image "{name}" {cause}')


class _Unreadable(Exception):
    """The cause of a `BadImage`, from code that does not know the image's name."""


class _Recent:
    """The files read last, so that a digest and the call that follows it share one read."""

    def __init__(self) -> None:
        self._files: OrderedDict[_Version, bytes] = OrderedDict()
        self._size = 0
        self._lock = threading.Lock()

    def read(self, version: _Version) -> bytes:
        if (data := self._files.get(version)) is not None:
            return data
        data = _download(version[0]) if is_url(version[0]) else _read_file(version[0])
        with self._lock:
            if version not in self._files:
                self._files[version] = data
                self._size += len(data)
            while self._size > _RECENT_BYTES and len(self._files) > 1:
                self._size -= len(self._files.popitem(last=False)[1])
        return data


_recent = _Recent()
_TOO_LARGE = f"is larger than the limit of {MAX_IMAGE_BYTES // MB} MB. Scale it down."


def is_url(text: str) -> bool:
    return text[:8].lower().startswith(("http://", "https://"))


def read_bytes(image: Image) -> bytes:
    """The image's file, as it is."""
    if isinstance(image.source, bytes):
        if len(image.source) > MAX_IMAGE_BYTES:
            raise BadImage.of(image.name, _TOO_LARGE)
        return image.source
    try:
        return _recent.read(_version(image.source))
    except _Unreadable as error:
        raise BadImage.of(image.name, str(error)) from None


def read_if_small(image: Image) -> bytes | None:
    """The image's file, if it is on this machine and under 1 MB."""
    if isinstance(image.source, bytes):
        return image.source if len(image.source) < MB else None
    try:
        _, size, _ = version = _version(image.source)
        return _recent.read(version) if 0 < size < MB else None
    except _Unreadable:
        return None


def digest(image: Image) -> str:
    """The SHA-256 of the image's bytes. A file's is reused while its size and time hold."""
    if isinstance(image.source, bytes):
        return hashlib.sha256(read_bytes(image)).hexdigest()
    try:
        return _digest(_version(image.source))
    except _Unreadable as error:
        raise BadImage.of(image.name, str(error)) from None


@lru_cache(maxsize=16_384)
def _digest(version: _Version) -> str:
    return hashlib.sha256(_recent.read(version)).hexdigest()


def _version(source: str) -> _Version:
    if is_url(source):
        return source, 0, 0
    try:
        status = os.stat(source)  # noqa: PTH116 - several times cheaper than a Path
    except (FileNotFoundError, NotADirectoryError):
        raise _Unreadable(
            f"does not exist at {source}. Paths are relative to the table's file; "
            "correct the path or pass --image-root."
        ) from None
    except OSError as error:
        raise _Unreadable(f"cannot be read: {error.strerror}.") from None
    except ValueError:
        raise _Unreadable("is not a valid path.") from None
    if not stat.S_ISREG(status.st_mode):
        raise _Unreadable("is not a file. Give the path of the image itself.")
    if status.st_size > MAX_IMAGE_BYTES:
        raise _Unreadable(_TOO_LARGE)
    return source, status.st_size, status.st_mtime_ns


def _read_file(path: str) -> bytes:
    try:
        with open(path, "rb", buffering=0) as file:  # noqa: PTH123 - as above
            return file.read()
    except OSError as error:
        raise _Unreadable(f"cannot be read: {error.strerror}.") from None


def _download(url: str) -> bytes:
    from http.client import HTTPException
    from urllib.error import HTTPError

    waits = list(_RETRY_WAITS)
    while True:
        try:
            return _fetch(url)
        except HTTPError as error:
            error.close()
            cause, may_pass = f"HTTP {error.code}", error.code in (408, 429) or error.code >= 500
        except (OSError, HTTPException, ValueError) as error:
            cause = str(getattr(error, "reason", error))
            may_pass = isinstance(error, ConnectionError)
        if not (may_pass and waits):
            raise _Unreadable(f"could not be downloaded: {cause}.")
        time.sleep(waits.pop(0))


def _fetch(url: str) -> bytes:
    from urllib.parse import quote
    from urllib.request import Request, build_opener

    request = Request(quote(url, safe="%/:=&?~#+!$,;'@()*[]"), headers={"User-Agent": "sightjudge"})
    deadline = time.monotonic() + _DOWNLOAD_SECONDS
    data = bytearray()
    with build_opener().open(request, timeout=_DOWNLOAD_SECONDS / 2) as response:
        announced = int(response.headers.get("Content-Length") or 0)
        while max(announced, len(data)) <= MAX_IMAGE_BYTES and (chunk := response.read1(MB)):
            data += chunk
            if time.monotonic() > deadline:
                raise TimeoutError(f"it took over {_DOWNLOAD_SECONDS} seconds")
    if max(announced, len(data)) > MAX_IMAGE_BYTES:
        raise _Unreadable(_TOO_LARGE)
    if len(data) < announced:
        raise ConnectionError("the connection was dropped")
    return bytes(data)
