"""Compiled passes over one depth image. Depth is float32 metres, and 0 where there is none."""

import numpy as np

from bridge.compiled import kernel
from bridge.geometry import Array

LARGE_STEP = 4  # times the most that a surface can recede
SMOOTHING = np.exp(-0.5 * (np.arange(-3, 4) / 2.0) ** 2).astype(np.float32)  # the weights of 7 pixels in a line


@kernel
def corrected(depth: Array, across: Array, down: Array, terms: Array) -> Array:
    """Depth with a correction's `terms` applied. `across` and `down` are the rays' x by column and y by row."""
    result = np.empty_like(depth)
    for row in range(len(down)):
        y = down[row]
        constant, linear = terms[2] + y * (terms[4] + y * terms[7]), terms[3] + y * terms[6]
        for column in range(len(across)):
            z, x = depth[row, column], across[column]
            true = z + z * terms[0] + terms[1] + z * z * (constant + x * (linear + x * terms[5]))
            result[row, column] = true if z > 0 else 0
    return result


@kernel
def smoothed_along(inverse: Array, stride: int, reach: float) -> Array:
    """One pass of a bilateral filter over flattened inverse depth, which mixes no values `reach` or more apart.

    The stride is 1 along rows and the image's width down columns.
    """
    result, per_reach, block = inverse.copy(), np.float32(1 / reach), 1024
    sums, weights = np.empty(block, np.float32), np.empty(block, np.float32)
    for start in range(3 * stride, len(inverse) - 3 * stride, block):
        count = min(block, len(inverse) - 3 * stride - start)
        centre, out = inverse[start : start + count], result[start : start + count]
        for index in range(count):
            sums[index] = weights[index] = 0
        for tap in range(7):
            other, nearness = inverse[start + (tap - 3) * stride :], SMOOTHING[tap]
            for index in range(count):
                step = other[index] - centre[index]
                likeness = max(np.float32(1) - (step * per_reach) * (step * per_reach), np.float32(0))
                weights[index] += nearness * likeness * likeness
                sums[index] += nearness * likeness * likeness * step
        for index in range(count):
            out[index] = centre[index] + sums[index] / weights[index]
    return result


@kernel
def without_flying_pixels(depth: Array, nearest: Array, furthest: Array, steepest: float, noise: float) -> Array:
    """Drops pixels that lie part of the way between the `nearest` and the `furthest` depth round them.

    A surface's depth differs from these by at most `steepest` times itself, and `noise` times its square.
    Just behind a large step, none can be told from a flying one.
    """
    result = np.empty_like(depth)
    for row in range(depth.shape[0]):
        for column in range(depth.shape[1]):
            z = depth[row, column]
            most = z * (steepest + z * noise)
            behind, before = z - nearest[row, column], furthest[row, column] - z
            result[row, column] = 0 if min(behind, before) > most or behind > LARGE_STEP * most else z
    return result


@kernel
def project(points: Array, projection: Array, height: int, width: int) -> tuple[Array, Array, Array, Array]:
    """Each point's pixel row and column (0 outside the image), its depth, and whether it is in the image."""
    count = len(points)
    rows, columns = np.zeros(count, np.int64), np.zeros(count, np.int64)
    depths, inside = np.empty(count), np.zeros(count, np.bool_)
    for index in range(count):
        x, y, z, p = points[index, 0], points[index, 1], points[index, 2], projection
        depths[index] = depth = p[2, 0] * x + p[2, 1] * y + p[2, 2] * z + p[2, 3]
        u = (p[0, 0] * x + p[0, 1] * y + p[0, 2] * z + p[0, 3]) / depth + 0.5
        v = (p[1, 0] * x + p[1, 1] * y + p[1, 2] * z + p[1, 3]) / depth + 0.5
        if depth > 0.01 and 0 <= u < width and 0 <= v < height:
            rows[index], columns[index], inside[index] = int(v), int(u), True
    return rows, columns, depths, inside


@kernel
def raised_pixels(depth: Array, across: Array, down: Array, plane: Array, least: Array, spacing: float) -> Array:
    """The flat indices of pixels that stand above a plane (normal and the eye's height, in the optical frame).

    `least` is the height that counts, for each centimetre of depth. Close up, pixels are far finer than the
    model needs, so they are thinned to `spacing`: metres times the focal length.
    """
    found, count, width = np.empty(depth.size, np.int32), 0, len(across)
    for row in range(len(down)):
        slope = down[row] * plane[1] + plane[2]
        for column in range(width):
            z = depth[row, column]
            if z > 0 and z * (across[column] * plane[0] + slope) + plane[3] > least[min(int(z * 100), len(least) - 1)]:
                stride = min(max(int(spacing / z), 1), 4)
                if stride == 1 or (row % stride == 0 and column % stride == 0):
                    found[count] = row * width + column
                    count += 1
    return found[:count]
