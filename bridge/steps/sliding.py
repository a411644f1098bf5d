"""Moving a pinched handle along a guide whose direction is known only roughly."""

from dataclasses import dataclass

import numpy as np

from bridge.gate.context import ToolContext
from bridge.geometry import Array, frame_from_axes, norm, shifted, unit
from bridge.motion.timing import SpeedZone
from bridge.steps.controls import rotations_towards
from bridge.steps.moving import timed
from bridge.steps.pinching import Pinch

FIRST_LEG, LONGEST_LEG = 0.008, 0.08  # metres; legs grow as the guide's direction becomes known
SPEED_PER_NEWTON = 0.003  # m/s; at an end stop, force overshoots in proportion to speed
DONE = 5e-5  # metres


def jaw_choices(context: ToolContext, approach: Array, way: Array) -> list[Array]:
    """With the jaw along the way a pad pushes the handle, which cannot slip. Across it comes second."""
    if norm(np.cross(approach, way)) < 0.5:
        return rotations_towards(context, approach)
    return [frame_from_axes(approach, jaw) for jaw in (way, np.cross(approach, way))]


@dataclass
class Sliding:
    """Keeps count of a slide."""

    limit: float  # newtons
    speed: float = 1.0
    distance: float = 0.0
    at_stop: bool = False

    def by(self, pinch: Pinch, delta: Array) -> None:
        """Slide by the length of `delta`, or until a stop."""
        context, way, leg = pinch.context, unit(delta), FIRST_LEG
        origin = context.tool_pose()[:3, 3]
        fastest = min(SPEED_PER_NEWTON * self.limit, 0.1) * self.speed
        while not self.at_stop and (left := norm(delta) - self.distance) > DONE:
            context.call.phase = "slide"
            path = pinch.line(shifted(context.tool_pose(), min(leg, left) * way))
            trajectory = timed(context, path, tool_speed=fastest, start=SpeedZone(0.001, fastest / 2))
            self.at_stop = pinch.strive(trajectory, way, self.limit)
            before = context.tool_pose()[:3, 3]
            pinch.give_way(way)
            here = context.tool_pose()[:3, 3]
            self.distance = max(0.0, float((here - origin) @ way))
            if norm(here - before) < DONE:
                leg = min(2 * leg, LONGEST_LEG)
            elif self.distance > FIRST_LEG:
                way = unit(here - origin)
            pinch.require_grip()
