"""Proposing antipodal grips on an object, and ranking them by how surely they would hold."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bridge.config import CellConfig
from bridge.contract.base import Vector
from bridge.geometry import UP, Array, frame_from_axes, norm, rotation_about, unit
from bridge.grasping import pinches
from bridge.grasping.attached import upright_box
from bridge.grasping.pinches import AREA, CONTACT_Z, OFFSET, OVERLAP, SKEW, TIP, WEDGE, WIDTH, X, Y
from bridge.grasping.room import AMPLE_CLEARANCE, best_openings
from bridge.grasping.walls import along_walls, lean_against, wall_normals
from bridge.motion.gripper import GripperModel, gripper_of
from bridge.motion.shapes import MAX_WIDTH
from bridge.perception.segmentation import Part
from bridge.perception.world import World

TILTS = np.radians([20, 40, 60, 80])
YAW_STEP = np.radians(10)
OVERLAPS = np.array([0.007, 0.012, 0.017, 0.023, 0.03, 0.038, 0.046])  # how far the tips reach over the object
ACROSS = np.array([0.004, 0.009, 0.016, 0.026, 0.04, 0.06, 0.09])  # offsets from the centre of mass
FLOOR_GAPS = np.array([0.006, 0.0035, 0.0018])  # between the closed fingertips and what the object stands on
FINGER_GAP = 0.02  # a hollow this wide can take a finger
RIM_WIDTH = 0.025  # a pinch that is narrower, and further than this from the middle, may be on a rim
WIDTH_MARGIN = 0.003  # metres by which an object must be narrower than the open fingers
WIDEST = MAX_WIDTH - WIDTH_MARGIN
LEAST_CLEARANCE = 0.0013
WORST_COST = 3.0
STEEPEST = 0.6  # faces that slope more against the pads, as at a corner, are outside the friction cone


@dataclass(frozen=True)
class GraspCandidate:
    pose: Array
    width: float  # of the object between the pads
    opening: float
    overlap: float
    clearance: float  # between the open hand and anything seen
    cost: float  # 0 is perfect; about 1 is doubtful


@dataclass(frozen=True)
class Proposals:
    grips: list[GraspCandidate]  # best first; the hand alone is clear at each
    narrowest: float  # the least width across the object that was found, whether or not it fits


def directions(part: Part, tilts: Sequence[float], approach: Vector | None, jaw: Vector | None) -> list[Array]:
    """Tool rotations to try: the caller's, or the jaw level at every yaw and the fingers at these tilts."""
    if approach is not None and jaw is not None:
        return [frame_from_axes(approach, jaw)]
    box = upright_box(part.cloud.points)[0]
    yaws = np.arange(0, np.pi - 1e-6, YAW_STEP)
    if approach is not None:
        first = frame_from_axes(approach, np.cross(approach, UP) if norm(approach[:2]) > 0.1 else box[:3, 0])
        return [first @ rotation_about(UP, yaw) for yaw in yaws]
    jaws = [unit(jaw)] if jaw is not None else [rotation_about(UP, yaw) @ box[:3, 0] for yaw in yaws]
    level = [frame_from_axes(frame_from_axes(line, -UP)[:, 0], line) for line in jaws]
    return [rotation_about(rotation[:, 0], tilt) @ rotation for rotation in level for tilt in tilts]


