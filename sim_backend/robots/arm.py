"""Measuring an arm: its chain, its limits and the room that its links take."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise, product

import mujoco
import numpy as np

from bridge.config import ArmModel, CellConfig, ToolMount
from bridge.geometry import Array, frame_from_axes, invert, make_pose, shifted, transform, triple
from bridge.motion.distance import shape_gap
from bridge.motion.robot import RobotVolume
from bridge.robots.arm import Joint
from bridge.robots.chain import Chain
from bridge.robots.shapes import to_rows

from .drives import armature, inertias
from .fitting import fit_shapes, placed, surface
from .hand import Hand, geoms_of, welded_to
from .robot import subtree
from .tree import Tree

SAMPLES = 100  # joint positions, drawn with a fixed seed
TYPICAL = 90  # the percentile of them that levers and inertias are taken at
GIRTH, SHORTEST_LEVER = 0.06, 0.12  # metres
NEAR_SHARE = 0.3  # of its reach, within which an arm is too folded to work
# Links that come this near, in metres, in more than this share of all positions do so by design.
NEAR, BY_DESIGN = 0.005, 0.5
# For a file that gives no limit.
SPEED, LARGE_EFFORT, WRIST_EFFORT = 2.0, 150.0, 28.0
LEAST_EFFORT = 2.0  # N m; a motor that is given as weaker has its control scaled, not its strength described
TORQUE_SHARE = 0.7  # of a motor's torque that acceleration may use
ACCELERATIONS = (1.0, 14.0)  # rad/s^2: the least and the most


@dataclass(frozen=True)
class Arm:
    model: ArmModel
    tool: ToolMount
    foot: Array  # base_link's origin in the file's world
    flange: Array  # in the file's world, in the model's reference pose


def measure_arm(model: mujoco.MjModel, tree: Tree, hand: Hand, speeds: Mapping[str, float], name: str) -> Arm:
    data = mujoco.MjData(model)
    mujoco.mj_kinematics(model, data)
    foot = data.xpos[model.body_parentid[tree.links[0]]].copy()
    frames = [make_pose(None, foot), *(_link_frame(model, data, joint) for joint in tree.joints)]
    origins = [invert(before) @ frame for before, frame in pairwise(frames)]
    references = model.qpos0[model.jnt_qposadr[tree.joints]]
    origins = [origin @ _turn(-reference) for origin, reference in zip(origins, references, strict=True)]
    axis, anchor = frames[-1][:3, 2], frames[-1][:3, 3]
    flange = make_pose(hand.tool[:3, :3], anchor + ((data.xpos[tree.mount] - anchor) @ axis) * axis)
    chain = Chain(np.array(origins), invert(frames[-1]) @ flange)
    tool = ToolMount(point=triple((invert(flange) @ hand.tool)[:3, 3].round(9)))

    limits = np.where(model.jnt_limited[tree.joints, None], model.jnt_range[tree.joints], (-2 * np.pi, 2 * np.pi))
    samples = np.random.default_rng(0).uniform(limits[:, 0], limits[:, 1], (SAMPLES, len(limits)))
    efforts = [_effort(model, tree, joint) for joint in tree.joints]
    levers = _levers(chain, samples, shifted(np.eye(4), tool.point))
    base = [body for body in subtree(model, tree.root) if model.body_weldid[body] == 0]
    bodies = [
        base,
        *([b for b in welded_to(model, link) if b not in subtree(model, tree.mount)] for link in tree.links),
    ]
    points = []
    for frame, found in zip(frames, bodies, strict=True):
        geoms = geoms_of(model, found)
        points.append(transform(invert(frame), placed(data, {geom: surface(model, geom) for geom in geoms}, geoms)))
    joints = [
        Joint(
            name=model.joint(joint).name,
            link=model.body(tree.links[index]).name,
            origin=to_rows(chain.origins[index]),
            lower=limits[index, 0],
            upper=limits[index, 1],
            speed=speeds.get(model.joint(joint).name) or SPEED,
            effort=efforts[index],
            lever=levers[index],
            shapes=fit_shapes(f"link {model.body(tree.links[index]).name!r}", points[index + 1]),
        )
        for index, joint in enumerate(tree.joints)
    ]
    far = round(float(np.linalg.norm(chain.flange(_stretched(chain, limits))[:2, 3])), 2)
    arm = ArmModel(
        name=name,
        joints=tuple(joints),
        base_shapes=fit_shapes("base", points[0][points[0][:, 2] > -NEAR]),  # a pedestal is under the table
        flange=to_rows(chain.tip),
        reach=(round(NEAR_SHARE * far, 2), far),
        acceleration=_acceleration(model, tree, samples, np.array(efforts)),
    )
    config = CellConfig(cameras={}, arm_model=arm, gripper_model=hand.model, tool=tool)
    joints = [
        joint.model_copy(update={"can_hit": n}) for joint, n in zip(joints, _can_hit(config, samples), strict=True)
    ]
    return Arm(arm.model_copy(update={"joints": tuple(joints)}), tool, foot, flange)


def _turn(angle: float) -> Array:
    return make_pose(frame_from_axes((0, 0, 1), (np.cos(angle), np.sin(angle), 0)))


def _link_frame(model: mujoco.MjModel, data: mujoco.MjData, joint: int) -> Array:
    """On the joint, with z along it. It is the body's own frame if that is so already."""
    x, _, z = data.xmat[model.jnt_bodyid[joint]].reshape(3, 3).T
    axis = data.xaxis[joint]
    return make_pose(frame_from_axes(axis, x if abs(x @ axis) < 0.9 else z), data.xanchor[joint])


