"""Compiled distance queries between the robot's shapes, points, boxes and the table.

A placed shape is a row as `shapes.pack` makes it, with its pose in base_link. Points are in base_link too, distances
in metres and joints in radians. The kernels share this file because numba's cache does not notice a change in another.
"""

import math
from typing import NamedTuple

import numpy as np

from bridge.compiled import inlined, kernel
from bridge.geometry import Array
from bridge.motion.kernel_aids import least, most, plain
from bridge.motion.octree import Octree

TABLE, SEEN, FIXTURE, KEEP_OUT, SELF = range(5)
KINDS = 5
PROJECTIONS = 24  # back and forth between two shapes, to find their nearest points
_CONVERGED = 1e-7  # metres
_METRES_PER_RADIAN = 0.05  # how far from an anchor a turn on the spot counts
_WELL_CLEAR = 0.3  # the share of its radius by which a bounding sphere must clear a margin to stand for what it holds
_BATCH = 64  # points
_FAR = 1e9

_Shape = tuple[float, ...]  # the first 16 numbers of a row. Unlike an array, a tuple stays in registers


class Setup(NamedTuple):
    """All that one collision query needs."""

    chain: Array  # a row of 12 for each joint's origin in the link before, and one for the flange in the last
    tool: Array
    shapes: Array  # the robot's, each link's bounding sphere, and the boxes
    checks: Array  # rows in `shapes` of a link (its sphere, its first and its end), a kind, and those of the obstacle
    levers: Array  # for each check, and last the TCP: the most that it moves for a radian of each joint
    table: Array  # unit normal and offset
    bounds: Array
    margins: Array  # (3, shape, kind): in full, and the smaller ones near each anchor. Under -1 switches a check off
    anchors: Array  # (anchor, 3 + joints): TCP and joints
    ramp: tuple[float, float]  # the distance from an anchor at which margins start to grow, and their slope


@inlined
def _loaded(row: Array) -> _Shape:
    pose = row[0], row[1], row[2], row[3], row[4], row[5], row[6], row[7], row[8], row[9], row[10], row[11]
    return pose + (row[12], row[13], row[14], row[15])  # noqa: RUF005 (numba cannot unpack here)


@inlined
def _compose(first: Array, second: Array, out: Array) -> None:
    for row in range(0, 12, 4):
        x, y, z, offset = first[row], first[row + 1], first[row + 2], first[row + 3]
        for column in range(4):
            out[row + column] = x * second[column] + y * second[4 + column] + z * second[8 + column]
        out[row + 3] += offset


@inlined
def _place_links(joints: Array, chain: Array, tool: Array, frames: Array) -> None:
    """Fill the frames of base_link, of each link, of the flange and of the tool."""
    for item in range(12):
        frames[0, item] = 1.0 if item % 5 == 0 else 0.0
    for link in range(len(chain) + 1):
        frame = frames[link + 1]
        _compose(frames[link], chain[link] if link < len(chain) else tool, frame)
        if link < len(joints):
            cos, sin = math.cos(joints[link]), math.sin(joints[link])
            for row in range(0, 12, 4):
                frame[row], frame[row + 1] = (
                    cos * frame[row] + sin * frame[row + 1],
                    cos * frame[row + 1] - sin * frame[row],
                )


@kernel
def place_shapes(joints: Array, chain: Array, tool: Array, shapes: Array, frames: Array, placed: Array) -> None:
    """Fill `frames`, and the poses in `placed`, for one arm position. `tool` is the tool frame in the flange's."""
    _place_links(joints, chain, tool, frames)
    for index in range(len(shapes)):
        _compose(frames[int(shapes[index, 16])], shapes[index], placed[index])


@inlined
def _point_gap(shape: _Shape, x: float, y: float, z: float) -> float:
    """Signed distance from a shape to a point."""
    x, y, z = x - shape[3], y - shape[7], z - shape[11]
    u = abs(shape[0] * x + shape[4] * y + shape[8] * z) - shape[12]
    v = abs(shape[1] * x + shape[5] * y + shape[9] * z) - shape[13]
    w = abs(shape[2] * x + shape[6] * y + shape[10] * z) - shape[14]
    inside = least(most(u, most(v, w)), 0.0)
    u, v, w = most(u, 0.0), most(v, 0.0), most(w, 0.0)
    return math.sqrt(u * u + v * v + w * w) + inside - shape[15]


