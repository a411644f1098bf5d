"""One depth image, corrected, with an estimate of how far to trust it."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from bridge.config import CameraCalibration, DepthCorrection, Table
from bridge.contract import Image
from bridge.contract.media import MAX_DEPTH
from bridge.geometry import Array, invert, norm, transform
from bridge.perception import depth_kernels
from bridge.perception.depth_fit import terms_of
from bridge.perception.planes import Plane, Tiles

POINT_SPACING = 0.0023
NOISE_FLOOR = 1e-4  # metres: the depth unit
LEAST_NOISE = 3e-4  # inverse metres; less is not worth smoothing or allowing for
LEAST_PATCHES = 5e-4  # inverse metres: more than a renderer leaves, and a fifth of what a stereo camera does
PATCHY = 1.4  # how many times its fine noise a plane's pixels must scatter, for the rest to be taken as patches
EXACT = 3e-5  # metres of noise that no real camera gets down to
PATCH_SIGMAS = 3.8  # of height above the table, which smoothing does not lessen in a patch
_HOLE = 1e4  # stands for the inverse of no depth
FLYING_REACH = 3  # pixels from a step in depth
STEEPEST = 3.2  # the tangent of an angle of incidence from which real cameras give only flying pixels


def plane_of(table: Table) -> Array:
    """The unit normal, and the offset along it."""
    plane = np.array([-table.slope[0], -table.slope[1], 1, table.height])
    return plane / norm(plane[:3])


@dataclass(frozen=True)
class Fault:
    cause: str  # a clause about the camera: "its depth image is empty"
    has_moved: bool = False  # so its colour image misleads too


class View:
    """`image` is as the camera gave it, and `depth` as it should have been. Depths are metres along the axis."""

    def __init__(self, name: str, image: Image, calibration: CameraCalibration) -> None:
        self.name = name
        self.image = image
        self.calibration = calibration
        self.correction = calibration.depth
        self.misfit = 0.0  # the share of the depth by which it missed the table, after its correction
        self.table: Table | None = None  # as measured when this view was checked
        self.fault: Fault | None = None  # why it is not to be relied on; it then sees nothing
        self.eye = image.pose[:3, 3]
        self._projection = image.intrinsics @ invert(image.pose)[:3]

    def checked(
        self,
        correction: DepthCorrection | None,
        patch_noise: float | None,
        table: Table,
        fault: Fault | None,
        misfit: float = 0.0,
    ) -> "View":
        """This image with what a `CameraMonitor` knows of its camera. With no `patch_noise` it measures its own."""
        view = copy.copy(self)
        for derived in ("depth", "smooth_depth", "nearest_depth", "filled_depth"):
            vars(view).pop(derived, None)
        view.correction, view.table, view.fault, view.misfit = correction, table, fault, misfit
        if patch_noise is not None:
            view.patch_noise = patch_noise
        return view

    @cached_property
    def tiles(self) -> Tiles:
        return Tiles(self.image.depth, self.image.intrinsics)

    @cached_property
    def fine_noise(self) -> float:
        """Inverse metres: noise that neighbours 6 pixels apart do not share. Stereo noise is even in inverse depth.

        Inverse depth is linear across any plane, which leaves noise alone in its second differences.
        """
        depth = self.image.depth[::12, ::6]
        inverse = 1 / np.where((depth > 0) & (depth < 1.6), depth, np.nan)
        bends = np.abs(inverse[:, 2:] - 2 * inverse[:, 1:-1] + inverse[:, :-2])
        bends = np.sort(bends[np.isfinite(bends)])
        return float(bends[len(bends) // 2] / 0.6745 / np.sqrt(6)) if len(bends) else 0.0

    @cached_property
    def patch_noise(self) -> float:
        """Inverse metres: the rest of the noise, which comes in patches. Measured on the largest plane in view."""
        plane = self.tiles.find_plane()
        return 0.0 if plane is None else self.patch_noise_on(plane)

    def patch_noise_on(self, plane: Plane) -> float:
        if plane.pixel_noise < PATCHY * max(self.fine_noise, plane.rounding) + LEAST_PATCHES:
            return 0.0
        if plane.pixel_noise * plane.distance**2 < EXACT:  # from close by, rounding alone passes that test
            return 0.0
        return float(np.sqrt(plane.pixel_noise**2 - self.fine_noise**2))

    def noise(self, depth: Array | float) -> Array:
        """One standard deviation of a single pixel's depth."""
        return np.maximum(np.hypot(self.fine_noise, self.patch_noise) * np.square(depth), NOISE_FLOOR / 2)

    def bias(self, depth: Array | float) -> Array:
        """One standard deviation of the error that the correction leaves in depth."""
        return np.multiply(max(0.0 if self.correction is None else self.correction.sigma, self.misfit), depth)

    def misalignment(self, depth: Array | float) -> Array:
        """One standard deviation, along each axis, of the error that calibration leaves in a point."""
        return np.sqrt(self.calibration.position_sigma**2 + np.square(self.calibration.rotation_sigma * depth))

    def tolerance(self, depth: Array | float) -> Array:
        """How far a point of `smooth_depth` may lie from the true surface."""
        error = self.misalignment(depth)
        if self.correction is not None or self.misfit:
            error = np.sqrt(np.square(error) + np.square(self.bias(depth)))
        return 0.001 + 2.0 * self.noise(depth) + 2.0 * error

    @cached_property
    def _ray_steps(self) -> tuple[Array, Array]:
        """The rays' x for each column, and y for each row."""
        (fx, _, cx), (_, fy, cy), _ = self.image.intrinsics
        height, width = self.image.depth.shape
        return ((np.arange(width) - cx) / fx).astype(np.float32), ((np.arange(height) - cy) / fy).astype(np.float32)

    @cached_property
    def depth(self) -> Array:
        depth = np.ascontiguousarray(self.image.depth, np.float32)
        if self.fault is not None:
            return np.zeros_like(depth)
        if self.correction is None:
            return depth
        return depth_kernels.corrected(depth, *self._ray_steps, terms_of(self.correction).astype(np.float32))

    @cached_property
    def smooth_depth(self) -> Array:
        """Depth with noise averaged down, edges kept, and flying pixels dropped."""
        depth = self.depth
        if self.patch_noise:
            depth = self._without_flying_pixels(depth)
        if self.fine_noise < LEAST_NOISE:
            return depth
        with np.errstate(divide="ignore"):
            inverse = np.minimum(1 / depth, _HOLE).ravel()
        for stride in (1, depth.shape[1]):
            inverse = depth_kernels.smoothed_along(inverse, stride, 7.5 * self.fine_noise)
        return cv2.threshold(1 / inverse.reshape(depth.shape), 2 / _HOLE, 0, cv2.THRESH_TOZERO)[1]

    def _without_flying_pixels(self, depth: Array) -> Array:
        """Next neighbours show a small step, and those further off a large one that has holes in it."""
        solid, kept = np.where(depth > 0, depth, np.float32(MAX_DEPTH)), depth
        for radius in (1, FLYING_REACH):
            window, steepest = np.ones((2 * radius + 1,) * 2, np.uint8), radius * STEEPEST / self.image.intrinsics[0, 0]
            ends = cv2.erode(solid, window), cv2.dilate(depth, window)
            kept = depth_kernels.without_flying_pixels(kept, *ends, steepest, self.fine_noise * radius / 2)
        return kept

    def beside(self, points: Array, others: Array) -> Array:
        """Which points appear so near to one of the others that they may be its flying pixels."""
        marked = np.zeros(self.image.depth.shape, np.uint8)
        marked[self.locate(others)[:2]] = 1
        return cv2.dilate(marked, np.ones((2 * FLYING_REACH + 3,) * 2, np.uint8))[self.locate(points)[:2]] > 0

    @cached_property
    def nearest_depth(self) -> Array:
        """The least depth round each pixel, or 0 near a hole: space in front of it is surely free."""
        return cv2.erode(self.smooth_depth, np.ones((3, 3), np.uint8))

    @cached_property
    def filled_depth(self) -> Array:
        """Depth with small holes filled from the surface behind them."""
        depth = self.smooth_depth
        return cv2.copyTo(depth, (depth > 0).view(np.uint8), cv2.dilate(depth, np.ones((5, 5), np.uint8)))

    def locate(self, points: Array) -> tuple[Array, Array, Array, Array]:
        """Each point's pixel row and column, its depth, and whether it is in the image."""
        return depth_kernels.project(np.ascontiguousarray(points, float), self._projection, *self.image.depth.shape)

    def depth_beyond(self, points: Array, depth_image: Array) -> tuple[Array, Array]:
        """How far the seen surface lies behind each point (NaN if none is seen), and the tolerance on that."""
        rows, columns, depth, inside = self.locate(points)
        measured = depth_image[rows, columns]
        return np.where(inside & (measured > 0), measured - depth, np.nan), self.tolerance(depth)

    def sees_through(self, points: Array, slack: Array | float = 0.0) -> Array:
        """Whether each point is in free space, and would be even if it were `slack` metres off."""
        beyond, tolerance = self.depth_beyond(points, self.nearest_depth)
        through = beyond > tolerance + slack
        if np.any(slack):
            for sideways in (*self.image.pose[:3, :2].T, *-self.image.pose[:3, :2].T):
                moved = (points + np.outer(slack, sideways))[through]
                through[through] = self.depth_beyond(moved, self.nearest_depth)[0] > tolerance[through]
        return through

    def surface_towards(self, points: Array) -> Array:
        """Where the ray to each point meets the seen surface; NaN if it meets none."""
        rows, columns, depth, inside = self.locate(points)
        measured = self.smooth_depth[rows, columns]
        return self.eye + (points - self.eye) * np.where(inside & (measured > 0), measured / depth, np.nan)[:, None]

    def sees_surface_at(self, points: Array) -> Array:
        beyond, tolerance = self.depth_beyond(points, self.smooth_depth)
        return np.abs(beyond) <= tolerance + 0.002

    def points(self, plane: Array, reach: float) -> tuple[Array, Array, Array]:
        """Positions, colours and tolerances of the pixels that stand clear above a plane (normal, offset)."""
        depth, pose, (across, down) = self.smooth_depth, self.image.pose, self._ray_steps
        height, ranges = plane[:3] @ self.eye - plane[3], np.arange(0.005, MAX_DEPTH, 0.01)
        # An error along a ray moves a point of the plane up by the eye's height over the range.
        in_patches = abs(height) * np.hypot(PATCH_SIGMAS * self.patch_noise * ranges, 2 * self.bias(1.0))
        least = np.maximum(0.0005 + 0.75 * self.tolerance(ranges), in_patches).clip(0.0015)
        local = np.append(plane[:3] @ pose[:3, :3], height).astype(np.float32)
        pixels = depth_kernels.raised_pixels(
            depth, across, down, local, least, POINT_SPACING * self.image.intrinsics[0, 0]
        )
        rows, columns = np.divmod(pixels, depth.shape[1])
        ranges = depth.take(pixels).astype(float)
        positions = transform(pose, np.column_stack([across[columns] * ranges, down[rows] * ranges, ranges]))
        near = np.flatnonzero(np.einsum("ij,ij->i", positions, positions) < reach**2)
        return (
            positions.take(near, 0),
            self.image.rgb.reshape(-1, 3).take(pixels[near], 0),
            self.tolerance(ranges[near]),
        )


def sight(views: Sequence[View], points: Array, slack: Array | float = 0.0) -> tuple[Array, Array]:
    """For each point: does a camera see a surface there while none sees through it, and does one see through?"""
    present, absent = np.zeros((2, len(points)), bool)
    for view in views:
        present |= view.sees_surface_at(points)
        absent |= view.sees_through(points, slack)
    return present & ~absent, absent
