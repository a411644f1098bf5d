"""Fitting rounded boxes round a model's geoms."""

from collections.abc import Iterable
from itertools import product

import mujoco
import numpy as np
from scipy.spatial import ConvexHull

from bridge.geometry import Array, make_pose, transform
from bridge.robots.shapes import Shape, StoredShape

SPACING = 0.006  # metres between the points of a surface
SKIN = 0.0005  # metres added to every shape
SIZE_WEIGHT = 0.5  # metres of protrusion that a metre of the cube root of a shape's volume counts for
SHORTEST_CUT = 0.05  # metres
FEW = 1500  # points that are enough to choose a shape by; it is then sized to them all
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
        for pose, half_size, radius in _fit(points, depth, (_SPHERE @ _few(points).T).max(1))
    )


_Fit = tuple[Array, Array, float]  # pose, half size and radius


def _fit(points: Array, depth: int, hull: Array) -> list[_Fit]:
    """`hull` is how far the whole link reaches along each of `_SPHERE`."""
    whole = _tightest(points, hull)
    few, direction = _few(points), whole[0][:3, np.argmax(whole[1])]
    along = few @ direction
    if depth == 0 or np.ptp(along) < SHORTEST_CUT:
        return [whole]
    cuts = along.min() + np.ptp(along) * np.array(CUTS)
    at = min(cuts, key=lambda cut: _waste([_tightest(half, hull) for half in _halves(few, along - cut)], hull))
    parts = [fit for half in _halves(points, points @ direction - at) for fit in _fit(half, depth - 1, hull)]
    return parts if _waste(parts, hull) < _waste([whole], hull) else [whole]


def _waste(fits: list[_Fit], hull: Array) -> float:
    """Metres: how far the shapes stand out of the hull, plus their size. By size alone, round links get corners."""
    volume = protrusion = 0.0
    for pose, core, radius in fits:
        x, y, z = 2 * core
        volume += x * y * z + 2 * radius * (x * y + y * z + z * x) + np.pi * radius**2 * (x + y + z + 4 * radius / 3)
        reach = _SPHERE @ pose[:3, 3] + np.abs(_SPHERE @ pose[:3, :3]) @ core + radius
        protrusion = max(protrusion, (reach - hull).max())
    return float(protrusion + SIZE_WEIGHT * np.cbrt(volume))


def _few(points: Array) -> Array:
    return points[:: 1 + len(points) // FEW]


def _halves(points: Array, beyond: Array) -> tuple[Array, Array]:
    """They overlap, so that no strip of the surface falls between their points."""
    return points[beyond < SPACING / 2], points[beyond > -SPACING / 2]


def _tightest(points: Array, hull: Array) -> _Fit:
    """The least wasteful rounded box along the frame's own axes or the points' principal ones."""
    few = _few(points)
    principal = np.linalg.eigh(np.cov(few.T, bias=True))[1]
    principal[:, 0] *= np.sign(np.linalg.det(principal))
    outermost = few[np.argmax(_SPHERE @ few.T, axis=1)]
    forms = product((np.eye(3), principal), ROUNDNESS)
    return _rounded_box(points, *min(forms, key=lambda form: _waste([_rounded_box(outermost, *form)], hull)))


def _rounded_box(points: Array, axes: Array, roundness: float) -> _Fit:
    local = axes.T @ points.T
    low, high = local.min(1), local.max(1)
    centre, core = (low + high) / 2, (high - low) / 2 - roundness * (high - low).min() / 2
    radius = float(np.sqrt((np.maximum(np.abs(local - centre[:, None]) - core[:, None], 0) ** 2).sum(0).max()))
    return make_pose(axes, axes @ centre), core, radius


def _vertices(model: mujoco.MjModel, geom: int) -> Array:
    kind, size, kinds = model.geom_type[geom], model.geom_size[geom], mujoco.mjtGeom
    if kind == kinds.mjGEOM_MESH:
        mesh = model.geom_dataid[geom]
        return model.mesh_vert[model.mesh_vertadr[mesh] :][: model.mesh_vertnum[mesh]].astype(float)
    if kind in (kinds.mjGEOM_CYLINDER, kinds.mjGEOM_CAPSULE):
        end = _CIRCLE if kind == kinds.mjGEOM_CYLINDER else _SPHERE
        return np.vstack([size[0] * end + (0, 0, side * size[1]) for side in (1, -1)])
    return (_SPHERE if kind in (kinds.mjGEOM_SPHERE, kinds.mjGEOM_ELLIPSOID) else _CORNERS) * model.geom_aabb[geom, 3:]