@inlined
def _extent(shape: _Shape, x: float, y: float, z: float) -> float:
    """How far a shape reaches from its centre along a unit direction."""
    return (
        shape[15]
        + shape[12] * abs(shape[0] * x + shape[4] * y + shape[8] * z)
        + shape[13] * abs(shape[1] * x + shape[5] * y + shape[9] * z)
        + shape[14] * abs(shape[2] * x + shape[6] * y + shape[10] * z)
    )


@inlined
def _nearest_in_core(shape: _Shape, x: float, y: float, z: float) -> tuple[float, float, float]:
    x, y, z = x - shape[3], y - shape[7], z - shape[11]
    u = least(most(shape[0] * x + shape[4] * y + shape[8] * z, -shape[12]), shape[12])
    v = least(most(shape[1] * x + shape[5] * y + shape[9] * z, -shape[13]), shape[13])
    w = least(most(shape[2] * x + shape[6] * y + shape[10] * z, -shape[14]), shape[14])
    return (
        shape[3] + u * shape[0] + v * shape[1] + w * shape[2],
        shape[7] + u * shape[4] + v * shape[5] + w * shape[6],
        shape[11] + u * shape[8] + v * shape[9] + w * shape[10],
    )


@inlined
def _separation(first: _Shape, second: _Shape, x: float, y: float, z: float) -> float:
    between = x * (first[3] - second[3]) + y * (first[7] - second[7]) + z * (first[11] - second[11])
    return abs(between) - _extent(first, x, y, z) - _extent(second, x, y, z)


@kernel
def shape_gap(first_row: Array, second_row: Array, enough: float) -> float:
    """A lower bound on the distance between two shapes: the widest separation found along any direction.

    The directions come from projecting back and forth between the two, then from their faces.
    """
    first, second, best = _loaded(first_row), _loaded(second_row), -_FAR
    x, y, z = first[3], first[7], first[11]
    for _ in range(PROJECTIONS):
        u, v, w = _nearest_in_core(second, x, y, z)
        x, y, z = x - u, y - v, z - w
        length = math.sqrt(x * x + y * y + z * z)
        if length < 1e-9:
            break
        best = most(best, _separation(first, second, x / length, y / length, z / length))
        if best >= enough or length - first[15] - second[15] - best < _CONVERGED:
            return best
        x, y, z = _nearest_in_core(first, u, v, w)
    for face in range(6):
        row, axis = first_row if face < 3 else second_row, face % 3
        best = most(best, _separation(first, second, row[axis], row[4 + axis], row[8 + axis]))
    return best


@inlined
def _octree_gap(shape: _Shape, tree: Octree, enough: float, cap: float, settled: float) -> float:
    """The distance from a shape to the nearest point if that is under `enough`, or else a lower bound up to `cap`.

    The search ends at any point that is nearer than `settled`.
    """
    points, spheres, after, first_point = tree
    gap, node = cap, 0
    while node < len(after) and gap >= settled:
        following, radius = after[node], spheres[node, 3]
        if first_point[following] > first_point[node]:
            bound = _point_gap(shape, spheres[node, 0], spheres[node, 1], spheres[node, 2]) - radius
            if bound >= least(gap, enough + _WELL_CLEAR * radius):
                gap = least(gap, bound)
            elif following == node + 1:
                for point in range(first_point[node], first_point[following]):
                    gap = least(gap, _point_gap(shape, points[point, 0], points[point, 1], points[point, 2]))
            else:
                following = node + 1
        node = following
    return gap


def point_gaps(placed: Array, points: Array, enough: float) -> Array:
    """Each point's signed distance to the nearest shape, or `enough` if none is nearer."""
    poses = placed[:, :12].reshape(-1, 3, 4)
    reach = (np.abs(poses[..., :3]) @ placed[:, 12:15, None])[..., 0] + placed[:, 15:16] + enough
    gaps, boxes = np.full(len(points), float(enough)), np.hstack([poses[..., 3] - reach, poses[..., 3] + reach])
    _lower_gaps(placed, boxes, plain(points), np.empty((3, _BATCH)), np.empty(6), gaps)
    return gaps


