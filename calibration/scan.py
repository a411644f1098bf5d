"""One depth image, prepared for comparing with the table, the arm and other images."""

from collections.abc import Iterable
from functools import cached_property

import cv2
import numpy as np

from bridge.config import CellConfig
from bridge.contract import Observation
from bridge.geometry import Array, invert, transform
from bridge.motion.kinematics import Kinematics
from bridge.perception.view import View

from .capture import robot_of

FINE_INDEPENDENCE = 0.3
SAMPLES_ACROSS = 160  # the grid that an image is thinned to
SMOOTHED = 0.6  # the share of a pixel's noise that smoothing leaves, unless it comes in patches


class Scan:
    """Points are in the optical frame, so that they hold for any pose that the camera is supposed to have."""

    def __init__(self, config: CellConfig, shot: Observation, camera: str) -> None:
        self.camera, self.robot, self.image = camera, robot_of(shot), shot.images[camera]
        self.flange = Kinematics.of(config).flange(self.robot.joints)
        self.mount = self.flange if config.cameras[camera].mount == "flange" else np.eye(4)
        self._view = View(camera, self.image, config.cameras[camera])
        self._stride = stride = max(1, self.image.depth.shape[1] // SAMPLES_ACROSS)
        self._grid = np.s_[stride // 2 :: stride, stride // 2 :: stride]
        self.rays = self._rays(*np.indices(self.image.depth.shape)[:, *self._grid])
        self.grid = self.rays * self._view.smooth_depth[self._grid][..., None]
        self.points = self.grid[self.grid[..., 2] > 0]

    def noise(self, points: Array) -> Array:
        view, depth = self._view, points[:, 2]
        return view.noise(depth) * (1.0 if view.patch_noise else SMOOTHED)

    @cached_property
    def independence(self) -> float:
        """How many independent samples one of `points` is worth: few, where noise comes in patches."""
        view = self._view
        if not view.patch_noise or (plane := view.tiles.find_plane()) is None:
            return FINE_INDEPENDENCE
        return min(FINE_INDEPENDENCE, (self._stride * plane.pixel_noise / (view.tiles.size * plane.tile_noise)) ** 2)

    def measured_towards(self, pose: Array, points: Array) -> Array:
        """What was measured on the ray to each point in base_link. Its z is 0 where nothing was."""
        u, v, depth = (transform(invert(pose), points) @ self.image.intrinsics.T).T
        height, width = self.image.depth.shape
        columns, rows = (np.rint(x / np.maximum(depth, 1e-3)).astype(np.int64) for x in (u, v))
        inside = (depth > 0.01) & (columns >= 0) & (columns < width) & (rows >= 0) & (rows < height)
        return self._rays(rows, columns) * (self._view.smooth_depth[rows * inside, columns * inside] * inside)[:, None]

    @cached_property
    def patches(self) -> Array:
        """For each of `points`, a number for its patch of even colour, or 0 on an edge."""
        edges = cv2.dilate(cv2.Canny(self.image.rgb, 20, 40), np.ones((5, 5), np.uint8))
        labels = cv2.connectedComponents((edges == 0).astype(np.uint8), connectivity=4)[1]
        return labels[self._grid][self.grid[..., 2] > 0]

    @cached_property
    def facets(self) -> tuple[Array, Array]:
        """Points at which the surface is flat, and their normals."""
        centre = self.grid[2:-2, 2:-2]
        right, left, down, up = self.grid[2:-2, 4:], self.grid[2:-2, :-4], self.grid[4:, 2:-2], self.grid[:-4, 2:-2]
        seen = np.min([side[..., 2] for side in (centre, right, left, down, up)], axis=0) > 0
        normals = np.cross((down - up)[seen], (right - left)[seen])
        normals /= np.linalg.norm(normals, axis=1, keepdims=True)
        bends = [((one + other - 2 * centre)[seen] * normals).sum(1) for one, other in ((right, left), (down, up))]
        flat = np.abs(bends).max(0) < 0.001 + 3 * self.noise(centre[seen])
        return centre[seen][flat], normals[flat]

    def _rays(self, rows: Array, columns: Array) -> Array:
        (fx, _, cx), (_, fy, cy), _ = self.image.intrinsics
        return np.stack([(columns - cx) / fx, (rows - cy) / fy, np.ones(rows.shape)], axis=-1)


def scans_of(config: CellConfig, shots: Iterable[Observation]) -> list[list[Scan]]:
    return [[Scan(config, shot, camera) for camera in shot.images] for shot in shots]
