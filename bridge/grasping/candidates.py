"""The built-in grasp sampler: antipodal pinches on an object's outline, ranked by how surely they would hold."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from bridge.contract.base import Vector
from bridge.geometry import UP, Array, frame_from_axes, norm, rotation_about, unit
from bridge.grasping.attached import upright_box
from bridge.grasping.pinches import AREA, CONTACT_Z, OFFSET, OVERLAP, SKEW, TIP, WEDGE, WIDTH, X, Y, find_pinches
from bridge.grasping.sampling import WIDTH_MARGIN, GraspQuery, GraspSamples
from bridge.grasping.walls import spread_out, wall_leans
from bridge.perception.cloud import column_tops, voxel_keys
from bridge.perception.segmentation import Part

TILTS, FINER_TILTS = np.radians([20, 40, 60, 80]), np.radians([30, 50, 70, 90])
YAW_STEP = np.radians(10)
OVERLAPS = np.array([0.007, 0.012, 0.017, 0.023, 0.03, 0.038, 0.046])  # how far the tips reach over the object
ACROSS = np.array([0.004, 0.009, 0.016, 0.026, 0.04, 0.06, 0.09])  # offsets from the centre of mass
FLOOR_GAPS = np.array([0.006, 0.0035, 0.0018])  # between the closed fingertips and what the object stands on
FINGER_GAP = 0.02  # a hollow this wide can take a finger
RIM_WIDTH = 0.025  # a pinch that is narrower, and further than this from the middle, may be on a rim
ROUND_A_RIM = 0.05  # metres within which points count for a pinch along a wall
THINNEST_WALL = 0.006  # metres that are allowed for, since one face may be unseen
SEEN_WALL = 0.022  # metres from a thin pinch within which something must have been seen
SHALLOW = np.radians(35)  # a wall that leans more may be pinched by steeper fingers, to clear the table
STEEPER = np.radians([7, 14])
ASKEW_COST = 3.0  # for each radian between the pads and a wall
SIDEWAYS_COST = 0.15  # no camera has looked along such a grasp, and the object sags in it
SHALLOW_RIM_COST, FULL_BITE = 0.4, 0.03  # a rim that is held by its lip alone lets the vessel swing; metres
WORST_COST = 3.2
EQUATOR_COST = 0.4
LONG_LEVER = 0.03  # metres
SLIPPERY = 0.3  # a slope from which a slippery object is squeezed out
STEEPEST = 0.6  # faces that slope more against the pads, as at a corner, are outside the friction cone


@dataclass
class _Pinches:
    rows: Array  # as `find_pinches` gives them
    costs: Array
    frames: Array  # the tool's rotation for each
    undercut: Array

    @staticmethod
    def join(found: Sequence["_Pinches"]) -> "_Pinches":
        return _Pinches(*map(np.concatenate, zip(*(vars(each).values() for each in found), strict=True)))

    @property
    def places(self) -> Array:
        return np.einsum("nij,nj->ni", self.frames, self.rows[:, [X, Y, CONTACT_Z]])


def sample_antipodal(query: GraspQuery) -> Iterator[GraspSamples]:
    """From above, and along walls that lean; then from the sides."""
    part = query.part
    points = np.vstack([part.cloud.points, query.world.skirt(part.cloud.points, 0.004, part.floor)])
    centre = part.centre_of_mass
    if query.felt_centre is not None:
        centre[:2] = query.felt_centre
    is_domed = _is_domed(part)
    for tilts in [[0.0]] if query.approach else [[0.0], [*TILTS, *-TILTS], [*FINER_TILTS, *-FINER_TILTS]]:
        found = []
        for rotation in directions(part, tilts, query.approach, query.jaw):
            ys = np.array([0, (query.marked - centre) @ rotation[:, 1], *ACROSS, *-ACROSS]) + centre @ rotation[:, 1]
            found.append(_pinches_along(query, rotation, ys, centre, points, centre))
        pinches = _Pinches.join(found)
        pinches.costs += SIDEWAYS_COST * (len(tilts) > 1)
        pinches.costs += is_domed * _short_of_equator(pinches, centre)
        rims, leans = _rims(query, pinches, centre)
        pinches.costs[rims] += ASKEW_COST * np.abs(leans) + _shallowness(pinches.rows[rims]) * (leans != 0)
        if len(tilts) == 1 and query.approach is None and query.jaw is None and leans.any():
            pinches = _Pinches.join(
                [pinches, *_along_walls(query, pinches, rims[leans != 0], leans[leans != 0], centre)]
            )
        yield _samples(query, pinches)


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


def _rims(query: GraspQuery, pinches: _Pinches, centre: Array) -> tuple[Array, Array]:
    """The indices of the pinches that may be on a rim, the squarest to it first, and the wall's lean at each."""
    places, jaws = pinches.places, pinches.frames[:, :, 0]
    off_centre = np.abs(np.einsum("ni,ni->n", places - centre, jaws))
    rims = np.flatnonzero(
        (pinches.rows[:, WIDTH] < RIM_WIDTH) & (off_centre > RIM_WIDTH) & (pinches.rows[:, SKEW] < STEEPEST)
    )
    # A wall that leans far looks like a wedge from above, and its depth is chosen again.
    rims = rims[np.argsort((pinches.costs - 2.5 * pinches.rows[:, WEDGE])[rims], kind="stable")]
    # Pinches of one direction at one spot share their wall.
    spots = voxel_keys(places[rims], 0.012) ^ voxel_keys(jaws[rims] + 2 * pinches.frames[rims, :, 2], 0.01) << 2
    _, first, spot = np.unique(spots, return_index=True, return_inverse=True)
    own = np.ascontiguousarray(query.part.cloud.points)
    return rims, wall_leans(own, pinches.frames[rims[first]], places[rims[first]], query.gripper.pad_breadth)[spot]


