"""The robot's whole volume at a given gripper width, with its cameras and what it holds."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Self

import numpy as np

from bridge.config import CellConfig
from bridge.geometry import Array, invert
from bridge.motion import distance
from bridge.motion.gripper import gripper_of
from bridge.motion.kinematics import Kinematics
from bridge.motion.shapes import FLANGE_FRAME, Shape, camera_shape, fixed_shape, pack
from bridge.robots.arm import ArmModel


def arm_shapes(model: ArmModel) -> tuple[Shape, ...]:
    """The base's and the links' shapes, each in its own link's frame, from the base on."""
    links = (model.base_shapes, *(joint.shapes for joint in model.joints))
    return tuple(shape.in_frame(frame) for frame, shapes in enumerate(links) for shape in shapes)


class RobotVolume:
    def __init__(
        self,
        config: CellConfig,
        widths: Sequence[float],
        held: Sequence[Shape] = (),
        at: Array | None = None,
    ) -> None:
        """The fingers fill all that they sweep between `widths`, in metres. The tool is exact at joints `at`."""
        self.kinematics, self.gripper = kinematics, gripper = Kinematics.of(config), gripper_of(config)
        narrowest, widest = (round(min(max(w, 0.0), gripper.max_width), 4) for w in (min(widths), max(widths)))
        cameras = [camera_shape(camera.pose) for camera in config.cameras.values() if camera.mount == "flange"]
        attachments = [fixed_shape(box, FLANGE_FRAME) for box in config.attachments]
        hand = (*cameras, *attachments, *gripper.palm_shapes, *gripper.finger_shapes(narrowest, widest), *held)
        arm, packed, self.chain, pairs = _arm(kinematics)
        self.shapes = (*arm, *hand)
        self.packed = np.vstack([packed, pack(hand)])
        # For each shape, how many of the first shapes it could hit. The hand goes with the last link.
        self.pairs = np.append(pairs, np.full(len(hand), _count_shapes(arm, kinematics.model.joints[-1].can_hit)))
        # Links are placed by the nominal chain. A factory calibration moves them by far less than the margins,
        # and its frames can lie metres from the links, because parallel axes have no unique common normal.
        tool = kinematics.tool_to_flange
        if at is not None and kinematics.is_calibrated:
            tool = invert(kinematics.nominal.flange(at)) @ kinematics.pose(at)
        self.tool = tool[:3].ravel()

    @classmethod
    def without_hand(cls, kinematics: Kinematics) -> Self:
        """An arm's own shapes alone, as for a model whose last link takes in its tool."""
        volume = cls.__new__(cls)
        volume.shapes, volume.packed, volume.chain, pairs = _arm(kinematics)
        volume.kinematics, volume.pairs, volume.tool = kinematics, pairs.copy(), kinematics.tool_to_flange[:3].ravel()
        return volume

    def placed(self, joints: Array) -> Array:
        """The packed shapes in base_link, at joints in radians."""
        joints = np.array(joints, dtype=float)
        self.require_rows(joints)
        placed, frames = self.packed.copy(), np.empty((len(self.chain) + 2, 12))
        distance.place_shapes(joints, self.chain, self.tool, self.packed, frames, placed)
        return placed

    def gaps(self, joints: Array, points: Array, enough: float = 10.0) -> Array:
        """The signed distance to the robot of each point in base_link, in metres, up to `enough`."""
        return distance.point_gaps(self.placed(joints), points, enough)

    def require_rows(self, joints: Array) -> None:
        """The kernels check no bounds, so another arm's joints must not get to them."""
        if joints.shape[-1] != len(self.chain) - 1:
            raise ValueError(f"this arm has {len(self.chain) - 1} joints, not {joints.shape[-1]}")


@lru_cache(maxsize=32)
def _arm(kinematics: Kinematics) -> tuple[tuple[Shape, ...], Array, Array, Array]:
    shapes, chain = arm_shapes(kinematics.model), kinematics.nominal
    can_hit = [0, *(joint.can_hit for joint in kinematics.model.joints)]
    pairs = np.array([_count_shapes(shapes, can_hit[shape.frame]) for shape in shapes], dtype=np.int64)
    return shapes, pack(shapes), np.array([*chain.origins, chain.tip])[:, :3].reshape(-1, 12).copy(), pairs


def _count_shapes(shapes: Sequence[Shape], links: int) -> int:
    return sum(shape.frame < links for shape in shapes)
