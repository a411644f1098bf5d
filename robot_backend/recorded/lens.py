"""A camera's intrinsics, as the common tools write them, and frames made from raw images with them."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import yaml

from bridge.errors import ArmbridgeError
from bridge.geometry import Array
from bridge.ports import Frame
from bridge.text import read_text

MAX_FILE_SIZE = 100_000  # bytes
MAX_PIXELS = 4096 * 2160
MATRIX_KEYS = ("camera_matrix", "k", "cam_k", "intrinsic_matrix", "intrinsics")
CENTRE_KEYS = (("cx", "cy"), ("ppx", "ppy"), ("x_offset", "y_offset"))
DISTORTION_KEYS = ("distortion_coefficients", "d", "coeffs")


@dataclass(frozen=True)
class Lens:
    matrix: Array
    distortion: Array  # OpenCV's coefficients

    def frame(self, rgb: Array, depth: Array, depth_unit: float | None, source: str) -> Frame:
        """From colour and depth aligned to it. With no unit, whole numbers are millimetres and others metres."""
        (height, width), (cx, cy) = rgb.shape[:2], self.matrix[:2, 2]
        if depth.ndim != 2 or depth.dtype.itemsize < 2 or depth.dtype.kind not in "uif":
            raise ArmbridgeError(f"{source} is not depth: it must have one channel of 16-bit or floating-point numbers")
        if depth.shape != (height, width):
            raise ArmbridgeError(
                f"{source} is {depth.shape[1]} x {depth.shape[0]} and its colour image {width} x {height}: "
                "depth must be aligned to colour"
            )
        if height * width > MAX_PIXELS:
            raise ArmbridgeError(f"{source} is {width} x {height}; the most is {MAX_PIXELS} pixels")
        if min(self.matrix[0, 0], self.matrix[1, 1]) <= 0 or max(abs(cx / width - 0.5), abs(cy / height - 0.5)) > 0.15:
            raise ArmbridgeError(
                f"the intrinsics are not those of a {width} x {height} image such as {source}: "
                f"the focal length is {self.matrix[0, 0]:g} and the centre ({cx:g}, {cy:g})"
            )
        unit = depth_unit or (1.0 if depth.dtype.kind == "f" else 0.001)
        metres = np.nan_to_num(depth.astype(np.float32) * np.float32(unit), posinf=0, neginf=0)
        if self.distortion.any():
            u, v = cv2.initUndistortRectifyMap(
                self.matrix, self.distortion, np.eye(3), self.matrix, (width, height), cv2.CV_32FC1
            )
            rgb, metres = cv2.remap(rgb, u, v, cv2.INTER_LINEAR), cv2.remap(metres, u, v, cv2.INTER_NEAREST)
        return Frame(np.ascontiguousarray(rgb), metres, self.matrix)


def read_lens(path: Path) -> Lens:
    """From JSON or YAML: fx, fy, cx and cy, a ROS camera_info, or a matrix as Open3D and BOP write it."""
    text = read_text(path, "intrinsics file", MAX_FILE_SIZE)
    try:
        content = json.loads(text) if path.suffix.lower() == ".json" else next(yaml.safe_load_all(text), None)
    except (ValueError, yaml.YAMLError, RecursionError) as error:
        raise ArmbridgeError(f"intrinsics file {path} cannot be parsed: {' '.join(str(error).split()):.200}") from error
    fields = {str(key).lower(): value for key, value in content.items()} if isinstance(content, dict) else {}
    try:
        matrix = _matrix(fields)
        distortion = next((_numbers(fields[key]) for key in DISTORTION_KEYS if key in fields), np.zeros(0))
    except (TypeError, ValueError, KeyError) as error:
        raise ArmbridgeError(
            f"intrinsics file {path} must hold the numbers fx, fy, cx and cy, or a 3 x 3 camera_matrix"
        ) from error
    return lens_of(matrix, distortion, str(fields.get("distortion_model", "")), f"intrinsics file {path}")


def lens_of(matrix: Array, distortion: Array, model: str, source: str) -> Lens:
    if distortion.any() and (model in ("equidistant", "fisheye") or len(distortion) not in (4, 5, 8)):
        raise ArmbridgeError(f"{source} has a lens model other than plumb_bob or rational_polynomial")
    return Lens(matrix, distortion)


def _matrix(fields: dict[str, Any]) -> Array:
    for key in MATRIX_KEYS:
        if key in fields:
            matrix = _numbers(fields[key]).reshape(3, 3)
            return matrix.T.copy() if matrix[2, 0] else matrix  # Open3D writes columns
    centre = next((keys for keys in CENTRE_KEYS if keys[0] in fields), CENTRE_KEYS[0])
    fx, fy, cx, cy = _numbers([fields[key] for key in ("fx", "fy", *centre)])
    return np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]])


def _numbers(value: Any) -> Array:
    """Rows are flattened by hand: numpy would expand YAML's nested aliases without end."""
    rows = value["data"] if isinstance(value, dict) else value
    numbers = np.array([float(item) for row in rows[:16] for item in (row[:16] if isinstance(row, list) else [row])])
    if not np.isfinite(numbers).all():
        raise ValueError("not finite")
    return numbers
