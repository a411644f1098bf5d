"""Compiled distance queries between the robot's shapes, points, boxes and the table.

A placed shape is a row as `shapes.pack` makes it, with its pose in base_link. Points are in base_link too, distances
in metres and joints in radians. The kernels share this file because numba's cache does not notice a change in another.
"""

import math
from typing import NamedTuple

import numpy as np

from bridge.compiled import inlined, kernel
from bridge.geometry import Array

TABLE, SEEN, FIXTURE, KEEP_OUT, SELF = range(5)
KINDS = 5
CLEAR, OUTSIDE = -1, -2
CELL = 0.02  # metres
PROJECTIONS = 24  # back and forth between two shapes, to find their nearest points
_METRES_PER_RADIAN = 0.05  # how far from an anchor a turn on the spot counts
_CELL_RADIUS = CELL * math.sqrt(3) / 2


class PointGrid(NamedTuple):
    """Points sorted into cubic cells, and the cells into vertical columns."""

    points: Array
    origin: Array
    column_start: Array  # (columns along x, columns along y + 1), into the cells
    cell_centre: Array
    cell_start: Array


class Setup(NamedTuple):
    """All that one collision query needs."""

    chain: Array  # a row of 12 for each joint's origin in the link before, and one for the flange in the last
    tool: Array
    shapes: Array
    pairs: Array  # for each shape, how many of the first shapes it could hit
    boxes: Array  # the frame column holds FIXTURE or KEEP_OUT
    table: Array  # unit normal and offset
    bounds: Array
    margins: Array  # (shape, kind); minus infinity switches a check off
    floors: Array  # (anchor, shape, kind): the smaller margins that hold near an anchor
    anchors: Array  # (anchor, 3 + joints): TCP and joints
    ramp: Array  # the distance from an anchor at which margins start to grow, and their slope


def make_grid(points: Array) -> tuple[PointGrid, Array]:
    """The grid of points (N x 3, metres), and for each of its points the index that it had."""
    origin = points.min(0) if len(points) else np.zeros(3)
    index = ((points - origin) / CELL).astype(np.int64)
    size = index.max(0, initial=0) + 1
    keys = (index[:, 0] * size[1] + index[:, 1]) * size[2] + index[:, 2]
    order = np.argsort(keys, kind="stable")
    cells, first = np.unique(keys[order], return_index=True)
    columns = np.arange(size[0])[:, None] * size[1] + np.arange(size[1] + 1)
    grid = PointGrid(
        np.ascontiguousarray(points[order], dtype=float),
        origin.astype(float),
        np.searchsorted(cells, columns * size[2]),
        origin + (index[order[first]] + 0.5) * CELL,
        np.append(first, len(points)),
    )
    return grid, order


def subset(grid: PointGrid, kept: Array) -> PointGrid:
    """The grid of the points that a mask keeps."""
    return grid._replace(points=grid.points[kept], cell_start=np.append(0, np.cumsum(kept))[grid.cell_start])


@inlined
def _compose(first: Array, second: Array, out: Array) -> None:
    for row in range(0, 12, 4):
        x, y, z = first[row], first[row + 1], first[row + 2]
        for column in range(4):
            out[row + column] = x * second[column] + y * second[4 + column] + z * second[8 + column]
        out[row + 3] += first[row + 3]


@kernel
def frames_for(chain: Array) -> Array:
    """Room for the frames of base_link and each link, a row of scratch, and the flange's and the tool's."""
    return np.empty((len(chain) + 3, 12))


