"""Finding by colour what is too thin for depth: a blade, a card, the floor of a dish."""

import cv2
import numpy as np

from bridge.geometry import Array
from bridge.perception.persistence import chromaticity
from bridge.perception.view import View
from bridge.perception.world import THIN, World

AROUND = 0.25  # metres from the mark at which the table's colour is read
OTHER_HUE = 0.06  # in chromaticity
OTHER_BRIGHTNESS = 0.15  # in its logarithm
SHADE = 0.0015  # metres above the table, below which a darker patch of its hue may be a shadow
LARGEST = 0.05  # square metres of image, at the mark's distance: more is a mat or a board
EDGE = 3  # pixels


def on_silhouette(world: World, point: Array, colour: Array) -> Array | None:
    """Which of the world's points lie on the patch of colour that stands out from the table at a low point.

    `point` is in metres in base_link, and `colour` its RGB. None if no camera shows such a patch.
    """
    height, found = point[2] - world.table.height_at(*point[:2]), None
    if height > 2 * THIN:
        return None
    for view in {view.name: view for view in world.recent_views()}.values():
        if (mask := _patch(view, point, colour, may_be_shadow=height < SHADE)) is not None:
            rows, columns, _, inside = view.locate(world.cloud.points)
            on_it = inside & (mask[rows, columns] > 0) & view.sees_surface_at(world.cloud.points)
            found = on_it if found is None else found | on_it
    return found


def _patch(view: View, point: Array, colour: Array, may_be_shadow: bool) -> Array | None:
    (row,), (column,), (depth,), (inside,) = view.locate(point[None])
    if not inside or not view.sees_surface_at(point[None])[0]:
        return None
    pixel = depth / view.image.intrinsics[0, 0]
    reach = int(AROUND / pixel)
    top, left = max(row - reach, 0), max(column - reach, 0)
    window = np.s_[top : row + reach, left : column + reach]
    rgb = view.image.rgb[window]
    table = np.median(rgb[::8, ::8].reshape(-1, 3), axis=0)
    hue, lighter = _differences(colour, table)
    if hue < OTHER_HUE and (abs(lighter) < OTHER_BRIGHTNESS or (lighter < 0 and may_be_shadow)):
        return None
    hues, lights = _differences(rgb, colour)
    alike = (hues < OTHER_HUE) & ((hue >= OTHER_HUE) | (np.abs(lights) < abs(lighter) / 2))
    labels = cv2.connectedComponents(alike.astype(np.uint8))[1]
    patch = alike & (labels == labels[row - top, column - left])
    if not 0 < patch.sum() * pixel**2 < LARGEST:
        return None
    mask = np.zeros(view.image.depth.shape, np.uint8)
    mask[window] = patch
    return cv2.dilate(mask, np.ones((2 * EDGE + 1,) * 2, np.uint8))


def _differences(colours: Array, other: Array) -> tuple[Array, Array]:
    """In hue, and in the logarithm of brightness."""
    brighter = (np.sum(colours, -1, dtype=float) + 24) / (np.sum(other, dtype=float) + 24)
    return np.linalg.norm(chromaticity(colours) - chromaticity(other), axis=-1), np.log(brighter)
