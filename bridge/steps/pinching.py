"""Pinching a knob or a handle that is fixed to something, and giving way to where its bearing holds it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np

from bridge.codes import Code
from bridge.core.executor import Executor
from bridge.core.motions import HAND_CONTACT, AllowedCollisions, ContactSearch
from bridge.core.scene import PlanningScene
from bridge.core.state import FingerCommand
from bridge.errors import CannotDo
from bridge.geometry import Array, describe, frame_from_axes, shifted
from bridge.grasping.attached import outline_middle
from bridge.motion.admittance import Admittance
from bridge.motion.shapes import FINGER, HELD, TOOL_FRAME, Shape
from bridge.motion.straight import straight_path
from bridge.parameters import EXECUTION, PINCHING
from bridge.perception.cloud import Cloud
from bridge.perception.segmentation import clusters
from bridge.ports import STREAM_PERIOD
from bridge.steps.approaching import Approach, make_approach
from bridge.steps.controls import Spot, first_approach, retreat, tips_at
from bridge.steps.gripping import open_fingers
from bridge.steps.yielding import relieve

LEVEL = 0.003  # metres within which points are on one face, unless their tolerance is more
ON_THE_FACE = 0.008  # metres between a spot and the nearest point of its face
POLL = 4  # streamed set points between readings of the fingers
# Its bearing guides a control, so its own box is not checked.
ON_A_CONTROL = AllowedCollisions((FINGER, HELD), attached=Shape(HELD, TOOL_FRAME, np.eye(4), np.zeros(3)))


@dataclass(frozen=True)
class PinchPlan:
    approach: Approach
    face: Cloud  # the control's, in base_link


@dataclass
class Pinch:
    """The fingers on a control."""

    executor: Executor
    scene: PlanningScene
    plan: PinchPlan
    force: float
    zero: Array  # the wrench with nothing touched
    gentle: bool = False  # the hand gives way while the fingers close, so that a pad that touches first does not push
    width: float = 0.0
    _overloads: int = 0  # in a row

    @property
    def point(self) -> Array:
        """The middle of where the pads hold the control, in metres in the tool frame."""
        gripper = self.scene.gripper
        return np.array([0.0, 0.0, gripper.pad_tip + gripper.reach(self.width) - PINCHING.bites[0] / 2])

    def close(self) -> None:
        self.executor.enter("close")
        if not (self._close_gently() if self.gentle else self._close_with(PINCHING.force)):
            raise CannotDo(Code.MISSED, "The fingers closed on nothing. Look at the control, and mark its top face.")
        self.relieve(self.scene.state.tcp_pose()[:3, 2])
        if self.force > PINCHING.force:
            self._close_with(self.force)
        self.width = self.executor.await_fingers().width

    def _close_with(self, force: float) -> bool:
        command = FingerCommand(0.0, force, PINCHING.closing_speed, pinch=True)
        return self.executor.move_fingers(command, HAND_CONTACT).contact

    def _close_gently(self) -> bool:
        admittance, periods = Admittance(damping=PINCHING.gentle_damping), count(1)
        longest = EXECUTION.finger_timeout / STREAM_PERIOD

        def control(pose: Array, wrench: Array) -> Array | None:
            if (period := next(periods)) > longest or (period % POLL == 0 and not self.scene.state.fingers().moving):
                return None
            return shifted(pose, admittance.velocity(wrench - self.zero) * STREAM_PERIOD)

        self.executor.start_fingers(FingerCommand(0.0, PINCHING.force, PINCHING.gentle_speed, pinch=True), HAND_CONTACT)
        self.executor.stream(control, ON_A_CONTROL, allowance=PINCHING.force)
        return self.executor.await_fingers().contact

    def open(self) -> None:
        open_fingers(self.executor, self.scene, self.plan.approach.opening, self.force, clears=True)

    def relieve(self, stiff: Array) -> Array:
        """Give way to forces across a unit direction. Returns the wrench that is then felt, at the TCP."""
        force, torque = relieve(self.executor, self.scene, self.zero, stiff, ON_A_CONTROL).reshape(2, 3)
        joints, kinematics = self.scene.state.joints(), self.scene.kinematics
        lever = kinematics.pose(joints)[:3, 3] - kinematics.flange(joints)[:3, 3]
        return np.concatenate([force, torque - np.cross(lever, force)])

    def guarded_move(self, pose: Array, search: ContactSearch | None = None, **timing: Any) -> bool:
        """Straight to a TCP pose, though the bearing may strain and cut that short. Returns whether `search` met it."""
        path = straight_path(self.scene.kinematics, self.scene.state.joints(), pose)
        try:
            met = self.executor.follow(self.scene.motion(path, ON_A_CONTROL, search, **timing)).ending == "contact"
        except CannotDo as problem:
            self._overloads += 1
            if problem.code != Code.CONTACT or self._overloads == PINCHING.overloads:
                raise
            return False
        self._overloads = 0
        return met

    def move_open(self, pose: Array) -> None:
        """Straight to a TCP pose, with the fingers open round the control."""
        path = straight_path(self.scene.kinematics, self.scene.state.joints(), pose)
        self.executor.follow(self.scene.motion(path, ON_A_CONTROL))

    def require_grip(self) -> None:
        fingers = self.executor.await_fingers()
        if not fingers.contact or fingers.width < self.width / 2:
            raise CannotDo(Code.SLIPPED, "The fingers slipped off the control. Look at where it stands now.")


def face_of(cloud: Cloud, spot: Spot) -> tuple[Array, Cloud]:
    """The middle of the raised face that a spot lies on, and the face's points, in base_link."""
    offsets = cloud.points - spot.position
    level = np.abs(offsets @ spot.approach) < np.maximum(LEVEL, cloud.tolerances / 2) + spot.uncertainty
    near = cloud[level & (np.linalg.norm(offsets, axis=1) < PINCHING.face_radius)]
    labels = clusters(near.points)
    distances = np.where(labels >= 0, np.linalg.norm(near.points - spot.position, axis=1), np.inf)
    if distances.min(initial=np.inf) > ON_THE_FACE:
        raise CannotDo(Code.NO_OBJECT, f"No camera sees a control at {describe(spot.position)}. Mark its top face.")
    face, axes = near[labels == labels[np.argmin(distances)]], frame_from_axes(spot.approach, (1, 0, 0))
    return spot.position + axes[:, :2] @ outline_middle((face.points - spot.position) @ axes), face


