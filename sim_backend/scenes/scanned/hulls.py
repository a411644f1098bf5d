"""Convex decomposition to a tolerance. MuJoCo collides convex shapes only, and a mug must stay hollow.

The surface is cut by planes until no piece's hull stands off its own surface. Unlike a voxel method's, the hulls
lie on the mesh, which is where the fingers meet them.
"""

import contextlib
import hashlib
import heapq
import os
import tempfile
import zipfile
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import numpy as np
import trimesh
from scipy.spatial import ConvexHull

from bridge.geometry import Array

VERSION = 1  # of the method and of the cache's files; it is part of their names
TOLERANCE = 0.0012  # metres by which a hull may stand off the surface
MAX_HULLS = 64
SAMPLES, JUDGED = 30_000, 250  # points on the whole surface, and on a piece when cuts are compared
SKIN = 0.0008  # metres of thickness behind the surface, so that a flat piece has a volume
SEAM = 0.001  # metres by which pieces overlap
MAX_CORNERS = 160  # of one hull
FEWEST = 30  # points in a piece


@dataclass(frozen=True)
class _Piece:
    points: Array
    normals: Array
    corners: Array  # the mesh's own vertices, which keep its edges sharp

    def beyond(self, normal: Array, offset: float) -> "_Piece":
        kept = self.points @ normal > offset - SEAM / 2
        return _Piece(self.points[kept], self.normals[kept], self.corners[self.corners @ normal > offset])

    def some(self, most: int) -> "_Piece":
        return _Piece(self.points[:most], self.normals[:most], self.corners[:0])  # they are in random order

    def solid(self) -> Array:
        return np.vstack([self.points, self.corners, (self.points - SKIN * self.normals)[:JUDGED]])

    def standoffs(self) -> Array:
        """How far the hull lies from each point, along the point's normal."""
        planes = ConvexHull(self.solid(), qhull_options="QJ").equations
        depths, facing = -(self.points @ planes[:, :3].T + planes[:, 3]), self.normals @ planes[:, :3].T
        return np.where(facing > 0.05, depths / np.maximum(facing, 0.05), 1.0).min(1)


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
    points, faces = trimesh.sample.sample_surface(mesh, SAMPLES, seed=0)
    normals = np.asarray(mesh.face_normals[faces])
    if np.einsum("ij,ij", points - points.mean(0), normals) < 0:  # it is wound inside out
        normals = -normals
    order, pieces = count(), list[tuple[float, int, _Piece]]()

    def add(piece: _Piece) -> None:
        worst = np.quantile(piece.some(2 * JUDGED).standoffs(), 0.97) if len(piece.points) > 4 * FEWEST else 0.0
        urgency = worst * len(piece.points) ** 0.5 if worst > TOLERANCE else 0.0
        heapq.heappush(pieces, (-float(urgency), next(order), piece))

    add(_Piece(np.asarray(points), normals, np.asarray(mesh.vertices)))
    while pieces[0][0] < 0 and len(pieces) < MAX_HULLS:
        piece = heapq.heappop(pieces)[2]
        normal, offset = _best_cut(piece)
        add(piece.beyond(normal, offset))
        add(piece.beyond(-normal, -offset))
    return [_corners(piece.solid()) for _, _, piece in sorted(pieces)]


def _best_cut(piece: _Piece) -> tuple[Array, float]:
    """Of the planes through its middle or its deepest hollow, the one that leaves least air inside the hulls."""
    few = piece.some(JUDGED)
    hollow = few.points[np.argmax(few.standoffs())]
    cuts = []
    for normal in (*np.linalg.eigh(np.cov(few.points.T))[1].T, *np.eye(3)):
        along = few.points @ normal
        cuts += [(normal, float(np.median(along)))]
        if 0.12 < np.mean(along < hollow @ normal) < 0.88:
            cuts += [(normal, float(hollow @ normal))]

    def air(cut: tuple[Array, float]) -> float:
        return sum(float(few.beyond(side * cut[0], side * cut[1]).standoffs().sum()) for side in (1, -1))

    return min(cuts, key=air)


def _corners(points: Array) -> Array:
    """The hull's corners that matter: each one added is the furthest outside the hull of those before it."""
    points = points[ConvexHull(points, qhull_options="QJ").vertices]
    chosen = ConvexHull(points, qhull_options=f"Qt W{TOLERANCE / 8} Q12 TA{MAX_CORNERS}").vertices
    return points[chosen].astype(np.float32)
