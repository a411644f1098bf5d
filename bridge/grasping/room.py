"""How much room the hand has at a grasp, and how far to open it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.spatial import KDTree

from bridge.config import Box, CellConfig
from bridge.geometry import Array
from bridge.grasping.sampling import WIDTH_MARGIN, GraspSamples
from bridge.motion import distance
from bridge.motion.gripper import GripperModel, gripper_of
from bridge.motion.octree import Octree, subset
from bridge.motion.shapes import fixed_shape, pack
from bridge.perception.segmentation import Part
from bridge.perception.world import World

SPARE_WIDTHS = np.array([0.026, 0.016, 0.009, 0.006])  # how much wider than the object the fingers may open
AMPLE_CLEARANCE, LEAST_CLEARANCE = 0.009, 0.0013
TIGHT_COST = 1.2  # what having no clearance at all would add
SKIN = 0.0045  # of the width, within which points may be the object's own
ABOVE_FLOOR = 0.0012
SAME = 1e-5  # metres within which two points are one


@dataclass(frozen=True)
class GraspCandidate:
    """Lengths are in metres."""

    pose: Array  # of the TCP in base_link
    width: float  # of the object between the pads
    opening: float
    overlap: float
    clearance: float  # between the open hand and anything seen
    cost: float  # 0 is perfect; about 1 is doubtful


def with_room(
    samples: GraspSamples, chosen: Array, part: Part, world: World, config: CellConfig, alone: bool = False
) -> Iterator[GraspCandidate]:
    """Of the `chosen` samples, those at which the hand alone is clear. `alone`: if nothing stood beside the part."""
    # The surface that the object stands on is kept clear of by height, not through its noisy points.
    tree, gripper = world.obstacles(part.floor), gripper_of(config)
    boxes = [fixed_shape(box) for box in (*config.fixtures, *config.keep_out) if _rises_above(box, part.floor)]
    if alone:
        tree, boxes = subset(tree, np.logical_or(*own_points(tree.points, part))), []
    undercut = np.zeros_like(chosen) if samples.undercut is None else samples.undercut
    chosen = chosen & (samples.widths <= gripper.max_width - WIDTH_MARGIN)
    for goes_under in (False, True):
        if len(rows := np.flatnonzero(chosen & (undercut == goes_under))) == 0:
            continue
        if goes_under:
            tree = subset(tree, ~own_points(tree.points, part)[1])
        openings, room = _best_openings(
            samples.poses[rows], samples.widths[rows], gripper, tree, pack(boxes), part.floor
        )
        costs = samples.costs[rows] + TIGHT_COST * (1 - np.clip(room / AMPLE_CLEARANCE, 0, 1)) ** 2
        for index in np.flatnonzero(room >= LEAST_CLEARANCE):
            row = rows[index]
            yield GraspCandidate(
                samples.poses[row],
                samples.widths[row],
                openings[index],
                samples.overlaps[row],
                room[index],
                costs[index],
            )


def own_points(obstacles: Array, part: Part) -> tuple[Array, Array]:
    """Which of the world's obstacle points are the part's seen ones, and which are those that it implies below them."""
    own = part.cloud.points
    seen, implied = np.zeros((2, len(obstacles)), bool)
    low, high = own.min(0) - (SAME, SAME, np.inf), own.max(0) + SAME
    near = np.flatnonzero(((obstacles > low) & (obstacles < high)).all(1))
    seen[near] = KDTree(own).query(obstacles[near], distance_upper_bound=SAME)[0] < SAME
    under = KDTree(own[:, :2]).query(obstacles[near, :2], distance_upper_bound=SAME)[0] < SAME
    implied[near] = under & ~seen[near]
    return seen, implied


def hand_at(pose: Array, width: float, gripper: GripperModel) -> Array:
    """The packed shapes of a hand that has only just room round an object of this width, at a TCP pose in base_link."""
    hand = _open_hands(gripper)[0][_millimetres(np.array(width + SPARE_WIDTHS[-1]), gripper)].copy()
    hand[:, :12] = (pose[:3, :3] @ hand[:, :12].reshape(-1, 3, 4) + pose[:3] * (0, 0, 0, 1)).reshape(-1, 12)
    return hand


def _best_openings(
    poses: Array, widths: Array, gripper: GripperModel, tree: Octree, boxes: Array, floor: float
) -> tuple[Array, Array]:
    """For each grasp, the opening that leaves the hand most room, and that room."""
    hands, pads = _open_hands(gripper)
    rows = np.ascontiguousarray(poses[:, :3].reshape(-1, 12))
    openings = _millimetres(widths[:, None] + SPARE_WIDTHS, gripper)
    room = distance.room_for(rows, hands, openings, tree, boxes, floor + ABOVE_FLOOR, AMPLE_CLEARANCE)
    # The pads must close through empty space, or they would pinch a neighbour or the wall of a bin as well.
    for spare in np.arange(SKIN, SPARE_WIDTHS[0], 2 * gripper.pad_thickness):
        passing = _millimetres(widths[:, None] + spare, gripper)
        blocked = distance.room_for(rows, pads, passing, tree, boxes, -1e9, 1e-4) <= 0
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
