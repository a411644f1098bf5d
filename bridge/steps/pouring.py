"""Tipping the held vessel while the wrist weighs it, and seeing where its contents went."""

from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

import cv2
import numpy as np

from bridge.codes import Code
from bridge.core.executor import Controller, Executor
from bridge.core.scene import PlanningScene
from bridge.errors import CannotDo
from bridge.geometry import GRAVITY, Array, make_pose, rotation_about
from bridge.motion.trajectory import TICK
from bridge.parameters import POURING
from bridge.perception.vessels import Mouth
from bridge.perception.view import View
from bridge.ports import STREAM_PERIOD
from bridge.steps.tipping import Tipping

ACCELERATION = 3.0  # rad/s^2 of tilt
WINDOW = 0.1  # seconds over which the weight is averaged while it tips
SIGMAS = 3.0
RECOLOURED = 0.08  # of chromaticity, which a shadow hardly changes
BRIGHT_ENOUGH = 90  # the sum of red, green and blue
SPILL_RADIUS = 0.35  # metres round the mouth
OFF_THE_ROBOT = 0.008
TURNS_IN_HAND = np.radians(np.arange(-40, 41, 10))
LYING = 0.015  # metres above the table, up to which something may lie on it
RAY_STEPS = 80
FEWEST_PIXELS = 12


