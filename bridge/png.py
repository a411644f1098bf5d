"""PNG files of 8-bit colour or 16-bit grey, through ISA-L: no image library uses it, and it is ten times as fast."""

import struct
import zlib
from itertools import pairwise

import numpy as np

from bridge.geometry import Array

try:
    from isal import isal_zlib
except ImportError:  # some processors have no build of it
    isal_zlib = None  # type: ignore[assignment]

SIGNATURE = b"\x89PNG\r\n\x1a\n"
HEADER = struct.Struct(">IIBBxxx")  # width, height, bits, colour type
COLOUR, GREY = (8, 2), (16, 0)
PIXEL_BYTES = {COLOUR: 3, GREY: 2}
UP_FILTER = 2  # each row is stored less the one above
HEADER_AT, DATA_AT, AFTER_DATA = 16, 41, 16  # bytes
MAX_PIXELS = 2**26


def encode(pixels: Array) -> bytes:
    """H x W x 3 is colour, and H x W is grey."""
    height, width = pixels.shape[:2]
    kind, stored = (GREY, ">u2") if pixels.ndim == 2 else (COLOUR, "u1")
    rows = np.ascontiguousarray(pixels, stored).view(np.uint8).reshape(height, -1)
    filtered = np.empty((height, 1 + rows.shape[1]), np.uint8)
    filtered[:, 0], filtered[0, 1:] = UP_FILTER, rows[0]
    np.subtract(rows[1:], rows[:-1], out=filtered[1:, 1:])
    return _file(HEADER.pack(width, height, *kind), _deflate(filtered.data))


def decode(data: bytes) -> Array:
    """Any PNG, as `encode` takes its pixels."""
    if (pixels := decode_own(data)) is not None:
        return pixels
    import cv2

    if (pixels := cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)) is None:
        raise ValueError("the data is not a PNG image")
    return pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB)


def decode_own(data: bytes) -> Array | None:
    """The pixels of a whole file that is laid out as `encode` does it, and None for any other."""
    if isal_zlib is None or len(data) <= DATA_AT + AFTER_DATA:
        return None
    width, height, bits, colour_type = HEADER.unpack_from(data, HEADER_AT)
    kind, deflated = (bits, colour_type), data[DATA_AT:-AFTER_DATA]
    if kind not in PIXEL_BYTES or not 0 < width * height <= MAX_PIXELS:
        return None
    if data != _file(HEADER.pack(width, height, *kind), deflated):
        return None
    try:
        inflated = isal_zlib.decompressobj().decompress(deflated, height * (1 + width * PIXEL_BYTES[kind]))
        filtered = np.frombuffer(inflated, np.uint8).reshape(height, 1 + width * PIXEL_BYTES[kind])
    except (isal_zlib.error, ValueError):  # type: ignore[misc]
        return None
    if (filtered[:, 0] != UP_FILTER).any():
        return None
    rows = filtered[:, 1:].copy()
    for above, row in pairwise(rows):  # numpy's cumulative sum would go down one column at a time
        row += above
    return rows.view(">u2") if kind == GREY else rows.reshape(height, width, 3)


def _file(header: bytes, deflated: bytes) -> bytes:
    crc32, parts = (isal_zlib or zlib).crc32, [SIGNATURE]
    for name, body in ((b"IHDR", header), (b"IDAT", deflated), (b"IEND", b"")):
        parts += [len(body).to_bytes(4), name, body, crc32(body, crc32(name)).to_bytes(4)]
    return b"".join(parts)


def _deflate(data: memoryview) -> bytes:
    if isal_zlib is not None:
        return isal_zlib.compress(data, 1)
    stream = zlib.compressobj(1, strategy=zlib.Z_RLE)
    return stream.compress(data) + stream.flush()
