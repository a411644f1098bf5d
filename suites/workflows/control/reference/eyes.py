"""Locating a kitchen's objects in colour and depth images. Metres in base_link."""

from dataclasses import dataclass

import numpy as np

from bridge import ArmbridgeError
from bridge.contract import Image, Observation
from bridge.geometry import UP, Array, unit

from ....manipulation.reference.seeing import FEWEST_POINTS, axes_of, find, find_all, points_of

LEVEL = np.array([1.0, 1.0, 0.0])
DARKEST = 15  # of 255: only handles and the gripper are darker
BAR_RADIUS, DOOR_THICKNESS = 0.007, 0.008
INTO_THE_DRAWER = 0.115  # from its handle to the middle of what is open of it
BESIDE = 0.033  # from a container's middle to each of two places in it


@dataclass(frozen=True)
class Front:
    """A door or a drawer."""

    handle: Array  # the middle of its bar
    out: Array  # the level direction in which the handle stands out
    hinge: Array | None = None  # a point on its upright axis


@dataclass(frozen=True)
class Piece:
    top: Array  # the middle of its top
    across: Array  # a direction in which to grip it
    floor: float  # the height of what it stands on


def points_in(image: Image, mask: Array) -> Array:
    rows, columns = np.nonzero(mask & (image.depth > 0))
    return image.pose[:3, 3] + image.depth[rows, columns, None] * image.rays(np.column_stack([columns, rows]))


def _extent(values: Array) -> Array:
    return np.quantile(values, (0.005, 0.995), axis=0)


def _level_axis(points: Array) -> Array:
    return axes_of(points * LEVEL)[0]


class Eyes:
    """Names are a colour and a noun, as in "red door"."""

    sees_truly = False

    def front(self, seen: Observation, name: str) -> Front:
        panel = points_of(seen, name.split()[0])
        dark = np.vstack([points_in(image, image.rgb.max(2) < DARKEST) for image in seen.images.values()])
        low, high = _extent(panel)
        dark = dark[((dark > low - (0.08, 0.08, 0)) & (dark < high + np.array([0.08, 0.08, 0.01]))).all(1)]
        if len(dark) < FEWEST_POINTS / 3:
            raise ArmbridgeError(f"no camera shows the handle of the {name}")
        is_door = name.endswith("door")
        along, bar = _level_axis(panel if is_door else dark), dark
        for _ in range(2):  # the posts must go before the bar shows its direction
            out = np.cross(UP, along) * np.sign(np.cross(UP, along) @ (np.median(dark, 0) - panel.mean(0)))
            bar = dark[np.abs(dark @ out - np.quantile(dark @ out, 0.7)) < 2 * BAR_RADIUS]
            along = along if is_door else _level_axis(bar)
        handle = np.median(bar, 0) - BAR_RADIUS / 2 * UP
        handle += (_extent(bar @ along).mean() - handle @ along) * along
        if not is_door:
            return Front(handle, out)
        ends = _extent(panel @ along)
        hinge = ends[np.abs(ends - handle @ along).argmax()] * along + (np.median(panel @ out) - DOOR_THICKNESS) * out
        return Front(handle, out, hinge)

    def piece(self, seen: Observation, name: str) -> Piece:
        colour = name.split()[0]
        thing, lowest = find(seen, colour), float(_extent(points_of(seen, colour))[0, 2])
        return Piece(thing.top, thing.along, lowest if lowest > 0.015 else 0.0)

    def knob(self, seen: Observation, colour: str, pot: str) -> Array:
        """The top of the knob that is in line with a pot."""
        tops = np.array([thing.top for thing in find_all(seen, colour)])
        if len(tops) < 2:
            raise ArmbridgeError(f"the cameras show no row of {colour} knobs")
        return tops[np.abs((tops - self.piece(seen, pot).top) @ _level_axis(tops)).argmin()]

    def room(self, seen: Observation, name: str) -> tuple[Array, Array]:
        """A free place on the floor of a drawer, a tray, a pot or a plate, and the way in which fingers can open."""
        if name.endswith("drawer"):
            front = self.front(seen, name)
            middle, jaw = (front.handle - INTO_THE_DRAWER * front.out) * LEVEL + 0.008 * UP, front.out
        else:
            piece = self.piece(seen, name)
            middle, jaw = piece.top * LEVEL + 0.007 * UP, piece.across
            if not name.endswith("tray"):
                return middle, unit(np.cross(UP, middle))
        points = np.vstack([points_in(image, image.depth < 1.3) for image in seen.images.values()])
        points = points[(points[:, 2] > 0.02) & (points[:, 2] < 0.06)]
        places = [middle + side * BESIDE * np.cross(UP, jaw) for side in (1, -1)]
        return min(places, key=lambda place: np.sum(np.linalg.norm((points - place)[:, :2], axis=1) < 0.02)), jaw
