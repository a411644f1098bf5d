"""Lowering the attached object until something bears it."""

import math
from dataclasses import replace

import numpy as np

from bridge.codes import Code
from bridge.core.executor import Executor
from bridge.core.guarding import load_of
from bridge.core.motions import FINGERTIP_CONTACT, AllowedCollisions, ContactSearch
from bridge.core.scene import PlanningScene
from bridge.errors import CannotDo
from bridge.geometry import UP, Array, norm, shifted
from bridge.grasping.attached import AttachedObject
from bridge.motion.straight import cause_of, straight_prefix
from bridge.motion.timing import SpeedZone
from bridge.parameters import FEELING, PLACING
from bridge.steps.moving import clear_line, execute, travel
from bridge.steps.placing import Landing

DESCENT = SpeedZone(length=0.012, speed=0.15)
ON_COURSE = 0.002  # metres beside the line of descent
UNWEIGHED = 0.5  # kilograms
RETURN_SPEED = 0.1  # m/s


def touch_force(attached: AttachedObject) -> float:
    """The newtons from which it counts as having landed."""
    return PLACING.touch + PLACING.touch_per_kilogram * (UNWEIGHED if attached.mass is None else attached.mass)


def land(executor: Executor, scene: PlanningScene, attached: AttachedObject, landing: Landing) -> None:
    """Carry it to the spot, and lower it. If it raises, the object has not landed."""
    executor.enter("carry")
    above = scene.kinematics.pose(landing.path[-1])
    try:
        travel(executor, scene, landing.path, landing.allowed, end=DESCENT)
    except CannotDo as error:
        # The object reached lower than it seemed to, and has landed early.
        short = scene.state.tcp_pose()[:3, 3] - above[:3, 3]
        if error.code != Code.CONTACT or norm(short[:2]) > ON_COURSE or short[2] > DESCENT.length:
            raise
        return
    executor.enter("land")
    assert landing.allowed.support is not None
    doubts = [attached.unseen_height]
    if landing.allowed.support - PLACING.search_to < scene.config.table.height_at(*above[:2, 3]):
        # The table is certainly there. If the object seems to pass it, its lowest points were a neighbour's.
        doubts.append(max(doubts[0], float(above[2, 3] - (above @ attached.base)[2, 3])))
    for doubt in dict.fromkeys(doubts):
        certain = replace(attached.shape, pose=shifted(attached.shape.pose, doubt * attached.base[:3, 2]))
        allowed = replace(FINGERTIP_CONTACT, attached=certain)
        if _feel_for_surface(executor, scene, attached, allowed, above, doubt):
            return
    deeper = shifted(scene.state.tcp_pose(), -PLACING.probe * UP)
    cut_short = straight_prefix(scene.kinematics, scene.state.joints(), deeper)[1]
    travel(executor, scene, clear_line(scene, above, allowed), allowed, tool_speed=RETURN_SPEED)
    ending = f"before {cause_of(cut_short)}" if cut_short else "as far down as the hand could go"
    message = f"The object met no surface {ending}, so it is still held. Choose another spot."
    raise CannotDo(Code.NO_CONTACT, message, contact=False)


def _feel_for_surface(
    executor: Executor,
    scene: PlanningScene,
    attached: AttachedObject,
    allowed: AllowedCollisions,
    above: Array,
    doubt: float,
) -> bool:
    """Whether it lands on the way down from the TCP pose `above`. Its base may be `doubt` metres too low."""
    below, touch = shifted(above, -(PLACING.search_from + PLACING.search_to + doubt) * UP), touch_force(attached)
    touched_at, is_long = math.inf, attached.shape.half_size[:2].max() > PLACING.very_long / 2
    for force in (touch, *(touch + more for more in PLACING.pressing_on)):
        path = clear_line(scene, below, allowed)
        motion = scene.motion(path, allowed, ContactSearch(-UP, force), tool_speed=PLACING.landing_speed)
        try:
            if execute(executor, scene, motion).ending != "contact":
                break
        except CannotDo as error:
            if error.code in (Code.DROPPED, Code.SLIPPED) and error.fields.get("contact"):
                return True  # the surface knocked it loose, and the cameras will tell where it lies
            raise
        lowered = above[2, 3] - scene.state.tcp_pose()[2, 3]
        early = PLACING.search_from - lowered
        if abs(early) < PLACING.expected_within or abs(lowered - touched_at) < PLACING.repeats_within:
            return True
        is_on_one_end = is_long and early > 0 and force < touch + PLACING.pressing_on[-1]
        if not is_on_one_end and _is_borne(executor, scene, allowed, touch, max(-early, 0.0)):
            return True
        touched_at = lowered
    return False


def _is_borne(executor: Executor, scene: PlanningScene, allowed: AllowedCollisions, touch: float, sunk: float) -> bool:
    """A support's force goes as the hand rises, and comes again as it sinks. A sensor's drift does neither.

    A sprung support, such as a scale's pan, follows the hand up by the metres that it has `sunk`. Most are rigid,
    so a short rise is tried first.
    """
    down, pressing = scene.state.tcp_pose(), executor.feel(FEELING.zeroing).mean(0)
    way = scene.state.joints()[None]
    for rise in (PLACING.probe, sunk + PLACING.probe) if sunk > PLACING.probe else (sunk + PLACING.probe,):
        up = clear_line(scene, shifted(down, rise * UP), allowed)
        executor.follow(scene.motion(up, allowed, tool_speed=PLACING.landing_speed))
        way, raised = np.vstack([way[:-1], up]), executor.feel(FEELING.zeroing).mean(0)
        if pressing[2] - raised[2] >= PLACING.borne_share * touch:
            executor.follow(scene.motion(way[::-1], allowed, tool_speed=PLACING.landing_speed))
            return True
    executor.tare.rest_free(raised, load_of(scene))
    return False