@kernel
def _lower_gaps(placed: Array, boxes: Array, points: Array, batch: Array, around: Array, gaps: Array) -> None:
    """Points that follow each other mostly lie together, so a batch of them is near few of the shapes' `boxes`."""
    for start in range(0, len(points), _BATCH):
        some, their_gaps = points[start : start + _BATCH], gaps[start : start + _BATCH]
        for axis in range(3):
            low, high = _FAR, -_FAR
            for point in range(len(some)):
                batch[axis, point] = value = some[point, axis]
                low, high = least(value, low), most(value, high)
            around[axis], around[3 + axis] = low, high
        for index in range(len(placed)):
            is_near = True
            for axis in range(3):
                is_near &= (boxes[index, axis] < around[3 + axis]) & (around[axis] < boxes[index, 3 + axis])
            if is_near:
                shape = _loaded(placed[index])
                for point in range(len(some)):
                    gap = _point_gap(shape, batch[0, point], batch[1, point], batch[2, point])
                    their_gaps[point] = least(gap, their_gaps[point])


@inlined
def _growth(anchor: Array, ramp: tuple[float, float], joints: Array, tool: Array) -> float:
    squared = 0.0
    for axis in range(3):
        apart = tool[4 * axis + 3] - anchor[axis]
        squared += apart * apart
    for joint in range(len(joints)):
        apart = _METRES_PER_RADIAN * (joints[joint] - anchor[3 + joint])
        squared += apart * apart
    return ramp[1] * most(math.sqrt(squared) - ramp[0], 0.0)


@inlined
def _speed(levers: Array, turns: Array) -> float:
    total = 1e-12
    for joint in range(len(turns)):
        total += levers[joint] * turns[joint]
    return total


@inlined
def _place(index: int, row: int, shapes: Array, frames: Array, placed: Array) -> None:
    """Place a shape, once for each row of the path. The frame's column keeps the row, as a number that no frame has."""
    if placed[index, 16] != -3 - row and shapes[index, 16] != 0:
        placed[index, 16] = -3 - row
        _compose(frames[int(shapes[index, 16])], shapes[index], placed[index])


@inlined
def _gap_to_solid(
    ours: int, check: Array, enough: float, row: int, shapes: Array, frames: Array, placed: Array
) -> float:
    """From a placed shape to a check's box or link. It is only a lower bound, and a rough one above `enough`."""
    shape, gap = _loaded(placed[ours]), _FAR
    core = math.sqrt(shape[12] * shape[12] + shape[13] * shape[13] + shape[14] * shape[14])
    for each in range(check[5] - 1, check[6]):  # the box; or the link's sphere, and then its shapes
        theirs = check[4] if each < check[5] else each
        _place(theirs, row, shapes, frames, placed)
        apart = _point_gap(_loaded(placed[theirs]), shape[3], shape[7], shape[11]) - core - shape[15]
        if core > 0 and apart < enough + _WELL_CLEAR * core:
            apart = most(apart, shape_gap(placed[ours], placed[theirs], enough))
        if each >= check[5] or check[3] != SELF:
            gap = least(gap, apart)
        elif apart >= enough + _WELL_CLEAR * shapes[theirs, 15]:
            return apart
    return gap


