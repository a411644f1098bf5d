"""The table as one depth image shows it, and the image's noise as measured on it.

Inverse depth is linear in the pixel across any plane, and stereo noise is even in it, so all is in inverse metres.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from bridge.geometry import Array, norm

TILES_DOWN, SAMPLES_DOWN_A_TILE = 20, 6
LEAST_SHARE = 0.12  # of the tiles, for a plane to count
MAX_TILT = np.radians(12)  # from the plane that is expected
NEARBY = 0.08  # the share of the expected plane's distance within which one is preferred
UNDERCUT = 0.03  # inverse metres behind a plane in which tiles count against it: nothing lies just below a table
LEAST_NOISE = 1e-4
FEWEST_INNER = 30  # tiles with the plane all round them, for noise to be measured on those alone
_TRIPLES = np.random.default_rng(0).random((48, 3))


def quadratic(rays: Array) -> Array:
    """The terms 1, x, y, xx, xy, yy of N rays (x, y, 1)."""
    x, y = rays[:, 0], rays[:, 1]
    return np.array([np.ones(len(rays)), x, y, x * x, x * y, y * y]).T


@dataclass(frozen=True)
class Plane:
    coefficients: Array  # inverse depth is this times the ray: the normal, away from the camera, over the distance
    members: Array  # which tiles lie on it
    residuals: Array  # for every tile, how much nearer it is than the plane with the image's warp; NaN if it is empty
    pixel_noise: float  # one standard deviation of a pixel
    tile_noise: float  # what a tile's would be if its neighbours' errors were not alike: it weighs a tile in a fit
    rounding: float  # the part of a pixel's noise that comes of depth in whole millimetres

    @property
    def distance(self) -> float:
        return 1 / norm(self.coefficients)


class Tiles:
    """An image's mean ray and inverse depth in squares of about the size of its noise's patches."""

    def __init__(self, depth: Array, intrinsics: Array) -> None:
        self._step = step = max(1, depth.shape[0] // (TILES_DOWN * SAMPLES_DOWN_A_TILE))
        self._count = count = max(1, min(SAMPLES_DOWN_A_TILE, depth.shape[0] // TILES_DOWN))
        self.size = step * count
        self.shape = rows, columns = depth.shape[0] // self.size, depth.shape[1] // self.size
        samples = depth[: rows * self.size : step, : columns * self.size : step].copy()  # read the image once
        seen = (samples > 0).astype(np.float32)
        millimetres = samples[::8, ::8] * 1000
        self._depth_step = 0.001 if np.abs(millimetres - np.rint(millimetres)).max(initial=0) < 0.01 else 0.0
        self._inverse = seen / np.maximum(samples, np.float32(1e-6))
        self._x = ((np.arange(columns * count) * step - intrinsics[0, 2]) / intrinsics[0, 0]).astype(np.float32)
        self._y = ((np.arange(rows * count) * step - intrinsics[1, 2]) / intrinsics[1, 1]).astype(np.float32)
        share, x, y, inverse = (
            cv2.resize(values, (columns, rows), interpolation=cv2.INTER_AREA).ravel().astype(float)
            for values in (seen, seen * self._x, seen * self._y[:, None], self._inverse)
        )
        self.filled = share > 0.4
        share = np.where(self.filled, share, np.nan)
        self.rays, self.inverse = np.column_stack([x / share, y / share, np.ones(len(x))]), inverse / share

    @cached_property
    def _roughness(self) -> float:
        """A first guess at a tile's noise, from the smoother triples of tiles: objects only add to it."""
        grid = self.inverse.reshape(self.shape)
        bends = np.abs(grid[:, 2:] - 2 * grid[:, 1:-1] + grid[:, :-2])
        bends = np.sort(bends[np.isfinite(bends)])
        return max(float(bends[len(bends) // 3]) / 0.43 / np.sqrt(6), LEAST_NOISE) if len(bends) else LEAST_NOISE

    def find_plane(self, expected: Array | None = None) -> Plane | None:
        """The plane that most tiles lie on and few lie just behind. Given one, only planes that face as it does."""
        rays, inverse = self.rays[self.filled], self.inverse[self.filled]
        fewest = max(LEAST_SHARE * len(self.filled), 12)
        if len(rays) < fewest:
            return None
        triples = (_TRIPLES * len(rays)).astype(int)
        triples = triples[np.abs(np.linalg.det(rays[triples])) > 1e-3]
        planes = np.linalg.solve(rays[triples], inverse[triples][..., None])[..., 0]
        if expected is not None:
            facing = planes @ expected > np.cos(MAX_TILT) * norm(expected) * np.linalg.norm(planes, axis=1)
            planes = np.vstack([expected, planes[facing]])
        residuals, gate = inverse - planes @ rays.T, 3 * self._roughness
        support = np.count_nonzero(np.abs(residuals) < gate, axis=1)
        scores = support - 3 * np.count_nonzero((residuals < -1.5 * gate) & (residuals > -UNDERCUT - gate), axis=1)
        if expected is not None:
            scores += 4 * len(rays) * (np.abs(np.linalg.norm(planes, axis=1) / norm(expected) - 1) < NEARBY)
        if not (enough := np.flatnonzero(support >= fewest)).size:
            return None
        return self._refined(planes[enough[np.argmax(scores[enough])]], gate, fewest)

    def _refined(self, plane: Array, gate: float, fewest: float) -> Plane | None:
        terms, residuals = quadratic(self.rays), self.inverse - self.rays @ plane
        for count in (3, 6, 6):
            if np.count_nonzero(members := np.abs(residuals) < gate) < fewest:
                return None
            design = terms[members, :count]
            surface = np.linalg.solve(design.T @ design + 1e-9 * np.eye(count), design.T @ self.inverse[members])
            residuals = self.inverse - terms[:, :count] @ surface
            gate = 3.2 * max(1.25 * float(np.abs(residuals[members]).sum()) / len(design), LEAST_NOISE)
        rays = self.rays[members]
        plane = np.linalg.solve(rays.T @ rays + 1e-9 * np.eye(3), rays.T @ self.inverse[members])
        grid = np.where(members, residuals, 0).reshape(self.shape)
        # The sum of a tile's covariances with its neighbours. The fit has taken up some of it.
        shared = np.sum(grid * cv2.boxFilter(grid, -1, (5, 5), normalize=False, borderType=cv2.BORDER_CONSTANT))
        tile_noise = np.sqrt(1.5 * max(shared, np.sum(grid**2)) / len(rays))
        rounding = self._depth_step / np.sqrt(12) * np.sqrt(np.mean(self.inverse[members] ** 4))
        pixel_noise = self._pixel_noise(members, surface)
        # Rounding makes stripes, which are alike over more tiles than are asked.
        return Plane(plane, members, residuals, pixel_noise, max(tile_noise, 2 * rounding, LEAST_NOISE), rounding)

    def _pixel_noise(self, members: Array, surface: Array) -> float:
        inner = cv2.erode(members.reshape(self.shape).astype(np.uint8), np.ones((3, 3), np.uint8)).ravel() > 0
        if inner.sum() >= FEWEST_INNER:  # stereo blurs an object into the table round it
            members = inner
        tile_rows, tile_columns = np.divmod(np.flatnonzero(members), self.shape[1])
        picks = np.array([[1], [2]]) * self._count // 3
        rows, columns = (tile_rows * self._count + picks).ravel(), (tile_columns * self._count + picks).ravel()
        inverse = self._inverse[rows, columns]
        errors = np.abs(inverse - quadratic(np.column_stack([self._x[columns], self._y[rows]])) @ surface)[inverse > 0]
        if len(errors := np.sort(errors)) == 0:
            return 0.0
        errors = errors[errors <= 3 * (errors[len(errors) // 2] + errors[(len(errors) - 1) // 2])]  # six medians
        return math.sqrt(errors @ errors / len(errors))
