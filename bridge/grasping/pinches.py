"""How two flat pads would meet an object's points, for many places along one grip direction.

Points are in grip axes: x along the jaw, y across the pads, z along the approach. Outlines are used in
place of surface normals, because they hold up under noise and on objects a few pixels thick.
"""

import math

import numpy as np

from bridge.compiled import inlined, kernel
from bridge.geometry import Array
from bridge.motion.kernel_aids import least, most

X, Y, TIP, WIDTH, OVERLAP, SKEW, WEDGE, AREA, OFFSET, CONTACT_Z = range(10)
COLUMNS = 10
_ACROSS, _ALONG = 3, 5  # cells on a pad
_BIN = 0.002
_TOUCHING = 0.002  # a cell this near the outermost one also bears load
_BEYOND = 0.006
_NOTHING = -1e9


@inlined
def _pad_contact(cells: Array, breadth: float, length: float) -> tuple[float, float, float, float, float, float]:
    """For one pad's outermost x per cell: that x, the slopes across and along, the share touched, and where."""
    left, middle, right, at_tip, further_in = _NOTHING, _NOTHING, _NOTHING, _NOTHING, _NOTHING
    for along in range(_ALONG):
        left, middle, right = most(left, cells[0, along]), most(middle, cells[1, along]), most(right, cells[2, along])
        for across in range(_ACROSS):
            if along == 0:
                at_tip = most(at_tip, cells[across, along])
            else:
                further_in = most(further_in, cells[across, along])
    outermost, cell = most(at_tip, further_in), breadth / _ACROSS
    if least(left, right) > _NOTHING:
        skew = (right - left) / (2 * cell)
    elif middle > _NOTHING:
        skew = (most(left, right) - middle) / cell if most(left, right) > _NOTHING else 0.0
    else:
        skew = 1.0  # only the pad's edge would touch, as on the tip of a corner
    # An object that is still widening at the fingertips is squeezed out of them.
    wedge = most(0.0, at_tip - further_in) / (length / _ALONG) if further_in > _NOTHING else 0.0
    touched, y, z = 0, 0.0, 0.0
    for across in range(_ACROSS):
        for along in range(_ALONG):
            if cells[across, along] > outermost - _TOUCHING:
                touched += 1
                y += ((across + 0.5) / _ACROSS - 0.5) * breadth
                z -= (along + 0.5) / _ALONG * length
    return outermost, skew, wedge, touched / (_ACROSS * _ALONG), y / touched, z / touched


@inlined
def _measure(
    strip: Array, low: float, high: float, y: float, tip: float, breadth: float, length: float, cells: Array, row: Array
) -> bool:
    """Fills `row`, unless the pads would meet nothing. `cells` is scratch."""
    for across in range(_ACROSS):
        for along in range(_ALONG):
            cells[0, across, along] = cells[1, across, along] = _NOTHING
    is_met = False
    nearest, beyond_low, beyond_high = 1e9, 1e9, -1e9
    for index in range(len(strip)):
        x, z = strip[index, 0], strip[index, 2]
        if low - _BEYOND * 2 <= x <= high + _BEYOND * 2 and tip <= z < tip + _BEYOND:
            beyond_low, beyond_high = least(beyond_low, x), most(beyond_high, x)
        if low <= x <= high and z < tip:
            nearest = least(nearest, z)
            if z > tip - length:
                across = least(int((strip[index, 1] - y + breadth / 2) / breadth * _ACROSS), _ACROSS - 1)
                along = least(int((tip - z) / length * _ALONG), _ALONG - 1)
                cells[0, across, along] = most(cells[0, across, along], x)
                cells[1, across, along] = most(cells[1, across, along], -x)
                is_met = True
    if not is_met:
        return False
    x_0, skew_0, wedge_0, area_0, y_0, z_0 = _pad_contact(cells[0], breadth, length)
    x_1, skew_1, wedge_1, area_1, y_1, z_1 = _pad_contact(cells[1], breadth, length)
    row[X], row[Y], row[TIP], row[WIDTH], row[OVERLAP] = (x_0 - x_1) / 2, y, tip, x_0 + x_1, tip - nearest
    row[SKEW], row[WEDGE] = most(abs(skew_0), abs(skew_1)), (wedge_0 + wedge_1) / 2
    if tip - nearest <= length / _ALONG:  # so shallow a bite shows no slope itself: look just past the tips
        row[WEDGE] = most(row[WEDGE], (most(0.0, beyond_high - x_0) + most(0.0, -x_1 - beyond_low)) / (2 * _BEYOND))
    row[AREA], row[CONTACT_Z] = (area_0 + area_1) / 2, tip + (z_0 + z_1) / 2
    across_pads, along_pads = y_0 - y_1, (z_0 - z_1) / 2
    row[OFFSET] = math.sqrt(across_pads * across_pads + along_pads * along_pads)
    return True


