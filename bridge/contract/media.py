"""Arrays inside the contract's models. In JSON an image is a lossless PNG: inline, or a blob's name."""

import base64
from typing import Annotated, Any, Protocol

import numpy as np
from pydantic import PlainSerializer, PlainValidator, SerializationInfo, ValidationInfo, WithJsonSchema

from bridge import png
from bridge.geometry import Array

DEPTH_UNIT = np.float32(1e-4)  # metres per step of a 16-bit depth PNG
MAX_DEPTH = 6.5


class ImageStore(Protocol):
    """Pass one as pydantic's `context` to keep images out of the JSON."""

    def put_image(self, pixels: Array) -> str: ...

    def get_image(self, name: str) -> Array: ...


def quantise_depth(depth: Array) -> Array:
    """Round depth to what a PNG holds, so that the record has exactly what the agent saw."""
    steps = np.rint(depth / DEPTH_UNIT, dtype=np.float32)
    steps[~((depth > 0) & (depth < MAX_DEPTH))] = 0
    return steps * DEPTH_UNIT


def to_stored(pixels: Array) -> Array:
    """Colour (uint8, H x W x 3) or depth (float32 metres, H x W) as the integers that a PNG holds, in a new array."""
    return np.rint(pixels / DEPTH_UNIT).astype(np.uint16) if pixels.ndim == 2 else pixels[..., :3].astype(np.uint8)


def from_stored(stored: Array) -> Array:
    return np.multiply(stored, DEPTH_UNIT, dtype=np.float32) if stored.ndim == 2 else stored


def encode_png(pixels: Array) -> bytes:
    """Encode colour (uint8, H x W x 3) or depth (float32 metres, H x W)."""
    return png.encode(to_stored(pixels))


def decode_png(data: bytes) -> Array:
    return from_stored(png.decode(data))


def _read_image(value: Any, info: ValidationInfo) -> Array:
    if isinstance(value, np.ndarray):
        return value
    if isinstance(value, dict) and "png" in value:
        return decode_png(base64.b64decode(value["png"]))
    if isinstance(value, dict) and "blob" in value and info.context is not None:
        return info.context.get_image(value["blob"])
    raise ValueError("expected an array, an inline PNG, or a blob with its store")


def _write_image(pixels: Array, info: SerializationInfo) -> dict[str, str]:
    if info.context is not None:
        return {"blob": info.context.put_image(pixels)}
    return {"png": base64.b64encode(encode_png(pixels)).decode()}


def _matrix_of(size: int) -> PlainValidator:
    def read(value: Any) -> Array:
        try:
            matrix = np.array(value, dtype=float)
        except (TypeError, ValueError):
            matrix = np.empty(0)
        if matrix.shape != (size, size) or not np.isfinite(matrix).all():
            raise ValueError(f"must be a {size} x {size} matrix of finite numbers")
        return matrix

    return PlainValidator(read)


def _png_schema(kind: str) -> WithJsonSchema:
    text = {"type": "string", "contentEncoding": "base64", "contentMediaType": "image/png"}
    return WithJsonSchema({"type": "object", "format": kind, "properties": {"png": text}})


def _matrix_schema(size: int) -> WithJsonSchema:
    row = {"type": "array", "minItems": size, "maxItems": size, "items": {"type": "number"}}
    return WithJsonSchema({**row, "items": row})


_Png = Annotated[Array, PlainValidator(_read_image), PlainSerializer(_write_image, when_used="json")]
_AS_LISTS = PlainSerializer(lambda matrix: matrix.tolist(), when_used="json")

ColourImage = Annotated[_Png, _png_schema("colour")]
DepthImage = Annotated[_Png, _png_schema("depth")]
Matrix3 = Annotated[Array, _matrix_of(3), _AS_LISTS, _matrix_schema(3)]
Matrix4 = Annotated[Array, _matrix_of(4), _AS_LISTS, _matrix_schema(4)]
