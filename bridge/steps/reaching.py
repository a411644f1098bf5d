"""Choosing a grip on a marked object that the whole arm can reach, looking closer first when unsure."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from bridge.codes import Code
from bridge.contract.base import Vector
from bridge.core.evidence import Mark
from bridge.core.executor import Executor
from bridge.core.motions import HAND
from bridge.core.scene import PlanningScene
from bridge.errors import CannotDo
from bridge.geometry import UP, Array, describe, frame_from_axes, make_pose, norm, rotation_about, shifted, unit
from bridge.grasping.candidates import TILTS, WIDEST, GraspCandidate, directions, propose
from bridge.grasping.resting import load_on
from bridge.motion.goals import HALF_TURN, turned_towards
from bridge.motion.planner import travel_cost
from bridge.motion.straight import straight_path
from bridge.motion.timing import SpeedZone
from bridge.perception.segmentation import Part, hypotheses
from bridge.steps.approaching import Approach
from bridge.steps.moving import free_path, travel

GOOD_COST = 1.3  # a grip from above that is this good ends the search
STANDOFF = 0.04  # metres between the fingertips and the object where the straight approach begins
APPROACH = SpeedZone(length=0.05, speed=0.3)
MAX_APPROACHES, MAX_SEARCHES = 200, 4
PENALTY_COST = 0.15  # what each radian of penalty, as for turning the wrist over, adds to a grasp's cost
ARM_ROOM = 0.005
COARSE = 0.0042  # metres: points less exact than this leave a tight or small grip in doubt
LOOKING_DISTANCE = 0.1


@dataclass(frozen=True)
class Target:
    """What to grasp, and what earlier attempts have taught."""

    mark: Mark
    approach: Vector | None
    jaw: Vector | None
    tried: list[GraspCandidate] = field(default_factory=list)
    neighbours: list[Array] = field(default_factory=list)  # points that proved to be other objects'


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
        if not problem.worth_a_look or not _look_closer(executor, scene, _viewpoints(scene, target.mark)):
            raise
        return plan_grasp(executor, scene, target)
    if reach.doubtful:
        pose = scene.kinematics.pose(reach.approach.straight[-1])
        back = [shifted(pose, -length * pose[:3, 2]) for length in (LOOKING_DISTANCE, reach.grip.overlap + STANDOFF)]
        if _look_closer(executor, scene, iter(back)):
            return plan_grasp(executor, scene, target)
    return reach


class NoGrasp(CannotDo):
    def __init__(self, code: str, message: str, worth_a_look: bool, **fields: object) -> None:
        super().__init__(code, message, holding="no", **fields)
        self.worth_a_look = worth_a_look


def plan_grasp(executor: Executor, scene: PlanningScene, target: Target) -> Reach:
    """The best grasp that the arm can reach, by what has been seen so far. Moves nothing."""
    world, mark = scene.world, target.mark
    executor.enter("perceive")
    narrowest, size, fits = np.inf, 0, False
    is_free = target.approach is None and target.jaw is None
    for part in hypotheses(world, mark.position, mark.colour, target.neighbours):
        if size == 0 and (load := load_on(part, world.cloud)) is not None:
            message = f"Something rests on the object at {describe(mark.position)}: it lies across it at "
            raise NoGrasp(Code.BLOCKED, f"{message}{describe(load)}. Take that off first.", worth_a_look=False)
        size = len(part.cloud)
        grips: list[GraspCandidate] = []
        stages = [[0.0]] if target.approach else [[0.0], [*TILTS, *-TILTS]]
        for tilts in stages:
            executor.raise_if_stopped()
            rotations = directions(part, tilts, target.approach, target.jaw)
            proposals = propose(part, world, scene.config, mark.position, rotations, is_free and tilts is stages[0])
            narrowest, fits = min(narrowest, proposals.narrowest), fits or bool(proposals.grips)
            grips = sorted(grips + [g for g in proposals.grips if _is_new(g, target.tried)], key=lambda grip: grip.cost)
            good_enough = grips if tilts is stages[-1] else [grip for grip in grips if grip.cost < GOOD_COST]
            if (reach := _first_reachable(scene, part, good_enough)) is not None:
                return reach
    raise _explain(scene, mark, size, narrowest, fits)


def _explain(scene: PlanningScene, mark: Mark, size: int, narrowest: float, fits: bool) -> NoGrasp:
    where = f"{mark.id} at {describe(mark.position)}"
    if size == 0:
        height = mark.position[2] - scene.config.table.height_at(*mark.position[:2])
        message = f"Nothing stands out from the table at {where}. Mark a pixel on the object itself."
        return NoGrasp(Code.NO_OBJECT, message, worth_a_look=height > max(0.002, mark.uncertainty))
    if not fits and narrowest > WIDEST:
        message = (
            f"The object at {where} is {narrowest * 1000:.0f} mm wide at its narrowest, and the fingers open to "
            f"{scene.gripper.max_width * 1000:.0f} mm. Mark a narrower part, or push it with move_to and until_contact."
        )
        return NoGrasp(Code.TOO_WIDE, message, worth_a_look=narrowest < WIDEST + 2 * mark.uncertainty, width=narrowest)
    if norm(mark.position[:2]) > 0.85:
        return NoGrasp(Code.UNREACHABLE, f"The object at {where} is beyond the arm's reach.", worth_a_look=False)
    lacking = "the arm cannot get to any grip on it" if fits else "there is no room for the fingers beside it"
    message = f"The object at {where} fits the gripper, but {lacking}. Move its neighbours first, or push it clear."
    return NoGrasp(Code.COLLISION, message, worth_a_look=not fits)


def _is_new(grip: GraspCandidate, tried: Sequence[GraspCandidate]) -> bool:
    return all(
        norm(grip.pose[:3, 3] - old.pose[:3, 3]) > 0.008 or abs(grip.pose[:3, 0] @ old.pose[:3, 0]) < 0.9
        for old in tried
    )


def _first_reachable(scene: PlanningScene, part: Part, grips: Sequence[GraspCandidate]) -> Reach | None:
    if not grips:
        return None
    start, width = scene.state.joints(), scene.state.fingers().width
    poses = np.array([grip.pose for grip in grips])
    ways, penalties = scene.kinematics.alternatives(np.concatenate([poses, poses @ HALF_TURN]), start)
    goals = ways.reshape(-1, len(start))
    effort = 0.1 * travel_cost(goals - start) + 0.1 * np.maximum(0, scene.kinematics.winding(goals) - np.pi)
    costs = np.tile([grip.cost for grip in grips], 2 * len(ways)) + effort + PENALTY_COST * penalties.ravel()
    arm_alone = (
        scene.checker([scene.gripper.max_width / 2], empty_hand=True, support=part.floor)
        .touching(HAND)
        .padded(ARM_ROOM)
    )
    approaches = searches = 0
    for index in np.argsort(costs)[: np.isfinite(costs).sum()]:
        grip, goal = grips[index % len(grips)], goals[index]
        if not arm_alone.is_clear(goal):
            continue
        approaches += 1
        if approaches > MAX_APPROACHES or searches == MAX_SEARCHES:
            break
        pose = scene.kinematics.pose(goal)
        try:
            way_out = straight_path(scene.kinematics, goal, shifted(pose, -(grip.overlap + STANDOFF) * pose[:3, 2]))
            if not arm_alone.with_hand(scene.volume([grip.opening], goal, empty_hand=True)).is_clear(way_out):
                continue
            travelling = scene.checker([width, grip.opening], empty_hand=True)
            if not travelling.is_clear(way_out[-1]):
                continue
            searches += 1
            there = scene.plan(travelling, [way_out[-1]])
            return Reach(part, grip, Approach(there, way_out[::-1], grip.opening, APPROACH, HAND, part.floor))
        except CannotDo:
            continue
    return None


def _viewpoints(scene: PlanningScene, mark: Mark) -> Iterator[Array]:
    """Tool poses that point at a mark: from above, then from where it was seen."""
    eye = next((view.eye for view in scene.world.views if view.name == mark.camera), mark.position + UP)
    now = scene.state.tcp_pose()
    for approach in (-UP, unit(unit(mark.position - eye) - UP), unit(mark.position - eye)):
        for turn in (0, np.pi / 2):
            rotation = turned_towards(now[:3, :3], approach) @ rotation_about(UP, turn)
            yield make_pose(frame_from_axes(approach, rotation[:, 0]), mark.position - LOOKING_DISTANCE * approach)


def _look_closer(executor: Executor, scene: PlanningScene, poses: Iterator[Array]) -> bool:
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
        travel(executor, scene, path)
        scene.look(cameras)
        return True
    return False
