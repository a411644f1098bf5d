"""Planning a move against the world model, making it, and confirming that it happened."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from bridge.errors import CannotDo
from bridge.gate.context import ToolContext
from bridge.geometry import Array, describe, norm, unit
from bridge.motion.collision import CollisionChecker
from bridge.motion.follower import MotionEnd
from bridge.motion.goals import clear_goals, require_reachable
from bridge.motion.straight import straight_path, straight_prefix
from bridge.motion.timing import time_path
from bridge.motion.trajectory import Trajectory
from bridge.steps.carrying import require_still_held

ARRIVED = 0.002  # radians on every joint


@dataclass(frozen=True)
class Move:
    """A planned and checked motion."""

    trajectory: Trajectory
    direction: Array | None = None
    touch: float = 0.0
    cut_short: str | None = None  # why a search for contact ends before its target

    def run(self, context: ToolContext) -> MotionEnd:
        if context.call.phase == "plan":
            context.call.phase = "move"
        end = context.follow(self.trajectory, self.direction, self.touch)
        if end.ending == "finished":
            miss = np.abs(context.joints() - self.trajectory.joints[-1]).max()
            if miss > ARRIVED:
                here = describe(context.tool_pose()[:3, 3])
                raise CannotDo("not_reached", f"The arm ended at {here}, with a joint {miss:.3f} rad off its target.")
            if self.cut_short is not None:
                raise CannotDo(
                    "no_contact", f"Nothing was met, and the search had to end. {self.cut_short}", contact=False
                )
        require_still_held(context, hanging_free=end.ending == "finished" and self.direction is None)
        return end


def timed(context: ToolContext, path: Array, speed: float = 1.0, **limits: Any) -> Trajectory:
    """`limits` are `time_path`'s: tool_speed, start and end."""
    return time_path(path, context.kinematics, context.config.limits, speed, **limits)


def travel(context: ToolContext, path: Array, speed: float = 1.0, **limits: Any) -> None:
    """Follow a path that has been checked."""
    Move(timed(context, path, speed, **limits)).run(context)


def free_path(context: ToolContext, checker: CollisionChecker, target: Array) -> Array:
    return context.plan(checker, clear_goals(checker, target, checker.start))


def plan_travel(context: ToolContext, target: Array, speed: float = 1.0) -> Move:
    """To a tool pose by any clear way."""
    return Move(timed(context, free_path(context, context.checker(), target), speed))


def plan_line(context: ToolContext, target: Array, speed: float = 1.0) -> Move:
    """To a tool pose in a straight line that touches nothing."""
    checker = context.checker()
    require_reachable(context.config, context.kinematics, target, checker.start)
    path = straight_path(context.kinematics, checker.start, target)
    checker.require_clear(path, "On the straight line")
    return Move(timed(context, path, speed))


def contact_speed(touch: float) -> float:
    """In m/s. The arm is stiff, so force overshoots in proportion to speed, by about 1 N for each mm/s."""
    return min(max(0.002 * touch, 0.015), 0.05)


def plan_contact(context: ToolContext, target: Array, touch: float, speed: float = 1.0) -> Move:
    """Slowly along a line, until the fingers or the held thing meet `touch` newtons.

    The target may lie beyond a surface: the search then ends where going on would be unsafe.
    """
    if norm(target[:3, 3]) > 2.5:
        require_reachable(context.config, context.kinematics, target, context.joints())
    path, problem = straight_prefix(context.kinematics, context.joints(), target)
    return plan_contact_along(context, path, touch, speed, problem)


def plan_contact_along(
    context: ToolContext, path: Array, touch: float, speed: float = 1.0, problem: CannotDo | None = None
) -> Move:
    """The same along any joint path. `problem` says why the path is shorter than was asked, if it is."""
    if touch > (most := context.config.limits.contact_force):
        raise CannotDo("out_of_bounds", f"until_contact is {touch:g} N; this cell allows at most {most:g} N.")
    checker = context.checker().touching()
    try:
        checker.require_clear(path, "On the way")
    except CannotDo as error:
        path, problem = path[: checker.clear_length(path)], error
    if problem is not None and not _meets_something(context, path):
        raise problem
    way = np.diff(context.kinematics.pose(path[[0, -1]])[:, :3, 3], axis=0)[0]
    direction = unit(way) if norm(way) > 1e-4 else np.zeros(3)
    trajectory = timed(context, path, 0.3, tool_speed=contact_speed(touch) * speed)
    return Move(trajectory, direction, touch, None if problem is None else str(problem))


def _meets_something(context: ToolContext, path: Array) -> bool:
    return len(path) > 1 and not context.checker().is_clear(path)
