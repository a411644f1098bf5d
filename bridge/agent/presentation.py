"""Results as a model reads them: short JSON, and colour images with captions."""

import base64
import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from pydantic import BaseModel

from bridge.contract import Observation, Result
from bridge.contract.media import encode_png
from bridge.geometry import Array

DECIMALS = 4  # a tenth of a millimetre
READING_DECIMALS = 7  # a number with no more was rounded by its tool, as an instrument's reading is, and stays whole
IMAGE_BYTES = 720_000  # for all images of one message: in base64 they stay under the 1 MiB that MCP clients accept


@dataclass(frozen=True)
class Picture:
    caption: str
    rgb: Array = field(repr=False)


def observation_in(result: Result) -> Observation | None:
    return result if isinstance(result, Observation) else getattr(result, "observation", None)


def summarise(result: Result) -> dict[str, Any]:
    """A result without its arrays and empty fields, and with rounded numbers."""
    first = {name: getattr(result, name) for name in ("id", "status", "code", "message")}
    return {**first, **_brief(result)}


def as_text(data: object) -> str:
    return json.dumps(data, ensure_ascii=False, separators=(",", ":"))


def camera_pictures(seen: Observation) -> list[Picture]:
    return [
        Picture(f"{seen.id}, camera {name}, {image.rgb.shape[1]} x {image.rgb.shape[0]}", image.rgb)
        for name, image in seen.images.items()
    ]


def own_pictures(result: Result) -> list[Picture]:
    """The colour images among a result's own fields, such as a mark's overlay."""
    return [
        Picture(f"{result.id}, {name}", value)
        for name, value in result
        if isinstance(value, np.ndarray) and value.ndim == 3 and value.dtype == np.uint8
    ]


def encode(pictures: Sequence[Picture]) -> list[tuple[str, str]]:
    """Each picture's media type and base64 data. The size never changes, since models answer in its pixels."""
    encoded = (_compress(picture.rgb, IMAGE_BYTES // len(pictures)) for picture in pictures)
    return [(kind, base64.b64encode(data).decode()) for kind, data in encoded]


def _compress(rgb: Array, max_bytes: int) -> tuple[str, bytes]:
    import cv2

    if len(data := encode_png(rgb)) <= max_bytes:
        return "image/png", data
    for quality in (92, 75, 50, 25):
        data = cv2.imencode(".jpg", rgb[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()
        if len(data) <= max_bytes:
            break
    return "image/jpeg", data


def _brief(value: Any) -> Any:
    if isinstance(value, BaseModel):
        fields = {name: _brief(inner) for name, inner in value if name != "images"}
        if isinstance(value, Observation):
            fields["cameras"] = list(value.images)
        return {name: inner for name, inner in fields.items() if inner is not None and inner != []}
    if isinstance(value, np.ndarray | np.generic):
        return _brief(value.tolist()) if value.size <= 16 else None
    if isinstance(value, Mapping):
        return {str(key): _brief(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [_brief(inner) for inner in value]
    if isinstance(value, float):
        is_reading = round(value, READING_DECIMALS) == value
        return (value if is_reading else round(value, DECIMALS)) + 0.0 if math.isfinite(value) else None
    return value if value is None or isinstance(value, str | int) else str(value)
