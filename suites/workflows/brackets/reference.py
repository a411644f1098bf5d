"""Clearing the heap: set the magnet on high, flat steel that nothing overhangs, and carry off what clings."""

from itertools import cycle, product
from typing import Any

import cv2
import numpy as np
from scipy import ndimage

from bridge import Cell
from bridge.contract import Observation
from bridge.geometry import Array

from ..control.reference.eyes import points_in
from .heap import BIN, TRAY  # these are in the instruction
from .magnet import BEYOND_THE_TCP, RADIUS

CELL = 0.002  # metres, of the height map
PRESS, CARRY, RELEASE, LOOK = 0.004, 0.125, 0.055, 0.125  # metres into the heap; and the face's heights
SLOTS = [
    (TRAY.centre[0] + x, TRAY.centre[1] + y)
    for y, x in product((0.1, 0.035, -0.03, -0.095), (-0.04, 0.04, -0.12, 0.12))
]
GREY, FEWEST_CELLS = 70, 25  # the most saturation of steel; and what is seen of a last bracket
LATEST, MAX_PICKS = 140.0, 30


def clear_heap(cell: Cell, instruction: str) -> None:
    lookout: dict[str, Any] = {"position": (BIN.centre[0] - 0.05, BIN.centre[1] - 0.02, LOOK)}
    seen = _steer(cell, [lookout])
    tried: list[Array] = []
    for _, slot in zip(range(MAX_PICKS), cycle(SLOTS), strict=False):
        if seen.time > LATEST or (spot := _best_spot(seen, tried)) is None:
            return
        tried.append(spot)
        x, y, z = spot
        seen = _steer(
            cell,
            [
                {"position": (x, y, max(z + 0.02, BIN.size[2] + 0.015))},
                {"position": (x, y, z - PRESS), "speed": 0.25, "magnet": True},
                {"position": (0.8 * x + 0.2 * BIN.centre[0], 0.8 * y + 0.2 * BIN.centre[1], CARRY)},
                {"position": (*slot, CARRY)},
                {"position": (*slot, RELEASE), "magnet": False},
                {"position": (lookout["position"][0], TRAY.centre[1] + TRAY.size[1] / 2, LOOK)},
                lookout,
            ],
        )


def _steer(cell: Cell, moves: list[dict[str, Any]]) -> Observation:
    result = cell.call("steer", moves=moves)
    if result.status == "failed" and (face := getattr(result, "face", None)):
        result = cell.call("steer", moves=[{"magnet": False}, {"position": (*face[:2], LOOK)}, moves[-1]])
    return getattr(result, "observation", None) or cell.observe()


def _best_spot(seen: Observation, tried: list[Array]) -> Array | None:
    """Where the face's middle is to go: on top of the highest object under it."""
    heights = _height_map(seen)
    if (steel := heights > 0).sum() < FEWEST_CELLS:
        return None
    across = 2 * round(RADIUS / CELL) + 1
    face = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (across, across)).astype(float)
    rests = ndimage.maximum_filter(heights, footprint=face)
    # The share of the face that would be within the magnet's range of steel.
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(np.where(steel, heights, -1), across // 2), face.shape)
    cover = ((windows > rests[..., None, None] - 0.004) * face).sum((2, 3)) / face.sum()
    places = np.moveaxis(np.indices(heights.shape), 0, -1) * CELL + _corner()
    worth = cover + 8 * rests - 10 * (rests == 0)
    worth[(np.abs(places - BIN.centre[:2]) > np.divide(BIN.size[:2], 2) - RADIUS - 0.003).any(-1)] = -np.inf
    for spot in tried:
        worth -= 0.4 * ((np.linalg.norm(places - spot[:2], axis=-1) < 0.008) & (np.abs(rests - spot[2]) < 0.003))
    best = np.unravel_index(worth.argmax(), worth.shape)
    return np.array([*places[best], rests[best]]) if rests[best] > 0 else None


def _height_map(seen: Observation) -> Array:
    """Of the steel in the bin, and 0 elsewhere. The wrist camera's word counts wherever it has one."""
    shape, maps = tuple(np.rint(np.divide(BIN.size[:2], CELL)).astype(int) + 1), {}
    assert seen.robot is not None
    for name, image in seen.images.items():
        is_grey = cv2.cvtColor(image.rgb, cv2.COLOR_RGB2HSV)[..., 1] < GREY
        points = points_in(image.model_copy(update={"depth": cv2.medianBlur(image.depth, 3)}), is_grey)
        cells = np.rint((points[:, :2] - _corner()) / CELL).astype(int)
        inside = ((cells > 0) & (cells < np.subtract(shape, 1))).all(1)
        inside &= (points[:, 2] > 0.004) & (points[:, 2] < seen.robot.position[2] - BEYOND_THE_TCP - 0.02)
        maps[name] = np.zeros(shape)
        np.maximum.at(maps[name], tuple(cells[inside].T), points[inside, 2])
    close = maps.pop("wrist")
    is_known = ndimage.binary_dilation(close > 0, iterations=2)
    return np.where(is_known, close, ndimage.median_filter(np.max(list(maps.values()), axis=0), 3))


def _corner() -> Array:
    return BIN.centre[:2] - np.divide(BIN.size[:2], 2)
