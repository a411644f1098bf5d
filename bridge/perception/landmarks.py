"""Edges that should stay where they are in a camera's colour image, and the turn of the camera that they show.

The table cannot show a turn about its own normal. These do: a fixed camera's are whatever stands still, and a
wrist camera's are the fingers.
"""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from bridge.compiled import kernel
from bridge.contract import Image
from bridge.geometry import Array, norm
from bridge.motion.kernel_aids import least, most, plain

SIDE = 2.0  # pixels from an edge at which its two colours are read
LEAST_CONTRAST = 14  # of 255
FEWEST = 12
LEAST_TURN, TURN_STEP, WIDE_TURN, NARROW_TURN = np.radians([0.4, 0.15, 15, 3])
MOSTLY = 0.85  # the share of edges in their places that settles it
OUTVOTED = 4  # how many edges must favour a turn for each that does not


@dataclass(frozen=True)
class Steadiness:
    in_place: float  # the share of edges
    turn: float | None  # radians; 0 if the camera is shown not to have turned, and None if nothing is shown


class Landmarks:
    def __init__(self, image: Image, cell: int, is_steady: Callable[[Array], Array]) -> None:
        """The strongest edge in each square of `cell` pixels, of those whose points in base_link `is_steady`."""
        grey = cv2.cvtColor(image.rgb, cv2.COLOR_RGB2GRAY)
        along_u, along_v = cv2.spatialGradient(grey)
        strength = cv2.addWeighted(
            cv2.convertScaleAbs(along_u, alpha=0.25), 1, cv2.convertScaleAbs(along_v, alpha=0.25), 1, 0
        )
        rows, columns = grey.shape[0] // cell, grey.shape[1] // cell
        cells = strength[: rows * cell, : columns * cell].reshape(rows, cell, columns, cell).swapaxes(1, 2)
        within = np.divmod(cells.reshape(rows, columns, cell * cell).argmax(2), cell)
        v, u = (
            (start * cell + offset).ravel() for start, offset in zip(np.indices((rows, columns)), within, strict=True)
        )
        margin = int(SIDE) + 2
        keep = (strength[v, u] >= LEAST_CONTRAST) & (np.minimum(u, v) >= margin)
        keep &= (u < grey.shape[1] - margin) & (v < grey.shape[0] - margin)
        pixels, normals = np.column_stack([u, v])[keep], np.column_stack([along_u[v, u], along_v[v, u]])[keep]
        across = SIDE * normals / np.linalg.norm(normals, axis=1, keepdims=True)
        sides = np.rint(pixels[:, None] + across[:, None] * np.array([[1], [-1]])).astype(np.int64)
        colours, depths = (values[sides[..., 1], sides[..., 0]] for values in (image.rgb.astype(float), image.depth))
        contrasts = colours[:, 0] - colours[:, 1]
        nearer = np.where(depths > 0, depths, 100.0).min(1)  # an outline belongs to what is in front
        keep = is_steady(image.pose[:3, 3] + image.rays(pixels) * nearer[:, None])
        keep &= np.linalg.norm(contrasts, axis=1) >= LEAST_CONTRAST
        self._sides, self._contrasts = sides[keep].astype(float), contrasts[keep]

    def compare(self, image: Image, up: Array, tilt: Array | None, least_share: float) -> Steadiness:
        """`up` is the table's normal in the optical frame, and `tilt` the rotation vector by which it has changed.

        A turn counts if it puts at least `least_share` of the edges in their places.
        """
        if len(self._sides) < FEWEST:
            return Steadiness(0.0, None)
        in_place = self._matched(image, np.eye(3)[None].copy())[0]
        share = float(in_place.mean())
        if share > MOSTLY:
            return Steadiness(share, 0.0)
        wide, narrow = (np.arange(-limit, limit, TURN_STEP)[:, None] for limit in (WIDE_TURN, NARROW_TURN))
        turns = [wide * up, *(narrow * axis for axis in np.eye(3))]
        if tilt is not None and norm(tilt) > TURN_STEP:
            turns.append(tilt + wide * up)
        candidates = np.vstack(turns)
        candidates = candidates[np.linalg.norm(candidates, axis=1) >= LEAST_TURN]
        found = self._found(image, candidates)
        best = np.argmax(found.sum(1))
        gained, lost = int(np.sum(found[best] & ~in_place)), int(np.sum(in_place & ~found[best]))
        if gained >= max(FEWEST, OUTVOTED * lost) and found[best].mean() >= least_share:
            return Steadiness(share, norm(candidates[best]))
        return Steadiness(share, 0.0 if lost >= max(FEWEST, 2 * gained) else None)

    def _found(self, image: Image, turns: Array) -> Array:
        """For each rotation vector, which edges are where it would put them."""
        angles = np.maximum(np.linalg.norm(turns, axis=1), 1e-9)[:, None, None]
        cross = np.cross(np.eye(3), turns[:, None]) / angles
        rotations = np.eye(3) + np.sin(angles) * cross + (1 - np.cos(angles)) * cross @ cross
        return self._matched(image, image.intrinsics @ rotations @ np.linalg.inv(image.intrinsics))

    def _matched(self, image: Image, homographies: Array) -> Array:
        found = np.zeros((len(homographies), len(self._sides)), bool)
        _match(plain(image.rgb, np.uint8), self._sides, self._contrasts, homographies, found)
        return found


@kernel
def _match(rgb: Array, sides: Array, contrasts: Array, homographies: Array, found: Array) -> None:
    for turn in range(len(homographies)):
        h = homographies[turn]
        for edge in range(len(sides)):
            u, v = sides[edge, 0, 0], sides[edge, 0, 1]
            scale = 1 / (h[2, 0] * u + h[2, 1] * v + h[2, 2])
            column = (h[0, 0] * u + h[0, 1] * v + h[0, 2]) * scale + 0.5
            row = (h[1, 0] * u + h[1, 1] * v + h[1, 2]) * scale + 0.5
            other_column, other_row = column + sides[edge, 1, 0] - u, row + sides[edge, 1, 1] - v
            if least(least(row, column), least(other_row, other_column)) < 0:
                continue
            if most(row, other_row) >= rgb.shape[0] or most(column, other_column) >= rgb.shape[1]:
                continue
            error = size = 0.0
            for channel in range(3):
                contrast = 1.0 * rgb[int(row), int(column), channel] - rgb[int(other_row), int(other_column), channel]
                known = contrasts[edge, channel]
                error, size = error + (contrast - known) * (contrast - known), size + known * known
            found[turn, edge] = error < 0.25 * size  # within half, which allows for a change of exposure
