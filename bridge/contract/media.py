"""Arrays inside the contract's models. In JSON an image is a lossless PNG: inline, or a blob's name."""

import base64
import struct
import zlib
from typing import Annotated, Any, Protocol

import numpy as np
from pydantic import PlainSerializer, PlainValidator, SerializationInfo, ValidationInfo, WithJsonSchema

from bridge.geometry import Array

try:
    from isal import isal_zlib
except ImportError:
    isal_zlib = None  # type: ignore[assignment]

PNG_SIGNATURE, GREY, COLOUR, SUB_FILTER = b"\x89PNG\r\n\x1a\n", 0, 2, 1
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


def encode_png(pixels: Array) -> bytes:
    """Encode colour (uint8, H x W x 3) or depth (float32 metres, H x W)."""
    height, width = pixels.shape[:2]
    if pixels.ndim == 2:
        bits, kind, pixels = 16, GREY, np.rint(pixels / DEPTH_UNIT).astype(">u2", order="C").view(np.uint8)
    else:
        bits, kind, pixels = 8, COLOUR, pixels[..., :3].astype(np.uint8, copy=False)
    rows = pixels.reshape(height, -1)
    step, filtered = rows.shape[1] // width, np.empty((height, 1 + rows.shape[1]), np.uint8)
    filtered[:, 0], filtered[:, 1 : 1 + step] = SUB_FILTER, rows[:, :step]
    np.subtract(rows[:, step:], rows[:, :-step], out=filtered[:, 1 + step :])
    header = struct.pack(">IIBBxxx", width, height, bits, kind)
    return PNG_SIGNATURE + _chunk(b"IHDR" + header) + _chunk(b"IDAT" + _deflate(filtered.data)) + _chunk(b"IEND")


def _chunk(named: bytes) -> bytes:
    return struct.pack(">I", len(named) - 4) + named + struct.pack(">I", zlib.crc32(named))


def _deflate(data: memoryview) -> bytes:
    """ISA-L, which no image library uses, is ten times as fast as zlib. Some processors have no build of it."""
    if isal_zlib is not None:
        return isal_zlib.compress(data, 1)
    stream = zlib.compressobj(1, strategy=zlib.Z_RLE)
    return stream.compress(data) + stream.flush()


def decode_png(data: bytes) -> Array:
    import cv2

    pixels = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
    if pixels is None:
        raise ValueError("the data is not a PNG image")
    if pixels.ndim == 2:
        return pixels.astype(np.float32) * DEPTH_UNIT
    return cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB)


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
    png = {"type": "string", "contentEncoding": "base64", "contentMediaType": "image/png"}
    return WithJsonSchema({"type": "object", "format": kind, "properties": {"png": png}})


def _matrix_schema(size: int) -> WithJsonSchema:
    row = {"type": "array", "minItems": size, "maxItems": size, "items": {"type": "number"}}
    return WithJsonSchema({**row, "items": row})


_Png = Annotated[Array, PlainValidator(_read_image), PlainSerializer(_write_image, when_used="json")]
_AS_LISTS = PlainSerializer(lambda matrix: matrix.tolist(), when_used="json")

ColourImage = Annotated[_Png, _png_schema("colour")]
DepthImage = Annotated[_Png, _png_schema("depth")]
Matrix3 = Annotated[Array, _matrix_of(3), _AS_LISTS, _matrix_schema(3)]
Matrix4 = Annotated[Array, _matrix_of(4), _AS_LISTS, _matrix_schema(4)]
