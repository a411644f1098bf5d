"""A robot as the simulation needs it: its MuJoCo model, the names of its parts, and what the bridge is told."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import mujoco
import numpy as np
from numpy.polynomial import Polynomial

from bridge.config import ArmGeometry, ArmModel, GripperModel, ToolMount
from bridge.contract.base import Vector
from bridge.geometry import Array
from bridge.robots.ur import foot_pose

from ..fingers import FingerDrive
from ..layout import Layout
from ..options import set_solver


@dataclass(frozen=True)
class SimRobot:
    """Names are MuJoCo's. Poses are 4 x 4, in metres."""

    name: str  # as `load_robot` takes it
    add_to: Callable[[mujoco.MjSpec, mujoco.MjsFrame], None]  # puts the robot on a frame of a model
    arm: ArmGeometry | ArmModel
    gripper: GripperModel | None  # None for the 2F-85
    tool: ToolMount
    layout: Layout
    joints: tuple[str, ...]  # each has a servo of the same name, but for the ending "_joint"
    flange: str  # a site
    mount: str  # the hand's first body: the wrist sensor feels all from here on
    flange_in_mount: Array
    fingers: FingerDrive
    finger_joints: Mapping[str, Polynomial | Callable[[float], float]]  # each one's position, from the width
    servos_tuned: bool = False  # else they are tuned to the inertia that they meet
    file_hash: str | None = None

    @property
    def home(self) -> Array:
        """Joints in radians at which a run begins."""
        return self.layout.home

    def config(self) -> dict[str, Any]:
        """The fields of `CellConfig` that follow from the robot."""
        arm = "arm_model" if isinstance(self.arm, ArmModel) else "arm"
        return {arm: self.arm, "gripper_model": self.gripper, "tool": self.tool, "workspace": self.layout.workspace}

    def mounted(self, mounting: Vector) -> Self:
        """A UR arm with its foot at this roll, pitch and yaw in base_link."""
        if isinstance(self.arm, ArmModel):
            return self
        return replace(self, arm=self.arm.model_copy(update={"mounting": mounting}))

    def attach(self, spec: mujoco.MjSpec) -> None:
        """Add the robot to a model, whose world is then base_link."""
        foot = np.eye(4) if isinstance(self.arm, ArmModel) else foot_pose(self.arm)
        self.add_to(spec, spec.worldbody.add_frame(quat=quaternion(foot)))

    def spec(self) -> mujoco.MjSpec:
        """The robot alone. What cameras see of it is in geom group 2."""
        spec = mujoco.MjSpec()
        spec.compiler.usethread = False  # each thread would keep the memory that it used
        set_solver(spec)  # or MuJoCo prints a warning for each setting in the robot's files
        self.attach(spec)
        return spec

    def pose(self, data: mujoco.MjData, joints: Array, width: float) -> None:
        """Set the arm's joints, in radians, and the fingers' width, in metres."""
        for name, angle in zip(self.joints, joints, strict=True):
            data.joint(name).qpos = angle
        for name, position_at in self.finger_joints.items():
            data.joint(name).qpos = position_at(width)


def with_settings_of(cell: mujoco.MjSpec, part: mujoco.MjSpec) -> mujoco.MjSpec:
    """The part, changed so that attaching it to the cell does not warn of each setting that it loses."""
    for setting in ("option", "visual", "njmax", "nconmax", "memory"):
        setattr(part, setting, getattr(cell, setting))
    return part


def quaternion(pose: Array) -> Array:
    """MuJoCo's quaternion for a pose's or a rotation's axes."""
    found = np.zeros(4)
    mujoco.mju_mat2Quat(found, pose[:3, :3].ravel())
    return found


def subtree(model: mujoco.MjModel, body: int) -> range:
    """A body and all that hang on it. MuJoCo numbers them in a row."""
    end = body + 1
    while end < model.nbody and model.body_parentid[end] >= body:
        end += 1
    return range(body, end)
