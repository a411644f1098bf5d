"""Two corrections to where a file puts things, made in the compiled model."""

import mujoco
import numpy as np

from bridge.geometry import UP, Array

CELL_SURFACES = ("table", "cell/floor")
FLUSH, RAISE = 1e-4, 3e-4  # metres: surfaces this close are drawn through each other, and this far apart are not
MAX_OBJECT_SIZE = 0.35  # metres; it stays under the hand at home


def update_poses(model: mujoco.MjModel, data: mujoco.MjData) -> None:
    for stage in (mujoco.mj_kinematics, mujoco.mj_comPos, mujoco.mj_flex):
        stage(model, data)


def raise_flush_surfaces(model: mujoco.MjModel, data: mujoco.MjData, of_scene: Array) -> None:
    """A scene's own floor or table at the very height of the cell's would flicker through it. The scene's wins."""
    heights = [_extent(model, data, model.geom(name).id, UP) for name in CELL_SURFACES]
    for geom in np.flatnonzero(of_scene & (model.body_weldid[model.geom_bodyid] == 0)).tolist():
        if any(abs(_extent(model, data, geom, UP) - height) < FLUSH for height in heights):
            model.geom_pos[geom] += RAISE * data.xmat[model.geom_bodyid[geom], 6:]
            model.geom_sameframe[geom] = mujoco.mjtSameFrame.mjSAMEFRAME_NONE
    update_poses(model, data)


def stand_at(spot: tuple[float, float], model: mujoco.MjModel, data: mujoco.MjData, of_scene: Array) -> int | None:
    """Move a file's one object from the origin to (x, y) on the table, in metres. Returns its body, if it did."""
    geoms = np.flatnonzero(of_scene & (model.geom_type != int(mujoco.mjtGeom.mjGEOM_PLANE))).tolist()
    roots = set(model.body_rootid[model.geom_bodyid[geoms]].tolist())
    anchors = np.isin(model.eq_type, [int(mujoco.mjtEq.mjEQ_CONNECT), int(mujoco.mjtEq.mjEQ_WELD)])
    tied_to_world = (model.site_bodyid == 0).any() or (anchors & (model.eq_obj1id * model.eq_obj2id == 0)).any()
    if len(roots) != 1 or (body := roots.pop()) == 0 or tied_to_world or model.nflex or model.nmocap:
        return None
    high = np.array([max(_extent(model, data, geom, axis) for geom in geoms) for axis in np.eye(3)])
    low = -np.array([max(_extent(model, data, geom, axis) for geom in geoms) for axis in -np.eye(3)])
    middle = (low + high)[:2] / 2
    if (high - low).max() > MAX_OBJECT_SIZE or np.linalg.norm(middle) > MAX_OBJECT_SIZE / 2:
        return None
    shift = np.array([*(spot - middle), RAISE - low[2]])
    model.body_pos[body] += shift
    if model.body_jntnum[body] and model.jnt_type[model.body_jntadr[body]] == int(mujoco.mjtJoint.mjJNT_FREE):
        for positions in (model.qpos0, model.qpos_spring, data.qpos):
            positions[model.jnt_qposadr[model.body_jntadr[body]] :][:3] += shift
    update_poses(model, data)
    return body


def _extent(model: mujoco.MjModel, data: mujoco.MjData, geom: int, direction: Array) -> float:
    """How far a geom reaches along a unit direction, in metres from the origin. Exact for meshes and boxes."""
    centre, along = data.geom_xpos[geom] @ direction, direction @ data.geom_xmat[geom].reshape(3, 3)
    if model.geom_type[geom] == int(mujoco.mjtGeom.mjGEOM_PLANE):
        return centre if along[2] > 1 - 1e-9 else np.inf
    if model.geom_type[geom] == int(mujoco.mjtGeom.mjGEOM_MESH):
        mesh = model.geom_dataid[geom]
        return centre + (model.mesh_vert[model.mesh_vertadr[mesh] :][: model.mesh_vertnum[mesh]] @ along).max()
    return centre + along @ model.geom_aabb[geom, :3] + np.abs(along) @ model.geom_aabb[geom, 3:]
