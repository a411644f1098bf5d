"""Fewer triangles to draw. Without a GPU, triangles are most of a frame's cost."""

import contextlib
from collections.abc import Iterator

import mujoco
import numpy as np

from bridge.geometry import Array
from bridge.perception.cloud import voxel_keys

DETAIL = 0.0025  # metres: about a pixel of a fixed camera
FEW_FACES = 3000
LIGHTENED = ".light.stl"  # ends the name of a file whose mesh has lost detail already
DRAWN_GROUPS = 3
FLOOR_TILE = 1.0  # metres
_SHAPE = mujoco.mjtGeom
ROUND = (_SHAPE.mjGEOM_SPHERE, _SHAPE.mjGEOM_CAPSULE, _SHAPE.mjGEOM_ELLIPSOID)
# For each kind of geom, whether it lies within the length of its `size` of its origin.
WITHIN_SIZE = np.isin(np.arange(_SHAPE.mjNGEOMTYPES), (_SHAPE.mjGEOM_BOX, _SHAPE.mjGEOM_CYLINDER, _SHAPE.mjGEOM_MESH))


@contextlib.contextmanager
def fewer_divisions(model: mujoco.MjModel) -> Iterator[None]:
    """Inside, flat faces and cylinders are left whole if that looks the same. MuJoCo splits them to light them."""
    quality = model.vis.quality
    divisions = quality.numquads, quality.numstacks
    with _restoring(model.geom_size):
        if _is_evenly_lit(model):
            quality.numquads, quality.numstacks = 1, quality.numstacks if _has_round_shapes(model) else 2
            model.geom_size[model.geom_type == _SHAPE.mjGEOM_PLANE, 2] = FLOOR_TILE
        try:
            yield
        finally:
            quality.numquads, quality.numstacks = divisions


@contextlib.contextmanager
def coarser_meshes(model: mujoco.MjModel, prefixes: tuple[str, ...]) -> Iterator[None]:
    """Inside, the meshes whose names begin so have less detail, and the model is good only for making a renderer."""
    faces = model.mesh_face, model.mesh_facenormal, model.mesh_facetexcoord, model.mesh_facenum
    with _restoring(*faces, model.mesh_graphadr):
        model.mesh_graphadr[:] = -1  # convex hulls are never drawn
        _coarsen_meshes(model, prefixes)
        yield


def out_of_view(model: mujoco.MjModel, data: mujoco.MjData, camera: int, aspect: float) -> Array:
    """For each geom, True only if all of it lies beyond an edge of the camera's image. `aspect` is width by height."""
    half_height = np.tan(np.radians(model.cam_fovy[camera]) / 2)
    slopes = np.array([half_height * aspect, half_height])
    seen = (data.geom_xpos - data.cam_xpos[camera]) @ data.cam_xmat[camera].reshape(3, 3)  # it looks along -z
    beyond = ((np.abs(seen[:, :2]) + seen[:, 2:] * slopes) / np.hypot(1, slopes)).max(1)
    return WITHIN_SIZE[model.geom_type] & (beyond > np.linalg.norm(model.geom_size, axis=1))


def _is_evenly_lit(model: mujoco.MjModel) -> bool:
    distant = (model.light_type == mujoco.mjtLightType.mjLIGHT_DIRECTIONAL).all()
    return bool(distant and not model.light_specular.any() and not model.vis.headlight.specular.any())


def _has_round_shapes(model: mujoco.MjModel) -> bool:
    """They are split as often as a cylinder's length is. Tendons and flexes are drawn with them."""
    geoms = model.geom_type[model.geom_group < DRAWN_GROUPS]
    strings = model.wrap_type == mujoco.mjtWrap.mjWRAP_SITE
    return bool(np.isin(geoms, ROUND).any() or strings.any() or model.nflex)


def _coarsen_meshes(model: mujoco.MjModel, prefixes: tuple[str, ...]) -> None:
    """Merge nearby vertices and drop the faces that collapse."""
    for index in range(model.nmesh):
        count = model.mesh_facenum[index]
        if count < FEW_FACES or not model.mesh(index).name.startswith(prefixes) or _is_lightened(model, index):
            continue
        vertices = model.mesh_vert[model.mesh_vertadr[index] :][: model.mesh_vertnum[index]]
        _, first, cluster = np.unique(voxel_keys(vertices, DETAIL), return_index=True, return_inverse=True)
        start = model.mesh_faceadr[index]
        faces = first[cluster][model.mesh_face[start : start + count]]
        kept = np.flatnonzero((faces != np.roll(faces, 1, axis=1)).all(1))
        model.mesh_face[start : start + len(kept)] = faces[kept]
        for per_face in (model.mesh_facenormal, model.mesh_facetexcoord):
            per_face[start : start + len(kept)] = per_face[start + kept]
        model.mesh_facenum[index] = len(kept)


def _is_lightened(model: mujoco.MjModel, mesh: int) -> bool:
    start = model.mesh_pathadr[mesh]
    return bool(start >= 0 and model.paths[start:].partition(b"\0")[0].endswith(LIGHTENED.encode()))


@contextlib.contextmanager
def _restoring(*arrays: Array) -> Iterator[None]:
    """It takes far less time and memory than a copy of the whole model."""
    kept = [array.copy() for array in arrays]
    try:
        yield
    finally:
        for array, original in zip(arrays, kept, strict=True):
            array[:] = original
