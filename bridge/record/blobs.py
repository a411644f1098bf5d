"""A record's images, each in a file named by its SHA-256."""

import hashlib
import os
import re
from collections import deque
from pathlib import Path

from bridge import png
from bridge.contract.media import from_stored, to_stored
from bridge.errors import RecordError
from bridge.geometry import Array

_BLOB_NAME = re.compile(r"[0-9a-f]{64}\.[a-z0-9]{1,8}")

_recent: deque[tuple[str, Array]] = deque(maxlen=0)  # names, with their pixels as stored


def keep_recent_images(count: int) -> None:
    """For a process that reads its images soon after it stores them. The last so many then need no decoding."""
    global _recent
    _recent = deque(_recent, count)


def blob_name(data: bytes, suffix: str) -> str:
    return f"{hashlib.sha256(data).hexdigest()}.{suffix}"


def blob_in(value: object) -> str | None:
    """The blob that a piece of a result stands for, if it does."""
    named = isinstance(value, dict) and set(value) == {"blob"} and value["blob"]
    return named if isinstance(named, str) else None


class BlobStore:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def put(self, data: bytes, suffix: str) -> str:
        name = blob_name(data, suffix)
        path = self.folder / name
        if not path.exists():
            # Renamed into place, so that a crash cannot leave half a blob under a whole one's name.
            partial = path.with_suffix(f".{os.urandom(4).hex()}.partial")
            try:
                partial.write_bytes(data)
                partial.replace(path)
            finally:
                partial.unlink(missing_ok=True)
        return name

    def get(self, name: str) -> bytes:
        """A blob's bytes, checked against its name."""
        if not isinstance(name, str) or not _BLOB_NAME.fullmatch(name):
            raise RecordError(f"{name!r} is not a blob's name")
        if not (self.folder / name).is_file():
            raise RecordError(f"blob {name} is missing")
        try:
            data = (self.folder / name).read_bytes()
        except OSError as error:
            raise RecordError(f"blob {name} cannot be read ({error.strerror})") from error
        if not name.startswith(hashlib.sha256(data).hexdigest()):
            raise RecordError(f"blob {name} was changed")
        return data

    def put_image(self, pixels: Array) -> str:
        name = self.put(png.encode(stored := to_stored(pixels)), "png")
        _recent.append((name, stored))
        return name

    def get_image(self, name: str) -> Array:
        return from_stored(self.get_stored(name))

    def get_stored(self, name: str) -> Array:
        """An image as the integers that its PNG holds. The file is checked even if they are remembered."""
        data, remembered = self.get(name), dict(_recent.copy()).get(name)
        return png.decode(data) if remembered is None else remembered.copy()
