"""Seeing a door's handle, and choosing a pinch on it with which the arm can go all the way round the hinge."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from heapq import heappop, heappush
from itertools import product

import numpy as np

from bridge.codes import Code
from bridge.core.executor import Executor
from bridge.core.scene import PlanningScene
from bridge.errors import CannotDo
from bridge.geometry import UP, Array, describe, frame_from_axes, make_pose, norm, rotation_about, shifted, unit
from bridge.motion.collision import CollisionChecker
from bridge.motion.goals import solutions, turned_towards
from bridge.motion.planner import travel_cost
from bridge.parameters import PINCHING, SWINGING
from bridge.perception.cloud import Cloud
from bridge.perception.panels import Panel, find_panel
from bridge.perception.segmentation import FEWEST_POINTS, clusters
from bridge.steps.controls import approach_to, tips_at
from bridge.steps.guiding import Arc
from bridge.steps.moving import free_path, travel
from bridge.steps.pinching import PinchPlan
from bridge.steps.routing import through_poses

ARC_STEP = 0.25  # radians between the poses at which a swing is tried
OFF_THE_PANEL = 0.004  # metres from which points are the handle's
HANDLE_RADIUS = 0.035
SKIRT_SPACING = 0.004
SEARCHES = 40
TWISTING = 0.05  # the cost of a grip that a door's turning prises open, against 1 for a swing that is all out of reach


@dataclass(frozen=True)
class Handle:
    position: Array  # on it, in metres in base_link
    cloud: Cloud
    panel: Panel


def see_panel(scene: PlanningScene, position: Array, facing: Array | None = None, within: float = 0.5) -> Panel | None:
    """A door that every camera sees edge on is taken to hang straight down from its edge."""
    world = scene.world
    near = world.cloud.points[np.linalg.norm(world.cloud.points - position, axis=1) < 3 * SWINGING.panel_radius]
    seen = find_panel(near, position, facing, within)
    return seen or find_panel(np.vstack([near, world.skirt(near, SKIRT_SPACING)]), position, facing, within)


def see_handle(scene: PlanningScene, position: Array, facing: Array | None = None) -> Handle:
    cloud = scene.world.cloud
    if (panel := see_panel(scene, position, facing)) is not None:
        near = cloud[np.linalg.norm(cloud.points - position, axis=1) < HANDLE_RADIUS]
        near = near[panel.heights(near.points) > np.maximum(OFF_THE_PANEL, 0.7 * near.tolerances)]
        labels = clusters(near.points)
        if (labels >= 0).sum() >= FEWEST_POINTS:
            distances = np.where(labels >= 0, np.linalg.norm(near.points - position, axis=1), np.inf)
            return Handle(position, near[labels == labels[np.argmin(distances)]], panel)
    message = f"Nothing at {describe(position)} stands out from a door or a lid. Mark the handle itself."
    raise CannotDo(Code.NO_OBJECT, message)


def find_handle(executor: Executor, scene: PlanningScene, position: Array) -> Handle:
    """At a position in base_link. A camera on the wrist looks closer, if there is one and it can get there."""
    cloud, facing = scene.world.cloud.points, None
    try:
        facing = see_handle(scene, position).panel.normal
    except CannotDo:  # from afar, a small handle is lost in the noise
        if np.sum(np.linalg.norm(cloud - position, axis=1) < HANDLE_RADIUS) < FEWEST_POINTS:
            raise
    look_at(executor, scene, position, facing)
    return see_handle(scene, position, facing)


def look_at(
    executor: Executor, scene: PlanningScene, position: Array, facing: Array | None, rises: Sequence[float] = (0.7, 1.5)
) -> bool:
    """With a camera on the wrist, from the first of these slopes above `facing` that it can get to. False if none."""
    if not any(camera.mount == "flange" for camera in scene.config.cameras.values()):
        return False
    checker, now = scene.checker(), scene.state.tcp_pose()[:3, :3]
    eyes = [view.eye for view in scene.views if view.sees_surface_at(position[None])[0]]
    sides = [unit(eye - position) for eye in eyes] if facing is None else [facing]
    for side, rise in product(sides, rises):
        approach = -unit(side + rise * UP)
        try:
            pose = make_pose(turned_towards(now, approach), position - SWINGING.looking_distance * approach)
            path = free_path(scene, checker, pose)
        except CannotDo:
            continue
        executor.enter("look")
        travel(executor, scene, path)
        scene.look()
        return True
    return False


def share_within_reach(checker: CollisionChecker, joints: Array, arc: Arc, angle: float) -> float:
    """How much of `angle` radians along an arc the arm can go from these joints, with the hand turning too."""
    pose, count = checker.kinematics.pose(joints), int(abs(angle) / ARC_STEP) + 1
    poses = [arc.motion(each) @ pose for each in np.linspace(0, angle, count + 1)[1:]]
    path, problem = through_poses(checker.kinematics, joints, poses)
    clear = checker.clear_length(path)
    if problem is None and clear == len(path):
        return 1.0
    gone = norm(checker.kinematics.pose(path[max(clear - 1, 0)])[:3, :3] - pose[:3, :3]) / np.sqrt(8)
    return min(0.99, float(2 * np.arcsin(min(gone, 1.0)) / abs(angle)))


def plan_grip(
    scene: PlanningScene, handle: Handle, arcs: Sequence[Arc], angle: float, swinging: CollisionChecker
) -> PinchPlan:
    """The best pinch for a swing along the first arc, which should do for the others too."""
    start, ranked = scene.state.joints(), []
    standing = scene.checker(empty_hand=True)
    for pose, opening, cost in _pinches(scene, handle, arcs[0].axis):
        there = standing.with_hand(scene.volume([opening], start, empty_hand=True))
        for goal in filter(there.is_clear, solutions(scene.kinematics, pose, start)):
            ranked.append((cost + 0.03 * float(travel_cost(goal - start)), goal, opening))
    # Best first. Trying a swing is dear and only adds to a cost, so it waits until that pinch leads.
    heap, searches = sorted((cost, index, False) for index, (cost, _, _) in enumerate(ranked)), 0
    while heap and searches < SEARCHES:
        cost, index, was_tried = heappop(heap)
        _, goal, opening = ranked[index]
        if was_tried:
            searches += 1
            with suppress(CannotDo):
                return PinchPlan(approach_to(scene, [goal], opening), handle.cloud)
        else:
            shares = [share_within_reach(swinging, goal, arc, angle) for arc in arcs]
            shortfalls = [(1.5 - share) * (share < 1) for share in shares]
            heappush(heap, (cost + shortfalls[0] + 0.2 * sum(shortfalls[1:]), index, True))
    where = f"The fingers cannot get to the handle at {describe(handle.position)}"
    if norm(handle.position) > scene.kinematics.reach[1]:
        raise CannotDo(Code.UNREACHABLE, f"{where}: it is beyond the arm's reach.")
    raise CannotDo(Code.COLLISION, f"{where}: it is too wide, or there is no room for the hand beside it.")


def _pinches(scene: PlanningScene, handle: Handle, hinge: Array) -> Iterator[tuple[Array, float, float]]:
    """TCP poses, each with its opening and a cost. The jaw lies in the door's plane, along a side of the handle."""
    normal, points, gripper = handle.panel.normal, handle.cloud.points, scene.gripper
    sides = frame_from_axes(normal, hinge)[:, :2]
    spreads, axes = np.linalg.eigh(np.cov((points @ sides).T))
    narrow = sides @ axes[:, 0]
    if spreads[1] > 3 * spreads[0] and np.abs(narrow @ sides).max() < np.cos(np.radians(15)):
        sides = frame_from_axes(normal, narrow)[:, :2]
    for jaw, across in (sides.T, sides.T[::-1]):
        local = points @ np.column_stack([jaw, across, normal])
        low, high = np.quantile(local, (0.02, 0.98), axis=0)
        width, middle = float(high[0] - low[0]), (low + high) / 2
        if high[1] - low[1] > 1.5 * HANDLE_RADIUS:  # a bar, which may go on
            middle[1] = handle.position @ across
        if width > 1.5 * HANDLE_RADIUS:
            continue
        proud = high[2] - handle.panel.foot @ normal
        for lean in (*SWINGING.leans, *np.negative(SWINGING.leans[1:])):
            approach = rotation_about(jaw, lean) @ -normal
            for rank, (bite, clearance) in enumerate(zip(PINCHING.bites, PINCHING.clearances, strict=True)):
                depth = min(0.6 * bite, proud / 2) if abs(lean) < np.pi / 3 else min(gripper.pad_breadth / 4, proud / 4)
                grip = middle[0] * jaw + middle[1] * across + (high[2] - depth) * normal
                pose = tips_at(gripper, grip, frame_from_axes(approach, jaw), width)
                cost = 0.2 * rank + 0.1 * (1 + approach[2]) + 0.05 * abs(lean) + 2 * width
                twisting = TWISTING * (1 - abs(jaw @ hinge))
                if width + clearance <= gripper.max_width:
                    yield shifted(pose, 0.6 * bite * approach), width + clearance, cost + twisting
