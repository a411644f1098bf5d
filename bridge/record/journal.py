"""Writing a record: an append-only, hash-chained journal beside its blobs."""

import contextlib
import hashlib
import json
import logging
import math
import os
import shutil
import threading
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from bridge.errors import RecordError
from bridge.record.blobs import BlobStore
from bridge.record.signing import SigningKey, key_in_environment

log = logging.getLogger(__name__)

FORMAT_VERSION = 1
JOURNAL = "journal.jsonl"
BLOBS = "blobs"
NO_PREVIOUS = "0" * 64
ROOM_FOR_A_RESULT = 16_000_000  # bytes

Entry = dict[str, Any]


def plain(value: Any) -> Any:
    """A value as JSON will give it back, so that an entry's hash is the same when it is read."""
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {plain(str(key)): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else str(value)
    if value is None or isinstance(value, int):
        return value
    if isinstance(value, str | Path):
        return str(value).encode(errors="backslashreplace").decode()
    raise RecordError(f"a {type(value).__name__} cannot be recorded: give numbers, text, lists and mappings")


def canonical(entry: Entry) -> bytes:
    return json.dumps(entry, sort_keys=True, separators=(",", ":"), allow_nan=False).encode()


def hash_of(entry: Entry) -> str:
    return hashlib.sha256(canonical({key: entry[key] for key in entry if key != "hash"})).hexdigest()


class Journal:
    """A new record. A folder that already holds anything is refused.

    It is signed with the key in the file `signing_key`, or else in the one that the environment names, if any.
    """

    def __init__(self, folder: Path, signing_key: str | Path | None = None) -> None:
        signing_key = signing_key or key_in_environment()
        self._key = SigningKey(signing_key) if signing_key else None
        self.folder = folder.absolute()
        self.blobs = BlobStore(self.folder / BLOBS)
        self.head = NO_PREVIOUS
        self.listeners: list[Callable[[Entry], None]] = []
        self.closed = False
        self._count = 0
        self._size = 0
        self._lock = threading.RLock()
        try:
            folder.mkdir(parents=True, exist_ok=True)
            if any(folder.iterdir()):
                raise RecordError(f"{folder} is not empty, and a record is never overwritten: name a new folder")
            (folder / JOURNAL).touch(exist_ok=False)
            self.blobs.folder.mkdir()
            _sync_folder(folder)
        except OSError as error:
            raise RecordError(f"cannot create a record in {folder}: {error.strerror}") from error

    def check_room(self) -> None:
        """Raise unless an action's result could be stored too."""
        try:
            free = shutil.disk_usage(self.blobs.folder).free
        except OSError as error:
            raise RecordError(f"cannot write to {self.blobs.folder}: {error.strerror}") from error
        if free < ROOM_FOR_A_RESULT or not self.blobs.folder.is_dir():
            raise RecordError(f"no room for images in {self.blobs.folder}: {free / 1e6:.0f} MB are free")

    def append(self, kind: str, *, durable: bool = False, **fields: Any) -> None:
        """Add one entry, whole or not at all. `durable` waits until it is on the disk."""
        with self._lock:
            if self.closed:
                raise RecordError("the run is closed, so nothing can be added to it")
            entry = {**plain(fields), "kind": kind, "seq": self._count, "wall_time": time.time(), "prev": self.head}
            if self._key and kind == "start":
                entry["signed_by"] = self._key.public
            entry["hash"] = hash_of(entry)
            try:
                if self._key and kind == "end":  # first, so that a closed record never lacks it
                    self._key.sign(self.folder, entry["hash"])
                self._write(entry, durable)
            except OSError as error:
                raise RecordError(f"cannot write {self.folder / JOURNAL}: {error.strerror}") from error
            for listener in self.listeners:
                try:
                    listener(entry)
                except Exception:
                    log.exception("a listener to the journal raised")

    def _write(self, entry: Entry, durable: bool) -> None:
        line = canonical(entry) + b"\n"
        before = self.head, self._count, self._size, self.closed
        after = entry["hash"], self._count + 1, self._size + len(line), entry["kind"] == "end"
        # Opened anew each time: an open handle would go on writing to a file that was deleted or replaced.
        with (self.folder / JOURNAL).open("r+b", buffering=0) as file:
            if file.seek(0, os.SEEK_END) != self._size:
                raise RecordError(f"{self.folder / JOURNAL} was changed by another program")
            try:
                while line:
                    line = line[file.write(line) :]
                if durable:
                    os.fsync(file.fileno())
                self.head, self._count, self._size, self.closed = after
            except BaseException:
                self.head, self._count, self._size, self.closed = before
                file.truncate(self._size)
                raise


def _sync_folder(folder: Path) -> None:
    """A new file survives a power cut only once its folder is on the disk too. Not every system can do this."""
    with contextlib.suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
