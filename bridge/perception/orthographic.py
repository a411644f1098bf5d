"""The fused cloud drawn to scale from above or from a side, and the way back from its pixels."""

from functools import cached_property

import cv2
import numpy as np
from scipy.spatial import KDTree

from bridge.codes import Code
from bridge.contract.base import Pixel
from bridge.errors import CannotDo
from bridge.geometry import UP, Array, unit
from bridge.perception.cloud import Cloud
from bridge.perception.segmentation import local_planes
from bridge.perception.surface import Located
from bridge.perception.view import View
from bridge.perception.world import REACH, VOXEL, World

# Each side's directions of right and down. From above, x is to the right and y is up.
AXES = {
    "top": ((1, 0, 0), (0, -1, 0)),
    "+x": ((0, 1, 0), (0, 0, -1)),
    "-x": ((0, -1, 0), (0, 0, -1)),
    "+y": ((-1, 0, 0), (0, 0, -1)),
    "-y": ((1, 0, 0), (0, 0, -1)),
}
LONGER_SIDE = 600  # pixels
CLOSE_UP, BORDER = 0.12, 0.08  # metres shown to each side of a point, and round everything
BARE_TABLE = np.array([(0.25, -0.3), (0.75, 0.3)])  # what is shown when nothing stands on it
HATCH = np.array([(225, 225, 225), (245, 245, 245)], np.uint8)
INK = (40, 40, 40)


