"""Lighter copies of a robot's meshes, kept in the user's cache. Menagerie's own take 0.7 s and 180 MB to load."""

import hashlib
from collections.abc import Callable
from pathlib import Path

import mujoco
import numpy as np
from scipy.spatial import ConvexHull

from bridge.geometry import Array
from bridge.perception.cloud import voxel_keys
from bridge.record.output import replacing

from ..cache import cache_folder
from ..detail import LIGHTENED

VERSION = 2  # of the method; it is part of the cache's name
DETAIL = 0.0035  # metres within which vertices become one; a smooth surface moves by far less
FEW_BYTES = 700_000  # a smaller file is used as it is
PULL_TO_MIDDLE = 0.003  # keeps a vertex from sliding along a flat face or an edge
STL_FACE = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("spare", "<u2")])


def lighten_meshes(part: mujoco.MjSpec) -> None:
    """For a part from a file. Geoms that collide keep their convex hulls, but not the mass that a mesh gave them."""
    folder = cache_folder(f"meshes-v{VERSION}")
    for mesh in list(part.meshes):
        source, scale = Path(part.modelfiledir, part.meshdir, mesh.file), mesh.scale.tolist()
        if not source.is_file() or (found := source.stat()).st_size < FEW_BYTES:
            continue
        key = hashlib.sha256(repr((str(source), found.st_size, found.st_mtime_ns, scale)).encode()).hexdigest()[:16]
        name, stem = mesh.name or source.stem, folder / f"{source.stem}-{key}"
        mesh.name, mesh.file = name, _kept(f"{stem}{LIGHTENED}", _merged, source, scale)
        mesh.scale, mesh.content_type, mesh.inertia = (1, 1, 1), "", mujoco.mjtMeshInertia.mjMESH_INERTIA_SHELL
        if colliding := [geom for geom in part.geoms if geom.meshname == name and (geom.contype or geom.conaffinity)]:
            hull = part.add_mesh(name=f"{name} hull", file=_kept(f"{stem}-hull{LIGHTENED}", _hull, source, scale))
            for geom in colliding:
                geom.meshname = hull.name


def _kept(file: str, make: Callable[[Array, Array], Array], source: Path, scale: list[float]) -> str:
    if not _is_whole(path := Path(file)):
        with replacing(path, path.suffix) as target:
            target.write_bytes(_as_stl(make(*_read(source, scale))))
    return file


def _read(source: Path, scale: list[float]) -> tuple[Array, Array]:
    spec = mujoco.MjSpec()
    spec.add_mesh(name="mesh", file=str(source), scale=scale, inertia=mujoco.mjtMeshInertia.mjMESH_INERTIA_SHELL)
    model, axes = spec.compile(), np.empty(9)
    mujoco.mj_clearCache(mujoco.mj_getCache())
    mujoco.mju_quat2Mat(axes, model.mesh_quat[0])  # MuJoCo stores a mesh along its principal axes
    return model.mesh_vert @ axes.reshape(3, 3).T + model.mesh_pos[0], model.mesh_face.copy()


def _hull(vertices: Array, _faces: Array) -> Array:
    """The corners of its faces, anticlockwise from outside."""
    hull = ConvexHull(vertices)
    corners = vertices[hull.simplices]
    inwards = (_normals(corners) * hull.equations[:, :3]).sum(1) < 0
    return np.where(inwards[:, None, None], corners[:, ::-1], corners)


def _normals(corners: Array) -> Array:
    return np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])


def _merged(vertices: Array, faces: Array) -> Array:
    """The corners of the faces that are left when each voxel's vertices become one, nearest to their faces' planes."""
    corners = vertices[faces]
    normals = _normals(corners)
    normals /= np.sqrt(np.linalg.norm(normals, axis=1, keepdims=True)) + 1e-20  # so that a face counts by its area
    planes = np.column_stack([normals, (normals * corners[:, 0]).sum(1)])
    _, voxels, counts = np.unique(voxel_keys(vertices, DETAIL), return_inverse=True, return_counts=True)
    middles, quadrics = np.zeros((len(counts), 3)), np.zeros((len(counts), 3, 4))
    np.add.at(middles, voxels, vertices / counts[voxels, None])
    np.add.at(quadrics, voxels[faces], (normals[:, :, None] * planes[:, None])[:, None])
    pull = PULL_TO_MIDDLE * np.trace(quadrics, axis1=1, axis2=2)[:, None, None] + 1e-30
    nearest = np.linalg.solve(quadrics[..., :3] + pull * np.eye(3), quadrics[..., 3:] + pull * middles[..., None])
    merged, faces = np.clip(nearest[..., 0], middles - DETAIL / 2, middles + DETAIL / 2), voxels[faces]
    faces = faces[(faces != np.roll(faces, 1, axis=1)).all(1)]
    lowest_first = (faces.argmin(1)[:, None] + np.arange(3)) % 3
    return merged[np.unique(np.take_along_axis(faces, lowest_first, 1), axis=0)]


def _as_stl(corners: Array) -> bytes:
    faces = np.zeros(len(corners), STL_FACE)
    faces["corners"] = corners
    return bytes(80) + len(faces).to_bytes(4, "little") + faces.tobytes()


def _is_whole(path: Path) -> bool:
    """A power cut can leave a file empty."""
    return path.is_file() and path.stat().st_size % STL_FACE.itemsize == 84 % STL_FACE.itemsize
