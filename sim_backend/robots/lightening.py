"""Lighter copies of an arm's meshes, kept in the user's cache. The UR5e's own take 0.5 s and 100 MB to load."""

import hashlib
from pathlib import Path

import mujoco
import numpy as np

from bridge.geometry import Array
from bridge.perception.cloud import voxel_keys
from bridge.record.output import replacing

from ..cache import cache_folder
from ..detail import DETAIL, LIGHTENED

VERSION = 1  # of the method; it is part of the cache's name
FEW_BYTES = 700_000  # about 3,000 faces, as text
PULL_TO_MIDDLE = 0.003  # keeps a vertex from sliding along a flat face or an edge
STL_FACE = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("spare", "<u2")])


def lighten_meshes(arm: mujoco.MjSpec) -> None:
    """For an arm from a file, whose meshes are only drawn: none may collide or give a body its mass."""
    folder = cache_folder(f"meshes-v{VERSION}")
    for mesh in arm.meshes:
        source = Path(arm.modelfiledir, arm.meshdir, mesh.file)
        if not source.is_file() or (found := source.stat()).st_size < FEW_BYTES:
            continue
        key = hashlib.sha256(repr((str(source), found.st_size, found.st_mtime_ns)).encode()).hexdigest()[:16]
        if not _is_whole(path := folder / f"{source.stem}-{key}{LIGHTENED}"):
            with replacing(path, path.suffix) as target:
                target.write_bytes(_as_stl(_merged(*_read(source))))
        mesh.name, mesh.file, mesh.content_type = mesh.name or source.stem, str(path), ""
        mesh.inertia = mujoco.mjtMeshInertia.mjMESH_INERTIA_SHELL


def _read(source: Path) -> tuple[Array, Array]:
    spec = mujoco.MjSpec()
    spec.add_mesh(name="mesh", file=str(source), inertia=mujoco.mjtMeshInertia.mjMESH_INERTIA_SHELL)
    model, axes = spec.compile(), np.empty(9)
    mujoco.mj_clearCache(mujoco.mj_getCache())
    mujoco.mju_quat2Mat(axes, model.mesh_quat[0])  # MuJoCo stores a mesh along its principal axes
    return model.mesh_vert @ axes.reshape(3, 3).T + model.mesh_pos[0], model.mesh_face.copy()


def _merged(vertices: Array, faces: Array) -> Array:
    """The corners of the faces that are left when each voxel's vertices become one, nearest to their faces' planes."""
    corners = vertices[faces]
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    normals /= np.sqrt(np.linalg.norm(normals, axis=1, keepdims=True)) + 1e-20  # so that a face counts by its area
    planes = np.column_stack([normals, (normals * corners[:, 0]).sum(1)])
    _, voxels, counts = np.unique(voxel_keys(vertices, DETAIL), return_inverse=True, return_counts=True)
    middles, quadrics = np.zeros((len(counts), 3)), np.zeros((len(counts), 3, 4))
    np.add.at(middles, voxels, vertices / counts[voxels, None])
    np.add.at(quadrics, voxels[faces], (normals[:, :, None] * planes[:, None])[:, None])
    pull = PULL_TO_MIDDLE * np.trace(quadrics, axis1=1, axis2=2)[:, None, None] + 1e-30
    nearest = np.linalg.solve(quadrics[..., :3] + pull * np.eye(3), quadrics[..., 3:] + pull * middles[..., None])
    merged, faces = np.clip(nearest[..., 0], middles - DETAIL / 2, middles + DETAIL / 2), voxels[faces]
    return merged[faces[(faces != np.roll(faces, 1, axis=1)).all(1)]]


def _as_stl(corners: Array) -> bytes:
    faces = np.zeros(len(corners), STL_FACE)
    faces["corners"] = corners
    return bytes(80) + len(faces).to_bytes(4, "little") + faces.tobytes()


def _is_whole(path: Path) -> bool:
    """A power cut can leave a file empty."""
    return path.is_file() and path.stat().st_size % STL_FACE.itemsize == 84 % STL_FACE.itemsize
