"""Lifting what the fingers have closed on, and putting it back."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import filterfalse, islice

import numpy as np
from scipy.spatial import KDTree

from bridge.codes import Code
from bridge.core.executor import Executor
from bridge.core.motions import HAND_CONTACT, AllowedCollisions, Motion
from bridge.core.scene import PlanningScene
from bridge.errors import CannotDo
from bridge.geometry import UP, Array, norm, shifted
from bridge.grasping.attached import AttachedObject
from bridge.motion.blending import blend
from bridge.motion.collision import CollisionChecker
from bridge.motion.shapes import FINGER, HELD
from bridge.motion.straight import straight_path, straight_prefix
from bridge.motion.timing import SpeedZone
from bridge.parameters import EXECUTION, LIFTING
from bridge.perception.cloud import Cloud

LIFT_OFF = SpeedZone(length=0.01, speed=0.15)
FULL = LIFTING.height
WAYS_OUT = (
    (FULL, 0),
    (0.02, 0.06),
    (0.004, FULL),
    (0, FULL),
    (0.035, 0),
    (0, 0.035),
    (0.015, 0),
)  # metres up, and back


def lift(executor: Executor, scene: PlanningScene, attached: AttachedObject) -> Array:
    """Straight up; or, with something overhead, back out the way the hand came. Returns the joint path."""
    executor.enter("lift")
    # The object's box is a rough one. Its sides may brush what stood beside it, under the force guard.
    brush = (LIFTING.brush, LIFTING.brush, 0)
    slim = replace(attached.shape, half_size=np.maximum(attached.shape.half_size - brush, 0.001))
    overhead = scene.checker(attached=slim).touching((FINGER,))
    checkers = (overhead, overhead.touching())
    ways = (path for checker in checkers for path in _ways_up(checker) if checker.is_clear(path))
    met: list[Array] = []

    def passes_where_it_met(path: Array) -> bool:
        return bool(met) and bool(KDTree(scene.kinematics.pose(path)[:, :3, 3]).query(met)[0].min() < LIFTING.brush)

    for path in islice(filterfalse(passes_where_it_met, ways), LIFTING.ways):
        motion = scene.motion(path, replace(HAND_CONTACT, attached=slim), start=LIFT_OFF)
        if follow_unless_blocked(executor, motion):
            return path
        met.append(_go_back(executor, scene, path[0]))
    raise CannotDo(Code.STUCK, "There is no room to lift the object. The fingers have let go.", holding="no")


def lift_clear(executor: Executor, scene: PlanningScene, way_up: Array) -> Array | None:
    """Further up from the end of a joint path, which is returned with that added. None if there is no room."""
    assert scene.attached is not None
    checker = scene.checker().touching((HELD,))
    for rise in LIFTING.further:
        path = straight_prefix(scene.kinematics, checker.start, shifted(scene.state.tcp_pose(), rise * UP))[0]
        if len(path) > 1 and checker.is_clear(path):
            executor.enter("lift")
            if follow_unless_blocked(executor, scene.motion(path, _ignoring_its_shape(scene.attached))):
                return np.vstack([way_up[:-1], path])
            back = straight_path(scene.kinematics, scene.state.joints(), scene.kinematics.pose(path[0]))
            executor.follow(scene.motion(back, _ignoring_its_shape(scene.attached), tool_speed=LIFTING.return_speed))
            break
    return None


def _ignoring_its_shape(attached: AttachedObject) -> AllowedCollisions:
    return replace(HAND_CONTACT, attached=replace(attached.shape, pose=np.eye(4), half_size=np.zeros(3)))


def put_back(executor: Executor, scene: PlanningScene, path: Array, stood: Cloud, floor: float, tilt: float) -> None:
    """Down the joint path that it came up, or until it lands: it has turned by `tilt` radians. The fingers stay closed.

    Let go, it settles about where it `stood`, however it hung. So that becomes its shape.
    """
    assert scene.attached is not None
    timing = {"tool_speed": LIFTING.unswinging_speed} if tilt > LIFTING.swung / 2 else {}
    allowed = _ignoring_its_shape(scene.attached)
    follow_unless_blocked(executor, scene.motion(path[::-1], allowed, None, end=LIFT_OFF, **timing))
    scene.attach(scene.attached.refitted(stood, floor, scene.state.tcp_pose()))


def follow_unless_blocked(executor: Executor, motion: Motion) -> bool:
    """False if an unexpected force ended it."""
    try:
        executor.follow(motion)
    except CannotDo as error:
        if error.code != Code.CONTACT:
            raise
        return False
    return True


def _go_back(executor: Executor, scene: PlanningScene, start: Array) -> Array:
    """Where the TCP was, if the object came free and the hand then met something that no camera had seen."""
    gripped_at, met_at = scene.kinematics.pose(start), scene.state.tcp_pose()[:3, 3]
    back = straight_path(scene.kinematics, scene.state.joints(), gripped_at)
    follow_unless_blocked(executor, scene.motion(back, HAND_CONTACT, tool_speed=LIFTING.return_speed))
    came_free = norm(met_at - gripped_at[:3, 3]) > LIFT_OFF.length
    if came_free and np.abs(scene.state.joints() - start).max() < EXECUTION.arrived:
        return met_at
    message = "The object does not lift: it is fixed, caught or too heavy. The fingers have let go."
    raise CannotDo(Code.STUCK, message, holding="no")


def _ways_up(checker: CollisionChecker) -> Iterator[Array]:
    kinematics = checker.kinematics
    pose = kinematics.pose(checker.start)
    for rise, back in WAYS_OUT:
        try:
            up = straight_path(kinematics, checker.start, shifted(pose, rise * UP))
            out = straight_path(kinematics, up[-1], shifted(pose, rise * UP - back * pose[:3, 2]))
        except CannotDo:
            continue
        yield blend([up, out], checker)
