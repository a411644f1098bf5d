"""One depth image, corrected, with an estimate of how far to trust it."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import cv2
import numpy as np

from bridge.config import CameraCalibration, DepthCorrection, Table
from bridge.contract import Image
from bridge.geometry import Array, invert, norm
from bridge.motion.kernel_aids import plain
from bridge.perception import depth_kernels
from bridge.perception.depth_fit import terms_of
from bridge.perception.depth_kernels import HOLE, NEAREST, RADIUS, SMOOTH
from bridge.perception.planes import Plane, Tiles

POINT_SPACING = 0.0023
NOISE_FLOOR = 1e-4  # metres: the depth unit
LEAST_NOISE = 3e-4  # inverse metres; less is not worth smoothing or allowing for
LEAST_PATCHES = 5e-4  # inverse metres: more than a renderer leaves, and a fifth of what a stereo camera does
PATCHY = 1.4  # how many times its fine noise a plane's pixels must scatter, for the rest to be taken as patches
EXACT = 3e-5  # metres of noise that no real camera gets down to
PATCH_SIGMAS = 3.8  # of height above the table, which smoothing does not lessen in a patch
FLYING_REACH = RADIUS  # pixels from a step in depth
_NO_ERRORS = 0.0, 0.0, 0.0, 0.0, 0.0
STEEPEST = 3.2  # the tangent of an angle of incidence from which real cameras give only flying pixels


def plane_of(table: Table) -> Array:
    """The unit normal, and the offset along it."""
    plane = np.array([-table.slope[0], -table.slope[1], 1, table.height])
    return plane / norm(plane[:3])


@dataclass(frozen=True)
class Fault:
    cause: str  # a clause about the camera: "its depth image is empty"
    has_moved: bool = False  # so its colour image misleads too


@cache
def _strides(count: int) -> Array:
    """For each number up to a count, bit n - 1 says whether n divides it, for n up to 4."""
    return ((np.arange(count)[:, None] % np.arange(1, 5) == 0) @ (1, 2, 4, 8)).astype(np.uint8)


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
        self._projection = tuple((image.intrinsics @ invert(image.pose)[:3]).ravel().tolist())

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
        for derived in ("depth", "smooth_depth", "nearest_depth", "filled_depth", "_errors"):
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
        base, noise, least_noise, squared_shift, squared_share = self._errors
        squared = np.square(depth)
        return base + np.maximum(noise * squared, least_noise) + np.sqrt(squared_shift + squared_share * squared)

    @cached_property
    def _errors(self) -> depth_kernels.Errors:
        """A tolerance is a millimetre, twice the noise, and twice what misalignment and bias come to together."""
        shift, turn = self.calibration.position_sigma, self.calibration.rotation_sigma
        noise = float(np.hypot(self.fine_noise, self.patch_noise))
        return 0.001, 2 * noise, NOISE_FLOOR, 4.0 * shift**2, 4 * (turn**2 + float(self.bias(1.0)) ** 2)

    @cached_property
    def _ray_steps(self) -> tuple[Array, Array]:
        """The rays' x for each column, and y for each row."""
        (fx, _, cx), (_, fy, cy), _ = self.image.intrinsics
        height, width = self.image.depth.shape
        return ((np.arange(width) - cx) / fx).astype(np.float32), ((np.arange(height) - cy) / fy).astype(np.float32)

    @cached_property
    def depth(self) -> Array:
        depth = plain(self.image.depth, np.float32)
        if self.fault is not None:
            return np.zeros_like(depth)
        if self.correction is None:
            return depth
        true = np.empty_like(depth)
        depth_kernels.correct(depth, *self._ray_steps, terms_of(self.correction).astype(np.float32), true)
        return true

    @cached_property
    def smooth_depth(self) -> Array:
        """Depth with noise averaged down, edges kept, and flying pixels dropped."""
        depth, width = self.depth, self.depth.shape[1] + 2 * RADIUS
        if self.patch_noise:
            lines, kept = np.zeros((4, width), np.float32), np.empty_like(depth)
            lines[:2] = HOLE
            depth_kernels.drop_flying_pixels(
                depth, STEEPEST / self.image.intrinsics[0, 0], self.fine_noise / 2, lines, kept
            )
            depth = kept
        if self.fine_noise < LEAST_NOISE:
            return depth
        smooth = np.empty_like(depth)
        depth_kernels.smooth(depth, np.float32((7.5 * self.fine_noise) ** 2), np.full((9, width), HOLE), smooth)
        return smooth

    def beside(self, pixels: Array, others: Array) -> Array:
        """Which pixels are so near to one of the others that they may be its flying pixels. Both are flat indices."""
        marked = np.zeros(self.image.depth.shape, np.uint8)
        marked.ravel()[others] = 1
        return cv2.dilate(marked, np.ones((2 * FLYING_REACH + 3,) * 2, np.uint8)).take(pixels) > 0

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
        (rows, columns), (depths, _) = self._project(points, _NO_ERRORS)
        return np.maximum(rows, 0, dtype=np.int64), columns.astype(np.int64), depths, rows >= 0

    def _project(self, points: Array, errors: depth_kernels.Errors) -> tuple[Array, Array]:
        (height, width), count = self.image.depth.shape, len(points)
        pixels, found = np.empty((2, count), np.int32), np.empty((2, count))
        depth_kernels.project(plain(points).reshape(3 * count), self._projection, height, width, errors, pixels, found)
        return pixels, found

    def depth_beyond(self, points: Array, reading: int = SMOOTH) -> tuple[Array, Array]:
        """How far the seen surface lies behind each point (NaN if none is seen), and the tolerance on that.

        FILLED and NEAREST read the image as `filled_depth` and `nearest_depth` have it, without making those.
        """
        pixels, (beyond, tolerance) = self._project(points, self._errors)
        depth_kernels.measure_beyond(self.smooth_depth, pixels, reading, beyond)
        return beyond, tolerance

    def sees_through(self, points: Array, slack: Array | float = 0.0) -> Array:
        """Whether each point is in free space, and would be even if it were `slack` metres off."""
        beyond, tolerance = self.depth_beyond(points, NEAREST)
        through = beyond > tolerance + slack
        if np.any(slack) and through.any():
            slack = np.broadcast_to(slack, len(points))
            for sideways in (*self.image.pose[:3, :2].T, *-self.image.pose[:3, :2].T):
                rows = np.flatnonzero(through)
                moved = points[rows] + np.outer(slack[rows], sideways)
                through[rows] = self.depth_beyond(moved, NEAREST)[0] > tolerance[rows]
        return through

    def surface_towards(self, points: Array) -> Array:
        """Where the ray to each point meets the seen surface; NaN if it meets none."""
        rows, columns, depth, inside = self.locate(points)
        measured = self.smooth_depth[rows, columns]
        return self.eye + (points - self.eye) * np.where(inside & (measured > 0), measured / depth, np.nan)[:, None]

    def sees_surface_at(self, points: Array) -> Array:
        beyond, tolerance = self.depth_beyond(points)
        return np.abs(beyond) <= tolerance + 0.002

    def raised(self, plane: Array, reach: float) -> tuple[Array, Array, Array]:
        """The pixels that stand clear above a plane (normal, offset), within `reach` metres of the base.

        Returns their flat indices, their positions in base_link, and their tolerances.
        """
        depth, pose, height = self.smooth_depth, self.image.pose, plane[:3] @ self.eye - plane[3]
        # Raised means by 1.5 mm, by 0.5 mm and most of the tolerance, and by what patches of noise and a bias could
        # do: an error along a ray moves a point of the plane up by the eye's height over the range.
        in_patches = np.square([height * PATCH_SIGMAS * self.patch_noise, height * 2 * self.bias(1.0)])
        limits = 0.0015, 0.0005, 0.75, *in_patches, POINT_SPACING * self.image.intrinsics[0, 0], reach**2
        local, errors, limits = (
            tuple(np.array(each, np.float32)) for each in ([*plane[:3] @ pose[:3, :3], height], self._errors, limits)
        )
        found = np.empty(depth.size, np.int32), np.empty((depth.size, 3)), np.empty(depth.size)
        scratch = _strides(max(depth.shape)), np.empty(depth.shape[1], np.uint8)
        placing = tuple(pose[:3].astype(float).ravel().tolist())
        count = depth_kernels.raise_points(depth, *self._ray_steps, placing, local, errors, limits, *scratch, *found)
        return found[0][:count], found[1][:count], found[2][:count]


def sight(views: Sequence[View], points: Array, slack: Array | float = 0.0) -> tuple[Array, Array]:
    """For each point: does a camera see a surface there while none sees through it, and does one see through?"""
    present, absent = np.zeros((2, len(points)), bool)
    for view in views:
        present |= view.sees_surface_at(points)
        absent |= view.sees_through(points, slack)
    return present & ~absent, absent
