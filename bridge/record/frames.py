"""Colour frames at a steady rate, stored with the call in which they were taken."""

import io
from dataclasses import dataclass

import numpy as np
from PIL import Image

from bridge.errors import RecordError
from bridge.geometry import Array
from bridge.record.blobs import BlobStore
from bridge.record.journal import Entry

QUALITY = 90  # of the JPEG; these frames are for training, and are never evidence


@dataclass(frozen=True)
class StoredFrames:
    """Every camera's frame of one moment."""

    time: float  # seconds on the cell's clock
    width: float  # of the fingers in metres, which the time series lacks while the arm moves
    blobs: dict[str, str]  # by camera

    def as_entry(self) -> Entry:
        images = {camera: {"blob": name} for camera, name in self.blobs.items()}
        return {"time": self.time, "width": self.width, "images": images}


def store_frame(blobs: BlobStore, rgb: Array) -> str:
    file = io.BytesIO()
    Image.fromarray(rgb).save(file, "JPEG", quality=QUALITY)
    return blobs.put(file.getvalue(), "jpg")


def load_frame(blobs: BlobStore, name: str) -> Array:
    try:
        return np.asarray(Image.open(io.BytesIO(blobs.get(name)), formats=["JPEG"]).convert("RGB"))
    except (OSError, Image.DecompressionBombError) as error:
        raise RecordError(f"blob {name} is not a camera's frame") from error


def frames_of(entry: Entry) -> list[StoredFrames]:
    """Those of a result entry, oldest first."""
    return [
        StoredFrames(each["time"], each["width"], {camera: image["blob"] for camera, image in each["images"].items()})
        for each in entry.get("frames", ())
    ]
