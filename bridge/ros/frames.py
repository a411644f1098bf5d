"""The robot's TF frames. A UR's links are named and placed as in UR's own description."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from bridge.config import CellConfig
from bridge.geometry import Array, invert, make_pose
from bridge.motion.kinematics import Kinematics
from bridge.robots.ur import BASE, foot_pose
from bridge.ros_names import RosNames


@dataclass(frozen=True)
class Frame:
    parent: str
    name: str
    pose: Array  # in the parent, in metres


def fixed_frames(config: CellConfig) -> list[Frame]:
    names = RosNames.of(config)
    cameras = [
        Frame(names.flange if camera.mount == "flange" else names.root, names.optical_frame(name), camera.pose)
        for name, camera in config.cameras.items()
    ]
    urs_own = [] if config.arm_model else [Frame(names.root, f"{names.prefix}base", foot_pose(config.arm) @ BASE)]
    return [*urs_own, Frame(names.flange, names.tool, Kinematics.of(config).tool_to_flange), *cameras]


def moving_frames(config: CellConfig, joints: ArrayLike, width: float) -> list[Frame]:
    """The links follow the nominal chain, as in the gate. From the flange on, the arm's calibration holds."""
    names, kinematics = RosNames.of(config), Kinematics.of(config)
    poses = [np.eye(4), *kinematics.nominal.links(joints), kinematics.flange(joints)]
    chain = pairwise(zip((names.root, *names.links, names.flange), poses, strict=True))
    links = [Frame(parent, name, invert(before) @ pose) for (parent, before), (name, pose) in chain]
    sides = names.fingers.items()
    return [*links, *(Frame(names.tool, name, make_pose(None, (side * width / 2, 0, 0))) for name, side in sides)]