class Orthographic:
    """The table is not in the cloud, so from above it is filled in from the colour images."""

    def __init__(self, world: World, side: str, around: Array | None = None) -> None:
        """`around` holds points in base_link that the view is to close in on."""
        self.side, self._views, self._table = side, list(world.views), world.table
        right, down = np.array(AXES[side], float)
        self._axes = np.array([right, down, np.cross(right, down)])
        self._cloud, corners = _extent(world, around)
        local = corners @ self._axes.T
        extent = np.ptp(local[:, :2], axis=0)
        self.scale = float(np.ceil(extent.max() / LONGER_SIDE * 1e4) / 1e4)  # metres to a pixel
        self.origin, self.right, self.down = local.min(0) @ self._axes, right * self.scale, down * self.scale
        width, height = np.ceil(extent / self.scale).astype(int)
        self._nearest = self._splatted(height, width)

    @cached_property
    def image(self) -> Array:
        v, u = np.mgrid[: self._nearest.shape[0], : self._nearest.shape[1]]
        rgb = HATCH[(u + v) // 6 % 2]
        if self.side == "top":
            # Half as fine as the drawing is still finer than a fixed camera.
            coarse = self._on_table(np.column_stack([u[::2, ::2].ravel(), v[::2, ::2].ravel()]))
            seen_by, colours = (each.reshape(*u[::2, ::2].shape, -1)[v // 2, u // 2] for each in self._shown(coarse))
            rgb = np.where(seen_by >= 0, colours, rgb)
        else:
            middle = self.origin + self.right * rgb.shape[1] / 2
            row = round((self.origin[2] - self._table.height_at(*middle[:2])) / self.scale)
            cv2.line(rgb, (0, row), (rgb.shape[1], row), INK)
        rgb[self._nearest >= 0] = self._cloud.colours[self._nearest[self._nearest >= 0]]
        return self._with_rulers(rgb)

    def locate(self, pixel: Pixel) -> tuple[Located, str, Array]:
        """The surface that a pixel shows, the name of a camera that sees it (or none), and its colour."""
        height, width = self._nearest.shape
        column, row = (int(np.floor(coordinate + 0.5)) for coordinate in pixel)
        where = f"({pixel[0]:g}, {pixel[1]:g})"
        if not (0 <= column < width and 0 <= row < height):
            limits = f"u runs from 0 to {width - 1} and v from 0 to {height - 1}"
            raise CannotDo(Code.BAD_REQUEST, f"Pixel {where} is outside the {self.side} view: {limits}.")
        index = self._nearest[row, column]
        found = self._on_cloud(pixel, index) if index >= 0 else None
        position = self._on_table(np.array([pixel]))[0] if found is None else found.position
        (seen_by,), (colour,) = self._shown(position[None])
        if found is not None and seen_by < 0:
            return found, "", self._cloud.colours[index]
        if found is None and (self.side != "top" or seen_by < 0):
            raise CannotDo(Code.NO_DEPTH, f"No camera has seen a surface at {where} of the {self.side} view.")
        view = self._views[seen_by]
        tolerance = float(view.tolerance(np.linalg.norm(position - view.eye)))
        return found or Located(position, unit((*-np.array(self._table.slope), 1)), tolerance), view.name, colour

    def _splatted(self, height: int, width: int) -> Array:
        """For each pixel the index of the nearest point that covers it, or -1."""
        local = (self._cloud.points - self.origin) @ self._axes.T
        order = np.argsort(-local[:, 2], kind="stable")
        u, v = np.rint(local[order, :2] / self.scale).astype(int).T
        inside = (u >= 0) & (u < width) & (v >= 0) & (v < height)
        ranks = np.zeros((height, width))
        np.maximum.at(ranks, (v[inside], u[inside]), np.flatnonzero(inside) + 1)
        across = 2 * int(np.ceil(0.7 * VOXEL / self.scale)) + 1
        ranks = cv2.dilate(ranks, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (across, across)))
        return np.append(-1, order)[ranks.astype(int)]

    def _on_cloud(self, pixel: Pixel, index: int) -> Located:
        """The nearest point is the noisiest, so the depth is taken from its neighbours."""
        points, forward = self._cloud.points, self._axes[2]
        count = min(16, len(points))
        patch = points[np.atleast_1d(KDTree(points).query(points[index], count)[1])]
        normal = local_planes(patch, patch[:1], count)[0][0] if count > 3 else -forward
        position = self.origin + pixel[0] * self.right + pixel[1] * self.down
        position = position + forward * np.median((patch - position) @ forward)
        return Located(position, normal * np.copysign(1, -normal @ forward), float(self._cloud.tolerances[index]))

    def _on_table(self, pixels: Array) -> Array:
        points = self.origin + pixels @ (self.right, self.down)
        points[:, 2] = self._table.height_at(*points[:, :2].T)
        return points

    def _shown(self, points: Array) -> tuple[Array, Array]:
        """For each point the index of a view that sees a surface there, or -1, and the colour in it."""
        seen_by, colours = np.full(len(points), -1), np.zeros((len(points), 3), np.uint8)
        for index, view in sorted(enumerate(self._views), key=lambda each: _is_on_the_arm(each[1])):
            left = np.flatnonzero(seen_by < 0)
            left = left[view.sees_surface_at(points[left])]
            rows, columns, _, _ = view.locate(points[left])
            seen_by[left], colours[left] = index, view.image.rgb[rows, columns]
        return seen_by, colours

    def _with_rulers(self, rgb: Array) -> Array:
        """Ticks along the bottom and the left, in metres of base_link."""
        height, width = rgb.shape[:2]
        spacing = next((step for step in (0.05, 0.1, 0.2) if step / self.scale > 60), 0.5)
        for step, length in ((self.right, width), (self.down, height)):
            axis = int(np.abs(step).argmax())
            low, high = sorted(self.origin[axis] + step[axis] * np.array([20, length - 45]))
            for value in np.arange(np.ceil(low / spacing), high / spacing) * spacing:
                at = round((value - self.origin[axis]) / step[axis])
                start, end = ((at, height), (at, height - 14)) if step is self.right else ((0, at), (10, at))
                label = f"{'xyz'[axis]} {value + 0.0:.2f}"
                for colour, thickness in (((255, 255, 255), 3), (INK, 1)):
                    cv2.line(rgb, start, end, colour, thickness)
                cv2.rectangle(rgb, (end[0] + 2, end[1] - 1), (end[0] + 7 * len(label) + 3, end[1] + 12), (255,) * 3, -1)
                cv2.putText(rgb, label, (end[0] + 3, end[1] + 10), cv2.FONT_HERSHEY_SIMPLEX, 0.4, INK, 1, cv2.LINE_AA)
        return rgb


def _is_on_the_arm(view: View) -> bool:
    return view.calibration.mount == "flange"


def _extent(world: World, around: Array | None) -> tuple[Cloud, Array]:
    """The points to draw, and two opposite corners of the box that is shown."""
    cloud = world.cloud
    if around is not None:
        half = max(CLOSE_UP, np.ptp(around, axis=0).max() / 2 + BORDER / 2)
        corners = (around.min(0) + around.max(0)) / 2 + np.array([[-half], [half]])
        return cloud[((cloud.points > corners[0]) & (cloud.points < corners[1])).all(1)], corners
    table = np.column_stack([BARE_TABLE, world.table.height_at(*BARE_TABLE.T)])
    points = np.vstack([cloud.points, table, table + CLOSE_UP * UP])
    return cloud, np.clip([points.min(0) - BORDER, points.max(0) + BORDER], -REACH, REACH)
