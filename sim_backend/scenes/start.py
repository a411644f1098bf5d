"""A scene beside the robot, as it starts and settles: what cannot work is refused, and what may surprise is told."""

import contextlib
from collections.abc import Iterator

import mujoco
import numpy as np

from bridge.errors import ArmbridgeError, DeviceFault
from bridge.geometry import Array, describe

from ..layout import WorkArea
from .placement import CELL_SURFACES, raise_flush_surfaces, stand_at, update_poses
from .scene import Scene

OVERLAP = 0.002  # metres; things at rest sink less
SUNK = 0.01  # metres into the table, from which a thing jumps out
MAX_OVERLAPS = 1000  # pairs of moving things
MAX_CONTACTS = 20_000
MOVING = 0.05  # m/s
FALLEN = 0.1  # metres under the table's top
_FULL = (mujoco.mjtWarning.mjWARN_CONTACTFULL, mujoco.mjtWarning.mjWARN_CNSTRFULL)


@contextlib.contextmanager
def checked_start(
    scene: Scene, model: mujoco.MjModel, data: mujoco.MjData, base: int, area: WorkArea
) -> Iterator[None]:
    """Let the scene settle inside this. In `data` the robot, whose first body is `base`, is at its home pose."""
    of_robot = model.body_rootid[model.geom_bodyid] == model.body_rootid[base]
    spot = (round(area.middle, 3), 0.0)
    of_scene = ~of_robot
    of_scene[[model.geom(name).id for name in CELL_SURFACES]] = False
    start = mujoco.MjData(model)
    start.qpos[:] = data.qpos
    try:
        update_poses(model, start)
        raise_flush_surfaces(model, start, of_scene)
        mujoco.mj_collision(model, start)
        jammed = scene.folder is not None and _inside_robot(start, of_robot, of_scene).any()
        if jammed and (body := stand_at(spot, model, start, of_scene)) is not None:
            fixed = (
                "" if model.body_dofnum[model.body_rootid == body].any() else ". With no free joint, it is fixed there"
            )
            scene.tell(f"{_body_name(model, body)} was inside the robot's base, and now stands at {spot}{fixed}")
            data.qpos[:] = start.qpos
            mujoco.mj_collision(model, start)
        if len(inside := np.flatnonzero(_inside_robot(start, of_robot, of_scene))):
            where = _describe_jam(model, start, inside[0], of_robot)
            raise ArmbridgeError(f"scene {scene.name}: {where}. Move it into the work area, round {spot}")
        _require_room(scene, model, start)
        yield
    except mujoco.FatalError as error:
        if "out of memory" in str(error):  # MuJoCo's advice to raise <size memory> would not help
            raise _too_crowded(scene) from error
        raise ArmbridgeError(f"scene {scene.name} cannot be simulated: {' '.join(str(error).split())}") from error
    except DeviceFault as error:
        why = "Its soft bodies are too stiff" if model.nflex else "A mass is too small, or a spring or motor too stiff,"
        step = f"the cell's integrator and time step of {model.opt.timestep:g} s"
        raise ArmbridgeError(f"scene {scene.name} becomes unstable as it settles. {why} for {step}") from error
    if any(data.warning[kind].number for kind in _FULL):
        raise _too_crowded(scene)
    if scene.folder is not None:
        for surprise in _surprises(model, start, data, of_robot):
            scene.tell(surprise)


def _inside_robot(data: mujoco.MjData, of_robot: Array, of_scene: Array) -> Array:
    with_scene = (_sides(data, of_scene) | (data.contact.geom < 0)).any(1)
    return with_scene & _sides(data, of_robot).any(1) & (data.contact.dist < -OVERLAP)


def _describe_jam(model: mujoco.MjModel, data: mujoco.MjData, contact: int, of_robot: Array) -> str:
    side = int(_sides(data, of_robot)[contact, 0])
    link = model.body(model.geom_bodyid[data.contact.geom[contact, 1 - side]]).name
    name, where = _name(model, data, contact, side), describe(data.contact.pos[contact])
    return f"{name} is inside the robot, whose base is the origin: it meets {link} at {where}"


