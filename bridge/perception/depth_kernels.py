"""Compiled passes over one depth image. Depth is float32 metres, and 0 where there is none.

The loops along a row are written so that the compiler turns them into vector instructions: float32 throughout, no
branches, and slices in place of shifted indices. Callers give the arrays to fill, which halves the time to compile.
"""

import math

import numpy as np
from numpy import float32

from bridge.compiled import inlined, kernel
from bridge.geometry import Array
from bridge.motion.kernel_aids import least, most

LARGE_STEP = 4  # times the most that a surface can recede
RADIUS = 3  # pixels over which depth is smoothed, and from a step in depth within which pixels may be flying
HOLE = float32(1e4)  # stands for the inverse of no depth
SMOOTH, FILLED, NEAREST = range(3)  # ways to read a pixel; see `measure_beyond`
_ZERO, _ONE = float32(0), float32(1)
_NEXT, _SECOND, _THIRD = np.exp(-0.5 * (np.arange(1, 4) / 2.0) ** 2).astype(float32)  # the weights of neighbours

Projection = tuple[float, ...]  # the 12 numbers of a 3 x 4 matrix
Errors = tuple[float, float, float, float, float]  # the terms of `_tolerance`


@kernel
def correct(depth: Array, across: Array, down: Array, terms: Array, out: Array) -> None:
    """Depth with a correction's `terms` applied. `across` and `down` are the rays' x by column and y by row."""
    scale, offset, square = terms[0], terms[1], terms[5]
    for row in range(len(down)):
        y = down[row]
        constant, linear = terms[2] + y * (terms[4] + y * terms[7]), terms[3] + y * terms[6]
        for column in range(len(across)):
            z, x = depth[row, column], across[column]
            true = z + z * scale + offset + z * z * (constant + x * (linear + x * square))
            out[row, column] = true if z > 0 else _ZERO


@inlined
def _pair(before: float, after: float, centre: float, squared_reach: float32) -> tuple[float, float]:
    """The weight of two neighbours, and their weighted steps from the centre."""
    before, after = before - centre, after - centre
    first, second = most(squared_reach - before * before, _ZERO), most(squared_reach - after * after, _ZERO)
    first, second = first * first, second * second
    return first + second, first * before + second * after


@kernel
def smooth(depth: Array, squared_reach: float32, lines: Array, out: Array) -> None:
    """A bilateral filter on inverse depth, along rows and then down columns, that mixes no values a reach apart.

    `lines` is scratch, full of `HOLE`: 9 rows that are `2 * RADIUS` wider than the image. Seven are a ring of rows.
    """
    height, width = depth.shape
    for row in range(height + RADIUS):
        given = lines[7, RADIUS:]
        for column in range(width):
            given[column] = least(_ONE / depth[row, column], HOLE) if row < height else HOLE
        for is_down in range(2):
            # The taps are shifts of the given row, or the rows of the ring.
            first, step, line = is_down * (row + 1), 1 - is_down, 7 - 7 * is_down
            a, b = lines[line + first % 7], lines[line + (first + is_down) % 7, step:]
            c, d = (
                lines[line + (first + 2 * is_down) % 7, 2 * step :],
                lines[line + (first + 3 * is_down) % 7, 3 * step :],
            )
            e, f = (
                lines[line + (first + 4 * is_down) % 7, 4 * step :],
                lines[line + (first + 5 * is_down) % 7, 5 * step :],
            )
            g, result = lines[line + (first + 6 * is_down) % 7, 6 * step :], lines[8 if is_down else row % 7]
            for column in range(width):
                centre = d[column]
                near, near_steps = _pair(c[column], e[column], centre, squared_reach)
                middle, middle_steps = _pair(b[column], f[column], centre, squared_reach)
                far, far_steps = _pair(a[column], g[column], centre, squared_reach)
                weight = squared_reach * squared_reach + _NEXT * near + _SECOND * middle + _THIRD * far
                result[column] = centre + (_NEXT * near_steps + _SECOND * middle_steps + _THIRD * far_steps) / weight
        for column in range(width if row >= RADIUS else 0):
            inverse = lines[8, column]
            out[row - RADIUS, column] = _ONE / inverse if inverse + inverse < HOLE else _ZERO


@kernel
def drop_flying_pixels(depth: Array, steepest: float, noise: float, lines: Array, out: Array) -> None:
    """Drops pixels that lie part of the way between the nearest and the furthest depth round them.

    From one pixel to the next, a surface's depth differs by at most `steepest` times itself, and `noise` times its
    square. Next neighbours show a small step, and those further off a large one that has holes in it. Just behind a
    large step, no pixel can be told from a flying one. `lines` is scratch: 4 rows, `2 * RADIUS` wider than the image,
    of which two are full of `HOLE` and two of zeros.
    """
    height, width = depth.shape
    lows, highs, nearest, furthest = lines[0, RADIUS:], lines[2, RADIUS:], lines[1], lines[3]
    for row in range(height):
        kept = out[row]
        for column in range(width):
            kept[column] = highs[column] = z = depth[row, column]
            lows[column] = z if z > 0 else HOLE
        for radius in range(1, RADIUS + 1):
            above, below = depth[max(row - radius, 0)], depth[min(row + radius, height - 1)]
            for column in range(width):
                up, down = above[column], below[column]
                lows[column] = least(lows[column], least(up if up > 0 else HOLE, down if down > 0 else HOLE))
                highs[column] = most(highs[column], most(up, down))
            if 1 < radius < RADIUS:
                continue
            for column in range(width):
                nearest[column], furthest[column] = lows[column], highs[column]
            for shift in range(1, radius + 1):
                left, right = lines[0, RADIUS - shift :], lines[0, RADIUS + shift :]
                high_left, high_right = lines[2, RADIUS - shift :], lines[2, RADIUS + shift :]
                for column in range(width):
                    nearest[column] = least(nearest[column], least(left[column], right[column]))
                    furthest[column] = most(furthest[column], most(high_left[column], high_right[column]))
            slope, scatter = float32(radius * steepest), float32(radius * noise)
            for column in range(width):
                z = kept[column]
                limit, behind = z * (slope + z * scatter), z - nearest[column]
                is_flying = (least(behind, furthest[column] - z) > limit) | (behind > float32(LARGE_STEP) * limit)
                kept[column] = _ZERO if is_flying else z


