"""Forward kinematics of a chain of revolute joints."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from bridge.geometry import Array
from bridge.robots.arm import ArmModel
from bridge.robots.shapes import to_pose


@dataclass(frozen=True)
class Chain:
    """Each link's frame in the one before at angle 0, (n, 4, 4), and the flange in the last. Joints turn about z."""

    origins: Array
    tip: Array

    @classmethod
    def of(cls, arm: ArmModel) -> Self:
        return cls(np.array([to_pose(joint.origin) for joint in arm.joints]), to_pose(arm.flange))

    def links(self, joints: ArrayLike) -> Array:
        """Every link's frame in base_link, (..., n, 4, 4), for joints (..., n) in radians."""
        angles = np.asarray(joints, dtype=float)
        frames = np.zeros((*angles.shape, 4, 4))
        frames[..., 0, 0] = frames[..., 1, 1] = np.cos(angles)
        frames[..., 1, 0] = np.sin(angles)
        frames[..., 0, 1] = -frames[..., 1, 0]
        frames[..., 2, 2] = frames[..., 3, 3] = 1
        frames = self.origins @ frames
        for link in range(1, len(self.origins)):
            frames[..., link, :, :] = frames[..., link - 1, :, :] @ frames[..., link, :, :]
        return frames

    def flange(self, joints: ArrayLike) -> Array:
        """The flange's pose in base_link, (..., 4, 4), for joints (..., n) in radians."""
        return self.links(joints)[..., -1, :, :] @ self.tip
