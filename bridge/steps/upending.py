"""Standing a flat box on its narrow side, as a book is pulled from a shelf: press its top edge, and draw that down."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from bridge.codes import Code
from bridge.core.executor import Executor
from bridge.core.motions import AllowedCollisions
from bridge.core.observations import Observations
from bridge.core.scene import PlanningScene
from bridge.errors import CannotDo
from bridge.geometry import UP, Array, describe, frame_from_axes, make_pose, rotation_about, shifted, transform
from bridge.grasping.flat_boxes import FlatBox, flat_box
from bridge.grasping.room import own_points
from bridge.grasping.sampling import FAIR_COST
from bridge.motion.collision import CollisionChecker
from bridge.motion.goals import HALF_TURN, solutions
from bridge.motion.shapes import FINGER
from bridge.motion.straight import straight_path
from bridge.motion.timing import SpeedZone
from bridge.parameters import FEELING, PINCHING, UPENDING
from bridge.perception.segmentation import FEWEST_POINTS, segment
from bridge.ports import STREAM_PERIOD
from bridge.steps.approaching import Approach, make_approach
from bridge.steps.guiding import require_stream
from bridge.steps.moving import clear_line, execute, plan_contact, travel
from bridge.steps.reaching import Reach, Target, choose_grasp, look_closer
from bridge.steps.refusing import NoGrasp

ARRIVAL = SpeedZone(length=0.02, speed=0.1)


@dataclass(frozen=True)
class Upending:
    box: FlatBox
    pivot: Array  # the pose of the bottom edge that it turns on: x points away from the box, and z up
    hand: Array  # the tool's rotation
    tip: Array  # the fingertips' corner that presses, in the tool frame
    inset: float  # metres from the edge at which it does

    def pose(self, out: float, up: float, lean: float = 0.0) -> Array:
        """The TCP's, with that corner so many metres from the pivot and the hand leaning away by so many radians."""
        rotation = rotation_about(self.pivot[:3, 1], lean) @ self.hand
        return make_pose(rotation, transform(self.pivot, (out, 0, up)) - rotation @ self.tip)

    @property
    def last_angle(self) -> float:
        """Of the line from the pivot to the fingertips, from the vertical, when the box is past its balance."""
        balance = np.arctan2(self.box.width, self.box.height) - np.arctan2(self.inset, self.box.height)
        return float(min(balance + UPENDING.past_balance, np.arccos(UPENDING.lowest / self.box.height)))


def reach_unless_flat(executor: Executor, scene: PlanningScene, target: Target) -> Reach | None:
    """As `choose_grasp`, but None for a flat box that has no fair grasp as it lies."""
    box = _box_at(scene, target)
    if box is not None and box.width > scene.gripper.max_width + UPENDING.spare:
        return None
    try:
        reach = choose_grasp(executor, scene, target)
    except NoGrasp as refusal:
        if refusal.code in (Code.TOO_WIDE, Code.NO_GRASP, Code.COLLISION) and _box_at(scene, target) is not None:
            return None
        raise
    return None if reach.grip.cost > FAIR_COST and _box_at(scene, target) is not None else reach


def upend(executor: Executor, scene: PlanningScene, seen: Observations, target: Target) -> Target:
    """Stand the flat box at the target up. Returns the target that it then is."""
    require_stream(executor, "tip")
    box = _box_at(scene, target)
    assert box is not None
    failed = np.zeros(3)
    for inset in UPENDING.insets:
        upending, approach = _plan(scene, box, inset, failed)
        above = shifted(upending.pose(-box.width / 4, box.height), UPENDING.looking_distance * UP)
        if look_closer(executor, scene, iter([above])):
            upending, approach = _plan(scene, _box_at(scene, target) or box, inset, failed)
        make_approach(executor, scene, approach, PINCHING.force)
        seen.outdate_marks(upending.box.part.cloud.points)
        _draw_down(executor, scene, upending)
        scene.look()
        if (standing := _standing(scene, target, upending)) is not None:
            return standing
        target = replace(target, mark=replace(target.mark, position=transform(box.pose, box.height * UP)))
        if (fallen := _box_at(scene, target)) is None:
            break
        box, failed = fallen, upending.pivot[:3, 0]
    message = "The box is too wide as it lies, and slid or fell back when it was tipped. Look where it lies now."
    raise CannotDo(Code.TOO_WIDE, message, holding="no", width=upending.box.width)


