"""Taking a door or a lid round its hinge, with a new grip if the arm cannot go all the way with one."""

from dataclasses import dataclass, replace

import numpy as np

from bridge.codes import Code
from bridge.core.executor import Executor
from bridge.core.scene import PlanningScene
from bridge.errors import CannotDo
from bridge.geometry import Array, describe, invert, norm, rotation_about, transform, unit
from bridge.grasping.signals import Sighting
from bridge.motion.collision import CollisionChecker, CollisionError
from bridge.parameters import SWINGING
from bridge.perception.cloud import Cloud
from bridge.perception.panels import Panel, likely_hinges, turn_of
from bridge.perception.view import sight
from bridge.steps.guiding import NO_BEND, Arc, GuidedMove
from bridge.steps.handles import Handle, look_at, plan_grip, see_handle, share_within_reach
from bridge.steps.pinching import ON_A_CONTROL, Pinch, PinchPlan, pinching

USUAL_RADIUS = 0.2  # metres from a handle to a hinge that cannot be seen
THICKNESS = 0.025  # metres behind its face that count as the door
BEYOND = 0.06  # metres past its handle that a door may reach
SQUARELY = (0.0, -0.4, 0.3)  # rises, as for `look_at`
FROM_THE_SIDE = (0.3, 0.7, 0.0)
DOUBTFUL = np.radians(2)  # between the hand's angle and the cameras', from which they look closer
NEAR_ENOUGH = np.radians(4)  # short of the goal, if there is no grip for the rest
JOINT_SPEED = 0.75  # rad/s. A faster joint trails its set point so far that the hand leaves the arc.
GAIN = 0.1  # of the swing, that another grip must add to be worth taking
MOVED_OFF = 0.5  # the share of the handle's points seen through, from which it is not where it was let go


