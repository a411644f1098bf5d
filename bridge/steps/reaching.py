"""Choosing a grip on a marked object that the whole arm can reach, looking closer first when unsure."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.spatial import KDTree

from bridge.codes import Code
from bridge.contract.base import Vector
from bridge.core.evidence import Mark
from bridge.core.executor import Executor
from bridge.core.motions import HAND
from bridge.core.scene import PlanningScene
from bridge.core.state import FingerCommand
from bridge.errors import CannotDo
from bridge.geometry import UP, Array, describe, frame_from_axes, make_pose, norm, rotation_about, shifted, unit
from bridge.grasping.resting import load_on
from bridge.grasping.room import GraspCandidate, with_room
from bridge.grasping.sampling import FAIR_COST, GOOD_COST, GraspQuery, GraspSampler, sampler_of
from bridge.motion.goals import HALF_TURN, turned_towards
from bridge.motion.planner import travel_cost
from bridge.motion.straight import straight_path
from bridge.motion.timing import SpeedZone
from bridge.parameters import HOLDING, LIFTING
from bridge.perception.segmentation import FEWEST_POINTS, Part, Segmenter, segmenter_of
from bridge.perception.world import World
from bridge.steps.approaching import Approach
from bridge.steps.moving import execute, free_path
from bridge.steps.refusing import NoGrasp, Search, explain, may_be_two

STANDOFF = 0.04  # metres between the fingertips and the object where the straight approach begins
APPROACH = SpeedZone(length=0.05, speed=0.3)
# Slow fingers that brush an object about as wide as the hand nudge it to their middle. Metres to spare, and of width.
SNUG_APPROACH, SNUG, WIDE = SpeedZone(length=0.05, speed=0.08), 0.014, 0.06
MAX_APPROACHES, MAX_SEARCHES, MAX_PLANS = 200, 4, 8  # the first two are for each round, and the last for all
PENALTY_COST = 0.15  # what each radian of penalty, as for turning the wrist over, adds to a grasp's cost
JAMMED_COST = 1.0  # for a grip as tight as one that failed
LOW_CAMERA_COST, LOW_CAMERA = 0.6, 0.065  # metres above the floor, which leave no room to set the object down
ARM_ROOM = 0.005
COARSE = 0.0042  # metres: points less exact than this leave a tight or small grip in doubt
LOOKING_DISTANCE, SIDE_DISTANCE = 0.1, 0.16
FROM_THE_SIDE = unit((2, 0, -1))
NUDGED, MOST = 0.015, 0.8  # metres that an object may be from where it was put back; and a share of its points
OTHER_THINGS = 2.5  # times as many points as the last hypothesis had, which may take in its neighbours


@dataclass(frozen=True)
class Target:
    """What to grasp, and what earlier attempts have taught."""

    mark: Mark
    approach: Vector | None
    jaw: Vector | None
    tried: list[GraspCandidate] = field(default_factory=list)
    neighbours: list[Array] = field(default_factory=list)  # points that proved to be other objects'
    jammed: list[float] = field(default_factory=list)  # widths of tight grips at which the hand met it
    centres: list[Array] = field(default_factory=list)  # where its weight was felt to act, (x, y)
    bodies: list[Array] = field(default_factory=list)  # points that proved to be its own, as they moved with it
    segmenter: Segmenter | None = None  # in place of the cell's
    sampler: GraspSampler | None = None


@dataclass(frozen=True)
class Reach:
    """A checked way to a grip."""

    part: Part
    grip: GraspCandidate
    approach: Approach

    @property
    def doubtful(self) -> bool:
        error = float(np.median(self.part.cloud.tolerances))
        slight = min(self.grip.overlap, self.grip.width) < 3 * error or len(self.part.cloud) < 80
        # From the side, the outline that matters is one that no camera has looked along yet.
        slight |= self.grip.pose[2, 2] > -0.9
        return error > COARSE / 2 and (
            slight or self.part.larger is not None or self.grip.clearance < error or self.grip.cost > GOOD_COST
        )


def choose_grasp(executor: Executor, scene: PlanningScene, target: Target) -> Reach:
    """Raises with the cause if there is none. It moves the arm only to look closer, and only if that may help."""
    try:
        reach = plan_grasp(executor, scene, target)
    except NoGrasp as problem:
        if not problem.worth_a_look or not look_closer(executor, scene, _viewpoints(scene, target.mark)):
            raise
        return plan_grasp(executor, scene, target)
    if reach.doubtful:
        pose = scene.kinematics.pose(reach.approach.straight[-1])
        back = [shifted(pose, -length * pose[:3, 2]) for length in (LOOKING_DISTANCE, reach.grip.overlap + STANDOFF)]
        if look_closer(executor, scene, iter(back), reach.grip.opening):
            return plan_grasp(executor, scene, target)
    return reach


def plan_grasp(executor: Executor, scene: PlanningScene, target: Target) -> Reach:
    """The best grasp that the arm can reach, by what has been seen so far. Moves nothing."""
    executor.enter("perceive")
    searches: list[Search] = []
    for search, grips in _candidates(executor, scene, target, searches):
        if (reach := _first_reachable(scene, search, grips)) is not None:
            return reach
        if sum(each.plans for each in searches) >= MAX_PLANS:
            break
    raise explain(scene, target.mark, searches)


def _candidates(
    executor: Executor, scene: PlanningScene, target: Target, searches: list[Search]
) -> Iterator[tuple[Search, list[GraspCandidate]]]:
    """Each hypothesis is added to `searches`. Its poor grasps wait until those like it have offered no fair one."""
    world, mark = scene.world, target.mark
    waiting: list[Search] = []

    def poor() -> Iterator[tuple[Search, list[GraspCandidate]]]:
        while waiting:
            search = waiting.pop(0)
            yield search, _grasps_up_to(np.inf, scene, target, search)

    parts = (target.segmenter or segmenter_of(scene.config))(world, mark.position, mark.colour, target.neighbours)
    for part in _whole_first(parts, target.bodies[-1], world) if target.bodies else parts:
        if not searches and (load := load_on(part, world.cloud)) is not None:
            message = f"Something rests on the object at {describe(mark.position)}: it lies across it at "
            raise NoGrasp(Code.BLOCKED, f"{message}{describe(load)}. Take that off first.", worth_a_look=False)
        if searches:
            growth = len(part.cloud) / len(searches[-1].part.cloud)
            if part.parted_at is not None or not 1 < growth < OTHER_THINGS:
                yield from poor()
            if part.parted_at is not None and target.jaw is not None:
                raise may_be_two(mark, part.parted_at)
        searches.append(search := Search(part))
        waiting.append(search)
        centre = target.centres[-1] if target.centres else None
        query = GraspQuery(part, world, scene.gripper, mark.position, target.approach, target.jaw, centre)
        for samples in (target.sampler or sampler_of(scene.config))(query):
            executor.raise_if_stopped()
            search.samples.append(samples)
            for limit in (GOOD_COST, FAIR_COST)[: len(search.samples)]:
                yield search, _grasps_up_to(limit, scene, target, search)
        yield search, _grasps_up_to(FAIR_COST, scene, target, search)
    yield from poor()


def _whole_first(parts: Iterable[Part], body: Array, world: World) -> Iterator[Part]:
    """Hypotheses that leave out much of what an earlier lift has moved come last, after all that is seen of that."""
    pieces = []
    for part in parts:
        if np.isfinite(KDTree(part.cloud.points).query(body, distance_upper_bound=NUDGED)[0]).mean() > MOST:
            yield part
        else:
            pieces.append(part)
    own = world.cloud[np.isfinite(KDTree(body).query(world.cloud.points, distance_upper_bound=NUDGED)[0])]
    if len(own) > (len(pieces[0].cloud) if pieces else FEWEST_POINTS):
        table = float(world.table.height_at(*body[:, :2].mean(0)))
        yield Part(own, min((piece.floor for piece in pieces), default=table))
    yield from pieces


def _grasps_up_to(limit: float, scene: PlanningScene, target: Target, search: Search) -> list[GraspCandidate]:
    """Those under a cost that were not given before. Room is checked as late as it can be."""
    for index, samples in enumerate(search.samples):
        checked = search.checked.get(index, -np.inf)
        if (chosen := (samples.costs >= checked) & (samples.costs < limit)).any():
            found = list(with_room(samples, chosen, search.part, scene.world, scene.config))
            search.roomy += found
            search.untried += [_in_hindsight(grip, target) for grip in found if _is_new(grip, target.tried)]
        search.checked[index] = max(checked, limit)
    due = [grip for grip in search.untried if grip.cost < limit]
    search.untried = [grip for grip in search.untried if grip.cost >= limit]
    return due


def _in_hindsight(grip: GraspCandidate, target: Target) -> GraspCandidate:
    is_as_wide = any(grip.width > width - 2 * LIFTING.tight for width in target.jammed)
    return replace(grip, cost=grip.cost + JAMMED_COST) if is_as_wide and grip.clearance < 2 * LIFTING.tight else grip


def _is_new(grip: GraspCandidate, tried: Sequence[GraspCandidate]) -> bool:
    return all(
        norm(grip.pose[:3, 3] - old.pose[:3, 3]) > 0.008 or abs(grip.pose[:3, 0] @ old.pose[:3, 0]) < 0.9
        for old in tried
    )


def _first_reachable(scene: PlanningScene, search: Search, grips: Sequence[GraspCandidate]) -> Reach | None:
    if not grips:
        return None
    start, width, part = scene.state.joints(), scene.state.fingers().width, search.part
    poses = np.array([grip.pose for grip in grips])
    ways, penalties = scene.kinematics.alternatives(np.concatenate([poses, poses @ HALF_TURN]), start)
    goals = ways.reshape(-1, len(start))
    effort = 0.1 * travel_cost(goals - start) + 0.1 * np.maximum(0, scene.kinematics.winding(goals) - np.pi)
    costs = np.tile([grip.cost for grip in grips], 2 * len(ways)) + effort + PENALTY_COST * penalties.ravel()
    costs += LOW_CAMERA_COST * _has_camera_low(scene, goals, part.floor)
    arm_alone = (
        scene.checker([scene.gripper.max_width / 2], empty_hand=True, support=part.floor)
        .touching(HAND)
        .padded(ARM_ROOM)
    )
    approaches = searches = 0
    for index in np.argsort(costs)[: np.isfinite(costs).sum()]:
        grip, goal = grips[index % len(grips)], goals[index]
        if not arm_alone.is_clear(goal):
            search.hindered(arm_alone, goal, is_on_the_way=False)
            continue
        approaches += 1
        if approaches > MAX_APPROACHES or searches == MAX_SEARCHES:
            break
        pose = scene.kinematics.pose(goal)
        try:
            way_out = straight_path(scene.kinematics, goal, shifted(pose, -(grip.overlap + STANDOFF) * pose[:3, 2]))
            opened = arm_alone.with_hand(scene.volume([grip.opening], goal, empty_hand=True))
            if not opened.is_clear(way_out):
                search.hindered(opened, way_out)
                continue
            travelling = scene.checker([width, grip.opening], empty_hand=True)
            if not travelling.is_clear(way_out[-1]):
                search.hindered(travelling, way_out[-1])
                continue
            searches, search.plans = searches + 1, search.plans + 1
            there = scene.plan(travelling, [way_out[-1]])
            arrival = SNUG_APPROACH if grip.opening - grip.width < SNUG and grip.width > WIDE else APPROACH
            return Reach(part, grip, Approach(there, way_out[::-1], grip.opening, arrival, HAND, part.floor))
        except CannotDo as error:
            search.unplanned = search.unplanned or error
    return None


def _has_camera_low(scene: PlanningScene, goals: Array, floor: float) -> Array:
    is_low, solved = np.zeros(len(goals), bool), np.isfinite(goals[:, 0])
    for camera in scene.config.cameras.values():
        if camera.mount == "flange":
            is_low[solved] |= scene.kinematics.flange(goals[solved])[:, 2] @ camera.pose[:, 3] < floor + LOW_CAMERA
    return is_low


def _viewpoints(scene: PlanningScene, mark: Mark) -> Iterator[Array]:
    """Tool poses that point at a mark: from above, from where it was seen, and then from any side that is open."""
    eye = next((view.eye for view in scene.world.views if view.name == mark.camera), mark.position + UP)
    now = scene.state.tcp_pose()
    for approach in (-UP, unit(unit(mark.position - eye) - UP), unit(mark.position - eye)):
        for turn in (0, np.pi / 2):
            rotation = turned_towards(now[:3, :3], approach) @ rotation_about(UP, turn)
            yield make_pose(frame_from_axes(approach, rotation[:, 0]), mark.position - LOOKING_DISTANCE * approach)
    for heading in np.arange(8) * np.pi / 4:
        approach = rotation_about(UP, heading) @ FROM_THE_SIDE
        yield make_pose(frame_from_axes(approach, np.cross(approach, UP)), mark.position - SIDE_DISTANCE * approach)


def look_closer(executor: Executor, scene: PlanningScene, poses: Iterator[Array], opening: float = 0.0) -> bool:
    """With the wrist camera, from the first of these TCP poses that the arm can reach. False if there is none.

    Fingers that are narrower than `opening` metres open that far on the way, if they have room to.
    """
    cameras = [name for name, camera in scene.config.cameras.items() if camera.mount == "flange"]
    if not cameras or scene.attached is not None:
        return False
    checker = scene.checker()
    for pose in poses:
        try:
            path = free_path(scene, checker, pose)
        except CannotDo:
            continue
        executor.enter("look")
        motion = scene.motion(path)
        if _can_open_along(scene, path, opening):
            executor.show(motion)
            executor.start_fingers(FingerCommand(opening, HOLDING.force, scene.gripper.max_speed, clears=True))
        execute(executor, scene, motion)
        executor.await_fingers()
        scene.look(cameras)
        return True
    return False


def _can_open_along(scene: PlanningScene, path: Array, opening: float) -> bool:
    width = scene.state.fingers().width
    if opening <= width or scene.finger_collision(opening) is not None:
        return False
    return scene.checker([width, opening]).travelling(path[0], path[-1]).is_clear(path)
