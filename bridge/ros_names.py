"""What frames, joints and cameras are called in ROS. The node, the bag and the calibration's export agree on these."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from bridge.config import CellConfig
from bridge.motion.kinematics import Kinematics

ROOT, FLANGE, TOOL = "base_link", "tool0", "tool_point"
FINGERS = {"left_finger": 1, "right_finger": -1}  # the side of each along the jaw


@dataclass(frozen=True)
class RosNames:
    """One cell's frames and joints, each with the cell's `frame_prefix`."""

    prefix: str
    root: str
    links: tuple[str, ...]
    flange: str
    tool: str
    fingers: dict[str, int]
    arm_joints: tuple[str, ...]

    @classmethod
    def of(cls, config: CellConfig) -> Self:
        prefix, joints = config.frame_prefix, Kinematics.of(config).model.joints
        taken = (ROOT, FLANGE, TOOL, *FINGERS)
        links = tuple(prefix + joint.link + ("_arm" if joint.link in taken else "") for joint in joints)
        fingers = {prefix + name: side for name, side in FINGERS.items()}
        arm_joints = tuple(prefix + joint.name for joint in joints)
        return cls(prefix, prefix + ROOT, links, prefix + FLANGE, prefix + TOOL, fingers, arm_joints)

    @property
    def joints(self) -> tuple[str, ...]:
        """The arm's, then one for each finger."""
        return (*self.arm_joints, *(f"{finger}_joint" for finger in self.fingers))

    def optical_frame(self, camera: str) -> str:
        return self.prefix + optical_frame(camera)


def ros_name(camera: str) -> str:
    """A camera's name as ROS allows it in a topic."""
    name = re.sub(r"[^A-Za-z0-9]+", "_", camera).strip("_")
    return name if name[:1].isalpha() else f"camera_{name}".rstrip("_")


def optical_frame(camera: str) -> str:
    return f"{ros_name(camera)}_optical_frame"


def joint_positions(joints: Iterable[float], gripper_width: float) -> list[float]:
    """The values of `RosNames.joints`, in radians and metres."""
    return [*map(float, joints), gripper_width / 2, gripper_width / 2]
