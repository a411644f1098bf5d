"""Tipping the held vessel while the wrist weighs it, and seeing where its contents went."""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from bridge.core.executor import Executor
from bridge.core.scene import PlanningScene
from bridge.geometry import GRAVITY, Array
from bridge.parameters import POURING
from bridge.perception.view import View
from bridge.ports import STREAM_PERIOD
from bridge.steps.tipping import Mouth, Tipping

ACCELERATION = 3.0  # rad/s^2 of tilt
WINDOW = 0.3  # seconds over which the weight is averaged while it tips
SIGMAS = 3.0
RECOLOURED = 0.08  # of chromaticity, which a shadow hardly changes
BRIGHT_ENOUGH = 90  # the sum of red, green and blue
SPILL_RADIUS = 0.35  # metres round the mouth
OFF_THE_ROBOT = 0.02
FEWEST_PIXELS = 12
NEARLY = 0.1  # radians before the last round's tilt, from which the next one goes slowly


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

    def __post_init__(self) -> None:
        self._began = self.scene.state.now()
        samples = self.executor.feel(POURING.weighing)[:, 2]
        self._zero, self._noise = float(samples.mean()), float(samples.std()) / GRAVITY
        self._samples = len(samples)

    def everything(self) -> None:
        self._tip_to(self.tipping.tilts[-1], lambda _: POURING.rate)
        self._right()

    def about(self, wanted: float) -> None:
        """In rounds, each of which ends upright, where the weight can be compared with the first."""
        for _ in range(POURING.rounds):
            self._tip_to(max(0.0, self.tilt - NEARLY), lambda _: POURING.righting_rate)
            self._tip_to(self.tipping.tilts[-1], self._dosing(wanted))
            self._right()
            if self.emptied or wanted - self.mass < max(POURING.share * wanted, self.uncertainty) / 2:
                return

    def _dosing(self, wanted: float) -> Callable[[Array], float | None]:
        count = round(WINDOW / STREAM_PERIOD)
        recent, before = deque([self.mass] * 2 * count, maxlen=2 * count), self.mass
        flowing = before + SIGMAS * self._noise / np.sqrt(count) + 0.002

        def rate(wrench: Array) -> float | None:
            recent.append((wrench[2] - self._zero) / GRAVITY)
            earlier, poured = np.reshape(recent, (2, count)).mean(1)
            flow = max(0.0, poured - earlier) / WINDOW * (poured > flowing)
            if poured + flow * POURING.lead >= wanted and poured > flowing:
                return None
            return POURING.dosing_rates[int(poured > flowing or before > self.uncertainty)]

        return rate

    def _right(self) -> None:
        if self._now >= self.tipping.tilts[-1]:
            self.executor.sleep(POURING.draining)
            self.emptied = True
        self._tip_to(0.0, lambda _: POURING.righting_rate)
        self.executor.enter("weigh")
        wrench = self.executor.feel(POURING.weighing).mean(0)
        gone, self.mass = self.mass, (float(wrench[2]) - self._zero) / GRAVITY
        scatter = SIGMAS * self._noise * np.sqrt(2 / self._samples)
        self.uncertainty = float(scatter + POURING.drift * (self.scene.state.now() - self._began - POURING.weighing))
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
        points = points[robot.gaps(joints, points) > OFF_THE_ROBOT]
        inside = np.array([cv2.pointPolygonTest(outline, tuple(point[:2] * 1000), True) / 1000 for point in points])
        arrived |= bool(np.sum(inside > 0) >= FEWEST_PIXELS)
        if len(outside := points[inside < -POURING.room]) >= FEWEST_PIXELS:
            spilled = outside[np.argmin(np.linalg.norm(outside - np.median(outside, axis=0), axis=1))]
    return arrived, spilled


def _new_points(before: View, after: View) -> Array:
    """In base_link: patches that have changed colour, or come nearer."""
    colours = [cv2.blur(view.image.rgb, (3, 3)).astype(np.float32) for view in (before, after)]
    sums = [each.sum(2, keepdims=True) + 1 for each in colours]
    recoloured = np.abs(colours[0] / sums[0] - colours[1] / sums[1]).sum(2) > 2 * RECOLOURED
    recoloured &= np.minimum(*sums)[..., 0] > BRIGHT_ENOUGH
    depth = after.filled_depth
    nearer = before.nearest_depth - depth > 2 * after.tolerance(depth)
    changed = cv2.erode(((recoloured | nearer) & (depth > 0)).view(np.uint8), np.ones((3, 3), np.uint8))
    rows, columns = np.nonzero(changed)
    return after.eye + depth[rows, columns, None] * after.image.rays(np.column_stack([columns, rows]))
