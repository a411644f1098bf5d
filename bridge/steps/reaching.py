"""Choosing a grip on a marked object that the whole arm can reach, looking closer first when unsure."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from bridge.contract.base import Vector
from bridge.errors import CannotDo
from bridge.gate.context import ToolContext
from bridge.gate.evidence import Mark
from bridge.geometry import UP, Array, describe, frame_from_axes, make_pose, norm, rotation_about, shifted, unit
from bridge.grasping.candidates import TILTS, WIDEST, GraspCandidate, directions, propose
from bridge.motion.blending import blend
from bridge.motion.goals import HALF_TURN, turned_towards
from bridge.motion.kinematics import branch_of
from bridge.motion.planner import travel_cost
from bridge.motion.shapes import FINGER, MAX_WIDTH
from bridge.motion.straight import straight_path
from bridge.motion.timing import SpeedZone
from bridge.perception.segmentation import Part, hypotheses
from bridge.steps.gripping import FULL_SPEED
from bridge.steps.moving import Move, free_path, timed, travel

GOOD_COST = 1.3  # a grip from above that is this good ends the search
STANDOFF = 0.04  # metres between the fingertips and the object where the straight approach begins
APPROACH = SpeedZone(length=0.05, speed=0.3)
MAX_APPROACHES, MAX_SEARCHES = 200, 4
WRIST_FLIP = 0.6  # what turning the wrist over adds to a grip's cost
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
    to_standoff: Array
    approach: Array

    @property
    def doubtful(self) -> bool:
        error = float(np.median(self.part.cloud.tolerances))
        slight = min(self.grip.overlap, self.grip.width) < 3 * error or len(self.part.cloud) < 80
        # From the side, the outline that matters is one that no camera has looked along yet.
        slight |= self.grip.pose[2, 2] > -0.9
        return error > COARSE / 2 and (
            slight or self.part.larger is not None or self.grip.clearance < error or self.grip.cost > GOOD_COST
        )


def choose_grip(context: ToolContext, target: Target) -> Reach:
    """Raises with the cause if there is none. It moves the arm only to look closer, and only if that may help."""
    try:
        reach = _search(context, target)
    except NoGrip as problem:
        if not problem.worth_a_look or not _look_closer(context, _viewpoints(context, target.mark)):
            raise
        return _search(context, target)
    if reach.doubtful:
        pose = context.kinematics.pose(reach.approach[-1])
        back = [shifted(pose, -length * pose[:3, 2]) for length in (LOOKING_DISTANCE, reach.grip.overlap + STANDOFF)]
        if _look_closer(context, iter(back)):
            return _search(context, target)
    return reach


def go_to_grip(context: ToolContext, reach: Reach, force: float) -> None:
    """Travel and approach in one motion, while the fingers go to their opening."""
    context.call.phase = "approach"
    opening, width = reach.grip.opening, context.fingers().width
    checker = context.checker([opening], start=reach.approach[0]).travelling(reach.approach[0], reach.approach[-1])
    trajectory = timed(context, blend([reach.to_standoff, reach.approach], checker, most=0.12), end=APPROACH)
    context.show(trajectory)
    context.start_fingers(opening, force, FULL_SPEED)
    lead = trajectory.duration - timed(context, reach.approach, end=APPROACH).duration
    if abs(opening - width) / FULL_SPEED > lead:
        context.sleep(min(abs(opening - width) / FULL_SPEED - lead, 0.6) + 0.03)
    Move(trajectory).run(context)
    context.await_fingers()


class NoGrip(CannotDo):
    def __init__(self, code: str, message: str, worth_a_look: bool, **fields: object) -> None:
        super().__init__(code, message, holding="no", **fields)
        self.worth_a_look = worth_a_look


def _search(context: ToolContext, target: Target) -> Reach:
    world, mark = context.fuse(), target.mark
    context.call.phase = "perceive"
    narrowest, size, fits = np.inf, 0, False
    is_free = target.approach is None and target.jaw is None
    for part in hypotheses(world, mark.position, mark.colour, target.neighbours):
        size = len(part.cloud)
        grips: list[GraspCandidate] = []
        stages = [[0.0]] if target.approach else [[0.0], [*TILTS, *-TILTS]]
        for tilts in stages:
            context.raise_if_stopped()
            rotations = directions(part, tilts, target.approach, target.jaw)
            proposals = propose(part, world, context.config, mark.position, rotations, is_free and tilts is stages[0])
            narrowest, fits = min(narrowest, proposals.narrowest), fits or bool(proposals.grips)
            grips = sorted(grips + [g for g in proposals.grips if _is_new(g, target.tried)], key=lambda grip: grip.cost)
            good_enough = grips if tilts is stages[-1] else [grip for grip in grips if grip.cost < GOOD_COST]
            if (reach := _first_reachable(context, part, good_enough)) is not None:
                return reach
    raise _explain(context, mark, size, narrowest, fits)


def _explain(context: ToolContext, mark: Mark, size: int, narrowest: float, fits: bool) -> NoGrip:
    where = f"{mark.id} at {describe(mark.position)}"
    if size == 0:
        height = mark.position[2] - context.config.table.height_at(*mark.position[:2])
        message = f"Nothing stands out from the table at {where}. Mark a pixel on the object itself."
        return NoGrip("no_object", message, worth_a_look=height > max(0.002, mark.uncertainty))
    if not fits and narrowest > WIDEST:
        message = (
            f"The object at {where} is {narrowest * 1000:.0f} mm wide at its narrowest, and the fingers open to "
            f"{MAX_WIDTH * 1000:.0f} mm. Mark a narrower part, or push it with move_to and until_contact."
        )
        return NoGrip("too_wide", message, worth_a_look=narrowest < WIDEST + 2 * mark.uncertainty, width=narrowest)
    if norm(mark.position[:2]) > 0.85:
        return NoGrip("unreachable", f"The object at {where} is beyond the arm's reach.", worth_a_look=False)
    lacking = "the arm cannot get to any grip on it" if fits else "there is no room for the fingers beside it"
    message = f"The object at {where} fits the gripper, but {lacking}. Move its neighbours first, or push it clear."
    return NoGrip("collision", message, worth_a_look=not fits)


def _is_new(grip: GraspCandidate, tried: Sequence[GraspCandidate]) -> bool:
    return all(
        norm(grip.pose[:3, 3] - old.pose[:3, 3]) > 0.008 or abs(grip.pose[:3, 0] @ old.pose[:3, 0]) < 0.9
        for old in tried
    )


def _first_reachable(context: ToolContext, part: Part, grips: Sequence[GraspCandidate]) -> Reach | None:
    if not grips:
        return None
    context.call.phase = "plan"
    start, width = context.joints(), context.fingers().width
    poses = np.array([grip.pose for grip in grips])
    shoulder, elbow, wrist = branch_of(start)
    either_jaw = np.concatenate([poses, poses @ HALF_TURN])
    goals = np.vstack(
        [context.kinematics.solve(either_jaw, start, (shoulder, elbow, side)) for side in (wrist, -wrist)]
    )
    effort = 0.1 * travel_cost(goals - start) + 0.1 * np.maximum(0, np.abs(goals[:, 5]) - np.pi)
    effort[len(either_jaw) :] += WRIST_FLIP
    costs = np.tile([grip.cost for grip in grips], 4) + effort
    arm_alone = context.checker([MAX_WIDTH / 2], floor=part.floor).touching((FINGER, "gripper")).padded(ARM_ROOM)
    approaches = searches = 0
    for index in np.argsort(costs)[: np.isfinite(costs).sum()]:
        grip, goal = grips[index % len(grips)], goals[index]
        if not arm_alone.is_clear(goal):
            continue
        approaches += 1
        if approaches > MAX_APPROACHES or searches == MAX_SEARCHES:
            break
        pose = context.kinematics.pose(goal)
        try:
            way_out = straight_path(context.kinematics, goal, shifted(pose, -(grip.overlap + STANDOFF) * pose[:3, 2]))
            if not arm_alone.with_hand(context.volume([grip.opening], goal)).is_clear(way_out):
                continue
            travelling = context.checker([width, grip.opening])
            if not travelling.is_clear(way_out[-1]):
                continue
            searches += 1
            return Reach(part, grip, context.plan(travelling, [way_out[-1]]), way_out[::-1])
        except CannotDo:
            continue
    return None


def _viewpoints(context: ToolContext, mark: Mark) -> Iterator[Array]:
    """Tool poses that point at a mark: from above, then from where it was seen."""
    eye = next((view.eye for view in context.fuse().views if view.name == mark.camera), mark.position + UP)
    now = context.tool_pose()
    for approach in (-UP, unit(unit(mark.position - eye) - UP), unit(mark.position - eye)):
        for turn in (0, np.pi / 2):
            rotation = turned_towards(now[:3, :3], approach) @ rotation_about(UP, turn)
            yield make_pose(frame_from_axes(approach, rotation[:, 0]), mark.position - LOOKING_DISTANCE * approach)


def _look_closer(context: ToolContext, poses: Iterator[Array]) -> bool:
    cameras = [name for name, camera in context.config.cameras.items() if camera.mount == "flange"]
    if not cameras:
        return False
    checker = context.checker()
    for pose in poses:
        try:
            path = free_path(context, checker, pose)
        except CannotDo:
            continue
        context.call.phase = "look"
        travel(context, path)
        context.look(cameras)
        return True
    return False