def _box_at(scene: PlanningScene, target: Target) -> FlatBox | None:
    for colour in (None, target.mark.colour):
        part = segment(scene.world, target.mark.position, colour, target.neighbours)
        if part is not None and (box := flat_box(part.larger or part, scene.gripper)) is not None:
            return box
    return None


def _plan(scene: PlanningScene, box: FlatBox, inset: float, failed: Array) -> tuple[Upending, Approach]:
    """`failed` is the direction in which the last try tipped it. The other edge may be a better one."""
    start, opening = scene.state.joints(), UPENDING.opening
    others = scene.world.obstacles(box.part.floor).points
    others = others[~np.logical_or(*own_points(others, box.part))]
    robot, why = scene.volume([opening], start, empty_hand=True), "the arm cannot reach its edges"
    for upending in sorted(_ways(scene, box, inset), key=lambda each: each.pivot[:3, 0] @ failed > 0):
        x, y, z = ((others - upending.pivot[:3, 3]) @ upending.pivot[:3, :3]).T
        blocking = (x > UPENDING.hover) & (x < box.height + UPENDING.room) & (z < box.width)
        if (blocking := others[blocking & (np.abs(y) < box.length / 2)]).shape[0] >= FEWEST_POINTS:
            why = f"something at {describe(blocking.mean(0))} is where it would stand"
            continue
        turn = (
            upending.pivot @ make_pose(rotation_about((0, 1, 0), upending.last_angle)) @ np.linalg.inv(upending.pivot)
        )
        tipped = CollisionChecker(
            scene.config, robot, np.vstack([others, transform(turn, box.part.cloud.points)]), start
        )
        hover = upending.pose(-inset, box.height + UPENDING.hover)
        last = upending.pose(box.height, box.height * np.cos(upending.last_angle), UPENDING.lean)
        for joints in solutions(scene.kinematics, hover, start, either_jaw=False)[:2]:
            try:
                tipped.touching((FINGER,)).require_clear(
                    straight_path(scene.kinematics, joints, last)[-1], "As it tips,"
                )
                down = straight_path(scene.kinematics, joints, shifted(hover, PINCHING.standoff * UP))[::-1]
                travelling = scene.checker([scene.state.fingers().width, opening], empty_hand=True)
                return upending, Approach(scene.plan(travelling, [down[0]]), down, opening, ARRIVAL, (FINGER,))
            except CannotDo as error:
                why = str(error).partition(", with the tool")[0].rstrip(".").lower()
    message = f"The box at {describe(box.pose[:3, 3])} is too wide as it lies, and cannot be tipped: {why}."
    raise CannotDo(Code.TOO_WIDE, f"{message} Push it to an open spot.", holding="no", width=box.width)


def _ways(scene: PlanningScene, box: FlatBox, inset: float) -> Iterator[Upending]:
    """Over each long edge, with the jaw along it. The wrist turns as little as it can."""
    gripper, found = scene.gripper, []
    for pivot in box.pivots():
        for hand in (upright := frame_from_axes(-UP, pivot[:3, 1]), upright @ HALF_TURN[:3, :3]):
            across = -gripper.pad_breadth / 2 * (hand[:, 1] @ pivot[:3, 0])
            tip = np.array([0, across, gripper.pad_tip + gripper.reach(UPENDING.opening)])
            found.append(Upending(box, pivot, hand, tip, inset))
    jaw = scene.state.tcp_pose()[:3, 0]
    yield from sorted(found, key=lambda each: -(each.hand[:, 0] @ jaw))


