"""Depth images that cannot be right whatever they show."""

import numpy as np

from bridge.contract.media import MAX_DEPTH
from bridge.geometry import Array

LEAST_FILLED = 0.02  # the share of pixels
MIN_DEPTH = 0.02  # metres: no depth camera measures nearer
MILLIMETRES_FROM = 50.0
SATURATED = 0.9  # the share of pixels with depth that have the largest value
EMPTY = "its depth image is empty. It may be covered, too close, or its depth stream may have failed"


def depth_fault(depth: Array) -> str | None:
    """What is wrong with a depth image as a backend gave it, which should be in metres. None if nothing plainly is."""
    samples = depth[::8, ::8].ravel()
    values = np.sort(samples[samples > 0])
    if len(values) <= LEAST_FILLED * len(samples):
        return EMPTY
    middle, largest = float(values[len(values) // 2]), float(values[-1])
    # An exact camera that faces a wall squarely also reads one value, but not one so near or so far.
    if values[int((1 - SATURATED) * len(values))] == largest and not MIN_DEPTH < largest < MAX_DEPTH:
        return f"its depth image is saturated: nearly every pixel reads {largest:g}"
    if middle >= MILLIMETRES_FROM:
        return f"its depth is wrongly scaled: the median is {middle:.0f}, which looks like millimetres, not metres"
    if middle < MIN_DEPTH or values[len(values) // 20] >= MAX_DEPTH:
        return f"its depth is wrongly scaled: the median is {middle:.2g} m. Check the depth unit"
    return None