@dataclass
class Swinging:
    """Keeps count of a swing. Angles are in radians, and positive the way that was asked for."""

    goal: float
    sense: float  # 1 pulls, and -1 pushes
    limit: float  # newtons
    seeks_stop: bool = False
    angle: float = 0.0
    at_stop: bool = False
    side_load: float = 0.0
    arc: Arc | None = None  # from where the handle is now, once it has been felt
    hindrance: CannotDo | None = None
    _faced: Array | None = None  # the door's normal before it swung

    def run(self, executor: Executor, scene: PlanningScene, handle: Handle) -> None:
        for grip in range(SWINGING.grips):
            arcs = [self.arc] if self.arc else self._guesses(scene, handle)
            try:
                handle, plan = self._look_and_plan(executor, scene, handle, arcs)
            except CannotDo as problem:
                if grip and problem.code == Code.COLLISION and self.goal - self.angle < NEAR_ENOUGH:
                    return
                raise
            with pinching(executor, scene, plan, max(SWINGING.grip, 2 * self.limit), gentle=True) as pinch:
                before, stood = scene.state.tcp_pose(), scene.world.cloud
                scene.world.forget(_door(scene, handle, arcs[0].radius))
                done = self._with_one_grip(pinch, handle, may_go_back=grip == 0)
                motion = scene.state.tcp_pose() @ invert(before)
            if grip == 0:
                handle = self._squared(stood, handle)[0]
                self._faced = handle.panel.normal
            handle = self._require_stayed(executor, scene, handle, motion)
            is_short = not self.at_stop and self.goal - self.angle > SWINGING.good_enough
            if done and not (is_short and grip < SWINGING.grips - 1):
                return
            handle = self._seen_again(scene, handle)
        message = f"{self.summary}, and the arm can follow it no further with any grip"
        if isinstance(self.hindrance, CollisionError):
            raise CannotDo(self.hindrance.code, f"{message}: {self.hindrance.collision.cause}.")
        raise CannotDo(Code.UNREACHABLE, f"{message}.")

    @property
    def summary(self) -> str:
        return f"It swung {self.sense * self.angle:.2f} rad ({np.degrees(self.angle):.0f} degrees)"

    def _seen_again(self, scene: PlanningScene, handle: Handle) -> Handle:
        """Once the door has swung, the count of its angle knows its normal better than the patch round the handle."""
        seen = see_handle(scene, handle.position, handle.panel.normal)
        return replace(seen, panel=Panel(seen.panel.foot, handle.panel.normal)) if self.arc else seen

    def _look_and_plan(
        self, executor: Executor, scene: PlanningScene, handle: Handle, arcs: list[Arc]
    ) -> tuple[Handle, PinchPlan]:
        """What is unseen is taken to be solid: the handle's far side, and the space under a flap."""
        ways = (handle.panel.normal, SQUARELY), (arcs[0].axis, FROM_THE_SIDE), (-arcs[0].axis, FROM_THE_SIDE)
        looks = (look_at(executor, scene, handle.position, *way) for way in ways)
        while True:
            try:
                return handle, self._plan(scene, handle, arcs)
            except CannotDo:
                if not any(looks):
                    raise
                handle = self._seen_again(scene, handle)

    def _plan(self, scene: PlanningScene, handle: Handle, arcs: list[Arc]) -> PinchPlan:
        checker = _checker_without(scene, _door(scene, handle, arcs[0].radius))
        return plan_grip(scene, handle, arcs, self.goal - self.angle, checker)

    def _guesses(self, scene: PlanningScene, handle: Handle) -> list[Arc]:
        way = self.sense * handle.panel.normal
        hinges = likely_hinges(scene.world.cloud.points, handle.panel)[:2]
        hinges = hinges or [USUAL_RADIUS * side * unit(np.cross(way, (1e-3, 0, 1))) for side in (1, -1)]
        radii = [np.clip(norm(hinge), 2 * SWINGING.radii[0], SWINGING.radii[1]) for hinge in hinges]
        return [Arc(handle.panel.foot, way, unit(hinge) / radius) for hinge, radius in zip(hinges, radii, strict=True)]

    def _with_one_grip(self, pinch: Pinch, handle: Handle, may_go_back: bool) -> bool:
        """Whether the swing is over."""
        executor, scene, began = pinch.executor, pinch.scene, self.angle
        way = self.arc.tangent if self.arc else self.sense * handle.panel.normal
        tcp, wanted = scene.state.tcp_pose(), self.goal - began
        doubt, bend = (SWINGING.known_doubt, self.arc.curvature) if self.arc else (SWINGING.curvature_doubt, NO_BEND)
        flange = transform(invert(tcp), scene.kinematics.flange(scene.state.joints())[:3, 3])
        move = GuidedMove(tcp, pinch.point, way, pinch.zero, self.limit, doubt, bend, flange)
        try:
            self._go(pinch, move, wanted, feeling=True)
            if move.ending != "asked":
                return self._conclude(move)
            if move.arc.radius > SWINGING.radii[1]:
                message = f"The handle went {move.distance * 1000:.0f} mm in a straight line, so it has no hinge."
                raise CannotDo(Code.NO_OBJECT, f"{message} For a drawer, use slide.")
            checker, rest = scene.checker_allowing(ON_A_CONTROL), wanted - move.angle
            share = share_within_reach(checker, scene.state.joints(), move.arc, rest)
            if share < 1 and may_go_back:  # a lid that was let go half way would fall
                executor.stream(move.controller(lambda: move.distance, lambda: SWINGING.speed, -1.0), ON_A_CONTROL)
                return False
            self._go(pinch, move, wanted if share == 1 else move.angle + max(0.0, share - GAIN) * rest)
            return self._conclude(move) and (share == 1 or self.at_stop)
        except CannotDo as problem:
            if problem.code not in (Code.COLLISION, Code.UNREACHABLE) or move.distance < SWINGING.fixed:
                raise
            self.hindrance = problem  # the arm can go no further with this grip
            return False
        finally:
            self.side_load = max(self.side_load, move.side_load)
            if move.arc.radius < SWINGING.radii[1] and move.distance > -SWINGING.fixed:
                self.angle, motion = began + move.angle, move.arc.motion(move.angle)[:3, :3]
                self.arc = Arc(move.point, move.tangent, motion @ move.arc.curvature)

    def _go(self, pinch: Pinch, move: GuidedMove, angle: float, feeling: bool = False) -> None:
        """To an angle on the arc; if `feeling`, only until the hinge is known."""

        def left() -> float | None:
            known = move.distance > SWINGING.telling_arc and move.angle > SWINGING.telling_angle
            if feeling and (known or move.distance > SWINGING.straight):
                return None
            # Early fits may take a slip for a tight bend.
            return max((angle - move.angle) * move.arc.radius, angle * 1.5 * SWINGING.radii[0] - move.distance)

        def fastest() -> float:
            gentle = SWINGING.speed_per_newton * self.limit if self.seeks_stop else np.inf
            turning = min(SWINGING.turning_speed, JOINT_SPEED / _gearing(pinch.scene, move.arc))
            return min(SWINGING.speed, turning * move.arc.radius, gentle)

        pinch.executor.enter("swing")
        pinch.executor.stream(move.controller(left, fastest), ON_A_CONTROL, allowance=self.limit)
        pinch.require_grip()

    def _conclude(self, move: GuidedMove) -> bool:
        self.at_stop = move.ending == "stop"
        if move.ending != "arrived" and move.distance < SWINGING.fixed and self.angle == 0:
            advice = "It is fixed, latched or at its end stop; if it is only stiff, pass a higher force."
            raise CannotDo(Code.STUCK, f"The handle does not move under {self.limit:g} N. {advice}")
        if move.ending == "jammed":
            raise CannotDo(
                Code.JAMMED, f"The handle jammed under {move.side_load:.0f} N from the side, and was let go."
            )
        return True

    def _require_stayed(self, executor: Executor, scene: PlanningScene, handle: Handle, motion: Array) -> Handle:
        """The cameras' angle replaces the hand's. Returns the handle where it is now."""
        executor.enter("confirm")
        scene.look()
        position, normal = transform(motion, handle.position), motion[:3, :3] @ handle.panel.normal
        moved = Handle(position, handle.cloud.moved(motion), Panel(transform(motion, handle.panel.foot), normal))
        sighting = Sighting.of_cloud(scene.views, moved.cloud, 0.004)
        if sighting.decided and sighting.absent_share > MOVED_OFF:
            message = f"{self.summary}, but the handle is no longer at {describe(position)}: it moved when let go."
            raise CannotDo(Code.DISPLACED, f"{message} A lid stays open only past upright.", angle=None)
        scene.world.assume(moved.cloud[~sight(scene.views, moved.cloud.points)[1]])  # the hand may hide it
        seen, further = self._squared(scene.world.latest, moved)
        in_doubt = self.arc is not None and (further is None or abs(self._shown(seen) - self.angle) > DOUBTFUL)
        if in_doubt and look_at(executor, scene, position, normal):
            closer = self._squared(scene.world.latest, moved)
            seen, further = (seen, further) if closer[1] is None else closer
        if further is None and not sighting.decided:
            raise CannotDo(Code.UNCONFIRMED, f"{self.summary}, but no camera shows whether it stayed there. Look.")
        if further is not None:
            self.angle = self._shown(seen)
        return seen

    def _shown(self, handle: Handle) -> float:
        """The angle that a door's normal tells. The hand's own turn does not: a knob turns between the pads."""
        assert self.arc is not None and self._faced is not None
        expected, normal = rotation_about(self.arc.axis, self.angle) @ self._faced, handle.panel.normal
        return self.angle + float(np.arctan2(np.cross(expected, normal) @ self.arc.axis, expected @ normal))

    def _squared(self, cloud: Cloud, handle: Handle) -> tuple[Handle, float | None]:
        """With its door's normal as a cloud shows it, and the radians by which that is further round."""
        panel = handle.panel
        if self.arc is None or (turn := turn_of(cloud, panel, self.arc.axis, self.arc.centre - panel.foot)) is None:
            return handle, None
        return replace(handle, panel=Panel(panel.foot, rotation_about(self.arc.axis, turn) @ panel.normal)), turn


def _gearing(scene: PlanningScene, arc: Arc) -> float:
    """The radians that the fastest joint now turns for each radian of an arc."""
    joints, step = scene.state.joints(), 0.002 / arc.radius
    ahead = scene.kinematics.solve(arc.motion(step) @ scene.kinematics.pose(joints), joints)
    return float(np.nan_to_num(np.abs(ahead - joints).max() / step, nan=1.0))  # the stream refuses what is out of reach


def _door(scene: PlanningScene, handle: Handle, radius: float) -> Array:
    """Which points of the world may move with a handle that is `radius` metres from its hinge."""
    points = scene.world.cloud.points
    heights, distances = handle.panel.heights(points), np.linalg.norm(points - handle.position, axis=1)
    on_it = (heights > -THICKNESS) & (heights < 2 * SWINGING.flat) & (distances < 1.5 * radius + BEYOND)
    return on_it | ((heights > 0) & (distances < 1.5 * BEYOND))


def _checker_without(scene: PlanningScene, door: Array) -> CollisionChecker:
    start = scene.state.joints()
    robot = scene.volume([0.0, scene.gripper.max_width / 3], start, empty_hand=True)
    return CollisionChecker(scene.config, robot, scene.world.cloud.points[~door], start).touching()
