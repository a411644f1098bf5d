"""The two surfaces whose shape is known, as one raw depth image shows them: the table and the arm."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bridge.config import CellConfig, DepthCorrection, Table
from bridge.contract import RobotState
from bridge.geometry import UP, Array, norm
from bridge.motion.kinematics import Kinematics
from bridge.perception.depth_fit import Samples, Sighting, depth_terms, terms_of
from bridge.perception.planes import Plane
from bridge.perception.view import View, plane_of

LOW = 0.025  # metres above the table; another camera that sees more there may be looking at something in between
LEAST_COVER = 0.0008  # metres
LEAST_MISFIT = 0.0002  # metres
FEWEST_TILES, FEWEST_ARM_SAMPLES = 20, 30
ARM_ROWS = 60  # of rays that are cast at the arm's meshes
OFF_THE_ARM = 0.03  # the share of its distance by which a sample misses it altogether
CLEARLY = 1.2  # times better that the arm must fit one pose of a camera than another


def samples_of(view: View, plane: Plane, rays: Array, depth: Array, per_tile: float = 1.0) -> Samples:
    """Raw depths, weighed by the noise that was measured on a plane."""
    half_view = np.array(view.image.depth.shape[::-1]) / 2 / np.diag(view.image.intrinsics)[:2]
    noise, patchy = plane.tile_noise * np.sqrt(per_tile), view.patch_noise_on(plane) > 0
    return Samples(view.name, view.image.pose, rays, depth, noise, plane.pixel_noise, half_view, patchy)


def _as_seen(view: View, table: Table) -> tuple[Array, float]:
    """The table in the form of a plane's coefficients, and the metres that the camera is above it."""
    world = plane_of(table)
    height = float(world[:3] @ view.eye - world[3])
    return -world[:3] @ view.image.pose[:3, :3] / max(height, 1e-3), height


