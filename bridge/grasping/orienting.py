"""Which way up and which way round an object is to stand, and what that asks of the hand."""

from dataclasses import dataclass, field, replace

import numpy as np

from bridge.geometry import UP, Array, frame_from_axes, invert, make_pose, norm, rotation_about, transform, unit
from bridge.grasping.attached import AttachedObject
from bridge.motion.goals import turned_towards
from bridge.parameters import ORIENTING
from bridge.perception.cloud import Cloud

SAME_WAY = np.cos(np.radians(1))
STEEP = np.cos(np.radians(5))  # of an approach so nearly vertical that it has no heading
TURNS = np.radians([0, *(sign * angle for angle in range(15, 180, 15) for sign in (1, -1)), 180])


@dataclass(frozen=True)
class Stance:
    """As `place` takes them: unit directions in base_link, and radians."""

    up: Array = field(default_factory=UP.copy)  # as the object lay when it was grasped
    yaw: float | None = None
    approach: Array | None = None

    @property
    def is_plain(self) -> bool:
        return self.up[2] > SAME_WAY and self.yaw is None and self.approach is None

    @property
    def rotation(self) -> Array:
        """Of the object, from how it lay: the shortest turn that stands it up, and then the yaw."""
        lying = frame_from_axes(self.up, (1, 0, 0))
        return rotation_about(UP, self.yaw or 0.0) @ turned_towards(lying, UP) @ lying.T

    def tool_rotations(self, attached: AttachedObject, tcp: Array) -> list[Array]:
        """The TCP's rotations that meet it with this grip, nearest first. `attached` is `stood` already."""
        upright = turned_towards((tcp @ attached.base)[:3, :3], UP) @ attached.base[:3, :3].T
        if self.yaw is not None:
            rotations = [self.rotation @ attached.lay.T]
        elif self.approach is not None and abs(self.approach[2]) < STEEP:
            heading = np.arctan2(self.approach[1], self.approach[0]) - np.arctan2(upright[1, 2], upright[0, 2])
            rotations = [rotation_about(UP, heading) @ upright]
        else:
            rotations = [rotation_about(UP, turn) @ upright for turn in TURNS]
        if self.approach is None:
            return rotations
        return [rotation for rotation in rotations if rotation[:, 2] @ self.approach > np.cos(ORIENTING.tolerance)]


def present_up(attached: AttachedObject) -> Array:
    """The direction, as it lay when it was first grasped, that pointed up when it last stood."""
    return attached.lay.T @ attached.base[:3, 2]


def stood(attached: AttachedObject, up: Array) -> AttachedObject:
    """The same object and grip, with its box and its base on the side opposite a direction as it lay."""
    if up @ present_up(attached) > SAME_WAY:
        return attached
    # No camera has seen much of its underside, which is taken to be like its top.
    box, cloud = attached.shape.pose, attached.cloud
    mirrored = replace(cloud, points=transform(box @ np.diag([1, 1, -1, 1]) @ invert(box), cloud.points))
    tool = make_pose(frame_from_axes(attached.lay @ up, (1, 0, 0)).T)
    whole = Cloud.join([cloud, mirrored]).moved(tool)
    floor = float(np.quantile(whole.points[:, 2], 0.005))
    standing = attached.refitted(whole[whole.points[:, 2] >= floor], floor, tool)
    return replace(attached, base=standing.base, shape=standing.shape)


def side_to_rest_on(attached: AttachedObject, up: Array) -> Array | None:
    """The `up` of a halfway stance, if it must tip too far for one grip. It tips about the jaw, fingers downwards."""
    now = present_up(attached)
    if up @ now > np.cos(ORIENTING.quarter_turn):
        return None
    side = unit(np.cross(attached.lay[0], now) + 1e-9)
    faces = attached.shape.pose[:3, :3].T @ attached.lay
    face = faces[np.argmax(np.abs(faces @ side))]
    if abs(face @ side) > np.cos(ORIENTING.askew):  # it rests on a face, however askew it was gripped
        side = face
    return side if side @ attached.lay[2] <= 0 else -side


def grips_towards(turned: Array, stance: Stance) -> list[tuple[Array, Array | None]]:
    """Approaches and jaws in base_link from which to reach a stance, for an object `turned` so far from how it lay."""
    up = turned @ stance.up
    axis, tilt = np.cross(UP, up), float(np.arccos(np.clip(up[2], -1, 1)))
    tips = norm(axis) > np.sin(ORIENTING.tolerance)
    if stance.approach is None:
        if not tips:
            return [(-UP, None)]
        return [(rotation_about(axis, lean * tilt / (np.pi / 2)) @ -UP, unit(axis)) for lean in ORIENTING.leans]
    if stance.yaw is not None:
        return [(turned @ stance.rotation.T @ stance.approach, None)]
    # With the yaw free, only the angle between the fingers and `up` is fixed.
    first = frame_from_axes(up, -UP if tips else stance.approach)
    sideways = [rotation_about(up, turn) @ first[:, 0] for turn in TURNS[: 1 if tips else None]]
    return [(stance.approach[2] * up + norm(stance.approach[:2]) * side, None) for side in sideways]
