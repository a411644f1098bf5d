"""Comparing what was recorded with what happened this time. There is no tolerance."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from bridge.contract.media import decode_png, encode_png
from bridge.errors import RecordError
from bridge.geometry import Array
from bridge.record.blobs import BlobStore, blob_in, blob_name

# Compared first, because they say more than the numbers that follow from them.
TELLING = ("result", "status", "code", "message")


@dataclass(frozen=True)
class Difference:
    entry: int  # its place in the journal
    id: str  # the call's id, or "start" or "end"
    field: str
    detail: str

    def __str__(self) -> str:
        return f"{self.id} (entry {self.entry}) differs in {self.field}: {self.detail}"


class Comparison:
    """An `ImageStore` that keeps one call's new images in memory, and compares them with a record's."""

    def __init__(self, recorded: BlobStore) -> None:
        self._recorded = recorded
        self._images: dict[str, bytes] = {}

    def put(self, data: bytes, suffix: str) -> str:
        self._images[name := blob_name(data, suffix)] = data
        return name

    def put_image(self, pixels: Array) -> str:
        return self.put(encode_png(pixels), "png")

    def get_image(self, name: str) -> Array:
        return decode_png(self._images[name])

    def differences(self, recorded: Any, replayed: Any, field: str = "") -> Iterator[tuple[str, str]]:
        """Each field that differs, with how."""
        if recorded == replayed:
            return
        if (old := blob_in(recorded)) and (new := blob_in(replayed)):
            if not new.endswith(".png"):
                yield field, "the samples differ"
            elif detail := self._compare_pixels(old, new):
                yield field, detail
        elif isinstance(recorded, dict) and isinstance(replayed, dict):
            keys = recorded.keys() | replayed.keys()
            for key in [*(key for key in TELLING if key in keys), *sorted(keys - set(TELLING))]:
                yield from self.differences(recorded.get(key), replayed.get(key), f"{field}.{key}".lstrip("."))
        elif isinstance(recorded, list) and isinstance(replayed, list) and len(recorded) == len(replayed):
            for index, pair in enumerate(zip(recorded, replayed, strict=True)):
                yield from self.differences(pair[0], pair[1], f"{field}[{index}]")
        else:
            yield field, f"recorded {recorded!r:.200}, replayed {replayed!r:.200}"

    def _compare_pixels(self, recorded: str, replayed: str) -> str | None:
        """Another PNG encoder may store the same pixels as other bytes."""
        try:
            old, new = self._recorded.get_image(recorded), self.get_image(replayed)
        except RecordError as error:
            return str(error)
        if old.shape != new.shape:
            return f"recorded an image of {old.shape}, replayed one of {new.shape}"
        change = np.abs(np.atleast_3d(old).astype(float) - np.atleast_3d(new)).max(2)
        return f"{np.count_nonzero(change)} pixels differ, by up to {change.max():.3g}" if change.any() else None