@dataclass
class Pouring:
    """Keeps count of a pour, in kilograms and radians."""

    executor: Executor
    scene: PlanningScene
    tipping: Tipping
    mass: float = 0.0
    uncertainty: float = 0.0
    tilt: float = 0.0  # the most so far
    emptied: bool = False
    _now: float = 0.0  # the tilt
    _drift: float = 0.0  # kilograms a second
    _has_flowed: bool = False
    _quiet: list[tuple[float, float]] = field(default_factory=list)  # seconds and kilograms, before that

    def __post_init__(self) -> None:
        self._began = self.scene.state.now()
        samples = self.executor.feel(POURING.weighing)[:, 2]
        self._zero, self._noise = float(samples.mean()), float(samples.std()) / GRAVITY

    def run(self, wanted: float | None) -> None:
        """Whatever goes wrong, the vessel ends upright if it can, unless the arm was told to stop."""
        try:
            self._everything() if wanted is None else self._about(wanted)
        except CannotDo as problem:
            if problem.code != Code.STOPPED:
                with suppress(CannotDo):
                    self._now = self.tipping.tilt_at(self.scene.state.tcp_pose())
                    self._right()
            raise

    def tolerance(self, wanted: float) -> float:
        """Kilograms by which the weighed mass may miss. Part of the sensor's limit is left for its own error."""
        return max(POURING.share * wanted, POURING.missing * self.uncertainty)

    def _everything(self) -> None:
        self._tip_to(self.tipping.tilts[-1], lambda _: POURING.rate)
        self._right()

    def _about(self, wanted: float) -> None:
        """In rounds, each of which ends upright, where the weight can be compared with the first.

        Loose objects lie still until the wall is level, and then all go at once. So they are nudged out.
        """
        for _ in range(POURING.rounds):
            if self.tilt:
                self._tip_to(max(0.0, self.tilt - 1.5 * POURING.nudge), lambda _: POURING.righting_rate)
            else:
                self._tip_until_it_flows()
            self._nudge_out(wanted)
            self._right()
            if self.emptied or wanted - self.mass < self.tolerance(wanted):
                return

    def _tip_until_it_flows(self) -> None:
        """Or until a nudge would bring the wall level. What seems to flow is weighed again at rest."""
        count, goal = round(WINDOW / STREAM_PERIOD), self.tipping.level - POURING.nudge
        recent = deque([0.0] * count, maxlen=count)

        def rate(wrench: Array) -> float | None:
            recent.append((wrench[2] - self._zero) / GRAVITY)
            return None if np.mean(recent) > self._limit(WINDOW) + POURING.trickle else POURING.rate

        while self._now < goal:
            self._tip_to(goal, rate)
            if self._now < goal and self._weigh() > self._limit(POURING.settling) + POURING.trickle:
                return self._tip_to(max(0.0, self._now - POURING.nudge), lambda _: POURING.righting_rate)
            recent.extend([0.0] * count)

    def _weigh(self) -> float:
        """Until something flows, the readings tell how the zero drifts, as a kitchen scale's do."""
        mass = self._lighter(self.executor.feel(POURING.settling)[:, 2].mean())
        self._has_flowed |= mass > self._scatter(POURING.settling) + POURING.trickle / 2
        if not self._has_flowed:
            self._quiet.append((self._elapsed, mass + self._drift * self._elapsed))
            times, readings = np.array(self._quiet).T
            doubt = self._scatter(POURING.settling) / SIGMAS / POURING.drift
            self._drift = float(np.clip(times @ readings / (times @ times + doubt**2), -POURING.drift, POURING.drift))
        return mass

    def _lighter(self, upwards: float) -> float:
        """The kilograms that have gone, by a reading in newtons that was made just now."""
        return float(upwards - self._zero) / GRAVITY - self._drift * self._elapsed

    @property
    def _elapsed(self) -> float:
        return self.scene.state.now() - self._began - POURING.weighing

    def _scatter(self, seconds: float) -> float:
        return float(SIGMAS * self._noise * np.sqrt(TICK / seconds + TICK / POURING.weighing))

    def _nudge_out(self, wanted: float) -> None:
        """Each nudge that yields little begins further over."""
        furthest, poured = float(self.tipping.tilts[-1]), self._weigh()
        while self._now < furthest:
            rest = self._now
            self._nudge(min(POURING.nudge, furthest - rest))
            before, poured = poured, self._weigh()
            if poured + max(0.0, poured - before) / 2 > wanted - POURING.trickle / 2:
                return
            if poured - before < max(POURING.share * wanted, POURING.trickle):
                past = max(0.0, rest + POURING.nudge - self.tipping.level)
                self._tip_to(min(furthest, rest + POURING.creep + POURING.haste * past), lambda _: POURING.rate)

    def _nudge(self, angle: float) -> None:
        phases = np.linspace(0, 2 * np.pi, round(POURING.nudge_time / STREAM_PERIOD))
        poses = (self.tipping.pose(tilt) for tilt in self._now + angle * (1 - np.cos(phases)) / 2)
        self.tilt = max(self.tilt, self._now + angle)
        self._stream(lambda *_: next(poses, None))

    def _limit(self, seconds: float) -> float:
        """The kilograms within which a weighing of this length, made now, can be trusted."""
        return self._scatter(seconds) + POURING.drift * self._elapsed

    def _right(self) -> None:
        if self._now >= self.tipping.tilts[-1]:
            self.executor.sleep(POURING.draining)
            self.emptied = True
        self._tip_to(0.0, lambda _: POURING.righting_rate)
        self.executor.enter("weigh")
        wrench = self.executor.feel(POURING.weighing).mean(0)
        gone, self.mass = self.mass, self._lighter(wrench[2])
        self.uncertainty = self._limit(POURING.weighing)
        if (attached := self.scene.attached) is not None and attached.mass is not None:
            lighter = self.scene.revise(mass=max(0.0, attached.mass - self.mass + gone))
            self.executor.tare.rest_free(wrench, lighter.mass)

    def _tip_to(self, goal: float, rate: Callable[[Array], float | None]) -> None:
        """At the rad/s that `rate` gives for each wrench, until it gives None."""
        speed = 0.0

        def control(_: Array, wrench: Array) -> Array | None:
            nonlocal speed
            if (left := goal - self._now) == 0 or (most := rate(wrench)) is None:
                return None
            speed = min(most, speed + ACCELERATION * STREAM_PERIOD, np.sqrt(ACCELERATION * abs(left)))
            self._now = (
                goal if abs(left) <= speed * STREAM_PERIOD else self._now + np.sign(left) * speed * STREAM_PERIOD
            )
            self.tilt = max(self.tilt, self._now)
            return self.tipping.pose(self._now)

        self._stream(control)

    def _stream(self, control: Controller) -> None:
        self.executor.enter("pour")
        held = self.scene.attached
        self.executor.stream(control, self.tipping.allowed, allowance=GRAVITY * ((held and held.mass) or 0.0))


