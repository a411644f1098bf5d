"""Getting at a drawer whose handle has no room for a plain pinch: from aslant, or with closed fingertips."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.spatial import KDTree

from bridge.codes import Code
from bridge.core.executor import Executor
from bridge.core.motions import ContactSearch
from bridge.core.scene import PlanningScene
from bridge.errors import CannotDo
from bridge.geometry import UP, Array, describe, frame_from_axes, norm, rotation_about, shifted, unit
from bridge.motion.collision import CollisionChecker
from bridge.motion.goals import solutions
from bridge.motion.planner import travel_cost
from bridge.motion.shapes import FINGER
from bridge.motion.straight import straight_prefix
from bridge.parameters import DRAWERS, PINCHING
from bridge.perception.cloud import Cloud
from bridge.perception.segmentation import FEWEST_POINTS
from bridge.steps.approaching import Approach, make_approach
from bridge.steps.controls import ARRIVAL, retreat, tips_at
from bridge.steps.handles import look_at
from bridge.steps.pinching import Pinch, PinchPlan, pinching

LEVEL = np.sin(np.radians(15))  # the most that a drawer's way rises
SEARCHES = 4
HALF_WIDTH = 0.15


@dataclass(frozen=True)
class Front:
    """A drawer's handle, or whatever was marked on its front. Metres in base_link."""

    axes: Array  # columns: along the front, up, and out of the drawer
    middle: Array  # of its outermost face, beside the mark
    size: Array  # along the axes
    cloud: Cloud


@dataclass(frozen=True)
class Hold:
    pose: Array  # of the TCP
    opening: float  # 0 for closed fingertips
    cost: float
    press: float = 0.0  # newtons with which they bear down on the handle


class Touch(Pinch):
    """Closed fingertips against a handle."""

    pace = 0.45  # of a slide's speed: they meet an end stop as stiffly as the arm

    def require_grip(self) -> None:
        """They have none, so the cameras must show that the handle came along."""


def facing_of(scene: PlanningScene, position: Array, way: Array) -> Array | None:
    """Out of the drawer that a position is on the front of. None unless a level way runs into a front or out of one."""
    if abs(way[2]) > LEVEL:
        return None
    way = unit(way * (1, 1, 0))
    local = (scene.world.obstacles().points - position) @ frame_from_axes(way, UP)
    beside = local[(np.abs(local[:, 0]) < DRAWERS.front[0]) & (np.abs(local[:, 1]) < DRAWERS.front[1]), 2]
    ahead, behind = (np.sum((side > DRAWERS.thickness) & (side < DRAWERS.depth)) for side in (beside, -beside))
    if max(ahead, behind) < 3 * min(ahead, behind) + FEWEST_POINTS:
        return None
    return -way if ahead > behind else way


def see_front(scene: PlanningScene, position: Array, facing: Array) -> Front:
    axes, cloud = np.column_stack([np.cross(UP, facing), UP, facing]), scene.world.cloud
    local = (cloud.points - position) @ axes
    near = (np.abs(local) < DRAWERS.handle).all(1)
    if near.sum() < FEWEST_POINTS:
        raise CannotDo(Code.NO_OBJECT, f"No camera sees a handle at {describe(position)}. Mark the handle itself.")
    own = near & (local[:, 2] > np.quantile(local[near, 2], 0.98) - DRAWERS.thickness)
    low, high = np.quantile(local[own], (0.02, 0.98), axis=0)
    return Front(axes, position + axes @ (*(low + high)[:2] / 2, high[2]), high - low, cloud[own])


@contextmanager
def holding_drawer(
    executor: Executor, scene: PlanningScene, position: Array, facing: Array, delta: Array, force: float
) -> Iterator[Pinch]:
    """As `pinching`, with a hold that the hand has room for all along `delta`. A wrist camera looks closer first."""
    if delta @ facing > 0:
        look_at(executor, scene, position, facing)
    front = see_front(scene, position, facing)
    hold, approach = _plan(scene, front, delta)
    plan = PinchPlan(approach, front.cloud)
    if hold.opening:
        with pinching(executor, scene, plan, force, gentle=True) as pinch:
            yield pinch
        return
    make_approach(executor, scene, approach, PINCHING.force)
    touch = Touch(executor, scene, plan, force, executor.feel(2 * PINCHING.feeling).mean(0))
    scene.world.forget(_in_the_way(front, scene.world.cloud.points, delta))
    try:
        if hold.press:
            down = shifted(scene.state.tcp_pose(), -3 * DRAWERS.gap * UP)
            if not touch.guarded_move(down, ContactSearch(-UP, hold.press), tool_speed=DRAWERS.landing_speed):
                raise CannotDo(Code.MISSED, "The fingertips did not meet the handle. Look, and mark it again.")
            touch.zero = touch.zero + np.pad(hold.press * UP, (0, 3))  # giving way then keeps up the pressure
        yield touch
    except CannotDo as problem:
        if problem.code != Code.STOPPED:
            retreat(executor, scene)
        raise
    retreat(executor, scene)


