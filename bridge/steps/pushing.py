"""Pushing an object in straight strokes with two fingertips, and looking where each has left it."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import cv2
import numpy as np

from bridge.codes import Code
from bridge.core.executor import Executor
from bridge.core.motions import AllowedCollisions, ContactSearch
from bridge.core.scene import PlanningScene
from bridge.errors import CannotDo
from bridge.geometry import UP, Array, describe, frame_from_axes, make_pose, norm, shifted, unit
from bridge.grasping.attached import outline_middle
from bridge.motion.collision import CollisionChecker
from bridge.motion.goals import solutions, turned_towards
from bridge.motion.shapes import FINGER
from bridge.motion.straight import straight_path
from bridge.motion.timing import SpeedZone
from bridge.parameters import PINCHING, PUSHING
from bridge.perception.cloud import Cloud
from bridge.perception.segmentation import segment
from bridge.steps.approaching import Approach, make_approach
from bridge.steps.moving import clear_line, execute, free_path, travel

ARRIVAL = SpeedZone(length=0.02, speed=0.1)
OWN = 0.006  # metres from its points within which others are the object's too
IN_THE_WAY = 12  # points of other objects that block a stroke
STEEPEST_SIDE = 0.7  # the tangent of the angle by which the jaw may turn to meet a slanting side
SKIRT_SPACING = 0.004
GROWN = 1.4  # times its outline's area, from which a segment has taken in a neighbour


@dataclass(frozen=True)
class Puck:
    """The pushed object as last seen. Metres in base_link."""

    cloud: Cloud
    floor: float

    @property
    def middle(self) -> Array:
        return np.array([*outline_middle(self.cloud.points), self.floor])

    @property
    def height(self) -> float:
        return float(np.quantile(self.cloud.points[:, 2], 0.98)) - self.floor

    @property
    def is_coarse(self) -> bool:
        return bool(np.median(self.cloud.tolerances) > PUSHING.coarse)

    @property
    def area(self) -> float:
        return cv2.contourArea(_hull(self.cloud.points[:, :2] * 1000)) / 1e6


@dataclass(frozen=True)
class Stroke:
    approach: Approach
    path: Array  # joints
    shift: Array  # that it should give the object


def find_puck(scene: PlanningScene, position: Array, colour: Array) -> Puck:
    for by_colour in (None, colour):
        part = segment(scene.world, position, by_colour)
        if part is not None and not (whole := part.larger or part).is_fixture_sized:
            return Puck(whole.cloud, whole.floor)
    raise CannotDo(Code.NO_OBJECT, f"No loose object is seen at {describe(position)}. Mark the object itself.")


def require_free_lane(scene: PlanningScene, puck: Puck, goal: Array) -> None:
    """Refuse if the object would run into something on the straight way to a position."""
    if not all(np.less(scene.config.workspace.low[:2], goal[:2]) & np.less(goal[:2], scene.config.workspace.high[:2])):
        raise CannotDo(Code.OUT_OF_BOUNDS, f"{describe(goal[:2])} is outside the workspace.")
    if not scene.kinematics.reach[0] / 2 < norm(goal[:2]) < scene.kinematics.reach[1] + np.sqrt(puck.area):
        raise CannotDo(Code.UNREACHABLE, f"The arm cannot push anything to {describe(goal[:2])}.")
    own, others = puck.cloud.points[:, :2], scene.world.cloud[~_own(scene, puck)]
    heights = others.points[:, 2] - puck.floor
    others = others[(heights > others.tolerances) & (heights < puck.height)]
    lane = _hull(np.vstack([own, own + (goal - puck.middle)[:2]]) * 1000)
    near = others[np.linalg.norm(others.points - (goal + puck.middle) / 2, axis=1) < np.ptp(lane, axis=0).max() / 1000]
    depths = np.array([cv2.pointPolygonTest(lane, tuple(point[:2] * 1000), True) for point in near.points]) / 1000
    if len(inside := near.points[depths > near.tolerances]) >= IN_THE_WAY:
        first = inside[np.argmin(np.linalg.norm(inside - puck.middle, axis=1))]
        message = f"On the straight way to {describe(goal[:2])} the object would hit something at {describe(first)}."
        raise CannotDo(Code.COLLISION, f"{message} Move that, or push round it in two calls.")


def plan_stroke(scene: PlanningScene, puck: Puck, goal: Array) -> Stroke:
    shift = (goal - puck.middle) * (1, 1, 0)
    shift /= np.ceil(norm(shift) / PUSHING.longest_stroke)
    start, way, others = scene.state.joints(), unit(shift), scene.world.cloud.points[~_own(scene, puck)]
    others = others[others[:, 2] > puck.floor + PUSHING.heights[0]]
    standing, problem = scene.checker(support=puck.floor, empty_hand=True), None
    for run_up, (touching, opening) in product(PUSHING.run_ups, _touches(scene, puck, way)):
        robot = scene.volume([opening], start, empty_hand=True)
        beside, passing = standing.with_hand(robot), CollisionChecker(scene.config, robot, others, start)
        for joints in solutions(scene.kinematics, shifted(touching, -run_up * way), start)[:2]:
            try:
                pose = scene.kinematics.pose(joints)
                down = straight_path(scene.kinematics, joints, shifted(pose, (puck.height + 0.02) * UP))[::-1]
                nearer = straight_path(scene.kinematics, joints, shifted(pose, PUSHING.berth * way))[-1]
                nearer = straight_path(
                    scene.kinematics, nearer, shifted(scene.kinematics.pose(nearer), puck.height * UP)
                )
                path = straight_path(scene.kinematics, joints, shifted(pose, run_up * way + shift))
                beside.require_clear(down, "Behind the object")
                beside.require_clear(nearer, "Behind the object")
                passing.require_clear(path, "As it pushes,")
                touch = straight_path(scene.kinematics, joints, shifted(pose, run_up * way))
                beside.allowing((FINGER,)).require_clear(touch, "Before the fingertips touch the object,")
                there = scene.plan(scene.checker([scene.state.fingers().width, opening], empty_hand=True), [down[0]])
                return Stroke(Approach(there, down, opening, ARRIVAL, support=puck.floor), path, shift)
            except CannotDo as error:
                problem = problem or error
    if problem is None:
        raise CannotDo(Code.UNREACHABLE, f"The arm cannot get behind the object at {describe(puck.middle)}.")
    cause = str(problem).partition(", with the tool")[0].rstrip(".")
    raise CannotDo(problem.code, f"The hand cannot push the object that way. {cause}.")


def make_stroke(executor: Executor, scene: PlanningScene, puck: Puck, stroke: Stroke, force: float) -> float:
    """Returns the share of the stroke that was done before `force` newtons were met."""
    make_approach(executor, scene, stroke.approach, PINCHING.force)
    executor.enter("push")
    scene.world.forget(_own(scene, puck))
    way, goal = unit(stroke.shift), scene.kinematics.pose(stroke.path[-1])
    pushing = AllowedCollisions((FINGER,), support=puck.floor)
    end = SpeedZone(PUSHING.run_ups[0], PUSHING.speed / 3)  # or a slippery object would slide on
    execute(
        executor,
        scene,
        scene.motion(stroke.path, pushing, ContactSearch(way, force), tool_speed=PUSHING.speed, end=end),
    )
    executor.enter("withdraw")
    tcp = scene.state.tcp_pose()
    share = max(0.0, 1 - norm(goal[:3, 3] - tcp[:3, 3]) / norm(stroke.shift))
    back = shifted(tcp, -PUSHING.run_ups[0] * way)
    for pose in (back, shifted(back, (puck.height + 0.03) * UP)):
        travel(executor, scene, clear_line(scene, pose, pushing), pushing)
    scene.world.assume(puck.cloud.moved(make_pose(None, share * stroke.shift)))
    return share


def look_down_on(executor: Executor, scene: PlanningScene, puck: Puck, position: Array) -> None:
    """From above a position, where the hand hides least from the fixed cameras and its own sees the outline."""
    executor.enter("look")
    rotation, checker = turned_towards(scene.state.tcp_pose()[:3, :3], -UP), scene.checker()
    try:
        path = free_path(scene, checker, make_pose(rotation, position + (puck.height + PUSHING.looking_distance) * UP))
    except CannotDo:
        return
    travel(executor, scene, path)


def see_again(scene: PlanningScene, first: Puck, expected: Puck) -> Puck:
    """Only what the cameras see now counts: where it should be is no evidence of where it is."""
    scene.world.forget(_own(scene, expected))
    scene.look()
    cloud, radius = scene.world.latest, np.sqrt(first.area)
    top = cloud[cloud.points[:, 2] > first.floor + min(first.height / 2, 0.02)]
    distances = np.linalg.norm(top.points - (expected.middle + first.height * UP), axis=1)
    if distances.min(initial=np.inf) < radius + first.height:
        nearest = int(np.argmin(distances))
        for colour in (None, np.median(first.cloud.colours, axis=0)):
            part = segment(scene.world, top.points[nearest], colour)
            if part is None or (puck := Puck((part.larger or part).cloud, first.floor)).area > GROWN * first.area:
                continue
            if abs(puck.height - first.height) > PUSHING.tipped:
                raise CannotDo(Code.DISPLACED, f"The object tipped over or rode up at {describe(puck.middle)}. Look.")
            if puck.area > PUSHING.whole * first.area:
                return puck
    message = f"The cameras do not see the whole object, as it was, near {describe(expected.middle)}."
    raise CannotDo(Code.UNCONFIRMED, f"{message} It may be hidden, or have rolled or tipped. Look for it.")


def _touches(scene: PlanningScene, puck: Puck, way: Array) -> Iterator[tuple[Array, float]]:
    """TCP poses and openings at which both fingertips touch the outline, one on each side of its middle."""
    gripper, axes = scene.gripper, np.column_stack([way, np.cross(UP, way)])
    height = float(np.clip(puck.height / 3, *PUSHING.heights))
    # Its back may be hidden, and is then taken to hang straight down from its top.
    points = np.vstack([puck.cloud.points, scene.world.skirt(puck.cloud.points, SKIRT_SPACING, puck.floor)])
    low = points[points[:, 2] < puck.floor + height + 0.015]
    outline = _hull(((low if len(low) >= IN_THE_WAY else points) - puck.middle) @ axes * 1000)[:, 0] / 1000
    noise = 0.25 * float(np.median(puck.cloud.tolerances))  # by which it widens an outline
    half = min(-outline[:, 1].min(), outline[:, 1].max())
    for share, lean in product((PUSHING.spread, PUSHING.spread / 2), PUSHING.leans):
        offset = float(np.clip(share * half, gripper.pad_thickness / 2, gripper.max_width * 0.4))
        edges = offset + np.array([-0.5, 0.5]) * gripper.pad_thickness
        left, right = (min(_back_at(outline, side * edge) for edge in edges) + noise for side in (1, -1))
        slant = float(np.clip((left - right) / (2 * offset), -STEEPEST_SIDE, STEEPEST_SIDE))
        jaw = unit(axes @ (slant, 1))
        forward, opening = np.cross(jaw, UP), max(0.0, 2 * offset * np.hypot(slant, 1) - gripper.pad_thickness)
        opening = min(opening, gripper.max_width)
        approach = np.sin(lean) * forward - np.cos(lean) * UP
        leading = np.cos(lean) * forward + np.sin(lean) * UP
        edge = puck.middle + (min(left, right) + abs(slant) * offset) * way
        edge += (height + gripper.pad_breadth * np.sin(lean)) * UP
        tcp = edge - gripper.pad_breadth / 2 * leading - (gripper.pad_tip + gripper.reach(opening)) * approach
        if lean == 0:  # a tall object meets the knuckles first
            low_parts = [part for part in gripper.finger if height + gripper.pad_tip - part.along[1] < puck.height]
            tcp -= (max(part.half_breadth for part in (gripper.pad, *low_parts)) - gripper.pad.half_breadth) * forward
        yield make_pose(frame_from_axes(approach, jaw), tcp), opening


def _back_at(outline: Array, across: float) -> float:
    """How far along the way a convex outline begins, on a line that is `across` metres to the left."""
    first, second = outline, np.roll(outline, 1, axis=0)
    crossing = (first[:, 1] - across) * (second[:, 1] - across) < 0
    if not crossing.any():
        return 0.0
    first, second = first[crossing], second[crossing]
    return float((first[:, 0] + (across - first[:, 1]) * (second - first)[:, 0] / (second - first)[:, 1]).min())


def _hull(points: Array) -> Array:
    return cv2.convexHull(points.astype(np.float32))


def _own(scene: PlanningScene, puck: Puck) -> Array:
    """Which of the world's points lie within its outline, or as near to that as their noise may put them."""
    cloud, outline = scene.world.cloud, _hull(puck.cloud.points[:, :2])[:, 0]
    edges = np.roll(outline, -1, axis=0) - outline
    normals = edges[:, ::-1] * (1, -1) / np.maximum(np.linalg.norm(edges, axis=1, keepdims=True), 1e-9)
    outside = (cloud.points[:, :2] @ normals.T - (outline * normals).sum(1)).max(1)
    heights, margins = cloud.points[:, 2] - puck.floor, np.maximum(OWN, cloud.tolerances)
    return (outside < margins) & (heights > 0) & (heights < puck.height + 2 * margins)