def _across(face: Cloud, spot: Spot, rotation: Array, breadth: float) -> tuple[float, Array, Array] | None:
    """The width and the middle of the strip of a face that the pads would hold at a spot. None if it has no ends."""
    along, aside, _ = ((face.points - spot.position) @ rotation).T
    if len(strip := np.sort(along[np.abs(aside) < breadth / 2])) < 3:
        return None
    runs = np.split(strip, np.flatnonzero(np.diff(strip) > 2 * ON_THE_FACE) + 1)  # a finger fits between two
    strip = min(runs, key=lambda run: np.abs(run).min())
    if len(strip) < 3 or np.abs(strip).max() > PINCHING.face_radius - ON_THE_FACE:
        return None
    return float(np.ptp(strip)), spot.position + (strip.min() + strip.max()) / 2 * rotation[:, 0], rotation


def plan_pinch(
    scene: PlanningScene, spot: Spot, rotations: Sequence[Array], wind_up: float = 0.0, anywhere: bool = False
) -> PinchPlan:
    """To the control at a spot, at the first of these TCP rotations that the arm can get to.

    One that may be held `anywhere` is held where it is narrowest, if its face runs on into something larger, or has
    air in its middle as a bar on two posts has.
    """
    middle, face = face_of(scene.world.cloud, spot)
    grips = [(float(np.ptp(face.points @ rotation[:, 0])), middle, rotation) for rotation in rotations]
    is_hollow = np.linalg.norm(face.points - middle, axis=1).min() > ON_THE_FACE
    is_wide = max(width for width, _, _ in grips) + min(PINCHING.clearances) > scene.gripper.max_width
    runs_on = np.linalg.norm(face.points - spot.position, axis=1).max() > PINCHING.face_radius - LEVEL
    if anywhere and (is_hollow or is_wide or runs_on):
        narrow = (_across(face, spot, rotation, scene.gripper.pad_breadth) for rotation in rotations)
        grips = sorted(filter(None, narrow), key=lambda grip: grip[0]) + grips
    ways = [
        (tips_at(scene.gripper, middle + bite * spot.approach, rotation, width), width + clearance)
        for bite, clearance in zip(PINCHING.bites, PINCHING.clearances, strict=True)
        for width, middle, rotation in grips
        if width + clearance <= scene.gripper.max_width
    ]
    if not ways:
        message = f"The surface at {describe(spot.position)} is too wide to pinch. Mark a knob or a handle on it."
        raise CannotDo(Code.TOO_WIDE, message)
    return PinchPlan(first_approach(scene, ways, wind_up), face)


@contextmanager
def pinching(
    executor: Executor, scene: PlanningScene, plan: PinchPlan, force: float, gentle: bool = False
) -> Iterator[Pinch]:
    """Go to a control and close on it with `force` newtons. Then let go and withdraw, unless the arm was stopped."""
    make_approach(executor, scene, plan.approach, PINCHING.force)
    pinch = Pinch(executor, scene, plan, force, executor.feel(2 * PINCHING.feeling).mean(0), gentle)
    try:
        pinch.close()
        yield pinch
    except CannotDo as problem:
        if problem.code != Code.STOPPED:
            pinch.open()
            retreat(executor, scene)
        raise
    pinch.open()
    retreat(executor, scene)
