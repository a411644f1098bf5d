"""Seeing a door's handle, and choosing a pinch on it with which the arm can go all the way round the hinge."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from heapq import heapify, heappop, heappush
from itertools import count, product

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
from bridge.perception.segmentation import FEWEST_POINTS, cluster_sizes, clusters
from bridge.steps.controls import approach_to, tips_at
from bridge.steps.guiding import Arc
from bridge.steps.moving import free_path, travel
from bridge.steps.pinching import PinchPlan
from bridge.steps.routing import through_poses

ARC_STEP = 0.25  # radians between the poses at which a swing is tried
OFF_THE_PANEL = 0.004  # metres from which points are the handle's
HANDLE_RADIUS = 0.035
HANDLE_REACH = 0.09  # metres from the mark within which a bar is followed
SKIRT_SPACING = 0.004
SEARCHES = 40
ROOMY = 0.03  # metres wider than a handle that the fingers come in, if they can: its far side is unseen
DEEPEST = 0.014  # metres below its top, at which the pads' middle may meet a thick handle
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
        distances, heights = np.linalg.norm(cloud.points - position, axis=1), panel.heights(cloud.points)
        least = np.maximum(OFF_THE_PANEL, 0.7 * cloud.tolerances)
        # Further off, a small error in the normal lifts the door itself as much.
        least[distances > HANDLE_RADIUS] += 2 * OFF_THE_PANEL
        rows = np.flatnonzero((distances < HANDLE_REACH) & (heights > least))
        labels, distances, heights = clusters(cloud.points[rows]), distances[rows], heights[rows]
        if (close := (cluster_sizes(labels) >= FEWEST_POINTS / 2) & (distances < HANDLE_RADIUS)).sum() >= FEWEST_POINTS:
            own = labels == labels[close][np.argmin(distances[close])]
            return Handle(position, cloud[rows[own & (heights < heights[own & close].max() + OFF_THE_PANEL)]], panel)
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
    if facing is None:  # a door that they see edge on faces away from the bulk behind its handle
        offsets = position - scene.world.cloud.points
        bulk = offsets[np.linalg.norm(offsets, axis=1) < 2 * SWINGING.panel_radius].sum(0) * (1, 1, 0)
        sides += [unit(bulk)] if norm(bulk) > 0 else []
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


def share_within_reach(checker: CollisionChecker, joints: Array, arc: Arc, angle: float, leaving: float = 0.0) -> float:
    """How much of `angle` radians along an arc the arm can go from these joints, with the hand turning too.

    It is all of it only if the hand can then withdraw by `leaving` metres.
    """
    pose, count = checker.kinematics.pose(joints), int(abs(angle) / ARC_STEP) + 1
    poses = [arc.motion(each) @ pose for each in np.linspace(0, angle, count + 1)[1:]]
    poses += [shifted(poses[-1], -leaving * poses[-1][:3, 2])] * (leaving > 0)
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
    start, standing = scene.state.joints(), scene.checker(empty_hand=True)
    with_opening = cache(lambda opening: standing.with_hand(scene.volume([opening], start, empty_hand=True)))
    # Best first. Each check of a pinch is dearer than the last and only adds to its cost, so it waits until that leads.
    order, searches = count(), 0
    pinches = _pinches(scene, handle, arcs[0].axis)
    heap = [(cost, next(order), "drawn", pose, opening) for pose, opening, cost in pinches]
    heapify(heap)
    while heap and searches < SEARCHES:
        cost, _, stage, goal, opening = heappop(heap)
        if stage == "drawn":
            for joints in filter(with_opening(opening).is_clear, solutions(scene.kinematics, goal, start)):
                effort = 0.03 * float(travel_cost(joints - start))
                heappush(heap, (cost + effort, next(order), "clear", joints, opening))
        elif stage == "clear":
            shares = [share_within_reach(swinging, goal, arc, angle, PINCHING.standoff) for arc in arcs]
            shortfalls = [(1.5 - share) * (share < 1) for share in shares]
            heappush(heap, (cost + shortfalls[0] + 0.2 * sum(shortfalls[1:]), next(order), "swung", goal, opening))
        else:
            searches += 1
            with suppress(CannotDo):
                return PinchPlan(approach_to(scene, [goal], opening), handle.cloud)
    where = f"The fingers cannot get to the handle at {describe(handle.position)}"
    if norm(handle.position) > scene.kinematics.reach[1]:
        raise CannotDo(Code.UNREACHABLE, f"{where}: it is beyond the arm's reach.")
    raise CannotDo(Code.COLLISION, f"{where}: it is too wide, or there is no room for the hand beside it.")


def _pinches(scene: PlanningScene, handle: Handle, hinge: Array) -> Iterator[tuple[Array, float, float]]:
    """TCP poses, each with its opening and a cost. The jaw lies in the door's plane."""
    normal, gripper = handle.panel.normal, scene.gripper
    for jaw, oblique in _jaws(handle, hinge):
        axes = frame_from_axes(normal, jaw)
        local = (handle.cloud.points - handle.panel.foot) @ axes
        for lean in (*SWINGING.leans, *np.negative(SWINGING.leans[1:])):
            approach = rotation_about(jaw, lean) @ -normal
            rotation = frame_from_axes(approach, jaw)
            turning = 0.1 * (1 + approach[2]) + 0.05 * abs(lean) + TWISTING * (1 - abs(jaw @ hinge)) + oblique
            for top, width, thickness in _holds(local, float(approach @ axes[:, 1]), gripper.pad_breadth):
                if width + PINCHING.clearances[-1] > gripper.max_width:
                    continue
                for depth, past, clearance, cost in _fits(top[2], thickness, abs(lean), gripper.pad_breadth):
                    tips = handle.panel.foot + axes @ top - depth * normal + past * approach
                    opening = min(round(width + clearance, 3), gripper.max_width)
                    cost += turning + 2 * width + abs(top[1]) + 8 * (ROOMY - opening + width)
                    yield tips_at(gripper, tips, rotation, width), opening, cost


