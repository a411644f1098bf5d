"""Setting the attached object down in a stance, by way of new grips if the present one cannot do it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.spatial.transform import Rotation

from bridge.codes import Code
from bridge.core.evidence import Mark
from bridge.core.executor import Executor
from bridge.core.observations import Observations
from bridge.core.scene import PlanningScene
from bridge.errors import CannotDo
from bridge.geometry import UP, Array, describe, frame_from_axes, make_pose, norm, rotation_about, triple
from bridge.grasping.attached import AttachedObject, outline_middle
from bridge.grasping.orienting import Stance, grips_towards, present_up, side_to_rest_on, stood
from bridge.grasping.signals import holding
from bridge.motion.collision import CollisionChecker
from bridge.motion.goals import solutions
from bridge.parameters import ORIENTING, PLACING
from bridge.perception.cloud import Cloud
from bridge.perception.edges import edge_heading, heading_of
from bridge.perception.view import sight
from bridge.steps.carrying import measure_again
from bridge.steps.confirming import Lifted
from bridge.steps.gripping import ease_grip
from bridge.steps.landing import land
from bridge.steps.placing import Landing, ObjectDoesNotFit, aim, plan_landing, surface_below
from bridge.steps.reaching import Reach, Target, plan_grasp
from bridge.steps.refusing import NoGrasp
from bridge.steps.releasing import OffCentre, release, require_stayed

MARK_UNCERTAINTY = 0.003  # metres
UPRIGHT = np.radians(1)
BEARINGS = np.radians([90, -90, 30, -30, 150, -150])
GOOD_GRIP = 2.0  # the cost below which no other direction is tried

Grip = tuple[Array | None, Array | None]  # an approach and a jaw, in base_link


class NoNewGrip(CannotDo):
    """The object was set down, and stays there."""


@dataclass(frozen=True)
class Rested:
    """An object that was set down. Metres in base_link."""

    cloud: Cloud
    position: Array  # the middle of its base
    turned: Array  # its rotation from how it lay when it was first grasped

    def yaw_error(self, stance: Stance) -> float:
        """In radians; 0 if no yaw was asked for."""
        error = self.turned @ stance.rotation.T
        return 0.0 if stance.yaw is None else float(np.arctan2(error[1, 0] - error[0, 1], error[0, 0] + error[1, 1]))


@dataclass
class Placer:
    executor: Executor
    scene: PlanningScene
    observations: Observations
    pick_up: Callable[[Target, Reach], Lifted]
    regrasps: int = 0
    slipped: bool = False  # on the way, after which it was measured again
    _turned: Array | None = None  # the object's rotation from how it lay, when it was last let go
    _edge: Array | None = None  # the direction of a straight edge of it, as it lay

    def place(self, spot: Array, stance: Stance) -> Rested:
        """One that ends beside the spot or askew is picked up once more, with its shape as it is then seen."""
        try:
            rested = self._place(spot, stance)
        except OffCentre as miss:
            try:
                self.take_again(self._beside(spot, miss), [(stance.approach, None)])
            except CannotDo as problem:
                raise miss if problem.code == Code.COLLISION else problem from None
            return self._place(spot, stance)
        if abs(rested.yaw_error(stance)) <= ORIENTING.askew_enough:
            return rested
        try:
            self.take_again(rested, [(stance.approach, None)])
        except NoNewGrip:
            return rested
        return self._place(spot, stance)

    def _beside(self, spot: Array, miss: OffCentre) -> Rested:
        assert self._turned is not None
        return Rested(miss.seen, np.append(outline_middle(miss.seen.points), spot[2]), self._turned)

    def _square(self) -> None:
        squaring, squared = self._attached.squaring, self.scene.attach(self._attached.squared())
        if self._edge is None and squaring is not None and squaring.yaw is not None:
            self._edge = squared.lay[0]

    def _by_its_edges(self, turned: Array, cloud: Cloud) -> Array:
        """The rotation of an object that stands free, with the yaw that the colour images show."""
        if self._edge is None or abs((edge := turned @ self._edge)[2]) > np.sin(ORIENTING.noise):
            return turned
        seen = edge_heading(cloud.points, self.scene.views, heading_of(edge), ORIENTING.askew)
        return turned if seen is None else rotation_about(UP, seen - heading_of(edge)) @ turned

    def _place(self, spot: Array, stance: Stance) -> Rested:
        while True:
            if stance.yaw is not None:
                self._square()
            try:
                landing = self._plan_or_lean(spot, stance)
            except CannotDo as problem:
                hopeless = isinstance(problem, ObjectDoesNotFit) or norm(spot) > self.scene.kinematics.reach[1]
                if hopeless or stance.is_plain or self.regrasps == ORIENTING.regrasps or self._is_best_grip(stance):
                    raise
                self._regrasp_for(spot, stance, problem)
            else:
                try:
                    return self._set_down(spot, stance, landing)
                except CannotDo as problem:
                    if problem.code != Code.SLIPPED or self.slipped or self.scene.attached is None:
                        raise
                    self.slipped = True
                    measure_again(self.scene, self.scene.attached)

    def rest(self, ups: Sequence[Array], spots: Sequence[Array], why: CannotDo) -> Rested:
        """Where it was picked, at one of `spots` or else nearby, with the first of `ups` up that it can be."""
        origin = surface_below(self.scene, self._attached.taken_at)
        for up, spot in (*product(ups, (origin, *spots)), *product(ups, self._spots_round(origin))):
            try:
                landing = self._plan(spot, Stance(up))
            except CannotDo:
                continue
            try:
                return self._set_down(spot, Stance(up), landing)
            except OffCentre as miss:  # it is only to be picked up again, from wherever it stands
                return self._beside(spot, miss)
        raise CannotDo(why.code, f"{why} There is no room to set it down for a new grip either.")

    def _spots_round(self, origin: Array) -> Array:
        """Where the cameras see the table itself, one object's breadth away."""
        ring = origin[:2] + 2 * norm(self._attached.shape.half_size[:2]) * np.c_[np.cos(BEARINGS), np.sin(BEARINGS)]
        spots = np.c_[ring, self.scene.config.table.height_at(*ring.T)]
        return spots[sight(self.scene.views, spots)[0]]

    def take_again(self, rested: Rested, grips: Sequence[Grip]) -> AttachedObject:
        executor, scene, points = self.executor, self.scene, rested.cloud.points
        top = int(np.argmin(np.linalg.norm(points - (*rested.position[:2], points[:, 2].max()), axis=1)))
        newest, colour = self.observations.newest, rested.cloud.colours[top]
        assert newest is not None
        mark = Mark("its new place", newest.id, scene.views[0].name, points[top], UP, colour, MARK_UNCERTAINTY)
        down = f"It was set down at {describe(rested.position)} for a new grip"
        found: list[tuple[Target, Reach]] = []
        refusals: list[NoGrasp] = []
        for approach, jaw in grips:
            target = Target(mark, None if approach is None else triple(approach), None if jaw is None else triple(jaw))
            try:
                found.append((target, plan_grasp(executor, scene, target)))
            except NoGrasp as refusal:
                refusals.append(refusal)
                continue
            if found[-1][1].grip.cost < GOOD_GRIP:
                break
        if not found:
            way = "again" if grips[0][0] is None else f"with approach {describe(grips[0][0], 2)}"
            message = (
                f"{down}, but the hand cannot take it {way}. {refusals[0]} It stands there, and the hand is empty."
            )
            raise NoNewGrip(Code.COLLISION, message)
        target, reach = min(found, key=lambda each: each[1].grip.cost)
        try:
            lifted = self.pick_up(target, reach)
        except CannotDo as miss:
            raise CannotDo(miss.code, f"{down}. {miss}") from miss
        if holding(lifted.signals) != "yes":
            raise CannotDo(Code.UNCONFIRMED, f"{down}, and the sensors do not agree that it is held again. Look.")
        self.regrasps += 1
        return scene.revise(lay=self._attached.lay @ rested.turned)

    @property
    def _attached(self) -> AttachedObject:
        assert self.scene.attached is not None
        return self.scene.attached

    def _plan(self, spot: Array, stance: Stance) -> Landing:
        before = self._attached
        try:
            return plan_landing(self.scene, self.scene.attach(stood(before, stance.up)), spot, stance)
        except CannotDo:
            self.scene.attach(before)
            raise

    def _is_best_grip(self, stance: Stance) -> bool:
        """A grip that was taken for a given approach, and meets it, would only be taken again."""
        if stance.approach is None or self.regrasps == 0:
            return False
        return bool(stance.tool_rotations(stood(self._attached, stance.up), self.scene.state.tcp_pose()))

    def _plan_or_lean(self, spot: Array, stance: Stance) -> Landing:
        """If the hand has no room to right an object that has swung a little, the surface does that."""
        try:
            return self._plan(spot, stance)
        except CannotDo as problem:
            before, tcp = self._attached, self.scene.state.tcp_pose()
            lean = np.arccos(min((tcp @ before.base)[2, 2], 1.0))
            is_low = before.shape.half_size[2] < before.shape.half_size[:2].max() / 2
            if not (stance.is_plain and UPRIGHT < lean < (PLACING.leaning if is_low else PLACING.righting)):
                raise
            hanging = before.cloud.moved(tcp)
            try:
                self.scene.attach(before.refitted(hanging, float(hanging.points[:, 2].min()), tcp))
                return plan_landing(self.scene, self._attached, spot, stance)
            except CannotDo:
                self.scene.attach(before)
                raise problem from None

    def _regrasp_for(self, spot: Array, stance: Stance, problem: CannotDo) -> None:
        now, side = present_up(self._attached), side_to_rest_on(self._attached, stance.up)
        rested = self.rest([now] if side is None else [side, now], [spot], problem)
        if side is not None and (rested.turned @ side)[2] < (rested.turned @ now)[2]:
            stance = Stance(side)
        grips = grips_towards(rested.turned, stance)
        # A grip that has failed once is not the first to be tried again.
        first = self.regrasps % len(grips) if side is None and stance.approach is None and now[2] > 0.9 else 0
        grips = grips[first:] + grips[:first]
        try:
            self.take_again(rested, [grip for grip in grips if self._may_land(rested, grip, spot, stance)] or grips)
        except NoNewGrip as miss:
            raise CannotDo(miss.code, f"{problem} {miss}") from miss

    def _may_land(self, rested: Rested, grip: Grip, spot: Array, stance: Stance) -> bool:
        """Whether the arm could reach the spot with the object held so, by its middle."""
        scene, (approach, jaw), points = self.scene, grip, rested.cloud.points
        if approach is None or jaw is None or stance.yaw is None:
            return True
        turn, start = stance.rotation @ rested.turned.T, scene.state.joints()
        pose = make_pose(turn @ frame_from_axes(approach, jaw), spot + np.ptp(points @ turn[2]) / 2 * UP)
        robot = scene.volume([scene.state.fingers().width], start, empty_hand=True)
        bare_cell = CollisionChecker(scene.config, robot, np.empty((0, 3)), start)
        return any(map(bare_cell.is_clear, solutions(scene.kinematics, pose, start)))

    def _set_down(self, spot: Array, stance: Stance, landing: Landing) -> Rested:
        executor, scene = self.executor, self.scene
        ease_grip(executor, scene)
        attached, landing = aim(executor, scene, spot, stance, landing)
        land(executor, scene, attached, landing)
        tcp = scene.state.tcp_pose()
        base = (tcp @ attached.base)[:3, 3]
        # Its box may reach into its support: by its unseen height, or by any if it is a guess or ends under the table.
        is_sound = attached.confirmed and base[2] >= scene.config.table.height_at(*base[:2])
        base[2] = np.clip(spot[2], base[2], base[2] + attached.unseen_height if is_sound else np.inf)
        self._turned = tcp[:3, :3] @ attached.lay
        left = release(executor, scene, attached, landing.opening)
        height = attached.height if stance.is_plain else None
        guessed, can_correct = not attached.confirmed, stance.is_plain and self.regrasps == 0
        seen, position = require_stayed(executor, scene, left, base, spot, guessed, height, can_correct)
        settled = Rotation.align_vectors(*(each.points - each.points.mean(0) for each in (seen, left)))[0]
        has_turned = settled.magnitude() > ORIENTING.noise
        turned = settled.as_matrix() @ self._turned if has_turned else self._turned
        return Rested(seen, position, self._by_its_edges(turned, seen))