def _holds(scene: PlanningScene, front: Front, pulls: bool) -> Iterator[Hold]:
    (along, _, facing), gripper = front.axes.T, scene.gripper
    for pitch, yaw in product(DRAWERS.pitches, DRAWERS.yaws):
        square = frame_from_axes(-facing, along)
        rotation = rotation_about(UP, yaw) @ rotation_about(along, -pitch) @ square
        cost = abs(yaw) + abs(pitch - DRAWERS.best_pitch * (not pulls))
        edge = gripper.pad_breadth / 2 * np.cos(pitch) * UP  # from the fingertips' middle to their upper edge
        if not pulls:
            yield Hold(tips_at(gripper, front.middle + DRAWERS.gap * facing - edge / 2, rotation, 0.0), 0.0, cost)
            continue
        grip = front.middle - DRAWERS.thickness / 2 * facing
        for width, turn in ((front.size[0], 0.0), (front.size[1], np.pi / 2)):
            if width < 1.6 * DRAWERS.handle[0] and (turn == 0 or pitch <= DRAWERS.steepest_pinch):
                turned = rotation @ rotation_about(UP, turn)
                pose = tips_at(gripper, grip + DRAWERS.bite * turned[:, 2], turned, width)
                yield Hold(pose, min(width + DRAWERS.spare, gripper.max_width), cost + 10 * width)
        if pitch > DRAWERS.steepest_pinch and front.size[0] > front.size[1]:
            top = grip + (front.size[1] / 2 + DRAWERS.gap) * UP - gripper.pad_breadth / 4 * facing
            yield Hold(tips_at(gripper, top + edge, rotation, 0.0), 0.0, cost + DRAWERS.dragging, DRAWERS.press)


def _in_the_way(front: Front, points: Array, delta: Array) -> Array:
    """Which points belong to the part of a pushed drawer that goes ahead of the hand, or lie in it."""
    along, up, out = ((points - front.middle) @ front.axes).T
    depth = min(0.0, float(delta @ front.axes[:, 2]) + DRAWERS.thickness)
    return (np.abs(along) < HALF_WIDTH) & (up < DRAWERS.depth) & (out < DRAWERS.gap) & (out > depth) & (depth < 0)


def _plan(scene: PlanningScene, front: Front, delta: Array) -> tuple[Hold, Approach]:
    start, kinematics, ranked = scene.state.joints(), scene.kinematics, []
    seen = scene.world.obstacles().points
    local = (seen - front.middle) @ front.axes
    goes = _in_the_way(front, seen, delta)
    is_handle = np.isfinite(KDTree(front.cloud.points[:, :2]).query(seen[:, :2], distance_upper_bound=DRAWERS.gap)[0])
    is_handle &= local[:, 1] < front.size[1]  # with the sides that are taken to hang from it
    standing, sliding = (
        CollisionChecker(scene.config, scene.volume([0.0], start, empty_hand=True), points, start)
        for points in (seen[~is_handle], seen[~goes & ~is_handle])
    )
    for hold in _holds(scene, front, pulls=bool(delta @ front.axes[:, 2] > 0)):
        hand = scene.volume([hold.opening], start, empty_hand=True)
        there, moving = (checker.with_hand(hand).allowing((FINGER,)) for checker in (standing, sliding))
        moving = moving.padded(DRAWERS.gap)
        for goal in filter(there.is_clear, solutions(kinematics, hold.pose, start)):
            pose = kinematics.pose(goal)
            way_in, problem = straight_prefix(kinematics, goal, shifted(pose, -DRAWERS.standoff * pose[:3, 2]))
            if problem is None and there.is_clear(way_in):
                path = straight_prefix(kinematics, goal, shifted(pose, delta))[0]
                gone = norm(kinematics.pose(path[max(moving.clear_length(path) - 1, 0)])[:3, 3] - pose[:3, 3])
                short = max(0.0, norm(delta) - gone - DRAWERS.gap)
                cost = hold.cost + 0.1 * float(travel_cost(goal - start)) + DRAWERS.shortfall * short
                ranked.append((cost, hold, way_in[::-1]))
    ranked.sort(key=lambda each: each[0])
    searches = 0
    for _, hold, way_in in ranked:
        travelling = scene.checker([scene.state.fingers().width, hold.opening], empty_hand=True)
        if travelling.is_clear(way_in[0]) and (searches := searches + 1) <= SEARCHES:
            with suppress(CannotDo):
                return hold, Approach(scene.plan(travelling, [way_in[0]]), way_in, hold.opening, ARRIVAL, (FINGER,))
    message = f"The hand has no room at the drawer's handle at {describe(front.middle)}, from any side."
    raise CannotDo(Code.COLLISION, f"{message} Move what stands before it.")
