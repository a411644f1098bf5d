"""Finding the arm and the hand in a compiled model."""

from dataclasses import dataclass

import mujoco
import numpy as np

from bridge.robots.arm import MAX_JOINTS, MIN_JOINTS

from .files import Unusable
from .robot import subtree

HINGE, SLIDE = mujoco.mjtJoint.mjJNT_HINGE, mujoco.mjtJoint.mjJNT_SLIDE


@dataclass(frozen=True)
class Tree:
    """Ids in the compiled model. An arm is a chain of joints, and its hand begins where the chain forks."""

    root: int  # the robot's first body
    links: list[int]  # the bodies that the arm's joints turn
    joints: list[int]
    mount: int  # the hand's first body
    palm: int  # the body at which the fingers part
    branches: list[int]  # the first moving body of each finger or link on the palm
    finger_joints: list[int]


def ancestors(model: mujoco.MjModel, body: int) -> list[int]:
    """The bodies from the world to this one."""
    return [0] if body == 0 else [*ancestors(model, int(model.body_parentid[body])), body]


def find_tree(model: mujoco.MjModel) -> Tree:
    if model.njnt == 0:
        raise Unusable("has no joints")
    root = int(np.argmax(np.bincount(model.body_rootid[model.jnt_bodyid])))
    links: list[int] = []
    branches = [root] if model.body_jntnum[root] else _next_moving(model, root)
    while len(branches) == 1:
        links.append(branches[0])
        branches = _next_moving(model, branches[0])
    joints = [joint for joint in range(model.njnt) if model.jnt_bodyid[joint] in links]
    of_fingers = [joint for joint in range(model.njnt) if model.jnt_bodyid[joint] in subtree(model, root)]
    of_fingers = [joint for joint in of_fingers if joint not in joints]
    if not branches:
        raise Unusable("has no hand: its chain of joints never forks into two fingers. Add a gripper to the file")
    for joint in (*joints, *of_fingers):
        kind = mujoco.mjtJoint(model.jnt_type[joint])
        if kind != HINGE and (kind != SLIDE or joint in joints):
            name, words = model.joint(joint).name, kind.name.removeprefix("mjJNT_").lower()
            raise Unusable(
                f"has an unsupported joint: {name!r} is a {words} joint. An arm's joints must turn, on a fixed base, "
                "and a finger's must turn or slide"
            )
    if len(joints) > len(links):
        shared = model.body(links[int(np.argmax(model.body_jntnum[links]))]).name
        raise Unusable(f"has an unsupported joint: the link {shared!r} has more than one")
    if not MIN_JOINTS <= len(joints) <= MAX_JOINTS:
        raise Unusable(
            f"forks after {len(joints)} joints, and an arm needs {MIN_JOINTS} to {MAX_JOINTS} before its hand"
        )
    shared_path = [
        bodies[0] for bodies in zip(*(ancestors(model, b) for b in branches), strict=False) if len(set(bodies)) == 1
    ]
    mount = shared_path[min(shared_path.index(links[-1]) + 1, len(shared_path) - 1)]
    return Tree(root, links, joints, mount, shared_path[-1], branches, of_fingers)


def _next_moving(model: mujoco.MjModel, body: int) -> list[int]:
    """The jointed bodies that hang on a body, directly or through fixed ones."""
    return [
        other
        for other in subtree(model, body)[1:]
        if model.body_jntnum[other] and model.body_weldid[model.body_parentid[other]] == model.body_weldid[body]
    ]