@kernel
def place_shapes(joints: Array, chain: Array, tool: Array, shapes: Array, frames: Array, placed: Array) -> None:
    """Fill `frames` and `placed` for one arm position. `tool` is the tool frame in the flange's."""
    step, count = frames[-3], len(joints)
    for item in range(12):
        frames[0, item] = 1.0 if item % 5 == 0 else 0.0
    for link in range(count):
        cos, sin = math.cos(joints[link]), math.sin(joints[link])
        for row in range(0, 12, 4):
            x, y = chain[link, row], chain[link, row + 1]
            step[row], step[row + 1] = cos * x + sin * y, cos * y - sin * x
            step[row + 2], step[row + 3] = chain[link, row + 2], chain[link, row + 3]
        _compose(frames[link], step, frames[link + 1])
    _compose(frames[count], chain[count], frames[-2])
    _compose(frames[-2], tool, frames[-1])
    for index in range(len(shapes)):
        _compose(frames[int(shapes[index, 16])], shapes[index], placed[index])
        for item in range(12, 17):
            placed[index, item] = shapes[index, item]


@inlined
def _point_gap(shape: Array, x: float, y: float, z: float) -> float:
    """Signed distance from a shape to a point."""
    x, y, z = x - shape[3], y - shape[7], z - shape[11]
    u = abs(shape[0] * x + shape[4] * y + shape[8] * z) - shape[12]
    v = abs(shape[1] * x + shape[5] * y + shape[9] * z) - shape[13]
    w = abs(shape[2] * x + shape[6] * y + shape[10] * z) - shape[14]
    outside = math.sqrt(max(u, 0.0) ** 2 + max(v, 0.0) ** 2 + max(w, 0.0) ** 2)
    return outside + min(max(u, max(v, w)), 0.0) - shape[15]


@inlined
def _extent(shape: Array, x: float, y: float, z: float) -> float:
    """How far a shape reaches from its centre along a unit direction."""
    total = shape[15]
    for axis in range(3):
        total += shape[12 + axis] * abs(shape[axis] * x + shape[4 + axis] * y + shape[8 + axis] * z)
    return total


@inlined
def _nearest_in_core(shape: Array, x: float, y: float, z: float) -> tuple[float, float, float]:
    dx, dy, dz = x - shape[3], y - shape[7], z - shape[11]
    x, y, z = shape[3], shape[7], shape[11]
    for axis in range(3):
        along = shape[axis] * dx + shape[4 + axis] * dy + shape[8 + axis] * dz
        along = min(max(along, -shape[12 + axis]), shape[12 + axis])
        x, y, z = x + along * shape[axis], y + along * shape[4 + axis], z + along * shape[8 + axis]
    return x, y, z


@inlined
def _separation(first: Array, second: Array, x: float, y: float, z: float) -> float:
    between = x * (first[3] - second[3]) + y * (first[7] - second[7]) + z * (first[11] - second[11])
    return abs(between) - _extent(first, x, y, z) - _extent(second, x, y, z)


@kernel
def shape_gap(first: Array, second: Array, enough: float) -> float:
    """A lower bound on the distance between two shapes: the widest separation found along any direction.

    The directions come from projecting back and forth between the two, then from their faces.
    """
    best = -1e9
    x, y, z = first[3], first[7], first[11]
    for _ in range(PROJECTIONS):
        u, v, w = _nearest_in_core(second, x, y, z)
        length = math.sqrt((x - u) ** 2 + (y - v) ** 2 + (z - w) ** 2)
        if length < 1e-9:
            break
        best = max(best, _separation(first, second, (x - u) / length, (y - v) / length, (z - w) / length))
        if best >= enough:
            return best
        x, y, z = _nearest_in_core(first, u, v, w)
    for axis in range(3):
        best = max(best, _separation(first, second, first[axis], first[4 + axis], first[8 + axis]))
        best = max(best, _separation(first, second, second[axis], second[4 + axis], second[8 + axis]))
    return best


