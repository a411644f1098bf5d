"""Scanned objects from a user's folder, in the place of a task's generated one. They keep shape and mass."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from bridge.errors import ArmbridgeError
from bridge.geometry import UP, Array, make_pose, rotation_about
from bridge.sim_backend.scenes.mjcf import element
from bridge.sim_backend.scenes.scanned.files import find_sources
from bridge.sim_backend.scenes.scanned.layouts import resting_pose
from bridge.sim_backend.scenes.scanned.objects import ScannedObject, load_object

from .household import placed
from .layout import COLOURS, Item, Layout

NECK, NECK_WIDTH = 0.1, 0.7  # shares of a bottle's height, and of its width
STEADY = np.cos(np.radians(5))


@dataclass(frozen=True)
class Role:
    """What an object must be like, standing as it was modelled. Ranges are in metres."""

    widths: tuple[float, float]  # of its narrower side
    longest: float  # of its other side
    heights: tuple[float, float]
    has_neck: bool = False

    def suits(self, scan: ScannedObject) -> bool:
        size, vertices = scan.surface.extents, scan.surface.vertices
        width, length = sorted(size[:2])
        top = np.ptp(vertices[vertices[:, 2] > (1 - NECK) * size[2], :2], axis=0).max()
        fits = self.widths[0] <= width <= self.widths[1] and self.heights[0] <= size[2] <= self.heights[1]
        return bool(fits and length <= self.longest and (top < NECK_WIDTH * length or not self.has_neck))

    def __str__(self) -> str:
        (narrow, wide), (low, high) = np.multiply((self.widths, self.heights), 1000)
        sizes = (
            f"{narrow:.0f} to {wide:.0f} mm wide, up to {self.longest * 1000:.0f} long and {low:.0f} to {high:.0f} high"
        )
        return sizes + ", with a neck" * self.has_neck


SMALL = Role((0.025, 0.07), 0.1, (0.025, 0.11))
BOTTLE = Role((0.035, 0.072), 0.075, (0.1, 0.2), has_neck=True)  # the fingers span it however it lies
TIN = Role((0.04, 0.072), 0.08, (0.07, 0.12))
CRATE = Role((0.085, 0.15), 0.17, (0.025, 0.09))


def scanned(layout: Layout, role: Role, at: Array | None = None, lying: bool = False) -> Item | None:
    """None if the layout has no folder of scans. It is painted, since an instruction names objects by colour."""
    if layout.scans is None:
        return None
    colour = layout.colour()
    scan, rest = _choose(layout.scans, role, layout.random, COLOURS[colour])
    size, name = scan.surface.extents, f"{colour} object"
    if lying:
        rest = resting_pose(scan, rotation_about(np.eye(3)[np.argmax(size[:2])], np.pi / 2))
    at = layout.spot(0.03 + size[: 2 + lying].max() / 2) if at is None else at
    geoms, assets, files = scan.mjcf(name)
    pose = make_pose(rotation_about(UP, layout.yaw()), (*at, 0)) @ rest
    layout.bodies.append(placed(name, [element("freejoint", name=name), *geoms], pose))
    layout.assets += assets
    layout.files |= files
    return Item(name, at, float(size[:2].min() if lying else size[2]))


def _choose(
    folder: Path, role: Role, random: np.random.Generator, paint: tuple[float, ...]
) -> tuple[ScannedObject, Array]:
    """One that suits the role and stands by itself, with its pose at rest."""
    sources, unusable = find_sources(folder), 0
    for index in random.permutation(len(sources)):
        try:
            scan = load_object(sources[index])
        except ArmbridgeError:
            unusable += 1
            continue
        if role.suits(scan):
            scan = replace(scan, looks=tuple(replace(look, texture=None, colour=paint) for look in scan.looks))
            if (rest := resting_pose(scan))[2, 2] > STEADY:
                return scan, rest
    unread = f"; {unusable} could not be read" * (unusable > 0)
    raise ArmbridgeError(f"this task needs an object that stands {role}, and {folder} has none{unread}")