def find_pinches(
    points: Array, ys: Array, overlaps: Array, deepest: Array, breadth: float, length: float, gap: float
) -> Array:
    """One row for each way to pinch: at each of `ys`, with the tips each of `overlaps` past the near side.

    `deepest[i]` are the tip depths at `ys[i]` that the floor allows, the last being the limit. Where the
    points leave a `gap` for a finger, as inside a cup, each wall is a pinch and so is the whole.
    """
    rows = np.empty((len(ys) * (len(overlaps) + deepest.shape[1]) * 6, COLUMNS))
    bins = int(np.ptp(points[:, 0]) / _BIN) + 2 if len(points) else 0
    scratch = np.empty_like(points), np.empty(bins, bool), np.empty((2, _ACROSS, _ALONG))
    return rows[: _fill_pinches(points, ys, overlaps, deepest, breadth, length, gap, *scratch, rows)]


@kernel
def _fill_pinches(
    points: Array,
    ys: Array,
    overlaps: Array,
    deepest: Array,
    breadth: float,
    length: float,
    gap: float,
    strip: Array,
    filled: Array,
    cells: Array,
    rows: Array,
) -> int:
    count = 0
    for place in range(len(ys)):
        size, nearest, first, last = 0, 1e9, 1e9, -1e9
        for index in range(len(points)):
            if abs(points[index, 1] - ys[place]) < breadth / 2:
                for axis in range(3):
                    strip[size, axis] = points[index, axis]
                nearest = least(nearest, points[index, 2])
                first, last = least(first, points[index, 0]), most(last, points[index, 0])
                size += 1
        if size < 4:
            continue
        for choice in range(len(overlaps) + deepest.shape[1]):
            tip = nearest + overlaps[choice] if choice < len(overlaps) else deepest[place, choice - len(overlaps)]
            if tip > deepest[place, -1] or not 0.001 < tip - nearest <= overlaps[-1] + 1e-9:
                continue
            bins = int((last - first) / _BIN) + 1
            for spot in range(bins):
                filled[spot] = False
            for index in range(size):
                if strip[index, 2] < tip:
                    filled[int((strip[index, 0] - first) / _BIN)] = True
            walls, start, previous = 0, -1, -1
            for spot in range(bins + 2):  # the last two end the last wall, and take the whole
                if spot < bins and not filled[spot]:
                    continue
                ends_wall = (
                    start >= 0 and spot <= bins and (spot == bins or (spot - previous) * _BIN > gap) and walls < 5
                )
                if ends_wall or (spot > bins and walls > 1):
                    low = first + start * _BIN - 1e-6 if ends_wall else first
                    high = first + (previous + 1) * _BIN if ends_wall else last
                    count += _measure(strip[:size], low, high, ys[place], tip, breadth, length, cells, rows[count])
                    walls, start = walls + 1, -1
                start, previous = (spot if start < 0 else start), spot
    return count
