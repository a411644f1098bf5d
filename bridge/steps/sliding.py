"""Moving a pinched handle along a guide whose direction is known only roughly."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from bridge.codes import Code
from bridge.core.motions import ContactSearch
from bridge.core.scene import PlanningScene
from bridge.errors import CannotDo
from bridge.geometry import Array, frame_from_axes, norm, shifted, unit
from bridge.grasping.signals import Sighting
from bridge.motion.timing import SpeedZone
from bridge.parameters import SLIDING
from bridge.perception.cloud import Cloud
from bridge.perception.view import View, sight
from bridge.steps.controls import rotations_towards
from bridge.steps.pinching import Pinch

ALONG = np.sin(np.radians(30))  # of the angle between two directions, below which they count as one
EASING = 0.001  # metres of each leg that go at half speed
SLACK = 0.001


def jaw_choices(tcp: Array, approach: Array, way: Array) -> list[Array]:
    """With the jaw along the way a pad pushes the handle, which cannot slip. Across it comes second."""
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

    def by(self, pinch: Pinch, delta: Array) -> None:
        """Slide by the length of `delta`, in metres in base_link, or until a stop."""
        tcp, way, leg = pinch.scene.state.tcp_pose, unit(delta), SLIDING.first_leg
        origin, self.by_friction = tcp()[:3, 3], bool(norm(np.cross(tcp()[:3, 0], way)) > ALONG)
        fastest = min(SLIDING.speed_per_newton * self.limit, SLIDING.max_speed) * self.speed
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
