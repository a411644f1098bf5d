"""The door or the lid that a handle stands on."""

from dataclasses import dataclass

import cv2
import numpy as np

from bridge.geometry import Array, frame_from_axes, unit
from bridge.parameters import SWINGING
from bridge.perception.cloud import Cloud
from bridge.perception.segmentation import clusters

TRIALS, SAMPLED = 600, 900
FEWEST_POINTS = 40
IN_FRONT = 1.5  # what a point in front of a plane counts against it: only the handle should be there
BY_THE_MARK = 0.04  # metres within which it is likely to be the handle's, and counts less
REACH = 0.6  # metres from its handle within which a panel is followed
SPACING = 0.008
TURNS = np.radians(np.arange(-20, 20.1, 1))
DEPTHS = np.arange(-0.02, 0.0061, 0.002)  # metres from its face to the one that is seen, which may be its back
STRIP = 0.05  # metres to each side of the line from a handle to its hinge


@dataclass(frozen=True)
class Panel:
    """Metres in base_link."""

    foot: Array  # on the panel, behind the handle
    normal: Array  # towards the handle

    def heights(self, points: Array) -> Array:
        return (points - self.foot) @ self.normal


def find_panel(points: Array, handle: Array, facing: Array | None = None, within: float = np.pi) -> Panel | None:
    """The plane that has most points near a handle and fewest before it. It lies `within` radians of `facing`.

    Little of the door is near a handle that stands far out, and the hand may hide that, so it looks further if it must.
    """
    distances = np.linalg.norm(points - handle, axis=1)
    found, around = None, points[distances < 2 * SWINGING.panel_radius]

    def support(panel: Panel) -> int:
        return int(np.sum(np.abs(panel.heights(around)) < SWINGING.flat))

    for radius in (SWINGING.panel_radius, 2 * SWINGING.panel_radius):
        panel = _panel_among(points[distances < radius] - handle, handle, facing, within)
        if panel is not None and panel.heights(handle) > SWINGING.proud[0] / 2:  # else it was fitted to the handle
            found = panel if found is None or support(panel) > 2 * support(found) else found
            if found.heights(handle) > 2 * SWINGING.proud[0]:  # a nearer plane may be that of a bow and its posts
                break
    return found


def _panel_among(near: Array, handle: Array, facing: Array | None, within: float) -> Panel | None:
    """`near` are points relative to the handle."""
    if len(near) < FEWEST_POINTS:
        return None
    some = near[:: len(near) // SAMPLED + 1]
    first, second, third = some[np.random.default_rng(0).integers(len(some), size=(3, TRIALS))]
    normals = np.cross(second - first, third - first)
    normals /= np.linalg.norm(normals, axis=1, keepdims=True) + 1e-12
    depths = -(normals * first).sum(1)
    normals, depths = normals * np.sign(depths)[:, None], np.abs(depths)
    heights = some @ normals.T + depths
    against = np.where(np.linalg.norm(some, axis=1) < BY_THE_MARK, IN_FRONT / 3, IN_FRONT)
    scores = (np.abs(heights) < SWINGING.flat).sum(0) - against @ (heights > 2 * SWINGING.flat)
    allowed = (depths > SWINGING.proud[0]) & (depths < SWINGING.proud[1])
    if facing is not None:
        allowed &= normals @ facing >= np.cos(within)
    if not allowed.any():
        return None
    best = int(np.argmax(np.where(allowed, scores, -np.inf)))
    normal, middle = normals[best], first[best]
    if scores[best] * len(near) / len(some) < FEWEST_POINTS / 4:
        return None
    for flat in SWINGING.flat * np.array([1.3, 1.0, 0.8]):
        on = near[np.abs((near - middle) @ normal) < flat]
        if len(on) < FEWEST_POINTS:
            return None
        middle, fitted = on.mean(0), np.linalg.eigh(np.cov(on.T))[1][:, 0]
        normal = fitted * np.sign(fitted @ normal)
    return Panel(handle + (middle @ normal) * normal, normal)


def likely_hinges(points: Array, panel: Panel) -> list[Array]:
    """From the handle's foot to each edge of the panel, likeliest first: a handle is far from its hinge."""
    axes = frame_from_axes(panel.normal, (1, 0, 0))[:, :2]
    on = points[np.abs(panel.heights(points)) < 1.5 * SWINGING.flat] - panel.foot
    flat = np.unique(np.round(on[np.linalg.norm(on, axis=1) < REACH] @ axes / SPACING), axis=0) * SPACING
    if len(flat) < FEWEST_POINTS:
        return []
    labels = clusters(flat, 1.6 * SPACING)
    nearby = labels[(np.linalg.norm(flat, axis=1) < SWINGING.panel_radius) & (labels >= 0)]
    own = flat[labels == np.bincount(nearby).argmax()] if len(nearby) else flat
    angle = np.radians(cv2.minAreaRect((own * 1000).astype(np.float32))[2]) + np.arange(4) * np.pi / 2
    ways = np.column_stack([np.cos(angle), np.sin(angle)])
    extents = np.maximum((own @ ways.T).max(0), SPACING)
    order = np.argsort(-extents / (extents + np.roll(extents, 2)))
    return [extents[index] * unit(axes @ ways[index]) for index in order]


def turn_of(cloud: Cloud, expected: Panel, axis: Array, to_hinge: Array) -> float | None:
    """The radians about its hinge's axis by which a door is turned from where it is expected. None if it is unseen.

    The whole way from the handle to the hinge is fitted, since noise tilts any small patch.
    """
    inward = unit(np.cross(axis, expected.normal))
    sense = float(np.sign(inward @ to_hinge))
    along, across, height = (
        (cloud.points - expected.foot) @ np.column_stack([sense * inward, axis, expected.normal])
    ).T
    length = min(abs(float(inward @ to_hinge)), REACH)
    near = (along > 0) & (along < 0.85 * length) & (np.abs(across) < STRIP) & (np.abs(height) < 0.02 + 0.4 * along)
    along, height, tolerances = along[near], height[near], cloud.tolerances[near]
    misses = np.abs(height - np.tan(TURNS)[:, None, None] * along - DEPTHS[:, None])
    scores = np.maximum(0, 1 - misses / (1.5 * SWINGING.flat)).sum(2)
    on = misses[np.unravel_index(scores.argmax(), scores.shape)] < 1.5 * SWINGING.flat
    if on.sum() < FEWEST_POINTS or np.ptp(along[on]) < length / 3:
        return None
    return -sense * float(np.arctan(np.polyfit(along[on], height[on], 1, w=1 / tolerances[on])[0]))