def _along_walls(query: GraspQuery, pinches: _Pinches, rims: Array, leans: Array, centre: Array) -> Iterator[_Pinches]:
    """The same pinches with the fingers following the wall down. Only seen points count: nothing hangs from a rim."""
    own, places = query.part.cloud.points, pinches.places[rims]
    for index in spread_out(places):
        place, lean = places[index], leans[index]
        near = own[np.linalg.norm(own - place, axis=1) < ROUND_A_RIM]
        for askew in (0.0, *STEEPER) if abs(lean) > SHALLOW else (0.0,):
            rotation = pinches.frames[rims[index]] @ rotation_about((0, 1, 0), lean - np.sign(lean) * askew)
            found = _pinches_along(query, rotation, np.array([place @ rotation[:, 1]]), place, near, centre)
            found.costs += ASKEW_COST * askew + _shallowness(found.rows)
            found.costs[found.rows[:, WIDTH] > RIM_WIDTH] = np.inf
            found.rows[:, WIDTH] = np.maximum(found.rows[:, WIDTH], THINNEST_WALL)
            found.undercut[:] = True
            yield found


def _is_domed(part: Part) -> bool:
    tops = part.cloud.points[column_tops(part.cloud.points), 2] - part.floor
    return bool(np.quantile(tops, 0.98) < 2 * OVERLAPS[-1] and np.median(tops) < 0.92 * np.quantile(tops, 0.98))


def _short_of_equator(pinches: _Pinches, centre: Array) -> Array:
    """A round object's far side is unseen and taken to be upright, but goes on widening down to its middle."""
    short = np.minimum(pinches.frames[:, :, 2] @ centre - pinches.rows[:, TIP], OVERLAPS[-1] - pinches.rows[:, OVERLAP])
    return EQUATOR_COST * np.clip(short / 0.012 + 0.5, 0, 1) * (pinches.rows[:, WIDTH] > 2 * RIM_WIDTH)


def _eased(lever: Array) -> Array:
    """A handle far from the centre of mass is a better hold than sloping sides near it: the grip can be made firmer."""
    return lever - 0.6 * np.maximum(0, lever - LONG_LEVER)


def _shallowness(rows: Array) -> Array:
    return SHALLOW_RIM_COST * np.clip(1 - rows[:, OVERLAP] / FULL_BITE, 0, 1)


def _samples(query: GraspQuery, pinches: _Pinches) -> GraspSamples:
    gripper, rows = query.gripper, pinches.rows
    across = rows[(rows[:, SKEW] < 0.3) & (rows[:, WEDGE] < 0.3) & (rows[:, AREA] > 0.15), WIDTH]
    sound = (pinches.costs < WORST_COST) & (rows[:, [SKEW, WEDGE]].max(1) < STEEPEST)
    sound &= rows[:, WIDTH] <= gripper.max_width - WIDTH_MARGIN
    # The sides that are assumed under an overhang would pass for thin walls.
    if (thin := sound & (rows[:, WIDTH] < 2 * THINNEST_WALL)).any():
        seen = KDTree(query.part.cloud.points).query(pinches.places[thin], distance_upper_bound=SEEN_WALL)[0]
        sound[thin] = np.isfinite(seen)
    rows, frames = rows[sound], pinches.frames[sound]
    poses = np.tile(np.eye(4), (len(rows), 1, 1))
    depth = rows[:, TIP] - gripper.pad_tip - gripper.reach(rows[:, WIDTH])
    poses[:, :3, :3] = frames
    poses[:, :3, 3] = np.einsum("nij,nj->ni", frames, np.column_stack([rows[:, X], rows[:, Y], depth]))
    narrowest = float(across.min()) if len(across) else None
    return GraspSamples(
        poses, rows[:, WIDTH], rows[:, OVERLAP], pinches.costs[sound], narrowest, pinches.undercut[sound]
    )


def _pinches_along(
    query: GraspQuery, rotation: Array, ys: Array, near: Array, points: Array, centre: Array
) -> _Pinches:
    """At each of `ys` across the pads. `near` is about where they will be, which matters if the jaw is not level."""
    gripper, floor = query.gripper, query.part.floor
    centre, marked = centre @ rotation, query.marked @ rotation
    rise_jaw, rise_across, rise_along = rotation[2]
    # The depth at which a pad's lowest corner comes down to each gap above the floor.
    lowest = (near @ rotation[:, 0]) * rise_jaw + ys * rise_across - abs(rise_across) * gripper.pad_breadth / 2
    deepest = (floor + FLOOR_GAPS - lowest[:, None]) / min(rise_along, -1e-6)
    rows = find_pinches(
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
        + 5 * np.maximum(0, np.hypot(rows[:, SKEW], rows[:, WEDGE]) - SLIPPERY)
        + 22 * _eased(twisting)
        + 10 * _eased(np.abs(lever[:, 0]))
        + 25 * np.abs(lever[:, 0]) * np.clip(1 - rows[:, OVERLAP] / FULL_BITE, 0, 1) ** 2  # it would pry the pads open
        + 3 * np.maximum(0, lever @ down)  # a grip below the centre of mass is top-heavy
        + 2.5 * rows[:, WIDTH]
        + 2.5 * np.hypot(np.maximum(0, np.abs(rows[:, X] - marked[0]) - rows[:, WIDTH] / 2), rows[:, Y] - marked[1])
        + 0.15 * np.clip(1 - floor_gap / FLOOR_GAPS[0], 0, 1)
        + 0.5 * np.arccos(np.clip(down[2], -1, 1))
    )
    return _Pinches(rows, costs, np.broadcast_to(rotation, (len(rows), 3, 3)), np.zeros(len(rows), bool))
