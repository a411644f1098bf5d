"""How much room the hand has at a grip, and how far to open it."""

from functools import cache

import numpy as np

from bridge.config import Box, CellConfig
from bridge.geometry import Array
from bridge.motion import distance
from bridge.motion.gripper import GripperModel, gripper_of
from bridge.motion.shapes import fixed_shape, pack
from bridge.perception.world import World

SPARE_WIDTHS = np.array([0.026, 0.016, 0.009, 0.006])  # how much wider than the object the fingers may open
AMPLE_CLEARANCE = 0.009
SKIN = 0.0045  # of the width, within which points may be the object's own


def best_openings(poses: Array, widths: Array, world: World, config: CellConfig, floor: float) -> tuple[Array, Array]:
    """For each grip, the opening that leaves the hand most room, and that room."""
    # The surface that the object stands on is kept clear of by height, not through its noisy points.
    grid, gripper = world.obstacles(floor), gripper_of(config)
    hands, pads = _open_hands(gripper)
    boxes = pack([fixed_shape(box) for box in (*config.fixtures, *config.keep_out) if _rises_above(box, floor)])
    rows = np.ascontiguousarray(poses[:, :3].reshape(-1, 12))
    openings = _millimetres(widths[:, None] + SPARE_WIDTHS, gripper)
    room = distance.room_for(rows, hands, openings, grid, boxes, floor + 0.0012, AMPLE_CLEARANCE)
    # The pads must close through empty space, or they would pinch a neighbour or the wall of a bin as well.
    for spare in np.arange(SKIN, SPARE_WIDTHS[0], 2 * gripper.pad_thickness):
        passing = _millimetres(widths[:, None] + spare, gripper)
        blocked = distance.room_for(rows, pads, passing, grid, boxes, -1e9, 1e-4) <= 0
        room[blocked & (openings > passing)] = -1
    best = np.argmax(room, axis=1)
    return openings[np.arange(len(best)), best] / 1000, room.max(1)


def _millimetres(widths: Array, gripper: GripperModel) -> Array:
    return np.rint(np.minimum(widths, gripper.max_width) * 1000).astype(np.int64)


@cache
def _open_hands(gripper: GripperModel) -> tuple[Array, Array]:
    """The hand's shapes, and the pads' alone, at each whole millimetre of opening."""
    widths = np.arange(round(gripper.max_width * 1000) + 1) / 1000
    hands = [pack([*gripper.finger_shapes(width, width), *gripper.palm_shapes]) for width in widths.tolist()]
    return np.array(hands), np.array([pack(gripper.pad_shapes(width)) for width in widths.tolist()])


def _rises_above(box: Box, floor: float) -> bool:
    return box.centre[2] + box.size[2] / 2 > floor + 0.003