def propose(
    part: Part, world: World, config: CellConfig, marked: Array, rotations: Sequence[Array], may_lean: bool = False
) -> Proposals:
    """`may_lean`: where these rotations meet a leaning wall, also try the ones that follow it."""
    points = np.vstack([part.cloud.points, world.skirt(part.cloud.points, 0.004, part.floor)])
    centre, gripper = part.centre_of_mass, gripper_of(config)

    def pinch(ways: Sequence[tuple[Array, Array]]) -> tuple[Array, Array, Array]:
        found = [_pinches_along(rotation, near, points, centre, marked, part.floor, gripper) for rotation, near in ways]
        frames = np.repeat([rotation for rotation, _ in ways], [len(costs) for _, costs in found], axis=0)
        return np.vstack([rows for rows, _ in found]), np.concatenate([costs for _, costs in found]), frames

    rows, costs, frames = pinch([(rotation, centre) for rotation in rotations])
    places = np.einsum("nij,nj->ni", frames, rows[:, [X, Y, CONTACT_Z]])
    off_centre = np.abs(np.einsum("ni,ni->n", places - centre, frames[:, :, 0]))
    rims = np.flatnonzero((rows[:, WIDTH] < RIM_WIDTH) & (off_centre > RIM_WIDTH))
    rims = rims[np.argsort(costs[rims], kind="stable")]
    normals = wall_normals(part.cloud.points, places[rims])
    lean = lean_against(frames[rims], normals)
    costs[rims] += 3 * lean
    if may_lean and lean.any():
        leaning = pinch(along_walls(places[rims][lean > 0], normals[lean > 0]))
        rows, costs, frames = map(np.concatenate, zip((rows, costs, frames), leaning, strict=True))
    sound = (
        (costs < WORST_COST)
        & (rows[:, WIDTH] <= gripper.max_width - WIDTH_MARGIN)
        & (rows[:, [SKEW, WEDGE]].max(1) < STEEPEST)
    )
    across = rows[(rows[:, SKEW] < 0.3) & (rows[:, WEDGE] < 0.3) & (rows[:, AREA] > 0.15), WIDTH]
    narrowest = float(across.min()) if len(across) else float(2 * upright_box(points)[1][:2].min())
    rows, costs, frames = rows[sound], costs[sound], frames[sound]
    poses = np.tile(np.eye(4), (len(rows), 1, 1))
    depth = rows[:, TIP] - gripper.pad_tip - gripper.reach(rows[:, WIDTH])
    poses[:, :3, :3] = frames
    poses[:, :3, 3] = np.einsum("nij,nj->ni", frames, np.column_stack([rows[:, X], rows[:, Y], depth]))
    openings, clearances = best_openings(poses, rows[:, WIDTH], world, config, part.floor)
    costs = costs + 1.2 * (1 - np.clip(clearances / AMPLE_CLEARANCE, 0, 1)) ** 2
    grips = [
        GraspCandidate(poses[i], rows[i, WIDTH], openings[i], rows[i, OVERLAP], clearances[i], costs[i])
        for i in np.argsort(costs, kind="stable")
        if clearances[i] >= LEAST_CLEARANCE
    ]
    return Proposals(grips, narrowest)


def _pinches_along(
    rotation: Array, near: Array, points: Array, centre: Array, marked: Array, floor: float, gripper: GripperModel
) -> tuple[Array, Array]:
    """`near` is about where the pads will be, which matters if the jaw is not level."""
    centre, marked = centre @ rotation, marked @ rotation
    ys = np.concatenate([[centre[1], marked[1]], centre[1] + ACROSS, centre[1] - ACROSS])
    rise_jaw, rise_across, rise_along = rotation[2]
    # The depth at which a pad's lowest corner comes down to each gap above the floor.
    lowest = (near @ rotation[:, 0]) * rise_jaw + ys * rise_across - abs(rise_across) * gripper.pad_breadth / 2
    deepest = (floor + FLOOR_GAPS - lowest[:, None]) / min(rise_along, -1e-6)
    rows = pinches.find_pinches(
        points @ rotation, ys, OVERLAPS, deepest, gripper.pad_breadth, gripper.pad_tip - gripper.pad_root, FINGER_GAP
    )
    lever = np.column_stack([rows[:, X], rows[:, Y], rows[:, CONTACT_Z]]) - centre
    down = -rotation[2]
    # Friction alone resists a turn about the jaw; the pads' faces resist the others.
    twisting = np.abs(lever[:, 1] * down[2] - lever[:, 2] * down[1])
    floor_gap = rows[:, [X, Y, TIP]] @ rotation[2] - abs(rise_across) * gripper.pad_breadth / 2 - floor
    costs = (
        2.5 * rows[:, SKEW]
        + 2.5 * rows[:, WEDGE]
        + 0.7 * (1 - np.sqrt(rows[:, AREA]))
        + 1.2 * rows[:, OFFSET] / np.maximum(rows[:, WIDTH], 0.02)
        + 0.9 * np.clip(1 - rows[:, OVERLAP] / 0.022, 0, 1) ** 2
        + 22 * twisting
        + 10 * np.abs(lever[:, 0])
        + 3 * np.maximum(0, lever @ down)  # a grip below the centre of mass is top-heavy
        + 2.5 * rows[:, WIDTH]
        + 2.5 * np.hypot(np.maximum(0, np.abs(rows[:, X] - marked[0]) - rows[:, WIDTH] / 2), rows[:, Y] - marked[1])
        + 0.15 * np.clip(1 - floor_gap / FLOOR_GAPS[0], 0, 1)
        + 0.5 * np.arccos(np.clip(down[2], -1, 1))
    )
    return rows, costs