@kernel
def first_fault(path: Array, pieces: int, setup: Setup, tree: Octree, gaps: Array, stride: int) -> int:
    """The first row that breaks a margin or leaves the bounds, or -1. Each step of the path is cut into `pieces` rows.

    This is conservative advancement: a link that is clear of an obstacle by some distance is not checked against it
    again until it may have moved that far. The answer is that of checking everything at every row.

    A `stride` above 1 first tries rows that far apart, which finds some fault sooner, but not always the first.
    Given `gaps` of (shape, kind), it does not stop at a broken margin, but lowers the entry to the gap that it found.
    """
    chain, tool, shapes, checks, levers, table, bounds, margins, anchors, ramp = setup
    placed, frames, clear_until = shapes.copy(), np.empty((len(chain) + 2, 12)), np.empty(len(checks))
    joints, turns = np.empty(path.shape[1]), np.empty(path.shape[1])  # the most radians from one row to the next
    growth_speed = 0.0
    for joint in range(len(turns)):
        turns[joint] = 0.0
        for step in range(len(path) - 1):
            turn = abs(path[step + 1, joint] - path[step, joint]) / pieces
            turns[joint] = most(least(turn, _FAR), turns[joint])  # no row is skipped beside a NaN
        growth_speed += ramp[1] * (levers[-1, joint] + _METRES_PER_RADIAN) * turns[joint]
    last, tcp, tcp_speed = (len(path) - 1) * pieces, frames[-1], _speed(levers[-1], turns)
    stride = stride if last > 2 * stride else 1
    row, is_new_lap = stride // 2, True
    while row <= last:
        step, share = row // pieces, row % pieces / pieces
        for joint in range(len(joints)):
            joints[joint] = path[step, joint] * (1 - share) + (path[step + 1, joint] * share if share else 0.0)
        _place_links(joints, chain, tool, frames)
        until = 1.0 * last
        for axis in range(0 if len(gaps) else 3):
            inside = least(tcp[4 * axis + 3] - bounds[0, axis], bounds[1, axis] - tcp[4 * axis + 3])
            if not inside >= 0:
                return row
            until = least(until, row + inside / tcp_speed)
        from_start, from_goal = _growth(anchors[0], ramp, joints, tcp), _growth(anchors[1], ramp, joints, tcp)
        for check in range(len(checks)):
            if is_new_lap or clear_until[check] < row:
                first, kind, speed, rows = checks[check, 1], checks[check, 3], _speed(levers[check], turns), _FAR
                for each in range(first - 1, checks[check, 2]):  # the link's sphere, and then its shapes
                    ours, is_sphere = checks[check, 0] if each < first else each, each < first
                    full, eased = margins[0, ours, kind], margins[1, ours, kind] + from_start
                    if full < -1:
                        continue
                    margin = least(full, least(eased, margins[2, ours, kind] + from_goal))
                    _place(ours, row, shapes, frames, placed)
                    shape = _loaded(placed[ours])
                    enough = margin + _WELL_CLEAR * shape[15] if is_sphere else margin
                    if kind == TABLE:
                        gap = table[0] * shape[3] + table[1] * shape[7] + table[2] * shape[11] - table[3]
                        gap -= _extent(shape, table[0], table[1], table[2])
                    elif kind == SEEN:
                        gap = _octree_gap(shape, tree, enough, _FAR, enough if is_sphere or not len(gaps) else -_FAR)
                    else:
                        gap = _gap_to_solid(ours, checks[check], enough, row, shapes, frames, placed)
                    if gap >= enough:
                        rows = least(rows, most((gap - full) / speed, (gap - margin) / (speed + growth_speed)))
                        if is_sphere:
                            break
                    elif not is_sphere:
                        if not len(gaps):
                            return row
                        gaps[ours, kind] = least(gaps[ours, kind], gap)
                clear_until[check] = row + rows
            until = least(until, clear_until[check])
        row, is_new_lap = max(int(until) + 1, row + stride), False
        if row > last and stride > 1:
            row, stride, is_new_lap = 0, 1, True
    return -1


def room_for(
    poses: Array, bodies: Array, choices: Array, tree: Octree, boxes: Array, floor: float, ample: float
) -> Array:
    """For each pose (12 numbers) and each of its choices among `bodies`: the gap to points and boxes.

    Gaps stop at `ample`, and are negative where the body meets something or dips below the floor. Once
    a choice is ample, the later ones are skipped.
    """
    room = np.full(choices.shape, -1.0)
    _fill_room(poses, bodies, choices, tree, boxes, float(floor), ample, np.empty(17), room)
    return room


@kernel
def _fill_room(
    poses: Array,
    bodies: Array,
    choices: Array,
    tree: Octree,
    boxes: Array,
    floor: float,
    ample: float,
    placed: Array,
    room: Array,
) -> None:
    for pose in range(len(poses)):
        for choice in range(choices.shape[1]):
            body, gap = bodies[choices[pose, choice]], ample
            for part in range(len(body)):
                _compose(poses[pose], body[part], placed)
                for item in range(12, 17):
                    placed[item] = body[part, item]
                shape = _loaded(placed)
                is_above = shape[11] - _extent(shape, 0.0, 0.0, 1.0) > floor
                gap = _octree_gap(shape, tree, gap, gap, 0.0) if is_above else -1.0
                for box in range(len(boxes)):
                    gap = least(gap, shape_gap(placed, boxes[box], gap))
                if gap <= 0:
                    break
            room[pose, choice] = gap
            if gap >= ample:
                break