def _draw_down(executor: Executor, scene: PlanningScene, upending: Upending) -> None:
    executor.enter("tip")
    box, touching = upending.box, AllowedCollisions((FINGER,), support=upending.box.part.floor)
    zero = executor.feel(FEELING.zeroing).mean(0)
    search = plan_contact(scene, upending.pose(-upending.inset, box.height - UPENDING.hover), UPENDING.touch)
    if execute(executor, scene, search.motion).ending == "contact":
        cloud = scene.world.cloud
        scene.world.forget(box.contains(cloud.points, cloud.tolerances))
        executor.stream(_Drawing(upending, scene.state.tcp_pose(), zero), touching, UPENDING.press)
        tcp = scene.state.tcp_pose()
        away = clear_line(scene, shifted(tcp, UPENDING.room * upending.pivot[:3, 0] + UPENDING.hover * UP), touching)
        travel(executor, scene, away, touching, tool_speed=UPENDING.letting_down)
    executor.enter("withdraw")
    up = shifted(scene.state.tcp_pose(), (box.width + UPENDING.room) * UP)
    travel(executor, scene, clear_line(scene, up, touching), touching)


class _Drawing:
    """A controller that goes round the pivot and presses towards it. Later the base slides, and limits the force."""

    def __init__(self, upending: Upending, tcp: Array, zero: Array) -> None:
        self._upending, self._zero, self._axes = upending, zero[:3], upending.pivot[:3, [0, 2]]
        self._at = (transform(tcp, upending.tip) - upending.pivot[:3, 3]) @ self._axes
        self._radius, self._felt, self._lean = float(np.hypot(*self._at)), np.zeros(2), 0.0
        self._first_angle, self._may_slide = float(np.arctan2(*self._at)), False
        self._time_left = UPENDING.patience * self._radius / UPENDING.speed

    def __call__(self, pose: Array, wrench: Array) -> Array | None:
        self._felt += UPENDING.smoothing * ((wrench[:3] - self._zero) @ self._axes - self._felt)
        self._time_left -= STREAM_PERIOD
        angle = float(np.arctan2(*self._at))
        self._may_slide |= angle > UPENDING.sliding[0]
        if self._may_slide:  # the pivot may have moved, but not the height that goes with an angle
            angle = float(np.arccos(min(self._at[1] / self._radius, np.cos(UPENDING.sliding[0]))))
        else:  # a round edge rolls, which brings the pivot nearer
            self._radius = float(np.hypot(*self._at))
        has_slipped = self._radius < self._upending.box.height - UPENDING.lost
        if angle >= self._upending.last_angle or self._time_left < 0 or has_slipped:
            return None
        radial, along = np.array([np.sin(angle), np.cos(angle)]), np.array([np.cos(angle), -np.sin(angle)])
        wanted = np.interp(angle, UPENDING.sliding, (UPENDING.press, UPENDING.last_press))
        # The less the fingertips press, the more they turn inwards: going on round, they would slide off the box.
        share = float(self._felt @ radial / wanted)
        onwards = np.clip(2 * (share - UPENDING.slack), np.interp(angle, UPENDING.sliding, (0, UPENDING.slack)), 1)
        self._at = self._at + STREAM_PERIOD * UPENDING.speed * (onwards * along + np.clip(share - 1, -1, 1) * radial)
        most = np.interp(angle, (UPENDING.sliding[0], self._upending.last_angle), (UPENDING.most_lean, UPENDING.lean))
        step = UPENDING.leaning_speed * STREAM_PERIOD  # the angle may jump
        self._lean += float(np.clip(np.clip(angle - self._first_angle, 0, most) - self._lean, -step, step))
        return self._upending.pose(self._at[0], self._at[1], self._lean)


def _standing(scene: PlanningScene, target: Target, upending: Upending) -> Target | None:
    box, cloud = upending.box, scene.world.latest
    top = transform(upending.pivot, (box.height / 2, 0, box.width))
    high = cloud[np.abs(cloud.points[:, 2] - top[2]) < (box.width - box.height) / 2]
    distances = np.linalg.norm(high.points - top, axis=1)
    if np.sum(distances < box.width / 2) < FEWEST_POINTS:
        return None
    nearest = int(np.argmin(distances))
    mark = replace(target.mark, position=high.points[nearest], normal=UP, colour=high.colours[nearest], object=None)
    return Target(mark, None, None)