def _jaws(handle: Handle, hinge: Array) -> list[tuple[Array, float]]:
    """Across a bar and along it, or any way round a knob, each with a cost."""
    normal, points = handle.panel.normal, handle.cloud.points
    sides = frame_from_axes(normal, hinge)[:, :2]
    spreads, axes = np.linalg.eigh(np.cov((points @ sides).T))
    if spreads[1] < 3 * spreads[0]:  # which may be square
        return [(rotation_about(normal, turn * np.pi / 4) @ sides[:, 0], 0.3 * (turn % 2)) for turn in range(4)]
    if np.abs(axes[:, 0]).max() < np.cos(np.radians(15)):
        sides = sides @ axes
    return [(side, 0.0) for side in sides.T]


def _holds(local: Array, along: float, breadth: float) -> Iterator[tuple[Array, float, float]]:
    """Where pads of this breadth may take a handle: the middle of its top there, its width, and its thickness.

    The points are counted from the handle's foot, with x along the jaw and z out of the door. Fingers that lean
    `along` a bar have room only at the end that they come from.
    """
    first, last = np.quantile(local[:, 1], (0.02, 0.98))
    places = [(first + last) / 2]
    if last - first > 1.5 * breadth:
        ends = first + breadth / 2, last - breadth / 2
        places = [np.clip(0.0, *ends)]
        if abs(along) > 0.1 and abs((end := ends[int(along < 0)]) - places[0]) > OFF_THE_PANEL:
            places.append(end)
    for place in places:
        if len(strip := local[np.abs(local[:, 1] - place) < breadth]) >= FEWEST_POINTS:
            low, high = np.quantile(strip, (0.02, 0.98), axis=0)
            width = float(high[0] - low[0])
            yield np.array([(low[0] + high[0]) / 2, place, high[2]]), width, min(width, float(last - first))


def _fits(proud: float, thickness: float, lean: float, breadth: float) -> Iterator[tuple[float, float, float, float]]:
    """In metres: how far below its top the pads take a handle, how far past that their tips go, and their clearance.

    A ball that is taken above its middle is squeezed out, so a shallower grip has a cost, which comes last.
    """
    (bite, short_bite), (clearance, tight) = PINCHING.bites, PINCHING.clearances
    shallow = min(0.6 * bite, proud / 2) if lean < np.pi / 3 else min(breadth / 4, proud / 4)
    deep = min(thickness / 2, DEEPEST)
    # The pads reach further as they close, which the check of the open hand does not show.
    has_room = proud - deep - 0.6 * bite * np.cos(lean) - breadth / 2 * np.sin(lean) > OFF_THE_PANEL / 2
    depths = [(shallow, 25 * max(0.0, deep - shallow))] + [(deep, 0.0)] * bool(has_room and deep > shallow)
    for (depth, cost), room in product(depths, (ROOMY, clearance)):
        yield depth, 0.6 * bite, room, cost
    yield min(shallow, 0.6 * short_bite), 0.6 * short_bite, tight, depths[0][1] + 0.15
