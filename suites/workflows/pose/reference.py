"""The reference estimator, which is submitted as it is. It fits each shape's silhouette to the pixels.

Each pixel is evidence for the part (1), against it (-1), or neither (0), as where the arm is in the way. A shape is
a grid of signed distances, drawn from shapes.json or learnt from examples.
"""

import json
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from bridge.geometry import Array

HEIGHT = 0.025
CELL, HALF = 0.0005, 200  # of a shape's grid
COARSE, TABLE_HALF, TEMPLATE_HALF, TURNS = 0.004, 64, 24, 30
EDGE = 0.0015  # metres over which the modelled silhouette fades
LONGEST_STRIDE = (0.006, 0.006, 0.12)  # from one frame to the next

_shapes: list[Array] = []
_memory: dict[str, Any] = {}


def _distances(inside: Array) -> Array:
    outer, inner = (cv2.distanceTransform(mask.astype(np.uint8), cv2.DIST_L2, 0) for mask in (~inside, inside))
    return np.where(inside, 0.5 - inner, outer - 0.5).astype(np.float32) * CELL


def _draw(rectangles: list[list[float]]) -> Array:
    y, x = np.mgrid[-HALF : HALF + 1, -HALF : HALF + 1] * CELL
    return _distances(np.any([(abs(x - cx) <= hx) & (abs(y - cy) <= hy) for cx, cy, hx, hy in rectangles], axis=0))


def _rays(frame: dict[str, Any]) -> Array:
    if "rays" not in _memory:
        rows, columns = np.indices(frame["rgb"].shape[:2])
        to_world = frame["camera_pose"][:3, :3] @ np.linalg.inv(frame["intrinsics"])
        _memory["rays"] = (np.dstack([columns, rows, np.ones_like(rows)]) @ to_world.T).astype(np.float32)
    return _memory["rays"]


def _heights(frame: dict[str, Any]) -> Array:
    return frame["camera_pose"][2, 3] + _rays(frame)[..., 2] * frame["depth"]


def _on_top(frame: dict[str, Any]) -> Array:
    """Where each pixel's ray meets the plane of a part's top."""
    eye, rays = frame["camera_pose"][:3, 3], _rays(frame)
    return eye[:2] + rays[..., :2] * ((HEIGHT - eye[2]) / rays[..., 2:])


def _into(points: Array, pose: Array) -> Array:
    cos, sin = np.cos(pose[2]), np.sin(pose[2])
    return (points - pose[:2]) @ np.array([(cos, -sin), (sin, cos)])


def train(examples: list[dict[str, Any]]) -> None:
    """Where a pixel's ray meets the plane of the part's top, it votes for the inside if it ends there."""
    votes, size = np.zeros((3, 2 * HALF + 1, 2 * HALF + 1)), 2 * HALF + 1
    for example in examples:
        measured = example["depth"] > 0
        cells = np.rint(_into(_on_top(example)[measured], example["pose"]) / CELL).astype(int) + HALF
        vote = np.sign(_heights(example)[measured] - (HEIGHT - 0.0015))
        within = ((cells >= 0) & (cells < size)).all(axis=1)
        np.add.at(votes[example["shape"]], tuple(cells[within].T[::-1]), vote[within])
    _shapes[:] = [_distances(cv2.GaussianBlur(each, (0, 0), 3) > 0) for each in votes]
    _memory.clear()


def _evidence(frame: dict[str, Any]) -> tuple[Array, float]:
    """For each pixel, and how far down from the part's top the silhouette that it shows reaches."""
    rgb = frame["rgb"].astype(np.float32)
    table = np.median(rgb[::6, ::6], axis=(0, 1))
    if "depth" not in frame:
        redness, blueness = rgb[..., 0] - rgb[..., 1], rgb[..., 2] - rgb[..., 1]
        level = np.sort(redness[::2, ::2], axis=None)[-100]
        share = (redness - (table[0] - table[1])) / max(level - (table[0] - table[1]), 70)
        foreign = (np.abs(rgb - table).max(axis=2) > 35) & ((share < 0.15) | (blueness > 40))
        hidden = cv2.dilate(
            cv2.morphologyEx(foreign.astype(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3))), np.ones((3, 3))
        )
        return np.clip(3 * share - 1.1, -1, 1) * (1 - hidden), HEIGHT
    height = _heights(frame)
    known = (frame["depth"] > 0) & (height < HEIGHT + 0.005)
    evidence = np.clip((height - HEIGHT / 2) / 0.003, -1, 1) * known
    smooth, missing = cv2.blur(rgb, (3, 3)), frame["depth"] == 0
    evidence -= missing & (np.abs(smooth - table).max(axis=2) < 15)
    if (top := known & (height > HEIGHT - 0.003)).sum() > 20:  # its colour alone says less: a patch may have it too
        evidence += 0.4 * (missing & (np.abs(smooth - np.median(rgb[top], axis=0)).max(axis=2) < 25))
    return evidence.astype(np.float32), HEIGHT / 2