def _effort(model: mujoco.MjModel, tree: Tree, joint: int) -> float:
    """The least limit on a joint's torque that the file gives, in N m."""
    given = [np.abs(model.jnt_actfrcrange[joint]).max()] if model.jnt_actfrclimited[joint] else []
    on_joint = (model.actuator_trntype == mujoco.mjtTrn.mjTRN_JOINT) & (model.actuator_trnid[:, 0] == joint)
    for motor in map(model.actuator, np.flatnonzero(on_joint)):
        if motor.forcelimited[0]:
            given.append(np.abs(motor.forcerange * motor.gear[0]).max())
        if motor.ctrllimited[0] and motor.biastype[0] == mujoco.mjtBias.mjBIAS_NONE:
            given.append(np.abs(motor.ctrlrange * motor.gainprm[0] * motor.gear[0]).max())
    usual = WRIST_EFFORT if joint in tree.joints[-3:] else LARGE_EFFORT
    return float(min((effort for effort in given if effort >= LEAST_EFFORT), default=usual))


def _levers(chain: Chain, samples: Array, tool: Array) -> list[float]:
    links = chain.links(samples)
    points = np.concatenate([links, links[:, -1:] @ chain.tip @ tool], axis=1)[..., :3, 3]
    levers = []
    for index in range(links.shape[1]):
        arms = np.cross(points[:, index + 1 :] - points[:, index, None], links[:, index, None, :3, 2])
        levers.append(
            round(max(np.percentile(np.linalg.norm(arms, axis=2).max(1), TYPICAL) + GIRTH, SHORTEST_LEVER), 2)
        )
    return levers


def _stretched(chain: Chain, limits: Array) -> Array:
    """The joints at which the flange is furthest out, found one joint at a time."""
    joints = limits.mean(1)
    for _, index in product(range(3), range(1, len(limits))):
        tries = np.tile(joints, (SAMPLES, 1))
        tries[:, index] = np.linspace(limits[index, 0], limits[index, 1], SAMPLES)
        joints = tries[np.argmax(np.linalg.norm(chain.flange(tries)[:, :2, 3], axis=1))]
    return joints


def _acceleration(model: mujoco.MjModel, tree: Tree, samples: Array, efforts: Array) -> float:
    """What all joints can keep up at once."""
    data, dofs, loads = mujoco.MjData(model), model.jnt_dofadr[tree.joints].tolist(), []
    for joints in samples:
        data.qpos[model.jnt_qposadr[tree.joints]] = joints
        loads.append(np.abs(inertias(model, data, dofs)).sum(1) - model.dof_armature[dofs] + armature(efforts))
    return round(
        float(np.clip((TORQUE_SHARE * efforts / np.percentile(loads, TYPICAL, axis=0)).min(), *ACCELERATIONS)), 1
    )


def _can_hit(config: CellConfig, samples: Array) -> list[int]:
    """For each link, how many from the base on are far enough up the chain to be checked against it."""
    robot, count = RobotVolume(config, [0.0, np.inf]), samples.shape[1]
    links = [shape.frame if shape.frame >= 0 else count for shape in robot.shapes]
    pairs = [(i, j) for i, j in product(range(len(links)), repeat=2) if links[j] < links[i] - 1]
    near = np.zeros((len(samples), count + 1, count + 1), bool)
    for row, joints in enumerate(samples):
        shapes = list(robot.placed(joints))
        for ours, theirs in pairs:
            if shape_gap(shapes[ours], shapes[theirs], NEAR) < NEAR:
                near[row, links[ours], links[theirs]] = True
    by_design = near.mean(0) > BY_DESIGN
    return [next((j for j in range(link - 1) if by_design[link, j]), link - 1) for link in range(1, count + 1)]
