"""A pose for a camera that was never calibrated to an arm, from the table that it sees."""

import numpy as np

from bridge.contract.base import Pixel
from bridge.errors import ArmbridgeError
from bridge.geometry import Array, frame_from_axes, invert, make_pose, unit
from bridge.perception.depth_fit import WORK_AREA
from bridge.perception.planes import Plane, Tiles
from bridge.ports import Frame

MAX_PLANES = 3
PARALLEL = np.cos(np.radians(10))
TABLE_ABOVE_FLOOR = 0.25  # metres, at least


def pose_over_table(frame: Frame, table_pixel: Pixel | None) -> Array:
    """Optical frame to base_link. The table is z = 0, and the arm stands 0.5 m short of its middle, on the near side.

    The table is the plane at `table_pixel`; or the largest, unless that is a floor with a table above it.
    """
    planes, depth = [], frame.depth.copy()
    rows, columns = np.indices(depth.shape)
    rays = np.dstack([columns, rows, np.ones(depth.shape)]) @ np.linalg.inv(frame.intrinsics).T
    for _ in range(MAX_PLANES):
        tiles = Tiles(depth, frame.intrinsics)
        if (plane := tiles.find_plane()) is None:
            break
        on_it = np.abs(rays @ plane.coefficients * depth - 1) < depth * (5 * plane.pixel_noise + 0.002)
        planes.append((plane, on_it))
        depth[on_it] = 0
    if table_pixel is not None:
        at = (np.abs(columns - table_pixel[0]) <= 2) & (np.abs(rows - table_pixel[1]) <= 2)
        planes = [(plane, on_it) for plane, on_it in planes if on_it[at].any()][:1]
    if not planes:
        where = "" if table_pixel is None else f" at pixel ({table_pixel[0]:g}, {table_pixel[1]:g})"
        raise ArmbridgeError(f"no table is seen{where}: it must fill an eighth of the image. Or give the camera's pose")
    plane, on_it = next((each for each in planes if _stands_above(each[0], planes[0][0])), planes[0])
    middle = np.median(rays[on_it], axis=0)
    # Away from the camera is up the image when it looks straight down.
    axes = frame_from_axes(-unit(plane.coefficients), (0, -1, 1))
    return make_pose(None, (*WORK_AREA, 0)) @ invert(make_pose(axes, middle / (middle @ plane.coefficients)))


def _stands_above(plane: Plane, floor: Plane) -> bool:
    is_parallel = unit(plane.coefficients) @ unit(floor.coefficients) > PARALLEL
    return bool(is_parallel and floor.distance - plane.distance > TABLE_ABOVE_FLOOR)
