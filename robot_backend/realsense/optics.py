"""From a device's raw colour and depth to one pinhole image, by the device's own calibration."""

import math
from typing import Any

import cv2
import numpy as np
from scipy.interpolate import RectBivariateSpline

from bridge.compiled import kernel
from bridge.geometry import Array
from bridge.ports import Frame

from .bus import rs
from .camera_info import CameraInfo

GRID = 25  # points each way at which librealsense is asked about the lens
HALF_PIXEL = 0.55  # a little over a half, so that noise opens no cracks between neighbours


class Optics:
    """The image is the colour camera's, without its distortion."""

    def __init__(self, colour: Any, depth: Any, depth_to_colour: Any, lens: CameraInfo | None = None) -> None:
        """librealsense's `intrinsics` of the two streams, and their `extrinsics`. `lens` replaces `colour`'s."""
        if lens is None:
            self._intrinsics = np.array([[colour.fx, 0, colour.ppx], [0, colour.fy, colour.ppy], [0, 0, 1]])
            self._undistortion = _undistortion_map(colour) if any(colour.coeffs) else None
        else:
            self._intrinsics, self._undistortion = lens.intrinsics, lens.undistortion_map()
        self._shape = colour.height, colour.width
        # A D400's depth is rectified on the device, so it has no distortion.
        depth_intrinsics = np.array([[depth.fx, 0, depth.ppx], [0, depth.fy, depth.ppy], [0, 0, 1]])
        rotation = np.reshape(depth_to_colour.rotation, (3, 3), order="F")
        self._homography = self._intrinsics @ rotation @ np.linalg.inv(depth_intrinsics)
        self._shift = self._intrinsics @ depth_to_colour.translation
        self._reach = HALF_PIXEL * (np.diag(self._intrinsics)[:2] / (depth.fx, depth.fy)).max()

    def frame(self, rgb: Array, steps: Array | None, depth_unit: float) -> Frame:
        """Without `steps` it has no depth anywhere."""
        depth = np.zeros(self._shape, np.float32)
        if steps is not None:
            _register(steps, depth_unit, self._homography, self._shift, self._reach, depth)
        rgb = rgb.copy() if self._undistortion is None else cv2.remap(rgb, self._undistortion, None, cv2.INTER_LINEAR)
        return Frame(rgb, depth, self._intrinsics.copy())


def _undistortion_map(lens: Any) -> Array:
    """Where each pinhole pixel lies in the raw image. librealsense projects, so any of its lens models will do."""
    rows, columns = np.linspace(0, lens.height - 1, GRID), np.linspace(0, lens.width - 1, GRID)
    rays = [[(u - lens.ppx) / lens.fx, (v - lens.ppy) / lens.fy, 1.0] for v in rows for u in columns]
    raw = np.reshape([rs.rs2_project_point_to_pixel(lens, ray) for ray in rays], (GRID, GRID, 2))
    every = np.arange(lens.height), np.arange(lens.width)
    return np.dstack([RectBivariateSpline(rows, columns, raw[..., axis])(*every) for axis in (0, 1)]).astype(np.float32)


@kernel
def _register(steps: Array, unit: float, homography: Array, shift: Array, reach: float, depth: Array) -> None:
    """Each depth pixel fills the colour pixels whose centres it covers, unless something nearer does.

    `rs.align` keeps the depth sensor's own z, and rounds each pixel outwards, which both cost millimetres.
    """
    height, width = depth.shape
    h = homography
    for row in range(steps.shape[0]):
        for column in range(steps.shape[1]):
            measured = steps[row, column] * unit
            z = (h[2, 0] * column + h[2, 1] * row + h[2, 2]) * measured + shift[2]
            if measured == 0 or z <= 0:
                continue
            u = ((h[0, 0] * column + h[0, 1] * row + h[0, 2]) * measured + shift[0]) / z
            v = ((h[1, 0] * column + h[1, 1] * row + h[1, 2]) * measured + shift[1]) / z
            for y in range(max(math.ceil(v - reach), 0), min(math.floor(v + reach) + 1, height)):
                for x in range(max(math.ceil(u - reach), 0), min(math.floor(u + reach) + 1, width)):
                    if depth[y, x] == 0 or z < depth[y, x]:
                        depth[y, x] = z
