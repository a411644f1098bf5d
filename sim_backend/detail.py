"""Fewer triangles to draw. Without a GPU, triangles are most of a frame's cost."""

import copy

import mujoco
import numpy as np

from bridge.geometry import Array
from bridge.perception.cloud import voxel_keys

DETAIL = 0.0025  # metres: about a pixel of a fixed camera
FEW_FACES = 3000
DRAWN_GROUPS = 3
FLOOR_TILE = 1.0  # metres
_SHAPE = mujoco.mjtGeom
ROUND = (_SHAPE.mjGEOM_SPHERE, _SHAPE.mjGEOM_CAPSULE, _SHAPE.mjGEOM_ELLIPSOID)
# For each kind of geom, whether it lies within the length of its `size` of its origin.
WITHIN_SIZE = np.isin(np.arange(_SHAPE.mjNGEOMTYPES), (_SHAPE.mjGEOM_BOX, _SHAPE.mjGEOM_CYLINDER, _SHAPE.mjGEOM_MESH))


def drawn_model(model: mujoco.MjModel, coarse: tuple[str, ...]) -> mujoco.MjModel:
    """A copy to make a renderer from. Meshes whose names begin as in `coarse` lose detail."""
    drawn = copy.copy(model)  # rays find a mesh's faces by their old numbers, so the model keeps its own
    _coarsen_meshes(drawn, coarse)
    drawn.mesh_graphadr[:] = -1  # convex hulls are never drawn
    if _is_evenly_lit(model):
        # MuJoCo splits flat faces, and a cylinder's length, only to light them at more points.
        drawn.vis.quality.numquads = 1
        drawn.geom_size[drawn.geom_type == _SHAPE.mjGEOM_PLANE, 2] = FLOOR_TILE
        if not _has_round_shapes(model):
            drawn.vis.quality.numstacks = 2
    return drawn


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
    """Merge nearby vertices and drop the faces that collapse. Contact uses convex hulls, and is unchanged."""
    for index in range(model.nmesh):
        count = model.mesh_facenum[index]
        if count < FEW_FACES or not model.mesh(index).name.startswith(prefixes):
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
