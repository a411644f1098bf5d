"""What is known about the thing between the fingers."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from bridge.geometry import UP, Array, invert, make_pose, rotation_about, transform
from bridge.motion.shapes import HELD, TOOL_FRAME, Shape
from bridge.perception.cloud import Cloud


def upright_box(points: Array) -> tuple[Array, Array]:
    """The pose and half size of the smallest upright box round some points."""
    centre, size, degrees = cv2.minAreaRect((points[:, :2] * 1000).astype(np.float32))
    low, high = points[:, 2].min(), points[:, 2].max()
    pose = make_pose(rotation_about(UP, np.radians(degrees)), (*np.divide(centre, 1000), (low + high) / 2))
    return pose, np.array([*np.divide(size, 2000), (high - low) / 2])


def outline_middle(points: Array) -> Array:
    """The centroid of the convex outline from above. Unlike a mean, it ignores where points are dense."""
    origin = points[:, :2].mean(0)
    moments = cv2.moments(cv2.convexHull(((points[:, :2] - origin) * 1000).astype(np.float32)))
    return origin + np.array([moments["m10"], moments["m01"]]) / max(moments["m00"], 1e-6) / 1000


@dataclass
class AttachedObject:
    """Its geometry is in the tool frame."""

    cloud: Cloud
    shape: Shape  # its box
    base: Array  # the pose of the middle of its base, with z as up was when it was picked
    width: float
    force: float
    mass: float | None = None  # None until it has been weighed
    confirmed: bool = False  # the cameras have seen that this very shape moves with the hand
    settling: bool = False  # the fingers closed a little as they lifted, so it may go on turning between them

    @staticmethod
    def taken(cloud: Cloud, floor: float, tool: Array, width: float, force: float) -> "AttachedObject":
        """From the points in base_link of an upright thing whose base is at height `floor`."""
        box, half_size = upright_box(np.vstack([cloud.points, (*cloud.points[0, :2], floor)]))
        base = make_pose(box[:3, :3], (*outline_middle(cloud.points), box[2, 3] - half_size[2]))
        to_tool = invert(tool)
        return AttachedObject(
            cloud.moved(to_tool), Shape(HELD, TOOL_FRAME, to_tool @ box, half_size), to_tool @ base, width, force
        )

    @property
    def unseen_height(self) -> float:
        """From its base, which is a guess, up to its lowest seen points. One from a heap may end anywhere between."""
        return max(0.0, float(np.quantile(transform(invert(self.base), self.cloud.points)[:, 2], 0.01)))

    def moved(self, motion: Array) -> "AttachedObject":
        """After it has made this motion, in the tool frame, between the fingers."""
        shape = replace(self.shape, pose=motion @ self.shape.pose)
        return replace(self, cloud=self.cloud.moved(motion), shape=shape, base=motion @ self.base)

    def contains(self, tool: Array, points: Array, margin: float = 0.002) -> Array:
        """Which points in base_link lie in its box, with the tool at this pose."""
        local = transform(invert(tool @ self.shape.pose), points)
        return (np.abs(local) - self.shape.half_size).max(1) <= margin
