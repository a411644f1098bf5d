"""Where depth alone puts the cameras and the gripper: on the arm's shape, level with the table, and on each other.

Every comparison is a distance along a surface's normal. Each kind counts for only so many independent
samples, however many pixels it has, because depth errors are shared between pixels.
"""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from bridge.config import CellConfig
from bridge.geometry import UP, Array, invert, transform, unit
from bridge.motion.kinematics import Kinematics
from bridge.motion.robot import RobotVolume
from bridge.perception.robot_surface import Surface, visible_surface

from .bundle import nudged
from .scan import Scan

# Metres within which to match, at each step.
COARSE = (0.15, 0.1, 0.1, 0.07, 0.07, 0.05, 0.05, 0.035, 0.035, 0.025, 0.025, 0.015, 0.015)
FINE = (0.015, 0.01, 0.007, 0.004, 0.003, 0.003)
REACH = 1.2  # metres from the base within which the table is trusted to be flat
SURFACE_ERROR = 0.0005  # metres, of the meshes and the table
WORTH = {"arm": 200, "table": 400, "objects": 30, "level": 10}  # independent samples
COVERED = 0.012  # metres: a flat object lower than this passes for the table
TABLE_TILT = np.radians(0.04)  # how well its slope is known
MAT = 0.006  # metres: how much the table's apparent height says, as something flat may cover it


@dataclass(frozen=True)
class Fit:
    """Of the robot's surface that a camera should see: how many samples, and the shares met and seen through."""

    samples: int
    met: float
    missed: float


