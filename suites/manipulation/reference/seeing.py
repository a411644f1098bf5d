"""Finding objects by colour in an observation, and measuring them by depth."""

import re
from dataclasses import dataclass

import cv2
import numpy as np
from scipy import ndimage

from bridge import ArmbridgeError, Cell
from bridge.contract import Image, Observation
from bridge.geometry import Array

HUES = {"red": 0, "orange": 13, "yellow": 26, "green": 62, "cyan": 93, "blue": 114, "purple": 141}  # 0 to 180
HUE_TOLERANCE = 6
VIVID, PALE = 130, 75  # least saturations. The arm is pale blue and wood is pale red, but nothing is green by chance
CELL = 0.006  # metres: patches of one colour that are further apart than this are different objects
FEWEST_POINTS = 60
DOWN = (0, 0, -1)


@dataclass(frozen=True)
class Thing:
    """What is known of an object from the rectangle round its top."""

    top: Array  # the middle of its top
    length: float
    width: float
    along: Array  # the direction of its length
    pixel: tuple[str, str, tuple[int, int]]  # the observation, camera and pixel that show the middle best

    def mark(self, cell: Cell) -> str:
        return cell.mark_point(*self.pixel).id


def colours_in(instruction: str) -> list[str]:
    return list(dict.fromkeys(re.findall(rf"\b({'|'.join(HUES)})\b", instruction)))


def find(seen: Observation, colour: str) -> Thing:
    """The largest object of a colour."""
    things = find_all(seen, colour)
    if not things:
        raise ArmbridgeError(f"no camera shows anything {colour}")
    return things[0]


def find_all(seen: Observation, colour: str) -> list[Thing]:
    """Largest first."""
    found = [_coloured_points(image, colour) for image in seen.images.values()]
    points, pixels = (np.concatenate(column) for column in zip(*found, strict=True))
    cameras = np.repeat(list(seen.images), [len(part) for part, _ in found])
    if len(points) == 0:
        return []
    cells = tuple(((points[:, :2] - points[:, :2].min(0)) / CELL).astype(int).T)
    filled = np.zeros(np.max(cells, axis=1) + 1, bool)
    filled[cells] = True
    labels = ndimage.label(filled, np.ones((3, 3)))[0][cells]
    members = [labels == label for label in np.flatnonzero(np.bincount(labels) >= FEWEST_POINTS)]
    things = [_measure(seen.id, points[own], cameras[own], pixels[own]) for own in members]
    return sorted(things, key=lambda thing: -thing.length)


def points_of(seen: Observation, colour: str) -> Array:
    """Those of the largest object of a colour, without strays."""
    points = np.concatenate([_coloured_points(image, colour)[0] for image in seen.images.values()])
    if len(points) < FEWEST_POINTS:
        raise ArmbridgeError(f"no camera shows anything {colour}")
    cells = tuple(((points - points.min(0)) / CELL).astype(int).T)
    filled = np.zeros(np.max(cells, axis=1) + 1, bool)
    filled[cells] = True
    labels = ndimage.label(filled, np.ones((3, 3, 3)))[0][cells]
    return points[labels == np.bincount(labels).argmax()]


def mark_nearest(cell: Cell, seen: Observation, colour: str, position: Array) -> str:
    choices = []
    for camera, image in seen.images.items():
        points, pixels = _coloured_points(image, colour)
        if len(distances := np.linalg.norm(points - position, axis=1)):
            choices.append((distances.min(), camera, pixels[distances.argmin()].tolist()))
    return cell.mark_point(seen.id, *min(choices)[1:]).id


def axes_of(points: Array) -> Array:
    """Rows: the directions in which the points spread most, less and least."""
    return np.linalg.eigh(np.cov(points.T))[1].T[::-1]


def middle_along(points: Array, axes: Array) -> Array:
    """Of the box round the points that has these axes."""
    return np.quantile(points @ axes.T, (0.01, 0.99), axis=0).mean(0) @ axes


def look_closely(cell: Cell, thing: Thing, colour: str, jaw: Array | None = None) -> Thing:
    """Measure an object again from just above it, where the wrist camera is good to a fraction of a millimetre."""
    cell.move_to(position=thing.top, offset=(0, 0, 0.08), approach=DOWN, jaw=jaw)
    return find(cell.observe(["wrist"]), colour)


def _coloured_points(image: Image, colour: str) -> tuple[Array, Array]:
    hue, saturation, value = cv2.split(cv2.cvtColor(image.rgb, cv2.COLOR_RGB2HSV))
    least = PALE if colour == "green" else VIVID
    rows, columns = np.nonzero((saturation > least) & (value > 30) & (image.depth > 0))
    alike = np.abs((hue[rows, columns].astype(int) - HUES[colour] + 90) % 180 - 90) <= HUE_TOLERANCE
    pixels = np.column_stack([columns, rows])[alike]
    return image.pose[:3, 3] + image.depth[rows, columns][alike, None] * image.rays(pixels), pixels


def _measure(observation: str, points: Array, cameras: Array, pixels: Array) -> Thing:
    on_top = points[:, 2] > np.quantile(points[:, 2], 0.95) - 0.004
    middle, size, degrees = cv2.minAreaRect((points[on_top, :2] * 1000).astype(np.float32))
    top = np.array([*np.divide(middle, 1000), np.median(points[on_top, 2])])
    angle = np.radians(degrees + (90 if size[1] > size[0] else 0))
    nearest = np.argmin(np.linalg.norm(points - top, axis=1))
    pixel = (observation, str(cameras[nearest]), tuple(pixels[nearest].tolist()))
    return Thing(top, max(size) / 1000, min(size) / 1000, np.array([np.cos(angle), np.sin(angle), 0]), pixel)