@kernel
def grid_gap(shape: Array, grid: PointGrid, enough: float) -> float:
    """The distance from a shape to the nearest point, or `enough` if none is nearer."""
    points, origin, column_start, centres, cell_start = grid
    reach_x, reach_y = _extent(shape, 1.0, 0.0, 0.0) + enough, _extent(shape, 0.0, 1.0, 0.0) + enough
    low_y = max(math.floor((shape[7] - reach_y - origin[1]) / CELL), 0)
    high_y = min(math.floor((shape[7] + reach_y - origin[1]) / CELL) + 1, column_start.shape[1] - 1)
    low_x = max(math.floor((shape[3] - reach_x - origin[0]) / CELL), 0)
    high_x = min(math.floor((shape[3] + reach_x - origin[0]) / CELL) + 1, column_start.shape[0])
    if high_y <= low_y:
        return enough
    reach_z = _extent(shape, 0.0, 0.0, 1.0) + enough + CELL / 2
    gap = enough
    for row in range(low_x, high_x):
        for cell in range(column_start[row, low_y], column_start[row, high_y]):
            if abs(centres[cell, 2] - shape[11]) > reach_z:
                continue
            if _point_gap(shape, centres[cell, 0], centres[cell, 1], centres[cell, 2]) - _CELL_RADIUS < gap:
                for point in range(cell_start[cell], cell_start[cell + 1]):
                    gap = min(gap, _point_gap(shape, points[point, 0], points[point, 1], points[point, 2]))
    return gap


@kernel
def _bounds(placed: Array, enough: float) -> Array:
    """The corners of the box that reaches `enough` beyond each shape, and last of that round them all."""
    bounds = np.empty((len(placed) + 1, 6))
    for axis in range(3):
        bounds[-1, axis], bounds[-1, 3 + axis] = 1e9, -1e9
        for index in range(len(placed)):
            reach = _extent(placed[index], 1.0 * (axis == 0), 1.0 * (axis == 1), 1.0 * (axis == 2)) + enough
            bounds[index, axis] = placed[index, 4 * axis + 3] - reach
            bounds[index, 3 + axis] = placed[index, 4 * axis + 3] + reach
            bounds[-1, axis] = min(bounds[-1, axis], bounds[index, axis])
            bounds[-1, 3 + axis] = max(bounds[-1, 3 + axis], bounds[index, 3 + axis])
    return bounds


@kernel
def point_gaps(placed: Array, points: Array, enough: float) -> Array:
    """Each point's signed distance to the nearest shape, or `enough` if none is nearer."""
    gaps, bounds = np.empty(len(points)), _bounds(placed, enough)
    for point in range(len(points)):
        x, y, z, gap = points[point, 0], points[point, 1], points[point, 2], enough
        if _within(bounds, len(placed), x, y, z):
            for index in range(len(placed)):
                if _within(bounds, index, x, y, z):
                    gap = min(gap, _point_gap(placed[index], x, y, z))
        gaps[point] = gap
    return gaps


@kernel
def touching_points(placed: Array, points: Array, skins: Array) -> Array:
    """Whether each point is within its skin of a shape. Quick for an image's points, as neighbours touch the same."""
    touching, bounds = np.zeros(len(points), np.bool_), _bounds(placed, skins.max() if len(skins) else 0.0)
    last = 0
    for point in range(len(points)):
        x, y, z = points[point, 0], points[point, 1], points[point, 2]
        if _within(bounds, len(placed), x, y, z):
            for step in range(len(placed)):
                index = last + step if last + step < len(placed) else last + step - len(placed)
                if _within(bounds, index, x, y, z) and _point_gap(placed[index], x, y, z) <= skins[point]:
                    touching[point], last = True, index
                    break
    return touching


@inlined
def _within(bounds: Array, row: int, x: float, y: float, z: float) -> bool:
    return (
        bounds[row, 2] < z < bounds[row, 5]
        and bounds[row, 0] < x < bounds[row, 3]
        and bounds[row, 1] < y < bounds[row, 4]
    )


@inlined
def _growth(anchor: Array, ramp: Array, joints: Array, tool: Array) -> float:
    squared = 0.0
    for axis in range(3):
        squared += (tool[4 * axis + 3] - anchor[axis]) ** 2
    for joint in range(len(joints)):
        squared += (_METRES_PER_RADIAN * (joints[joint] - anchor[3 + joint])) ** 2
    return ramp[1] * max(0.0, math.sqrt(squared) - ramp[0])


