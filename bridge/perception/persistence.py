"""Is a surface that was marked earlier still there?"""

from collections.abc import Sequence

import numpy as np

from bridge.geometry import Array, frame_from_axes, norm
from bridge.perception.depth_kernels import NEAREST
from bridge.perception.view import View

COLOUR_CHANGE = 0.12  # in chromaticity, which shading hardly alters
PATCH = 0.002 * np.array([[0, 0, 0], [1, 0, 0], [-1, 0, 0], [0, 1, 0], [0, -1, 0]])


def chromaticity(colours: Array) -> Array:
    """Shares of red, green and blue. Dark colours tend to grey, as their hue is mostly noise."""
    lifted = np.asarray(colours, dtype=float) + 8
    return lifted / lifted.sum(-1, keepdims=True)


def sign_of_change(
    views: Sequence[View], camera: str, position: Array, normal: Array, colour: Array, uncertainty: float
) -> str | None:
    """What shows that the surface has moved or gone; None if nothing does, as when it is hidden."""
    patch = position + PATCH @ frame_from_axes(normal, (1, 0, 0)).T
    for view in views:
        beyond, tolerance = view.depth_beyond(patch, NEAREST)
        if (beyond > tolerance + uncertainty + 0.001).all():
            return f"the {view.name} camera now sees {np.min(beyond) * 1000:.0f} mm past it"
        # An object too thin for depth to miss still takes its colour with it.
        if view.name == camera and view.sees_surface_at(patch[:1])[0] and not _shows_colour(view, position, colour):
            return f"the {view.name} camera now sees another colour there"
    return None


def is_seen_there(views: Sequence[View], position: Array, colour: Array, floor: float) -> bool:
    """Whether some camera shows the surface, with its colour, where it was, and can tell it from the floor."""
    return any(
        position[2] - floor > view.tolerance(norm(position - view.eye)) + 0.002
        and view.sees_surface_at(position[None])[0]
        and _shows_colour(view, position, colour)
        for view in views
    )


def _shows_colour(view: View, position: Array, colour: Array) -> bool:
    (row,), (column,), _, _ = view.locate(position[None])
    around = view.image.rgb[max(row - 2, 0) : row + 3, max(column - 2, 0) : column + 3].reshape(-1, 3)
    return min(map(norm, chromaticity(around) - chromaticity(colour))) <= COLOUR_CHANGE
