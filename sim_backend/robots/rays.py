"""Casting rays at a robot's model, which is posed for the purpose. No simulation's state is read."""

from functools import lru_cache

import mujoco
import numpy as np

from bridge.config import ArmGeometry, ArmModel
from bridge.geometry import Array, invert, make_pose, shifted, transform

from . import robot_of
from .robot import SimRobot, subtree

DRAWN = np.array([0, 0, 1, 0, 0, 0], np.uint8)  # geom groups
FURTHEST = 5.0  # metres


def cast_rays(
    arm: ArmGeometry | ArmModel, joints: Array, width: float, tool: Array, eye: Array, directions: Array
) -> tuple[Array, Array, Array]:
    """For each unit direction: the range (negative for a miss), the normal, and whether it met the gripper.

    The hand is put at the tool pose, wherever the joints put the flange. Metres and radians, in base_link.
    """
    robot, model = _model(arm)
    data, hand = mujoco.MjData(model), subtree(model, model.body(robot.mount).id)
    robot.pose(data, joints, min(max(width, 0.0), robot.fingers.gripper.max_width))
    mujoco.mj_kinematics(model, data)
    flange = make_pose(data.site(robot.flange).xmat.reshape(3, 3), data.site(robot.flange).xpos)
    _move(model, data, hand, shifted(tool, -tool[:3, :3] @ robot.tool.point) @ invert(flange))
    count = len(directions)
    geoms, ranges, normals = np.empty(count, np.int32), np.empty(count), np.empty((count, 3))
    mujoco.mj_multiRay(
        model, data, eye.copy(), directions.ravel(), DRAWN, True, -1, geoms, ranges, normals.ravel(), count, FURTHEST
    )
    return ranges, normals, np.isin(model.geom_bodyid[geoms], hand)


@lru_cache(maxsize=4)
def _model(arm: ArmGeometry | ArmModel) -> tuple[SimRobot, mujoco.MjModel]:
    robot = robot_of(arm)
    return robot, robot.spec().compile()


def _move(model: mujoco.MjModel, data: mujoco.MjData, bodies: range, motion: Array) -> None:
    """Move some bodies rigidly, in all that rays are cast by."""
    geoms = np.isin(model.geom_bodyid, bodies)
    for positions, axes, moved in ((data.xipos, data.ximat, bodies), (data.geom_xpos, data.geom_xmat, geoms)):
        positions[moved] = transform(motion, positions[moved])
        axes[moved] = (motion[:3, :3] @ axes[moved].reshape(-1, 3, 3)).reshape(-1, 9)