@kernel
def measure(joints: Array, setup: Setup, grid: PointGrid, frames: Array, placed: Array, gaps: Array) -> int:
    """CLEAR, OUTSIDE, or shape * KINDS + kind for the first broken margin.

    With `gaps` of (shapes, KINDS) it goes on and lowers each to what it finds; with no rows it stops early.
    """
    chain, tool_to_flange, shapes, pairs, boxes, table, bounds, margins, floors, anchors, ramp = setup
    place_shapes(joints, chain, tool_to_flange, shapes, frames, placed)
    thorough, tool = len(gaps) > 0, frames[-1]
    for axis in range(3):
        if not thorough and not bounds[0, axis] <= tool[4 * axis + 3] <= bounds[1, axis]:
            return OUTSIDE
    from_start, from_goal = _growth(anchors[0], ramp, joints, tool), _growth(anchors[1], ramp, joints, tool)
    for index in range(len(placed) - 1, -1, -1):
        shape = placed[index]
        for kind in range(KINDS):
            eased = min(floors[0, index, kind] + from_start, floors[1, index, kind] + from_goal)
            gap = margin = min(margins[index, kind], eased)
            if margin < -1:
                continue
            if kind == TABLE:
                height = table[0] * shape[3] + table[1] * shape[7] + table[2] * shape[11] - table[3]
                gap = height - _extent(shape, table[0], table[1], table[2])
            elif kind == SEEN:
                gap = grid_gap(shape, grid, margin)
            elif kind == SELF:
                radius = shape[12] + shape[13] + shape[14] + shape[15]
                for other in range(pairs[index]):
                    if _point_gap(placed[other], shape[3], shape[7], shape[11]) - radius < margin:
                        gap = min(gap, shape_gap(shape, placed[other], margin))
            else:
                for box in range(len(boxes)):
                    if boxes[box, 16] == kind:
                        gap = min(gap, shape_gap(shape, boxes[box], margin))
            if thorough:
                gaps[index, kind] = min(gaps[index, kind], gap)
            elif gap < margin:
                return index * KINDS + kind
    return CLEAR


@kernel
def first_fault(path: Array, setup: Setup, grid: PointGrid, in_order: bool) -> tuple[int, int]:
    """A row of the path that breaks a margin, and `measure`'s code for it; or (-1, CLEAR).

    Unless `in_order`, rows are tried coarse to fine, which finds a collision sooner.
    """
    frames, placed, gaps = frames_for(setup.chain), np.empty((len(setup.shapes), 17)), np.empty((0, KINDS))
    stride = 1 if in_order else 16
    for lap in range(stride):
        offset = ((lap & 1) << 3) | ((lap & 2) << 1) | ((lap & 4) >> 1) | (lap >> 3)
        for row in range(offset, len(path), stride):
            code = measure(path[row], setup, grid, frames, placed, gaps)
            if code != CLEAR:
                return row, code
    return -1, CLEAR


@kernel
def room_for(
    poses: Array, bodies: Array, choices: Array, grid: PointGrid, boxes: Array, floor: float, ample: float
) -> Array:
    """For each pose (12 numbers) and each of its choices among `bodies`: the gap to points and boxes.

    Gaps stop at `ample`, and are negative where the body meets something or dips below the floor. Once
    a choice is ample, the later ones are skipped.
    """
    room = np.full(choices.shape, -1.0)
    shape = np.empty(17)
    for pose in range(len(poses)):
        for choice in range(choices.shape[1]):
            body, gap = bodies[choices[pose, choice]], ample
            for part in range(len(body)):
                _compose(poses[pose], body[part], shape)
                for item in range(12, 17):
                    shape[item] = body[part, item]
                gap = grid_gap(shape, grid, gap) if shape[11] - _extent(shape, 0.0, 0.0, 1.0) > floor else -1.0
                for box in range(len(boxes)):
                    gap = min(gap, shape_gap(shape, boxes[box], gap))
                if gap <= 0:
                    break
            room[pose, choice] = gap
            if gap >= ample:
                break
    return room
