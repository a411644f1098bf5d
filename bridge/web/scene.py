"""The planning scene, small enough to send several times a second."""

import base64
import math
import zlib
from typing import Any

import numpy as np

from bridge.gate.gate import Gate
from bridge.geometry import Array
from bridge.motion.shapes import fixed_shape, pack

MAX_POINTS = 40_000
MAX_ATTACHED = 2_000
REACH = 30.0  # metres that millimetres in 16 bits can hold


def scene_of(gate: Gate, known_cloud: str | None) -> dict[str, Any]:
    """In base_link. A shape is a row: its pose's top three rows, half size and rounding radius, in metres.

    Points are 16-bit millimetres in base64. The cloud is left out if `known_cloud` is still its version.
    """
    view, config = gate.scene_view(), gate.config
    points = _millimetres(_thinned(view.points, MAX_POINTS))
    version = str(zlib.crc32(points))
    colours = _thinned(view.colours, MAX_POINTS).astype(np.uint8).tobytes()
    return {
        "robot": view.shapes.round(4).tolist(),
        "fixtures": pack([fixed_shape(box) for box in config.fixtures])[:, :16].tolist(),
        "keep_out": pack([fixed_shape(box) for box in config.keep_out])[:, :16].tolist(),
        "parts": view.parts,
        "table": config.table.height,
        "attached": _text(_millimetres(_thinned(view.attached, MAX_ATTACHED))),
        "version": version,
        "cloud": None if version == known_cloud else {"points": _text(points), "colours": _text(colours)},
    }


def _thinned(rows: Array, most: int) -> Array:
    return rows[:: math.ceil(len(rows) / most) or 1]


def _millimetres(points: Array) -> bytes:
    return np.rint(1000 * np.clip(points, -REACH, REACH)).astype("<i2").tobytes()


def _text(data: bytes) -> str:
    return base64.b64encode(data).decode()
