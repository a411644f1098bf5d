"""The table plane and the tool point, from the depth of cameras that have just been calibrated."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from bridge.calibration_file import MeasuredTable, MeasuredTool
from bridge.config import CellConfig
from bridge.geometry import Array, invert, norm, transform, triple
from bridge.motion.kinematics import Kinematics

from .alignment import FINE, Alignment
from .scan import Scan

TABLE_SEARCH = 0.15  # metres above and below the configured table
TABLE_AREA = (0.2, 0.95)  # metres from the base
LEAST_TABLE_POINTS = 1000
TOOL_SEARCH = np.array([0.05, 0.05, 0.05, 1e-3, 1e-3, 0.3])  # a gripper may be offset and turned, but not tilted
LEAST_TOOL_SAMPLES, MAX_TOOL_MISSED, MAX_TOOL_SIGMA = 150, 0.05, 0.002
SLIDES = (0.008, 0.003, 0.001)  # metres
MISS_COST = 4  # samples met that one seen through outweighs
MESH_ERROR = 0.0003  # metres


def measure_table(
    config: CellConfig, scans: Sequence[Scan], board: tuple[Array, tuple[float, float]] | None
) -> MeasuredTable | None:
    """The widest plane near the configured table, leaving out the board (its pose and size) that lies on it."""
    found = [_table_points(config, scan, board) for scan in scans]
    points, noise = (np.concatenate(column) for column in zip(*found, strict=True))
    if len(points) < LEAST_TABLE_POINTS:
        return None
    design = np.column_stack([np.ones(len(points)), points[:, :2]])
    plane = np.array([config.table.height, *config.table.slope])
    counts, edges = np.histogram(points[:, 2] - design @ plane, 30, (-TABLE_SEARCH, TABLE_SEARCH))
    plane[0] += edges[np.argmax(counts) :][:2].mean()
    for gate in (0.02, 0.01, 0.005, 0.002, 0.001, 0.001):
        weights = np.maximum(0, 1 - ((points[:, 2] - design @ plane) / (gate + 3 * noise)) ** 2) / (noise + 5e-4)
        plane = np.linalg.lstsq(design * weights[:, None], points[:, 2] * weights, rcond=None)[0]
    if (weights > 0).mean() < 0.3:
        return None
    scan_of = np.repeat(np.arange(len(found)), [len(part) for part, _ in found])[weights > 0]
    errors = (points[:, 2] - design @ plane)[weights > 0]
    disagreement = np.sqrt(np.mean([errors[scan_of == index].mean() ** 2 for index in np.unique(scan_of)]))
    sigma = float(np.hypot(disagreement, _best_sigma(config)))
    return MeasuredTable(height=plane[0], slope=(plane[1], plane[2]), sigma=sigma)


def _table_points(
    config: CellConfig, scan: Scan, board: tuple[Array, tuple[float, float]] | None
) -> tuple[Array, Array]:
    points = transform(scan.mount @ config.cameras[scan.camera].pose, scan.points)
    x, y, z = points.T
    keep = (np.abs(z - config.table.height_at(x, y)) < TABLE_SEARCH) & (
        np.hypot(x, y).clip(*TABLE_AREA) == np.hypot(x, y)
    )
    if board is not None:
        # The paper is larger than the print.
        keep &= (np.abs(transform(invert(board[0]), points)[:, :2]) > np.divide(board[1], 2) + 0.04).any(1)
    return points[keep], scan.noise(scan.points[keep])


def measure_tool(config: CellConfig, shots: Sequence[Sequence[Scan]]) -> MeasuredTool | None:
    """Where the gripper's known shape sits on the flange. None if the cameras do not see that shape."""
    alignment = Alignment(config, shots, (1e-5, 1e-5), TOOL_SEARCH)
    for _ in range(4):
        alignment.converge(FINE[:4], cameras=False)
        if abs(_slide(alignment)) < SLIDES[1]:
            break
    else:
        return None
    outlined = alignment.tool()[:3, 3]
    alignment.converge((FINE[-1],) * 4, cameras=False)
    met, missed = _agreement(alignment)
    if met < LEAST_TOOL_SAMPLES or missed > MAX_TOOL_MISSED * met:
        return None
    tool = alignment.tool()
    disagreement = norm(tool[:3, 3] - outlined) / 2
    spread = np.linalg.norm(alignment.covariance[alignment.tool_columns, alignment.tool_columns][:3, :3], 2)
    sigma = float(np.sqrt(spread + MESH_ERROR**2 + _best_sigma(config) ** 2 + disagreement**2))
    turned = invert(Kinematics.of(config).tool_to_flange) @ tool
    yaw = config.tool.yaw + float(np.arctan2(turned[1, 0], turned[0, 0]))
    return MeasuredTool(point=triple(tool[:3, 3]), yaw=yaw, sigma=sigma) if sigma < MAX_TOOL_SIGMA else None


def _agreement(alignment: Alignment) -> Array:
    """How many samples of the gripper the cameras meet, and how many they see through."""
    fits = [alignment.fit(name, only_gripper=True) for name in alignment.config.cameras]
    return np.sum([(fit.met * fit.samples, fit.missed * fit.samples) for fit in fits], axis=0)


def _slide(alignment: Alignment) -> float:
    """Move the gripper along itself to where its outline fits best, and say how far.

    Most of its faces run that way, so distances along their normals say little of it.
    """
    state, along = alignment.state, alignment.tool_columns.start + 2
    start = float(state[along])

    @cache
    def score(millimetres: int) -> float:
        state[along] = start + millimetres / 1000
        alignment.predict()
        return float(_agreement(alignment) @ (1, -MISS_COST))

    best = 0
    for step in (round(slide * 1000) for slide in SLIDES):
        while abs(best) < 1000 * TOOL_SEARCH[2] and (better := max(best, best - step, best + step, key=score)) != best:
            best = better
    state[along] = start + best / 1000
    return best / 1000


def _best_sigma(config: CellConfig) -> float:
    return min(camera.position_sigma for camera in config.cameras.values())
