"""Bringing the open fingers to an object or a control."""

from dataclasses import dataclass

from bridge.core.executor import Executor
from bridge.core.motions import AllowedCollisions
from bridge.core.scene import PlanningScene
from bridge.core.state import FingerCommand
from bridge.geometry import Array
from bridge.motion.blending import blend
from bridge.motion.timing import SpeedZone
from bridge.parameters import HOLDING
from bridge.steps.gripping import open_fingers
from bridge.steps.moving import execute, travel

BLEND = 0.12  # radians of the straight part that a rounded corner may take
LATENCY = 0.03  # seconds that the fingers take to set out and to stop


@dataclass(frozen=True)
class Approach:
    """Two joint paths that were planned for an empty hand: to a standoff, and from there along the fingers."""

    to_standoff: Array
    straight: Array
    opening: float  # metres between the pads on the straight part
    arrival: SpeedZone
    close_parts: tuple[str, ...] = ()  # their room on the straight part was checked by other means
    support: float | None = None  # as for `AllowedCollisions`


def make_approach(executor: Executor, scene: PlanningScene, approach: Approach, force: float) -> None:
    """In one motion, while the fingers go to their opening; in two, if they have no room to do that here."""
    executor.enter("approach")
    standoff, goal, opening = approach.straight[0], approach.straight[-1], approach.opening
    checker = scene.checker([opening], start=standoff, empty_hand=True).travelling(standoff, goal)
    allowed = AllowedCollisions(approach.close_parts, approach.support, near=scene.kinematics.pose(goal)[:3, 3])
    last = scene.motion(approach.straight, allowed, end=approach.arrival)
    motion = scene.motion(
        blend([approach.to_standoff, approach.straight], checker, BLEND), allowed, end=approach.arrival
    )
    executor.show(motion)
    if scene.attached is not None:  # a control, or something that was never gripped
        open_fingers(executor, scene, scene.attached.free_width + 2 * HOLDING.released, force, clears=True)
    jaws = scene.jaws()
    would_close_on = opening < jaws.width and jaws.seen_width(scene.world.cloud.points) > 0
    if would_close_on or scene.finger_collision(opening) is not None:
        travel(executor, scene, approach.to_standoff)
        motion = last
    speed = scene.gripper.max_speed
    executor.start_fingers(FingerCommand(opening, force, speed, clears=True))
    late = abs(opening - jaws.width) / speed - (motion.trajectory.duration - last.trajectory.duration)
    if late > 0:
        executor.sleep(late + LATENCY)
    execute(executor, scene, motion)
    executor.await_fingers()