def look_for_contents(scene: PlanningScene, before: Sequence[View], mouth: Mouth) -> tuple[bool, Array | None]:
    """Whether something new is seen in the vessel, and where in base_link something new lies outside it.

    The arm stands as it stood for the earlier views, so nothing else should differ.
    """
    scene.look()
    joints, tcp, earlier = scene.state.joints(), scene.state.tcp_pose(), {view.name: view for view in before}
    robot, outline = scene.volume([scene.state.fingers().width], joints), (mouth.outline * 1000).astype(np.float32)
    arrived, spilled = False, None
    for view in scene.views:
        if view.name not in earlier:
            continue
        points = _new_points(earlier[view.name], view)
        near = np.linalg.norm(points[:, :2] - mouth.centre[:2], axis=1) < SPILL_RADIUS
        points = points[near & (points[:, 2] < min(mouth.centre[2], tcp[2, 3]))]
        # The vessel shifts a little in the fingers, which changes the pixels along its outline.
        rays = np.linspace(view.eye, points, RAY_STEPS)[RAY_STEPS // 4 :]
        points = points[robot.gaps(joints, rays.reshape(-1, 3)).reshape(rays.shape[:2]).min(0) > OFF_THE_ROBOT]
        points = points[~_may_be_held(scene, points)]
        inside = np.array([cv2.pointPolygonTest(outline, tuple(point[:2] * 1000), True) / 1000 for point in points])
        arrived |= bool(np.sum(inside > 0) >= FEWEST_PIXELS)
        if len(outside := points[inside < -POURING.room]) >= FEWEST_PIXELS:
            spilled = outside[np.argmin(np.linalg.norm(outside - np.median(outside, axis=0), axis=1))]
    return arrived, spilled


def _may_be_held(scene: PlanningScene, points: Array) -> Array:
    """Which points in base_link the held vessel would cover, had it turned about the jaw. Not those on the table."""
    if (held := scene.attached) is None:
        return np.zeros(len(points), bool)
    tcp = scene.state.tcp_pose()
    turned = (tcp @ make_pose(rotation_about((1, 0, 0), angle)) for angle in TURNS_IN_HAND)
    is_raised = points[:, 2] > scene.config.table.height_at(*points[:, :2].T) + LYING
    return is_raised & np.any([held.contains(pose, points, OFF_THE_ROBOT) for pose in turned], axis=0)


def _new_points(before: View, after: View) -> Array:
    """In base_link: patches that have changed colour, or come nearer."""
    colours = [cv2.blur(view.image.rgb, (3, 3)).astype(np.float32) for view in (before, after)]
    sums = [each.sum(2, keepdims=True) + 1 for each in colours]
    recoloured = np.abs(colours[0] / sums[0] - colours[1] / sums[1]).sum(2) > 2 * RECOLOURED
    recoloured &= np.minimum(*sums)[..., 0] > BRIGHT_ENOUGH
    depth = after.filled_depth
    rise, tolerance = before.nearest_depth - depth, after.tolerance(depth)
    recoloured &= rise > -tolerance  # and not because something has moved out of the way
    nearer = rise > 2 * tolerance
    changed = cv2.erode(((recoloured | nearer) & (depth > 0)).view(np.uint8), np.ones((3, 3), np.uint8))
    rows, columns = np.nonzero(changed)
    return after.eye + depth[rows, columns, None] * after.image.rays(np.column_stack([columns, rows]))