@inlined
def _tolerance(z: float, errors: Errors) -> float:
    base, noise, least_noise, squared_shift, squared_share = errors
    return base + most(noise * z * z, least_noise) + math.sqrt(squared_shift + squared_share * z * z)


@kernel
def project(points: Array, p: Projection, height: int, width: int, errors: Errors, pixels: Array, out: Array) -> None:
    """For flattened points: each one's pixel row (-1 outside the image) and column; and its depth and tolerance."""
    rows, columns, depths, tolerances = pixels[0], pixels[1], out[0], out[1]
    for index in range(len(rows)):
        x, y, z = points[3 * index], points[3 * index + 1], points[3 * index + 2]
        depth = p[8] * x + p[9] * y + p[10] * z + p[11]
        per_depth = 1 / depth
        u = (p[0] * x + p[1] * y + p[2] * z + p[3]) * per_depth + 0.5
        v = (p[4] * x + p[5] * y + p[6] * z + p[7]) * per_depth + 0.5
        is_inside = (depth > 0.01) & (u >= 0) & (u < width) & (v >= 0) & (v < height)
        rows[index], columns[index] = np.int32(v if is_inside else -1.0), np.int32(u if is_inside else 0.0)
        depths[index], tolerances[index] = depth, _tolerance(depth, errors)


@kernel
def measure_beyond(image: Array, pixels: Array, reading: int, depths: Array) -> None:
    """Turns the depths of projected points into how far the image's surface lies behind them, or NaN if it has none.

    FILLED reads a hole as the most depth within two pixels. NEAREST reads the least within one, and none by a hole.
    """
    height, width = image.shape
    for index in range(len(depths)):
        row, column = pixels[0, index], pixels[1, index]
        measured = image[row, column] if row >= 0 else _ZERO
        if reading == (NEAREST if measured > 0 else FILLED) and row >= 0:
            radius = 1 if reading == NEAREST else 2
            for v in range(most(row - radius, 0), least(row + radius + 1, height)):
                for u in range(most(column - radius, 0), least(column + radius + 1, width)):
                    measured = least(measured, image[v, u]) if reading == NEAREST else most(measured, image[v, u])
        depths[index] = measured - depths[index] if measured > 0 else math.nan


@kernel
def raise_points(
    depth: Array,
    across: Array,
    down: Array,
    pose: Projection,
    plane: tuple[float, float, float, float],
    errors: Errors,
    limits: tuple[float, ...],
    strides: Array,
    flags: Array,
    pixels: Array,
    points: Array,
    tolerances: Array,
) -> int:
    """Fills in the pixels above a plane (normal and the eye's height, in the optical frame), and returns how many.

    `limits` are `View.raised`'s. Close up, pixels are far finer than the model needs, and only every second to fourth
    is taken: `strides` has a bit for each of those that divides a row's or a column's number. `flags` is scratch.
    """
    least_height, base_height, per_tolerance, squared_patches, squared_bias, spacing, squared_reach = limits
    count, width, p = 0, len(across), pose
    for row in range(len(down)):
        y, row_strides = down[row], strides[row]
        slope = y * plane[1] + plane[2]
        for column in range(width):
            z = depth[row, column]
            height = z * (across[column] * plane[0] + slope) + plane[3]
            is_raised = (z > 0) & (height > most(least_height, base_height + per_tolerance * _tolerance(z, errors)))
            is_raised &= height * height > squared_patches * z * z + squared_bias
            twice = z + z
            stride = 8 if twice + twice <= spacing else 4 if twice + z <= spacing else 2 if twice <= spacing else 1
            flags[column] = is_raised & (strides[column] & row_strides & stride != 0)
        for column in range(width):
            if flags[column]:
                z = depth[row, column]
                u, v, w = 1.0 * across[column] * z, 1.0 * y * z, 1.0 * z
                points[count, 0] = first = p[0] * u + p[1] * v + p[2] * w + p[3]
                points[count, 1] = second = p[4] * u + p[5] * v + p[6] * w + p[7]
                points[count, 2] = third = p[8] * u + p[9] * v + p[10] * w + p[11]
                pixels[count], tolerances[count] = row * width + column, _tolerance(z, errors)
                count += first * first + second * second + third * third < squared_reach
    return count
