"""Moving a pinched handle along a guide whose direction is known only roughly."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.spatial import KDTree

from bridge.codes import Code
from bridge.contract.base import Vector
from bridge.core.motions import ContactSearch
from bridge.core.scene import PlanningScene
from bridge.errors import CannotDo
from bridge.geometry import Array, describe, frame_from_axes, norm, shifted, triple, unit
from bridge.grasping.signals import Sighting
from bridge.motion.goals import target_pose
from bridge.motion.timing import SpeedZone
from bridge.parameters import SLIDING
from bridge.perception.cloud import Cloud
from bridge.perception.view import View, sight
from bridge.steps.controls import rotations_towards
from bridge.steps.guiding import GuidedMove
from bridge.steps.pinching import ON_A_CONTROL, Pinch

ALONG = np.sin(np.radians(30))  # of the angle between two directions, below which they count as one
EASING = 0.001  # metres of each leg that go at half speed
SLACK, AT_THE_TIPS = 0.001, 0.03
FEWEST_POINTS = 6


def jaw_choices(tcp: Array, approach: Array, way: Array, jaw: Vector | None) -> list[Array]:
    """With the jaw along the way a pad pushes the handle, which cannot slip. Across it comes second."""
    if jaw is not None:
        return [target_pose(tcp, tcp[:3, 3], triple(approach), jaw)[:3, :3]]
    if norm(np.cross(approach, way)) < ALONG:
        return rotations_towards(tcp, approach)
    return [frame_from_axes(approach, jaw) for jaw in (way, np.cross(approach, way))]


@dataclass
class Sliding:
    """Keeps count of a slide."""

    limit: float  # newtons
    speed: float = 1.0
    distance: float = 0.0
    at_stop: bool = False
    shift: Array = field(default_factory=lambda: np.zeros(3))  # of the fingers, in metres in base_link
    by_friction: bool = False  # alone, so that the fingers may have gone on without the handle
    _ended: tuple[Array, float] | None = None  # the joints, and the fingers' width

    def by(self, pinch: Pinch, delta: Array) -> None:
        """Slide by the length of `delta`, in metres in base_link, or until a stop."""
        self.by_friction = bool(norm(np.cross(pinch.scene.state.tcp_pose()[:3, 0], unit(delta))) > ALONG)
        fastest = min(SLIDING.speed_per_newton * self.limit, SLIDING.max_speed) * self.speed
        (self._streamed if pinch.executor.can_stream else self._in_legs)(pinch, delta, fastest)
        self._ended = pinch.scene.state.joints(), pinch.width

    def require_true_stop(self, scene: PlanningScene, before: Cloud) -> None:
        """The force that ended it may be the hand's own, against a frame. `before` is the world before the slide."""
        assert self._ended is not None
        joints, width = self._ended
        scene.look()
        hand, seen = scene.volume([width], joints, empty_hand=True), scene.fuse(empty_hand=True).cloud
        seen = seen[hand.gaps(joints, seen.points - SLIDING.ahead * unit(self.shift)) < SLACK]
        if width == 0:  # closed fingertips push, so what is just ahead of them is the handle
            seen = seen[np.linalg.norm(seen.points - scene.kinematics.pose(joints)[:3, 3], axis=1) > AT_THE_TIPS]
        # What lay as near to the hand before it set out has come along, or is passed by.
        carried = KDTree(before.points + self.shift).query(seen.points)[0] < SLIDING.ahead + seen.tolerances / 2
        if len(met := seen.points[~carried]) >= FEWEST_POINTS:
            self.at_stop = False
            where = f"After {self.distance * 1000:.0f} mm the hand met something at {describe(met.mean(0))}"
            raise CannotDo(Code.BLOCKED, f"{where}, so this is no end stop. Take the handle further out, or give jaw.")

    def _streamed(self, pinch: Pinch, delta: Array, fastest: float) -> None:
        pinch.executor.enter("slide")
        move = GuidedMove(pinch.scene.state.tcp_pose(), pinch.point, unit(delta), pinch.zero, self.limit)
        try:
            control = move.controller(lambda: norm(delta) - move.distance, lambda: fastest)
            pinch.executor.stream(control, ON_A_CONTROL, allowance=self.limit)
        finally:
            self.distance, self.shift = max(0.0, move.distance), move.point - move.start
        self.at_stop = move.ending == "stop"
        if move.ending == "jammed":
            message = f"The handle jammed after {self.distance * 1000:.0f} mm, under {move.side_load:.0f} N from the"
            raise CannotDo(Code.BLOCKED, f"{message} side. Its guide runs another way; for a hinge, use swing.")
        pinch.require_grip()

    def _in_legs(self, pinch: Pinch, delta: Array, fastest: float) -> None:
        tcp, way, leg = pinch.scene.state.tcp_pose, unit(delta), SLIDING.first_leg
        origin = tcp()[:3, 3]
        timing = {"tool_speed": fastest, "start": SpeedZone(EASING, fastest / 2)}
        while not self.at_stop and (left := norm(delta) - self.distance) > SLIDING.done:
            pinch.executor.enter("slide")
            goal = shifted(tcp(), min(leg, left) * way)
            self.at_stop = pinch.guarded_move(goal, ContactSearch(way, self.limit), **timing)
            before = tcp()[:3, 3]
            pinch.relieve(way)
            self.shift = (here := tcp()[:3, 3]) - origin
            self.distance = max(0.0, float(self.shift @ way))
            if norm(here - before) < SLIDING.done:
                leg = min(2 * leg, SLIDING.longest_leg)
            elif self.distance > SLIDING.first_leg:
                way = unit(self.shift)
            pinch.require_grip()


def require_handle_moved(scene: PlanningScene, face: Cloud, shift: Array, earlier: Sequence[View]) -> None:
    """The cameras must see its face where there was air before the slide, or air where the face was."""
    scene.look()
    slack = np.full(len(face), SLACK)
    was_air = sight(earlier, face.points + shift, slack)[1]
    arrived = Sighting.of(scene.views, (face.points + shift)[was_air], slack[was_air])
    trailing = sight(earlier, face.points - shift, slack)[1]
    vacated = Sighting.of(scene.views, face.points[trailing], slack[trailing])
    evidence = Sighting(arrived.present + vacated.absent, arrived.absent + vacated.present)
    went = f"The fingers went {norm(shift) * 1000:.0f} mm"
    if not evidence.decided:
        message = f"{went}, holding the handle by friction alone, and no camera shows whether it came along. Look."
        raise CannotDo(Code.UNCONFIRMED, message)
    if evidence.absent_share > SLIDING.stayed:
        message = f"{went}, but the cameras see that the handle did not: the pads slipped along it. It may be fixed."
        raise CannotDo(Code.SLIPPED, f"{message} If it is only stiff, pass a higher force.")
