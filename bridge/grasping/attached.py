"""What is known about the object between the fingers."""

from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from bridge.geometry import UP, Array, invert, make_pose, rotation_about, transform
from bridge.grasping.squaring import Squaring
from bridge.motion.shapes import HELD, TOOL_FRAME, Shape
from bridge.parameters import HOLDING
from bridge.perception.cloud import Cloud, column_tops


def upright_box(points: Array) -> tuple[Array, Array]:
    """The pose and half size of the smallest upright box round some points."""
    centre, size, degrees = cv2.minAreaRect((points[:, :2] * 1000).astype(np.float32))
    low, high = points[:, 2].min(), points[:, 2].max()
    pose = make_pose(rotation_about(UP, np.radians(degrees)), (*np.divide(centre, 1000), (low + high) / 2))
    return pose, np.array([*np.divide(size, 2000), (high - low) / 2])


def top_of(points: Array) -> float:
    """The height of a surface's top, strays aside."""
    return float(np.quantile(points[column_tops(points), 2], 0.95))


def outline_middle(points: Array) -> Array:
    """The centroid of the convex outline from above. Unlike a mean, it ignores where points are dense."""
    origin = points[:, :2].mean(0)
    moments = cv2.moments(cv2.convexHull(((points[:, :2] - origin) * 1000).astype(np.float32)))
    return origin + np.array([moments["m10"], moments["m01"]]) / max(moments["m00"], 1e-6) / 1000


@dataclass(frozen=True)
class AttachedObject:
    """Its geometry is in the tool frame. Metres, newtons and kilograms."""

    cloud: Cloud
    shape: Shape  # its box
    base: Array  # the pose of the middle of its base, with z as up was when it was picked
    width: float
    force: float
    taken_at: Array  # where the TCP was, in base_link, when its shape was last measured
    mass: float | None = None  # None until it has been weighed
    height: float | None = None  # of its top above what it stood on, before it was lifted
    twist: float = 0.0  # newton metres with which its weight turns it about the jaw
    confirmed: bool = False  # the cameras have seen that this very shape moves with the hand
    settling: bool = False  # the fingers closed a little as they lifted, so it may go on turning between them
    squeezed: float = 0.0  # how much wider it may spring when it is let go
    loosened_at: Array | None = None  # the TCP's pose in base_link when it became `loose`
    pinched: bool = False  # it was taken for a knob or a handle
    lay: Array = field(default_factory=lambda: np.eye(3))  # base_link's axes as they were to it when it was grasped
    squaring: Squaring | None = None  # until it is counted in

    @staticmethod
    def taken(cloud: Cloud, floor: float, tool: Array, width: float, force: float) -> "AttachedObject":
        """From the points in base_link of an upright object whose base is at height `floor`."""
        box, half_size = upright_box(np.vstack([cloud.points, (*cloud.points[0, :2], floor)]))
        base = make_pose(box[:3, :3], (*outline_middle(cloud.points), box[2, 3] - half_size[2]))
        to_tool = invert(tool)
        shape = Shape(HELD, TOOL_FRAME, to_tool @ box, half_size)
        return AttachedObject(
            cloud.moved(to_tool), shape, to_tool @ base, width, force, tool[:3, 3], lay=tool[:3, :3].T
        )

    def refitted(self, cloud: Cloud, floor: float, tool: Array) -> "AttachedObject":
        """The same object and grip, with the shape that `taken` finds for these arguments."""
        new = AttachedObject.taken(cloud, floor, tool, self.width, self.force)
        return replace(self, cloud=new.cloud, shape=new.shape, base=new.base)

    @property
    def loose(self) -> bool:
        """The pads do not press on it, but are so close that it may be held all the same."""
        return self.loosened_at is not None

    @property
    def free_width(self) -> float:
        return self.width + self.squeezed

    def release_width(self, max_width: float) -> float:
        """From this width on, fingers that open to `max_width` have let go."""
        return min(self.free_width + HOLDING.released, max_width - HOLDING.tolerance)

    @property
    def unseen_height(self) -> float:
        """From its base, which is a guess, up to its lowest seen points. One from a heap may end anywhere between."""
        return max(0.0, float(np.quantile(transform(invert(self.base), self.cloud.points)[:, 2], 0.01)))

    def moved(self, motion: Array) -> "AttachedObject":
        """After it has made this motion, in the tool frame, between the fingers."""
        shape = replace(self.shape, pose=motion @ self.shape.pose)
        cloud, base, lay = self.cloud.moved(motion), motion @ self.base, motion[:3, :3] @ self.lay
        return replace(self, cloud=cloud, shape=shape, base=base, lay=lay, squaring=None)

    def squared(self) -> "AttachedObject":
        """With the turn that the closing pads gave it counted in, as a given yaw needs."""
        return self if self.squaring is None else self.moved(make_pose(self.squaring.correction()))

    def contains(self, tool: Array, points: Array, margin: float = 0.002) -> Array:
        """Which points in base_link lie in its box, with the tool at this pose."""
        local = transform(invert(tool @ self.shape.pose), points)
        return (np.abs(local) - self.shape.half_size).max(1) <= margin