def _require_room(scene: Scene, model: mujoco.MjModel, data: mujoco.MjData) -> None:
    contacts = data.contact
    rigid = (contacts.dist < -OVERLAP) & (contacts.geom >= 0).all(1)
    bodies = model.body_weldid[model.geom_bodyid[contacts.geom[rigid]]]
    pairs = len(np.unique(bodies[(bodies > 0).all(1)], axis=0))
    if pairs > MAX_OVERLAPS:
        first = np.flatnonzero(rigid)[(bodies > 0).all(1)][0]
        raise ArmbridgeError(
            f"scene {scene.name}: {pairs:,} pairs of bodies overlap at the start, and the limit is {MAX_OVERLAPS:,}. "
            f"Move them apart, beginning with {_name(model, data, first, 0)} and {_name(model, data, first, 1)}"
        )
    if data.ncon > MAX_CONTACTS or any(data.warning[kind].number for kind in _FULL):
        raise _too_crowded(scene)


def _too_crowded(scene: Scene) -> ArmbridgeError:
    return ArmbridgeError(f"scene {scene.name} has too many contacts to simulate: its shapes overlap. Move them apart")


def _surprises(model: mujoco.MjModel, start: mujoco.MjData, settled: mujoco.MjData, of_robot: Array) -> Iterator[str]:
    """The first of each kind."""
    is_table = np.arange(model.ngeom) == model.geom("table").id
    with_table = _sides(start, is_table).any(1) & ~_sides(start, of_robot).any(1)
    for index in np.flatnonzero(with_table & (start.contact.dist < -SUNK))[:1]:
        name = _name(model, start, index, int(_sides(start, is_table)[index, 0]))
        yield f"{name} starts {-1000 * start.contact.dist[index]:.0f} mm inside the table, whose top is z = 0"
    leaning = (_sides(settled, of_robot).sum(1) == 1) & ~_sides(settled, is_table).any(1) & (settled.contact.dist < 0)
    for index in np.flatnonzero(leaning)[:1]:
        yield f"{_name(model, settled, index, int(_sides(settled, of_robot)[index, 0]))} touches the robot"
    free = np.flatnonzero(model.jnt_type == int(mujoco.mjtJoint.mjJNT_FREE))
    fallen = [body for body in model.jnt_bodyid[free] if settled.xipos[body, 2] < -FALLEN < start.xipos[body, 2]]
    moving = [joint for joint in free if np.linalg.norm(settled.qvel[model.jnt_dofadr[joint] :][:3]) > MOVING]
    if fallen:
        yield f"{_body_name(model, fallen[0])} has fallen off or through the table"
    elif moving:
        yield f"{_body_name(model, model.jnt_bodyid[moving[0]])} is still moving as the run begins"
    solid = (model.geom_contype | model.geom_conaffinity) & 1 > 0  # to the robot and the table
    roots = model.body_rootid[model.geom_bodyid]
    for body in sorted(set(model.jnt_bodyid[free]) - set(roots[solid]))[:1]:
        yield f"the fingers pass through {_body_name(model, body)}: none of its geoms has contype or conaffinity 1"


def _sides(data: mujoco.MjData, among: Array) -> Array:
    """For each contact, whether each of its two sides is among these geoms. A soft body's side is no geom."""
    return (data.contact.geom >= 0) & among[data.contact.geom]


def _name(model: mujoco.MjModel, data: mujoco.MjData, contact: int, side: int) -> str:
    if (geom := data.contact.geom[contact, side]) < 0:
        return f"the soft body {mujoco.mj_id2name(model, mujoco.mjtObj.mjOBJ_FLEX, data.contact.flex[contact, side])!r}"
    if (body := model.geom_bodyid[geom]) > 0:
        return _body_name(model, body)
    name, kind = model.geom(geom).name, mujoco.mjtGeom(model.geom_type[geom]).name.removeprefix("mjGEOM_").lower()
    return f"the geom {name!r}" if name else f"the {kind} at {describe(data.geom_xpos[geom])}"


def _body_name(model: mujoco.MjModel, body: int) -> str:
    name = model.body(body).name or model.body(model.body_rootid[body]).name
    return f"the body {name!r}" if name else f"unnamed body number {body}"