@dataclass(frozen=True)
class TableInView:
    """A plane that faces as the table does. It may be something that covers the table."""

    view: View
    plane: Plane
    expected: Array  # the table, in the form of the plane's coefficients

    @staticmethod
    def find(view: View, table: Table) -> "TableInView | None":
        expected, height = _as_seen(view, table)
        plane = view.tiles.find_plane(expected) if height > 0.02 else None
        return None if plane is None else TableInView(view, plane, expected)

    @property
    def scale(self) -> float:
        """Its distance over the table's."""
        return self.plane.distance * norm(self.expected)

    @cached_property
    def samples(self) -> Samples:
        tiles, members = self.view.tiles, self.plane.members
        return samples_of(self.view, self.plane, tiles.rays[members], 1 / tiles.inverse[members])

    @cached_property
    def places(self) -> Array:
        """Where its tiles' rays meet the table, in base_link."""
        rays = self.samples.rays
        return self.view.eye + (rays / np.maximum(rays @ self.expected, 0.01)[:, None]) @ self.view.image.pose[:3, :3].T

    def sighting(self, filed: Table) -> Sighting:
        return self.samples.on_table(filed)

    def misfit(self, table: Table, correction: DepthCorrection | None) -> float:
        """The share of the depth, as a root mean square, by which this plane misses the table once it is corrected.

        It is 0 if the error of the camera's calibration explains as much.
        """
        rays, (expected, height) = self.samples.rays, _as_seen(self.view, table)
        depth = 1 / (self.view.tiles.inverse - self.plane.residuals)[self.plane.members]
        if correction is not None:
            depth = depth + depth_terms(rays, depth) @ terms_of(correction)
        misfit = float(np.sqrt(np.mean((depth * (rays @ expected) - 1) ** 2)))
        return misfit if misfit * height > LEAST_MISFIT + 1.5 * self.view.misalignment(height) else 0.0

    def heights_at(self, places: Array) -> Array:
        """Metres above its own plane of what this camera sees towards places on the table; NaN if nothing low."""
        tiles, (rows, columns, depth, inside) = self.view.tiles, self.view.locate(places)
        index = np.minimum(rows // tiles.size, tiles.shape[0] - 1) * tiles.shape[1]
        index += np.minimum(columns // tiles.size, tiles.shape[1] - 1)
        heights = self.plane.residuals[index] * depth * self.plane.distance
        return np.where(inside & (np.abs(heights) < LOW), heights, np.nan)

    def is_covered(self, others: Sequence["TableInView"]) -> bool:
        """Whether another camera sees something thin on the table where this plane is, as a mat or a tray's floor."""
        for other in others:
            heights = np.sort(other.heights_at(self.places))
            count = np.count_nonzero(np.isfinite(heights))
            if count >= max(FEWEST_TILES, len(heights) / 4) and heights[int(0.3 * count)] > LEAST_COVER:
                return True
        return False

    def is_seen_bare(self, others: Sequence["TableInView"]) -> bool:
        return any(np.isfinite(other.heights_at(self.places)).mean() > 0.5 for other in others)

    def is_contradicted(self, others: Sequence["TableInView"]) -> bool:
        """Whether other cameras see bare table along its rays, and nothing where it puts the plane."""
        points = self.samples.points
        is_in_the_air = any(
            other.view.sees_through(points, np.full(len(points), 0.01)).mean() > 0.5 for other in others
        )
        return self.is_seen_bare(others) and (self.scale > 1 or is_in_the_air)

    def is_truly_tilted(self, slopes: Array, others: Sequence["TableInView"]) -> bool:
        """Whether what it shows with these slopes may be an object that lies so, and not the camera's own tilt."""
        shares = []
        for other in others:
            heights = other.heights_at(self.places)
            if np.count_nonzero(seen := np.isfinite(heights)) >= max(FEWEST_TILES, len(heights) / 4):
                ramp = (self.places[seen, :2] - self.places[seen, :2].mean(0)) @ slopes
                shares.append(ramp @ heights[seen] / (ramp @ ramp))
        return max(shares) > 0.4 if shares else bool(np.ptp(self.places[:, :2], axis=0).max() < 0.5)


def _ray_grid(view: View, rows: int) -> tuple[Array, int]:
    """Rays in base_link through about so many rows of pixels, and the pixels between two of them."""
    stride = max(1, view.image.depth.shape[0] // rows)
    pixels = np.moveaxis(np.indices(view.image.depth[::stride, ::stride].shape)[::-1], 0, -1) * stride
    return view.image.rays(pixels), stride


def arm_shows_turn(view: View, config: CellConfig, robot: RobotState, tilt: Array) -> bool | None:
    """Whether the robot has turned as the table has, by the rotation vector `tilt` in base_link.

    Warped depth tilts the table just as a turn does, but it moves no outline. None if the image does not tell.
    """
    from bridge.perception.robot_surface import visible_points

    tool, grid = Kinematics.of(config).pose(robot.joints), _ray_grid(view, 2 * ARM_ROWS)[0]
    offsets = visible_points(config, robot, tool, view.eye, grid) - view.eye

    def mismatch(turn: Array) -> float:
        rows, columns, true, inside = view.locate(view.eye + offsets + np.cross(turn, offsets))
        ratios = (view.image.depth[rows, columns] / true)[inside]
        if len(ratios := ratios[ratios > 0]) < 4 * FEWEST_ARM_SAMPLES:
            return np.inf
        return float(np.mean(np.minimum(np.abs(ratios - np.median(ratios)) / OFF_THE_ARM, 1) ** 2))

    if (steady := mismatch(np.zeros(3))) == np.inf:
        return None
    distance = float(np.median(np.linalg.norm(offsets, axis=1)))
    slack = min(1.5 * float(view.misalignment(distance)) / distance / norm(tilt), 1.0)
    steady = min(steady, mismatch(slack * tilt))
    # The table does not show how far the camera has also turned about the vertical.
    swings = np.linspace(-3, 3, 25) * norm(tilt) if view.calibration.mount == "base" else np.zeros(1)
    turned = min(mismatch(tilt + swing * UP) for swing in swings)
    return None if max(steady, turned) < CLEARLY * min(steady, turned) or min(steady, turned) > 0.5 else turned < steady


def arm_in_view(view: View, config: CellConfig, robot: RobotState, plane: Plane) -> tuple[float, Sighting] | None:
    """The measured distance of the arm over its true one, and a sighting of it. None if too little of it is seen.

    `plane` is one that this camera's noise was measured on.
    """
    from bridge.perception.robot_surface import visible_surface  # loads the meshes, which exact cameras never need

    grid, stride = _ray_grid(view, ARM_ROWS)
    surface = visible_surface(config, robot, Kinematics.of(config).pose(robot.joints), view.eye, grid)
    rows, columns, true, _ = view.locate(surface.points)
    measured = view.image.depth[rows, columns].astype(float)
    if np.count_nonzero(measured) < FEWEST_ARM_SAMPLES:
        return None
    scale = float(np.median((measured / true)[measured > 0]))
    keep = np.abs(measured / scale - true) < 0.003 + 3 * (plane.pixel_noise * scale * true**2 + view.misalignment(true))
    if np.count_nonzero(keep) < max(FEWEST_ARM_SAMPLES, np.count_nonzero(measured) / 2):
        return None
    rays = (surface.points[keep] - view.eye) @ view.image.pose[:3, :3] / true[keep, None]
    samples = samples_of(view, plane, rays, measured[keep], (view.tiles.size / stride) ** 2)
    return scale, samples.on_surface(surface.points[keep], surface.normals[keep])