class Alignment:
    """Six unknowns for each camera, six for the gripper and two for the table's slope, each with a prior."""

    def __init__(
        self, config: CellConfig, shots: Sequence[Sequence[Scan]], camera_sigma: Sequence[float], tool_sigma: Array
    ) -> None:
        self.config, self.shots = config, shots
        self.scans = [scan for shot in shots for scan in shot]
        self.columns = {name: slice(6 * index, 6 * index + 6) for index, name in enumerate(config.cameras)}
        self.tool_columns = slice(-8, -2)
        cameras = np.tile(np.repeat(camera_sigma, 3), len(config.cameras))
        self._prior = np.diag(np.concatenate([cameras, tool_sigma, [TABLE_TILT] * 2]) ** -2.0)
        self.state = np.zeros(len(self._prior))
        self.covariance = np.linalg.inv(self._prior)
        self._tool = Kinematics.of(config).tool_to_flange
        self._surfaces: dict[Scan, Surface] = {}
        self._things: dict[Scan, tuple[Array, Array]] = {}

    def mounting(self, camera: str) -> Array:
        return nudged(self.config.cameras[camera].pose, self.state[self.columns[camera]])

    def pose(self, scan: Scan) -> Array:
        return scan.mount @ self.mounting(scan.camera)

    def tool(self) -> Array:
        return nudged(self._tool, self.state[self.tool_columns])

    def heights(self, scan: Scan) -> tuple[Array, Array]:
        """Each point's height above the table, and whether it is within reach."""
        points = transform(self.pose(scan), scan.points)
        x, y, z = points.T
        return z - self.config.table.height_at(x, y) - points[:, :2] @ self.state[-2:], np.hypot(x, y) < REACH

    def converge(self, gates: Sequence[float], cameras: bool = True) -> None:
        """Match ever more closely. With `cameras` off, only the gripper is looked at."""
        for number, gate in enumerate(gates):
            if number % 4 == 0:
                self.predict()
            information, gradient = self._prior.copy(), self._prior @ self.state
            for design, errors in self._terms(gate, gates is COARSE, cameras):
                information += design.T @ design
                gradient += design.T @ errors
            self.covariance = np.linalg.inv(information)
            self.state = self.state - self.covariance @ gradient
        for name, columns in self.columns.items():
            # What is left of a camera's depth errors passes for a shift along its axis, and its warp for a turn.
            if (depth := self.config.cameras[name].depth) is not None:
                self.covariance[columns, columns] += np.diag(
                    np.repeat((depth.sigma * REACH / 2, depth.sigma / 2), 3) ** 2
                )

    def fit(self, camera: str, only_gripper: bool = False) -> Fit:
        gaps = [np.empty(0)]
        for scan in (scan for scan in self.scans if scan.camera == camera):
            points, normals, on_gripper = self._placed(scan)
            measured = scan.measured_towards(self.pose(scan), points)
            distances = ((transform(self.pose(scan), measured) - points) * normals).sum(1)
            valid = (measured[:, 2] > 0) & (on_gripper | (not only_gripper))
            gaps.append((distances / (0.003 + 2 * scan.noise(measured)))[valid])
        scaled = np.concatenate(gaps)
        count = max(len(scaled), 1)
        return Fit(len(scaled), float((np.abs(scaled) <= 1).sum() / count), float((scaled < -1).sum() / count))

    def predict(self) -> None:
        """Cast rays at the robot. The gripper's part is kept in the tool frame, where it stays true."""
        for scan in self.scans:
            pose, tool = self.pose(scan), scan.flange @ self.tool()
            surface = visible_surface(self.config, scan.robot, tool, pose[:3, 3], scan.rays @ pose[:3, :3].T)
            self._surfaces[scan] = Surface(*_moved(surface, invert(tool)), surface.on_gripper)

    def _placed(self, scan: Scan) -> tuple[Array, Array, Array]:
        return *_moved(self._surfaces[scan], scan.flange @ self.tool()), self._surfaces[scan].on_gripper

    def _terms(self, gate: float, coarse: bool, cameras: bool) -> Iterator[tuple[Array, Array]]:
        for scan in self.scans:
            yield self._on_robot(scan, gate, coarse, not cameras)
            if cameras:
                yield from self._on_table(scan, gate, coarse)
        for shot in self.shots if cameras and not coarse else []:
            for scan, other in itertools.combinations(shot, 2):
                yield from self._on_each_other(scan, other, gate)

    def _design(self, scan: Scan, measured: Array, normals: Array) -> Array:
        design = np.zeros((len(measured), len(self.state)))
        design[:, self.columns[scan.camera]] = _by_motion(measured, normals @ self.pose(scan)[:3, :3])
        return design

    def _on_robot(self, scan: Scan, gate: float, coarse: bool, only_gripper: bool) -> tuple[Array, Array]:
        pose, (points, normals, on_gripper) = self.pose(scan), self._placed(scan)
        measured = scan.measured_towards(pose, points)
        if coarse and len(points) and (raised := self.heights(scan)[0] > 0.03).any():
            candidates = scan.points[raised]
            measured = candidates[KDTree(transform(pose, candidates)).query(points)[1]]
        offsets = transform(pose, measured) - points
        keep = (measured[:, 2] > 0) & (on_gripper | (not only_gripper))
        keep &= np.linalg.norm(offsets, axis=1) < (gate if coarse else 3 * (gate + scan.noise(measured)))
        measured, normals, offsets, on_gripper = measured[keep], normals[keep], offsets[keep], on_gripper[keep]
        design, tool = self._design(scan, measured, normals), scan.flange @ self.tool()
        by_tool = _by_motion(transform(invert(tool), points[keep]), normals @ tool[:3, :3])
        design[:, self.tool_columns] = -by_tool * on_gripper[:, None]
        errors = (offsets * normals).sum(1)
        return _weighted(design, errors, scan.noise(measured) + coarse * gate / 4, gate, WORTH["arm"], scan)

    def _on_table(self, scan: Scan, gate: float, coarse: bool) -> Iterator[tuple[Array, Array]]:
        """Each patch of colour must be level, at whatever height: a mat on the table does not tilt the camera."""
        heights, near = self.heights(scan)
        keep = near & (np.abs(heights) < gate + COVERED) & (scan.patches > 0)
        if keep.sum() < 100:
            return
        measured, heights = scan.points[keep], heights[keep]
        normal = UP - (*(self.config.table.slope + self.state[-2:]), 0)
        design = self._design(scan, measured, np.broadcast_to(unit(normal), measured.shape))
        design[:, -2:] = -transform(self.pose(scan), measured)[:, :2]
        noise = scan.noise(measured)
        if coarse:
            yield _weighted(design, heights, noise + gate / 4, gate, WORTH["table"], scan)
            return
        yield design.mean(0, keepdims=True) / MAT, np.median(heights, keepdims=True) / MAT
        _, patch = np.unique(scan.patches[keep], return_inverse=True)
        rows, weights = np.column_stack([design, heights]), np.hypot(noise, SURFACE_ERROR) ** -2
        used, trust = np.flatnonzero(rows.any(0)), np.ones(len(rows))
        for _ in range(2):
            totals = np.bincount(patch, weights * trust)
            for column in used:
                rows[:, column] -= (np.bincount(patch, weights * trust * rows[:, column]) / totals)[patch]
            trust = _trust(rows[:, -1], noise, gate) + 1e-6
        yield _weighted(rows[:, :-1], rows[:, -1], noise, gate, WORTH["table"], scan)

    def _on_each_other(self, scan: Scan, other: Scan, gate: float) -> Iterator[tuple[Array, Array]]:
        """Two cameras must put the same surface in the same place, whatever it is."""
        seen, facing = self._facets_off_robot(other)
        pose, other_pose = self.pose(scan), self.pose(other)
        points, normals = transform(other_pose, seen), facing @ other_pose[:3, :3].T
        measured = scan.measured_towards(pose, points)
        offsets, towards = transform(pose, measured) - points, pose[:3, 3] - points
        noise = np.hypot(scan.noise(measured), other.noise(seen))
        # A measured normal is noisy, and on the table would seem to say where along it a point is.
        level = (normals[:, 2] > 0.85) & (points[:, 2] - self.config.table.height_at(*points[:, :2].T) < COVERED)
        normals[level] = UP
        valid = (measured[:, 2] > 0) & (np.linalg.norm(offsets, axis=1) < 3 * (gate + noise))
        valid &= (towards * normals).sum(1) > 0.35 * np.linalg.norm(towards, axis=1)
        for keep, worth in ((valid & level, WORTH["level"]), (valid & ~level, WORTH["objects"])):
            design = self._design(scan, measured[keep], normals[keep]) - self._design(other, seen[keep], normals[keep])
            yield _weighted(design, (offsets * normals)[keep].sum(1), noise[keep], gate, worth, scan)

    def _facets_off_robot(self, scan: Scan) -> tuple[Array, Array]:
        if scan not in self._things:
            seen, facing = scan.facets
            points, joints = transform(self.pose(scan), seen), np.array(scan.robot.joints)
            keep = RobotVolume(self.config, [scan.robot.gripper_width], at=joints).gaps(joints, points) > 0.015
            keep &= np.linalg.norm(points, axis=1) < REACH
            keep &= (points[:, 2] - self.config.table.height > COVERED) | (np.arange(len(keep)) % 5 == 0)
            self._things[scan] = seen[keep], facing[keep]
        return self._things[scan]


def _moved(surface: Surface, pose: Array) -> tuple[Array, Array]:
    """Its points and normals, with those of the gripper transformed."""
    on_gripper = surface.on_gripper[:, None]
    points = np.where(on_gripper, transform(pose, surface.points), surface.points)
    return points, np.where(on_gripper, surface.normals @ pose[:3, :3].T, surface.normals)


def _by_motion(points: Array, normals: Array) -> Array:
    """How far points move along their normals as their frame shifts and turns."""
    return np.hstack([normals, np.cross(points, normals)])


def _trust(errors: Array, noise: Array, gate: float) -> Array:
    """The root of Tukey's weight."""
    return np.maximum(0, 1 - (errors / (gate + 3 * noise)) ** 2)


def _weighted(design: Array, errors: Array, noise: Array, gate: float, worth: float, scan: Scan) -> tuple[Array, Array]:
    share = min(scan.independence, worth / max(len(errors), 1))
    weights = _trust(errors, noise, gate) * np.sqrt(share) / np.hypot(noise, SURFACE_ERROR)
    return design * weights[:, None], errors * weights
