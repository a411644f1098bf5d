"""Convex decomposition to a tolerance. MuJoCo collides convex shapes only, and a mug must stay hollow.

The surface is cut by planes until no piece's hull holds air. The hulls' corners
lie on the mesh, which is where the fingers meet them.
"""

import contextlib
import hashlib
import heapq
import os
import tempfile
import zipfile
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

import numpy as np
import trimesh
from scipy import ndimage
from scipy.spatial import ConvexHull

from bridge.geometry import Array, unit

VERSION = 2  # of the method and of the cache's files; it is part of their names
MAX_HULLS, MAX_CORNERS = 64, 160
FINEST, MAX_VOXELS = 0.0008, 700_000  # air that is thinner than a voxel, in metres, is not looked for
SAMPLES, JUDGED = 30_000, 1500  # points on the whole surface, and on a piece when cuts are compared
AIRY = 0.04  # voxels of air, on average over a piece's chords, from which it is cut
BRIDGE = 0.003  # metres of air under a hull's face, as from a stem's tip to its fruit, from which it is cut too
SEAM = 0.0008  # metres by which pieces overlap, and the least thickness of one
ROUNDING = 0.00015  # metres by which a hull may fall short of a corner
FEWEST = 100  # points in a piece that is cut


@dataclass(frozen=True)
class _Piece:
    points: Array  # in random order
    corners: Array  # the mesh's own vertices, which keep its edges sharp
    bridge: Array | None = None  # the ends of an edge of its hull that runs through air

    def beyond(self, normal: Array, offset: float) -> "_Piece":
        kept = self.points @ normal > offset - SEAM / 2
        return _Piece(self.points[kept], self.corners[self.corners @ normal > offset])


class _Air:
    """The space round a mesh. It is found by flooding, since scans' normals and inner faces cannot be trusted."""

    def __init__(self, mesh: trimesh.Trimesh) -> None:
        self._size = max(FINEST, float(np.cbrt(np.prod(mesh.extents + 0.005) / MAX_VOXELS)))
        self._origin = mesh.bounds[0] - 3 * self._size
        shell = np.zeros((mesh.extents / self._size).astype(int) + 7, bool)
        enough = min(int(6 * mesh.area / self._size**2), MAX_VOXELS)
        shell[self._voxels(trimesh.sample.sample_surface(mesh, enough, seed=1)[0])] = True
        regions = ndimage.label(~ndimage.binary_dilation(shell))[0]
        outside = ndimage.binary_dilation(regions == regions[0, 0, 0])
        self._depth = ndimage.distance_transform_cdt(outside, "taxicab")

    def on_chords(self, points: Array) -> Array:
        """How many voxels out in the air the middles of chords between these points lie. All are inside their hull."""
        return self._depth[self._voxels((points + np.roll(points, 1, axis=0)) / 2)]

    def bridged(self, points: Array) -> tuple[float, Array]:
        """The most metres of air under an edge of these points' hull, and that edge's ends."""
        faces = ConvexHull(points, qhull_options="QJ").simplices
        edges = points[np.stack([faces, np.roll(faces, 1, axis=1)], axis=-1).reshape(-1, 2)]
        depths = self._depth[self._voxels(edges.mean(1))]
        return float(depths.max() - 1) * self._size, edges[np.argmax(depths)]

    def _voxels(self, points: Array) -> tuple[Array, ...]:
        return tuple(((points - self._origin) / self._size).astype(int).T)


def convex_hulls(mesh: trimesh.Trimesh) -> list[Array]:
    """The corners of each hull, in the mesh's frame and in metres. They are kept in the user's cache folder."""
    key = hashlib.sha256(np.asarray(mesh.triangles, np.float32).tobytes()).hexdigest()[:32]
    path = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser() / f"armbridge/hulls-v{VERSION}/{key}.npz"
    with contextlib.suppress(OSError, ValueError, EOFError, zipfile.BadZipFile), np.load(path) as stored:
        return list(stored.values())
    hulls = _decompose(mesh)
    with contextlib.suppress(OSError):  # without a cache it is only slower
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as file:
            np.savez(file, *hulls)
        Path(file.name).replace(path)
    return hulls


def _decompose(mesh: trimesh.Trimesh) -> list[Array]:
    air, order, pieces = _Air(mesh), count(), list[tuple[float, int, _Piece]]()

    def add(piece: _Piece) -> None:
        depths = air.on_chords(piece.points[: 2 * JUDGED])
        is_hollow = len(piece.points) > FEWEST and depths.mean() > AIRY
        urgency = float(np.mean(depths**2)) * len(piece.points) ** 0.5 * is_hollow
        if len(piece.points) > FEWEST and not is_hollow and (bridge := air.bridged(piece.points))[0] > BRIDGE:
            normal, offset = _across(bridge[1])
            if min(len(piece.beyond(side * normal, side * offset).points) for side in (1, -1)) > FEWEST / 10:
                urgency, piece = bridge[0] / BRIDGE, replace(piece, bridge=bridge[1])
        heapq.heappush(pieces, (-urgency, next(order), piece))

    add(_Piece(np.asarray(trimesh.sample.sample_surface(mesh, SAMPLES, seed=0)[0]), np.asarray(mesh.vertices)))
    while pieces[0][0] < 0 and len(pieces) < MAX_HULLS:
        piece = heapq.heappop(pieces)[2]
        normal, offset = _best_cut(piece.points[:JUDGED], air) if piece.bridge is None else _across(piece.bridge)
        add(piece.beyond(normal, offset))
        add(piece.beyond(-normal, -offset))
    return [_hull(piece) for _, _, piece in sorted(pieces)]


def _across(edge: Array) -> tuple[Array, float]:
    normal = unit(edge[1] - edge[0])
    return normal, float(edge.mean(0) @ normal)


def _best_cut(points: Array, air: _Air) -> tuple[Array, float]:
    """The plane, as a normal and an offset, that leaves least air inside the hulls of its two sides."""

    def air_left(cut: tuple[Array, float]) -> float:
        along = points @ cut[0] - cut[1]
        if min(np.mean(along > SEAM), np.mean(along < -SEAM)) < 0.1:
            return np.inf
        depths = air.on_chords(np.vstack([points[along > 0], points[along <= 0]]))
        return float((depths.sum() + 10) / np.ptp(along) ** 0.2)  # slivers make poor contacts

    axes = (*np.linalg.eigh(np.cov(points.T))[1].T[::-1], *np.eye(3))
    cuts = [(axis, float(offset)) for axis in axes for offset in np.quantile(points @ axis, (0.5, 0.25, 0.75))]
    return min(cuts, key=air_left)


def _hull(piece: _Piece) -> Array:
    """The corners that matter: each one added is the furthest outside the hull of those before it."""
    points = np.vstack([piece.points, piece.corners])
    thinnest = np.linalg.eigh(np.cov(points.T))[1][:, 0]
    if np.ptp(points @ thinnest) < SEAM:
        points = np.vstack([points + side * SEAM / 2 * thinnest for side in (1, -1)])
    points = points[ConvexHull(points, qhull_options="QJ").vertices]
    chosen = ConvexHull(points, qhull_options=f"Qt W{ROUNDING} Q12 TA{MAX_CORNERS}").vertices
    return points[chosen].astype(np.float32)
