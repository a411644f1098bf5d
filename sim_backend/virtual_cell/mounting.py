"""Putting the arm on a pedestal, a wall or a ceiling. MuJoCo's world stays at the table, and the arm moves in it."""

import math
from dataclasses import replace
from itertools import product

import mujoco
import numpy as np

from bridge.config import ArmGeometry, Box, CellConfig, Table
from bridge.errors import ArmbridgeError
from bridge.geometry import Array, make_pose, shifted, triple
from bridge.motion.collision import CollisionChecker
from bridge.motion.kinematics import Kinematics
from bridge.motion.robot import RobotVolume

from ..layout import REACH
from ..robots import SimRobot
from .protocol import MOUNTINGS

# The foot's place above the table, in metres for a UR5e, and its roll, pitch and yaw.
_FEET = {
    "table": ((0.0, 0.0, 0.0), (0.0, 0.0, 0.0)),
    "pedestal": ((0.0, 0.0, 0.2), (0.0, 0.0, 0.0)),
    "wall": ((0.1, 0.0, 0.92), (0.0, math.pi / 2, 0.0)),
    "ceiling": ((0.05, 0.0, 0.9), (math.pi, 0.0, 0.0)),
}
HAND_LENGTH = 0.255  # metres from the wrist to the TCP, which is the same on an arm of any size


def mounted(robot: SimRobot, mounting: str) -> tuple[SimRobot, Array]:
    """The robot so mounted, with its tool where it was, and its foot's position in MuJoCo's world, in metres."""
    if mounting not in MOUNTINGS:
        raise ArmbridgeError(f"{mounting!r} is not among the mountings: {', '.join(MOUNTINGS)}")
    if mounting == "table":
        return robot, np.zeros(3)
    (x, y, z), angles = _FEET[mounting]
    upright = Kinematics(robot.arm, robot.tool)
    scale, hanging = upright.reach[1] / REACH, HAND_LENGTH * any(angles)
    foot = np.array([x * scale, y, hanging + (z - hanging) * scale])
    moved = robot.mounted(angles)

    def add_to(spec: mujoco.MjSpec, frame: mujoco.MjsFrame) -> None:
        frame.pos = foot
        robot.add_to(spec, frame)

    home = _home(moved, shifted(upright.pose(robot.home), -foot), Table(height=-foot[2]))
    return replace(moved, add_to=add_to, layout=replace(robot.layout, home=home)), foot


def seen_from(foot: Array, config: CellConfig) -> CellConfig:
    """A configuration in MuJoCo's world, in the level frame at the arm's foot."""

    def box(solid: Box) -> Box:
        return solid.model_copy(update={"centre": triple(solid.centre - foot)})

    cameras = {
        name: camera.model_copy(update={"pose": make_pose(None, -foot * (camera.mount == "base")) @ camera.pose})
        for name, camera in config.cameras.items()
    }
    table = config.table.model_copy(update={"height": config.table.height_at(*foot[:2]) - foot[2]})
    return config.model_copy(update={"cameras": cameras, "table": table, "fixtures": tuple(map(box, config.fixtures))})


def _home(robot: SimRobot, tool: Array, table: Table) -> Array:
    """Of the clear ways to reach the pose, the one with the links highest."""
    assert isinstance(robot.arm, ArmGeometry)
    config = CellConfig(cameras={"wrist": robot.layout.wrist_camera}, arm=robot.arm, tool=robot.tool, table=table)
    config = config.model_copy(update={"workspace": config.workspace.model_copy(update={"low": (-2.0, -2.0, -2.0)})})
    kinematics = Kinematics.of(config)
    seeds = product((0.0,), (-0.5, -2.6), (1.2, -1.2), (0.0,), (1.5, -1.5), (0.0,))
    found = np.array([kinematics.solve(tool, np.array(seed)) for seed in seeds])
    checker = CollisionChecker(config, RobotVolume(config, [np.inf]), np.zeros((0, 3)), robot.home)
    clear = filter(checker.is_clear, found[~np.isnan(found[:, 0])])
    home = max(clear, key=lambda joints: kinematics.nominal.links(joints)[:, 2, 3].mean(), default=None)
    if home is None:
        raise ArmbridgeError(f"the {robot.name} cannot reach its home position from there")
    return home
