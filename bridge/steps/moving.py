"""Planning a move in the scene, making it, and confirming that it happened."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from bridge.codes import Code
from bridge.core.executor import Executor
from bridge.core.motions import FINGERTIP_CONTACT, NO_CONTACT, AllowedCollisions, ContactSearch, Motion
from bridge.core.scene import PlanningScene
from bridge.errors import CannotDo
from bridge.geometry import Array, describe, norm, unit
from bridge.motion.collision import CollisionChecker, CollisionError
from bridge.motion.follower import MotionEnd
from bridge.motion.goals import clear_goals, require_reachable
from bridge.motion.straight import straight_path, straight_prefix
from bridge.parameters import EXECUTION, FEELING
from bridge.steps.carrying import require_not_shifted, require_still_held

FAR_OFF = 3.0  # times the arm's reach: no surface lies in the way of such a target
SEARCH_SHARE = 0.3  # of the cell's joint speeds, in a search for contact
STILL = 1e-4  # metres


@dataclass(frozen=True)
class Plan:
    motion: Motion
    cut_short: str | None = None  # why a search for contact ends before its target


def carry_out(executor: Executor, scene: PlanningScene, plan: Plan, look: bool = True) -> MotionEnd:
    """A caller's whole move: `execute`, and then, with `look`, the cameras' word on the attached object."""
    end = execute(executor, scene, plan.motion)
    if end.ending == "finished" and plan.cut_short is not None:
        raise CannotDo(Code.NO_CONTACT, f"Nothing was met, and the search had to end. {plan.cut_short}", contact=False)
    if look:
        with _reporting_contact(end):
            require_not_shifted(scene)
    return end


def execute(executor: Executor, scene: PlanningScene, motion: Motion) -> MotionEnd:
    """Follow a motion, and confirm that the arm arrived or met what it sought, and still holds what it held."""
    if executor.call.phase == "plan":
        executor.enter("move")
    end = executor.follow(motion)
    if end.ending == "finished":
        miss = np.abs(scene.state.joints() - motion.trajectory.joints[-1]).max()
        if miss > EXECUTION.arrived:
            here = describe(scene.state.tcp_pose()[:3, 3])
            message = f"The arm ended at {here}, with a joint {miss:.3f} rad off its target."
            raise CannotDo(Code.NOT_REACHED, f"{message} The most force on the way was {end.force:.0f} N.")
    with _reporting_contact(end):
        require_still_held(executor, scene, hanging_free=end.ending == "finished" and motion.search is None)
    return end


@contextmanager
def _reporting_contact(end: MotionEnd) -> Iterator[None]:
    """A failure that is found after a move must not hide the contact that ended it."""
    try:
        yield
    except CannotDo as error:
        if end.ending != "contact":
            raise
        message = f"Met {end.force:.1f} N, which ended the move. {error}"
        raise CannotDo(error.code, message, **error.fields, contact=True) from error


def travel(
    executor: Executor, scene: PlanningScene, path: Array, allowed: AllowedCollisions = NO_CONTACT, **timing: Any
) -> None:
    """Along a joint path. `timing` is as for `time_path`."""
    execute(executor, scene, scene.motion(path, allowed, **timing))


def free_path(scene: PlanningScene, checker: CollisionChecker, target: Array) -> Array:
    """Joints from the checker's start to a TCP pose in base_link."""
    return scene.plan(checker, clear_goals(checker, target, checker.start))


def clear_line(scene: PlanningScene, target: Array, allowed: AllowedCollisions = FINGERTIP_CONTACT) -> Array:
    """As much of the line to a TCP pose in base_link as is clear. It has at least the present joints."""
    checker = scene.checker_allowing(allowed)
    path = straight_prefix(scene.kinematics, checker.start, target)[0]
    return path[: max(1, checker.clear_length(path))]


def plan_travel(scene: PlanningScene, target: Array, speed: float = 1.0) -> Plan:
    """To a TCP pose in base_link by any clear path, at a fraction of the cell's speed."""
    return Plan(scene.motion(free_path(scene, scene.checker(), target), speed=speed))


def plan_line(scene: PlanningScene, target: Array, speed: float = 1.0) -> Plan:
    """The same in a straight line that touches nothing."""
    checker = scene.checker()
    require_reachable(scene.config, scene.kinematics, target, checker.start)
    path = straight_path(scene.kinematics, checker.start, target)
    checker.require_clear(path, "On the straight line")
    return Plan(scene.motion(path, speed=speed))


def contact_speed(touch: float) -> float:
    """The m/s at which to look for this many newtons."""
    return float(np.clip(FEELING.speed_per_newton * touch, *FEELING.search_speeds))


def plan_contact(scene: PlanningScene, target: Array, touch: float, speed: float = 1.0) -> Plan:
    """Slowly along a line, until the fingers or the attached object meet `touch` newtons from any side.

    The target may lie beyond a surface: the search then ends where going on would be unsafe.
    """
    joints = scene.state.joints()
    if norm(target[:3, 3]) > FAR_OFF * scene.kinematics.reach[1]:
        require_reachable(scene.config, scene.kinematics, target, joints)
    path, problem = straight_prefix(scene.kinematics, joints, target)
    return plan_contact_along(scene, path, touch, speed, problem)


def plan_contact_along(
    scene: PlanningScene, path: Array, touch: float, speed: float = 1.0, problem: CannotDo | None = None
) -> Plan:
    """The same along any joint path. `problem` says why the path is shorter than was asked, if it is."""
    require_allowed(scene, touch, "until_contact")
    if (collision := scene.checker_allowing(FINGERTIP_CONTACT).first_collision(path)) is not None:
        path, problem = path[: collision.row], CollisionError(collision, "On the way")
    if problem is not None and (len(path) < 2 or scene.checker().is_clear(path)):
        raise problem
    way = np.diff(scene.kinematics.pose(path[[0, -1]])[:, :3, 3], axis=0)[0]
    search = ContactSearch(unit(way) if norm(way) > STILL else np.zeros(3), touch, any_direction=True)
    motion = scene.motion(path, FINGERTIP_CONTACT, search, speed=SEARCH_SHARE, tool_speed=contact_speed(touch) * speed)
    return Plan(motion, None if problem is None else str(problem))


def require_allowed(scene: PlanningScene, force: float, name: str = "force") -> None:
    """Refuse more newtons than the cell lets a tool press with."""
    if force > (most := scene.config.limits.contact_force):
        raise CannotDo(Code.OUT_OF_BOUNDS, f"{name} is {force:g} N; this cell allows at most {most:g} N.")
