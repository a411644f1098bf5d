"""Pinching a knob or a handle that is fixed to something, and giving way to where its bearing holds it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from bridge.errors import CannotDo
from bridge.gate.context import ToolContext
from bridge.geometry import Array, describe, frame_from_axes, norm, shifted, unit
from bridge.grasping.attached import outline_middle
from bridge.motion.collision import CollisionChecker
from bridge.motion.shapes import MAX_WIDTH
from bridge.motion.straight import straight_prefix
from bridge.motion.trajectory import Trajectory
from bridge.perception.segmentation import clusters
from bridge.steps.controls import LIGHT_GRIP, Spot, approach, first_approach, retreat, tips_at
from bridge.steps.gripping import FULL_SPEED
from bridge.steps.moving import timed

BITES = (0.012, 0.007)  # metres of a control's side that the pads cover, if there is room
CLEARANCES = (0.016, 0.008)  # how much wider than the control the fingers come in
FACE_RADIUS = 0.06
CLOSING_SPEED = 0.05
STRAIN = 5.0  # newtons of sideways force from which the hand gives way
YIELD_SPEED, YIELD_REACH, YIELDS = 0.004, 0.006, 4
MAX_OVERLOADS = 3
FEELING = 0.02  # seconds over which the wrench is averaged


def face_of(context: ToolContext, spot: Spot) -> tuple[Array, Array]:
    """The middle of the raised face that a spot lies on, and the face's points."""
    cloud = context.fuse().cloud
    offsets = cloud.points - spot.position
    level = np.abs(offsets @ spot.approach) < np.maximum(0.003, cloud.tolerances / 2) + spot.uncertainty
    points = cloud.points[level & (np.linalg.norm(offsets, axis=1) < FACE_RADIUS)]
    labels = clusters(points)
    distances = np.where(labels >= 0, np.linalg.norm(points - spot.position, axis=1), np.inf)
    if distances.min(initial=np.inf) > 0.008:
        raise CannotDo("no_object", f"No camera sees a control at {describe(spot.position)}. Mark its top face.")
    points = points[labels == labels[np.argmin(distances)]]
    axes = frame_from_axes(spot.approach, (1, 0, 0))
    return spot.position + axes[:, :2] @ outline_middle((points - spot.position) @ axes), points


@dataclass
class Pinch:
    """The fingers on a control."""

    context: ToolContext
    checker: CollisionChecker
    opening: float
    force: float
    empty: Array  # the wrench with nothing touched
    width: float = 0.0
    _overloads: int = 0  # in a row

    def close(self) -> None:
        self.context.call.phase = "close"
        self.context.start_fingers(0.0, LIGHT_GRIP, CLOSING_SPEED)
        if not self.context.await_fingers().contact:
            raise CannotDo("missed", "The fingers closed on nothing. Look at the control, and mark its top face.")
        self.give_way(self.context.tool_pose()[:3, 2])
        if self.force > LIGHT_GRIP:
            self.context.start_fingers(0.0, self.force, CLOSING_SPEED)
        self.width = self.context.await_fingers().width

    def open(self) -> None:
        self.context.start_fingers(self.opening, self.force, FULL_SPEED)
        self.context.await_fingers()

    def felt(self) -> Array:
        """The control's force on the fingers, and its torque about the tool point."""
        force, torque = (self.context.wrench(FEELING).mean(0) - self.empty).reshape(2, 3)
        joints = self.context.joints()
        lever = self.context.kinematics.pose(joints)[:3, 3] - self.context.kinematics.flange(joints)[:3, 3]
        return np.concatenate([force, torque - np.cross(lever, force)])

    def give_way(self, free: Array) -> Array:
        """Move with any force that is not along `free` until it is gone. Returns what is then felt."""
        for _ in range(YIELDS):
            felt = self.felt()
            strain = felt[:3] - (felt[:3] @ free) * free
            if norm(strain) < STRAIN:
                return felt
            path = self.line(shifted(self.context.tool_pose(), YIELD_REACH * unit(strain)))
            # The move ends as the force passes through zero, less what braking will add.
            self.context.follow(timed(self.context, path, tool_speed=YIELD_SPEED), unit(strain), -STRAIN / 4)
        return self.felt()

    def strive(self, trajectory: Trajectory, way: Array | None = None, touch: float = 0.0) -> bool:
        """Make a motion that the bearing may strain against and cut short. Returns whether it met `touch`."""
        try:
            met = self.context.follow(trajectory, way, touch).ending == "contact"
        except CannotDo as problem:
            self._overloads += 1
            if problem.code != "contact" or self._overloads == MAX_OVERLOADS:
                raise
            return False
        self._overloads = 0
        return met

    def line(self, pose: Array) -> Array:
        path, problem = straight_prefix(self.context.kinematics, self.context.joints(), pose)
        if problem is not None:
            raise problem
        self.checker.require_clear(path, "Any further, and")
        return path

    def require_grip(self) -> None:
        fingers = self.context.await_fingers()
        if not fingers.contact or fingers.width < self.width / 2:
            raise CannotDo("slipped", "The fingers slipped off the control. Look at where it stands now.")


def plan_pinch(
    context: ToolContext, spot: Spot, rotations: Sequence[Array], wind_up: float = 0.0
) -> tuple[Array, float]:
    """The path to the control at a spot, and the opening to come in with."""
    middle, face = face_of(context, spot)
    widths = [float(np.ptp(face @ rotation[:, 0])) for rotation in rotations]
    ways = [
        (tips_at(middle + bite * spot.approach, rotation, width), width + clearance)
        for bite, clearance in zip(BITES, CLEARANCES, strict=True)
        for rotation, width in zip(rotations, widths, strict=True)
        if width + clearance <= MAX_WIDTH
    ]
    if not ways:
        message = f"The surface at {describe(spot.position)} is too wide to pinch. Mark a knob or a handle on it."
        raise CannotDo("too_wide", message)
    return first_approach(context, ways, wind_up)


@contextmanager
def pinching(context: ToolContext, path: Array, opening: float, force: float) -> Iterator[Pinch]:
    """Go to a control and close on it. Afterwards let go and withdraw, unless the arm was told to stop."""
    approach(context, path, opening)
    checker = context.checker([0.0, opening]).touching()
    pinch = Pinch(context, checker, opening, force, context.wrench(2 * FEELING).mean(0))
    try:
        pinch.close()
        yield pinch
    except CannotDo as problem:
        if problem.code != "stopped":
            pinch.open()
            retreat(context)
        raise
    pinch.open()
    retreat(context)
