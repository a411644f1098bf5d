"""Ground truth, for verifiers and benchmarks alone. Nothing above the ports may import this."""

import itertools

import mujoco
import numpy as np
from scipy import ndimage

from bridge.geometry import UP, Array, make_pose, norm
from bridge.grasping.attached import outline_middle

from .cameras import image_size, intrinsics_of
from .robots import PREFIXES

ROBOT = "robot"
_SIGNS = np.array(list(itertools.product((-1, 1), repeat=3)))
_CIRCLE = np.array([(np.cos(angle), np.sin(angle), 0) for angle in np.arange(32) * np.pi / 16])


def pose_of(data: mujoco.MjData, name: str) -> Array:
    return make_pose(data.body(name).xmat.reshape(3, 3), data.body(name).xpos)


def corners(model: mujoco.MjModel, data: mujoco.MjData, name: str) -> Array:
    """The corners of the box round each of a body's geoms, in base_link."""
    found = []
    for index in np.flatnonzero(model.geom_bodyid == model.body(name).id):
        centre, half_size = model.geom_aabb[index].reshape(2, 3)
        found.append(data.geom_xpos[index] + (centre + _SIGNS * half_size) @ data.geom_xmat[index].reshape(3, 3).T)
    return np.concatenate(found)


def touching(model: mujoco.MjModel, data: mujoco.MjData, name: str) -> set[str]:
    """The bodies in contact with one. Every part of the arm and gripper is called `ROBOT`."""
    others = set()
    for pair in data.contact.geom[data.contact.dist < 2e-4]:
        first, second = (owner(model, int(index)) for index in pair)
        if (first == name) != (second == name):
            others.add(second if first == name else first)
    return others


def is_at_rest(model: mujoco.MjModel, data: mujoco.MjData, name: str) -> bool:
    velocity = np.zeros(6)
    mujoco.mj_objectVelocity(model, data, mujoco.mjtObj.mjOBJ_BODY, model.body(name).id, velocity, 0)
    return norm(velocity[3:]) < 0.01 and norm(velocity[:3]) < 0.3


def owner(model: mujoco.MjModel, geom: int) -> str:
    body = model.body(int(model.geom_bodyid[geom]))
    if body.id == 0:
        return model.geom(geom).name
    return ROBOT if body.name.startswith(PREFIXES) else body.name


def visible_pixels(model: mujoco.MjModel, data: mujoco.MjData, camera: str, name: str) -> Array:
    """The pixels (u, v) at which a camera truly sees a body, leaving out those on its outline."""
    eye, axes = data.camera(camera).xpos, data.camera(camera).xmat.reshape(3, 3) * (1, -1, -1)
    intrinsics = intrinsics_of(model, camera)
    focal, centre = intrinsics[0, 0], intrinsics[:2, 2]
    local = (corners(model, data, name) - eye) @ axes
    box = local[:, :2] / np.maximum(local[:, 2:], 1e-3) * focal + centre
    low, high = np.clip([box.min(0) - 2, box.max(0) + 3], 0, image_size(model)).astype(int)
    pixels = np.stack(np.meshgrid(*map(np.arange, low, high)), axis=-1)
    if pixels.size == 0:
        return np.empty((0, 2), int)
    rays = np.dstack([(pixels - centre) / focal, np.ones(pixels.shape[:2])]).reshape(-1, 3) @ axes.T
    hits, _ = cast_rays(model, data, eye, rays)
    on_body = (hits >= 0) & (model.geom_bodyid[hits] == model.body(name).id)
    return pixels[ndimage.binary_erosion(on_body.reshape(pixels.shape[:2]), np.ones((3, 3)))]


def cast_rays(model: mujoco.MjModel, data: mujoco.MjData, eye: Array, rays: Array) -> tuple[Array, Array]:
    """The visible geom that each ray meets first (-1 for none), and where."""
    hits, lengths = np.zeros(len(rays), np.int32), np.zeros(len(rays))
    rays = rays / np.linalg.norm(rays, axis=1, keepdims=True)
    shown = np.array([1, 1, 1, 0, 0, 0], np.uint8)
    mujoco.mj_multiRay(model, data, eye, rays.ravel(), shown, True, -1, hits, lengths, None, len(rays), mujoco.mjMAXVAL)
    return hits, eye + lengths[:, None] * rays


def middle_of(model: mujoco.MjModel, data: mujoco.MjData, name: str) -> Array:
    """The middle of a body's base as `place` means it: the centroid of its convex outline, at its lowest point."""
    points = []
    for index in np.flatnonzero(model.geom_bodyid == model.body(name).id):
        kind, size = model.geom_type[index], model.geom_size[index]
        local = _SIGNS * model.geom_aabb[index, 3:]
        if kind == mujoco.mjtGeom.mjGEOM_CYLINDER:
            local = np.vstack([size[0] * _CIRCLE + (0, 0, end * size[1]) for end in (1, -1)])
        if kind == mujoco.mjtGeom.mjGEOM_MESH:
            mesh = model.mesh(model.geom_dataid[index])
            local = model.mesh_vert[mesh.vertadr[0] :][: mesh.vertnum[0]]
        axes = data.geom_xmat[index].reshape(3, 3)
        if kind == mujoco.mjtGeom.mjGEOM_SPHERE:
            local, axes = size[0] * np.vstack([_CIRCLE, -UP]), np.eye(3)
        points.append(data.geom_xpos[index] + local @ axes.T)
    return np.array([*outline_middle(np.vstack(points)), np.vstack(points)[:, 2].min()])
