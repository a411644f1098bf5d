"""From pixels to points in base_link: on a surface by depth, or in free space by two views."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bridge.codes import Code
from bridge.contract.base import Pixel
from bridge.errors import CannotDo
from bridge.geometry import Array, norm, unit
from bridge.perception.view import FLYING_REACH, STEEPEST, View

WINDOW_RADII, WIDE_RADII = (6, 4, 3, 2, 1), (20, 12)
PIXELS_PER_NOISE_SAMPLE = 14  # stereo noise is shared by neighbouring pixels
SHARED_IN_WINDOW = 0.8  # of the variance of noise in patches
COVERAGE = 2.5  # standard deviations along each axis for 95% of errors in three dimensions
MAX_RAY_GAP = 0.02
MIN_RAY_ANGLE = np.radians(5)


@dataclass(frozen=True)
class Located:
    position: Array
    normal: Array | None
    uncertainty: float


def require_in_image(view: View, pixel: Pixel) -> tuple[int, int]:
    """The row and column that a pixel falls in."""
    height, width = view.depth.shape
    column, row = (int(np.floor(coordinate + 0.5)) for coordinate in pixel)
    if not (0 <= column < width and 0 <= row < height):
        raise CannotDo(
            Code.BAD_REQUEST,
            f"Pixel ({pixel[0]:g}, {pixel[1]:g}) is outside the {view.name} image: u runs from 0 to "
            f"{width - 1} and v from 0 to {height - 1}.",
        )
    return row, column


def require_sound(view: View) -> None:
    if view.fault is not None:
        code = Code.STALE_EVIDENCE if view.fault.has_moved else Code.NO_DEPTH
        raise CannotDo(code, f"The {view.name} camera cannot be relied on: {view.fault.cause}. Other cameras may do.")


def locate_on_surface(view: View, pixel: Pixel) -> Located:
    """Fit the largest patch round the pixel that is flat within the image's own noise."""
    row, column = require_in_image(view, pixel)
    require_sound(view)
    depth = float(view.depth[row, column])
    if depth <= 0:
        raise CannotDo(
            Code.NO_DEPTH,
            f"The {view.name} camera has no depth at ({pixel[0]:g}, {pixel[1]:g}): it may be an edge, too "
            "close or too far. Mark nearer the middle of the surface, use another camera, or give a second view.",
        )
    noise = float(view.noise(depth))
    patches = view.patch_noise * depth**2  # which a window is too small to average out
    for radius in WINDOW_RADII:
        plane, residual, count = _fit_plane(view, pixel, row, column, radius)
        flat = residual * depth**2 <= 1.15 * np.sqrt(noise**2 - SHARED_IN_WINDOW * patches**2) + 1e-4
        if flat:
            break
    if flat:
        averaged = min(1.0, PIXELS_PER_NOISE_SAMPLE / count)
        depth, noise = 1 / plane[2], np.sqrt(averaged * max(noise**2 - patches**2, 0) + patches**2)
    if flat and patches and radius == WINDOW_RADII[0]:
        plane = _widest_plane(view, pixel, row, column, plane)
    if patches:
        noise = np.hypot(noise, _flying(view, row, column, depth))
    # Inverse depth is linear in the pixel across a plane, and its coefficients give the normal.
    normal = view.image.pose[:3, :3] @ view.image.intrinsics.T @ (*plane[:2], plane[2] - plane[:2] @ pixel)
    ray = view.image.rays(pixel)
    uncertainty = np.hypot(2 * np.hypot(noise, view.bias(depth)) * norm(ray), COVERAGE * view.misalignment(depth))
    return Located(view.eye + depth * ray, -unit(normal), max(float(uncertainty), 3e-4))


def _flying(view: View, row: int, column: int, depth: float) -> float:
    """Metres by which a real camera may have drawn this depth towards the other side of a step beside it."""
    top, left = max(row - FLYING_REACH, 0), max(column - FLYING_REACH, 0)
    window = view.depth[top : row + FLYING_REACH + 1, left : column + FLYING_REACH + 1]
    nearest, furthest = float(window[window > 0].min()), float(window.max())
    if furthest - nearest < FLYING_REACH * STEEPEST * depth / view.image.intrinsics[0, 0] + 4 * view.noise(depth):
        return 0.0
    return max(min(depth - nearest, furthest - depth), 0.0)


def _widest_plane(view: View, pixel: Pixel, row: int, column: int, plane: Array) -> Array:
    """Noise in patches tilts a small window's plane, so the normal is taken from a wider one if that is flat too."""
    for radius in WIDE_RADII:
        wider, residual, _ = _fit_plane(view, pixel, row, column, radius)
        if residual <= 0.8 * float(view.noise(1.0)):
            return wider
    return plane


def _fit_plane(view: View, pixel: Pixel, row: int, column: int, radius: int) -> tuple[Array, float, int]:
    """Inverse depth as a u + b v + c about the pixel; its residual; and how many pixels it rests on."""
    top, left = max(row - radius, 0), max(column - radius, 0)
    patch = view.depth[top : row + radius + 1, left : column + radius + 1].astype(float)
    centre = float(view.depth[row, column])
    u, v = np.meshgrid(np.arange(patch.shape[1]) + left - pixel[0], np.arange(patch.shape[0]) + top - pixel[1])
    # Leave out what lies across a step: no surface that returns depth is steeper than this.
    slope = 4 * centre / view.image.intrinsics[0, 0]
    near = (patch > 0) & (np.abs(patch - centre) <= 4 * view.noise(centre) + slope * (np.hypot(u, v) + 0.5))
    design = np.column_stack([u[near], v[near], np.ones(near.sum())])
    plane, _, rank, _ = np.linalg.lstsq(design, 1 / patch[near], rcond=None)
    if rank < 3 or len(design) < 5:
        return np.array([0, 0, 1 / centre]), np.inf, 1
    return plane, float(np.std(design @ plane - 1 / patch[near])), len(design)


def triangulate(views: Sequence[View], pixels: Sequence[Pixel]) -> Located:
    """The point where two cameras' rays pass closest."""
    for view, pixel in zip(views, pixels, strict=True):
        require_in_image(view, pixel)
        if view.fault is not None and view.fault.has_moved:
            require_sound(view)
    eyes = np.array([view.eye for view in views])
    rays = np.array([unit(view.image.rays(pixel)) for view, pixel in zip(views, pixels, strict=True)])
    sine = norm(np.cross(rays[0], rays[1]))
    if sine < np.sin(MIN_RAY_ANGLE):
        raise CannotDo(Code.NO_DEPTH, "The two rays are nearly parallel. Use cameras that are further apart.")
    ranges = np.linalg.lstsq(np.column_stack([rays[0], -rays[1]]), eyes[1] - eyes[0], rcond=None)[0]
    ends = eyes + ranges[:, None] * rays
    gap = norm(ends[0] - ends[1])
    if ranges.min() <= 0 or gap > MAX_RAY_GAP:
        miss = "meet behind a camera" if ranges.min() <= 0 else f"miss each other by {gap * 1000:.0f} mm"
        raise CannotDo(Code.BAD_REQUEST, f"The two rays {miss}: the pixels do not show the same point.")
    sigma = max(
        float(np.hypot(0.5 * distance / view.image.intrinsics[0, 0], view.misalignment(distance)))
        for view, distance in zip(views, ranges, strict=True)
    )
    return Located(ends.mean(0), None, float(np.hypot(COVERAGE * sigma / sine, gap / 2)))
