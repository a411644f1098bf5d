"""Fitting rounded boxes round a model's geoms."""

from collections.abc import Iterable

import mujoco
import numpy as np
from scipy.spatial import ConvexHull

from bridge.geometry import Array, make_pose, transform
from bridge.robots.shapes import Shape, StoredShape

SPACING = 0.006  # metres between the points of a surface
SKIN = 0.0005  # metres added to every shape
WORTH_A_CUT = 0.88  # a shape is cut in two if the halves have less than this share of its volume
CUTS = (0.3, 0.5, 0.7)  # shares of the length at which it may be cut
ROUNDNESS = (0.0, 0.25, 0.5, 0.75, 1.0)  # radii that are tried, as shares of the least half size
DIGITS = 6
_CIRCLE = np.array([(np.cos(angle), np.sin(angle), 0) for angle in np.arange(24) * np.pi / 12])
_SPHERE = np.vstack([np.cos(up) * _CIRCLE + (0, 0, np.sin(up)) for up in np.linspace(-np.pi / 2, np.pi / 2, 13)])
_CORNERS = np.array([(x, y, z) for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)])


def surface(model: mujoco.MjModel, geom: int, spacing: float = SPACING) -> Array:
    """Points all over a geom's convex hull, in its own frame."""
    vertices = _vertices(model, geom)
    triangles = vertices[ConvexHull(vertices, qhull_options="QJ").simplices]
    counts = np.ceil(np.linalg.norm(triangles - np.roll(triangles, 1, axis=1), axis=2).max(1) / spacing).astype(int)
    points = []
    for count in np.unique(np.maximum(counts, 1)):
        first, second = np.triu_indices(count + 1)
        weights = np.column_stack([first, second - first, count - second]) / count
        points.append((weights @ triangles[np.maximum(counts, 1) == count]).reshape(-1, 3))
    found = np.vstack(points)
    _, kept = np.unique(np.floor(2 * found / spacing).astype(np.int64) @ (1 << 40, 1 << 20, 1), return_index=True)
    return np.vstack([np.unique(triangles.reshape(-1, 3), axis=0), found[kept]])


def placed(data: mujoco.MjData, surfaces: dict[int, Array], geoms: Iterable[int]) -> Array:
    """These geoms' points, in the world."""
    poses = {geom: make_pose(data.geom_xmat[geom].reshape(3, 3), data.geom_xpos[geom]) for geom in geoms}
    return np.vstack([np.empty((0, 3)), *(transform(pose, surfaces[geom]) for geom, pose in poses.items())])


def fit_shapes(name: str, points: Array, depth: int = 2) -> tuple[StoredShape, ...]:
    """Up to 2 ** `depth` shapes that together enclose the points, in the points' frame."""
    if len(points) == 0:
        return ()
    return tuple(
        StoredShape.of(Shape(name, 0, pose.round(DIGITS + 6), half_size.round(DIGITS), round(radius + SKIN, DIGITS)))
        for _, pose, half_size, radius in _fit(points, depth)
    )


_Fit = tuple[float, Array, Array, float]  # volume, pose, half size and radius


def _fit(points: Array, depth: int) -> list[_Fit]:
    whole = _tightest(points)
    if depth == 0:
        return [whole]
    along = points @ whole[1][:3, np.argmax(whole[2])]
    # The halves overlap, so that no strip of the surface falls between their points.
    cuts = [
        (points[along < at + SPACING], points[along > at - SPACING])
        for at in along.min() + np.ptp(along) * np.array(CUTS)
    ]
    volumes = [sum(_tightest(half)[0] for half in halves) for halves in cuts]
    if min(volumes) > WORTH_A_CUT * whole[0]:
        return [whole]
    return [fit for half in cuts[int(np.argmin(volumes))] for fit in _fit(half, depth - 1)]


def _tightest(points: Array) -> _Fit:
    """The smallest rounded box along the frame's own axes or the points' principal ones."""
    principal = np.linalg.eigh(np.cov(points.T))[1]
    principal[:, 0] *= np.sign(np.linalg.det(principal))
    outermost = points[ConvexHull(points, qhull_options="QJ").vertices]
    fits = []
    for axes in (np.eye(3), principal):
        local = outermost @ axes
        centre, extent = (local.min(0) + local.max(0)) / 2, np.ptp(local, axis=0) / 2
        for share in ROUNDNESS:
            core = extent - share * extent.min()
            radius = float(np.linalg.norm(np.maximum(np.abs(local - centre) - core, 0), axis=1).max())
            x, y, z = 2 * core
            volume = x * y * z + 2 * radius * (x * y + y * z + z * x) + np.pi * radius**2 * (x + y + z + 4 * radius / 3)
            fits.append((float(volume), make_pose(axes, axes @ centre), core, radius))
    return min(fits, key=lambda fit: fit[0])


def _vertices(model: mujoco.MjModel, geom: int) -> Array:
    kind, size, kinds = model.geom_type[geom], model.geom_size[geom], mujoco.mjtGeom
    if kind == kinds.mjGEOM_MESH:
        mesh = model.geom_dataid[geom]
        return model.mesh_vert[model.mesh_vertadr[mesh] :][: model.mesh_vertnum[mesh]].astype(float)
    if kind in (kinds.mjGEOM_CYLINDER, kinds.mjGEOM_CAPSULE):
        end = _CIRCLE if kind == kinds.mjGEOM_CYLINDER else _SPHERE
        return np.vstack([size[0] * end + (0, 0, side * size[1]) for side in (1, -1)])
    return (_SPHERE if kind in (kinds.mjGEOM_SPHERE, kinds.mjGEOM_ELLIPSOID) else _CORNERS) * model.geom_aabb[geom, 3:]