def _levels(points: Array, eye: Array, below: float) -> Array:
    """Where the rays through points of the top's plane are at four levels, down to `below` it."""
    return points + np.linspace(0, below / (eye[2] - HEIGHT), 4)[:, None, None] * (points - eye[:2])


def _distance(shape: Array, levels: Array, pose: Array) -> Array:
    cells = (_into(levels, pose) / CELL + HALF).astype(np.float32)
    return cv2.remap(shape, cells, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE).min(axis=0)


def _search(frame: dict[str, Any], evidence: Array, below: float) -> list[Array]:
    """Each shape's best pose on a coarse grid."""
    eye, turns, side = frame["camera_pose"][:3, 3], np.arange(TURNS) * 2 * np.pi / TURNS, 2 * TEMPLATE_HALF + 1
    if "templates" not in _memory:
        grid = (np.indices((side, side))[::-1].reshape(2, -1).T - TEMPLATE_HALF) * COARSE
        levels = _levels(grid, eye, below)
        masks = [[_distance(shape, levels, np.array([0, 0, turn])) < 0 for turn in turns] for shape in _shapes]
        _memory["templates"] = np.array(masks, np.float32).reshape(-1, side * side)
    projection = frame["intrinsics"] @ np.linalg.inv(frame["camera_pose"])[:3]
    to_table = [(COARSE, 0, -COARSE * TABLE_HALF), (0, COARSE, -COARSE * TABLE_HALF), (0, 0, HEIGHT), (0, 0, 1)]
    flags, size = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, (2 * TABLE_HALF + 1,) * 2
    above = cv2.warpPerspective(evidence, projection @ to_table, size, flags=flags)
    seen = np.argwhere(above > 0.5)
    middle = np.median(seen, axis=0) if len(seen) else np.full(2, TABLE_HALF)
    top, left = np.clip(middle.astype(int) - TEMPLATE_HALF - 9, 0, 2 * TABLE_HALF - side - 18)
    windows = np.lib.stride_tricks.sliding_window_view(above, (side, side))[top : top + 19, left : left + 19]
    fits = (_memory["templates"] @ windows.reshape(19 * 19, -1).T).reshape(3, TURNS, 19, 19)
    best = [np.unravel_index(fit.argmax(), fit.shape) for fit in fits]
    offset = TEMPLATE_HALF - TABLE_HALF
    return [np.array([(left + x + offset) * COARSE, (top + y + offset) * COARSE, turns[turn]]) for turn, y, x in best]


def _refine(shape: Array, levels: Array, evidence: Array, start: Array) -> tuple[float, Array]:
    """Gauss-Newton on the pixels near the outline, held weakly to the start. Returns the fit and the pose."""
    near = (np.abs(_distance(shape, levels, start)) < 0.006) & (evidence != 0)
    band, wanted, pose, steps = levels[:, near], evidence[near], start, np.diag([0.0004, 0.0004, 0.01])
    for edge in (2 * EDGE, 2 * EDGE, EDGE, EDGE, EDGE) if near.any() else ():
        here, *moved = (np.tanh(-_distance(shape, band, pose + step) / edge) for step in (0, *steps))
        slopes = np.array(moved) - here
        pull = slopes @ (wanted - here) + 0.05 * (start - pose) / steps.diagonal()
        pose = pose + steps @ np.linalg.solve(slopes @ slopes.T + 0.05 * np.eye(3), pull)
    return float(evidence @ (_distance(shape, levels, pose) < 0)), pose


def estimate(frame: dict[str, Any]) -> list[float]:
    _shapes[:] = _shapes or [_draw(shape) for shape in json.loads(Path("shapes.json").read_text())]
    (evidence, below), eye, points = _evidence(frame), frame["camera_pose"][:3, 3], _on_top(frame)
    if frame["step"] == 0:
        _memory["fits"], _memory["poses"], _memory["stride"] = np.zeros(3), [], np.zeros(3)
    starts = _search(frame, evidence, below)
    around = (np.abs(points - np.mean(starts, axis=0)[:2]) < 0.11).all(axis=2) & (evidence != 0)
    if not around.any():
        return [0, 0, 0, 0]
    levels, found = _levels(points[around], eye, below), []
    for number, shape in enumerate(_shapes):
        if frame["step"] > 2 and number != _memory["fits"].argmax():
            found.append((0.0, _memory["poses"][number]))
            continue
        tried = [_refine(shape, levels, evidence[around], starts[number])]
        if _memory["poses"]:
            fit, pose = _refine(shape, levels, evidence[around], _memory["poses"][number] + _memory["stride"])
            tried.append((fit + 25, pose))  # a part does not jump
        found.append(max(tried, key=lambda each: each[0]))
    if all(fit for fit, _ in found):
        _memory["fits"] += [fit for fit, _ in found]
    best = int(_memory["fits"].argmax())
    if _memory["poses"]:
        moved = np.clip(found[best][1] - _memory["poses"][best], np.negative(LONGEST_STRIDE), LONGEST_STRIDE)
        _memory["stride"] += 0.5 * (moved - _memory["stride"])
    _memory["poses"] = [pose for _, pose in found]
    return [best, *_memory["poses"][best]]
