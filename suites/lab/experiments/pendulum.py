"""The strength of gravity, from a pendulum."""

import math
from collections import deque
from collections.abc import Sequence

import numpy as np

from bridge.geometry import GRAVITY
from bridge.sim_backend.scenes.mjcf import element, geom

from ..apparatus import Bench, Key, Logger, Ruler, Scale, Slider
from ..apparatus.bench import MOUNTED, rgba
from ..apparatus.instruments import Setting
from ..introductory import DataPoint, Introductory, column, require_spread

PIVOT = (0.3, 0.0, 0.35)
SHORTEST, LONGEST = 0.2, 0.32
PULLEY = 2.0  # the slider moves this much further than the bob
FORK_OPEN, FORK_SHUT = math.radians(-7), math.radians(4)
NARROWEST, WIDEST = math.radians(0.5), math.radians(6)


class Pendulum(Introductory):
    name = "pendulum"
    objective = "Find the acceleration of gravity that the pendulum's bob feels."
    unit, tolerance, hidden = "m/s^2", 0.003, (8.0, 12.0)
    facts = "The bob, at the right, is a point mass on a light cord. It hangs in a field of its own, not the Earth's."
    evidence = (
        "Cite the length and a logged period for at least 2 lengths that are 30 mm apart or more. The swing must "
        "be free, and from 0.5 to 6 degrees to either side."
    )
    needs, fewest = ("length", "logger"), 2

    def build(self, bench: Bench, random: np.random.Generator) -> None:
        travel = PULLEY * (LONGEST - SHORTEST)
        self.cord = Slider(
            bench, "cord slider", (-0.2, 0.04), "green", "To the right, it lets the bob down.", (0, travel)
        )
        ruler = Ruler(bench, (-0.2, 0.064), travel, (SHORTEST * 1000, LONGEST * 1000), "blue")
        Scale(bench, "length", ruler, self.cord, "It gives the length from the pivot to the bob's centre.")
        does = "While it is down, a fork holds the cord 4 degrees aside."
        self.release = Key(bench, "fork", (0.04, -0.08), "yellow", does, latches=False)
        does = "Each time the bob swings through a light gate away from the robot, it notes the time since it last did."
        self.logger = Logger(bench, (-0.1, -0.08), "orange", "s", 4, 1e-4, does)
        self._hang_bob(bench)
        self._angles = deque([0.0, 0.0], maxlen=2)
        self._passed: float | None = None
        self._widest, self._free, self._length = 0.0, True, 0.0

    def _hang_bob(self, bench: Bench) -> None:
        bench.block((PIVOT[0] + 0.05, 0), (0.06, 0.1, 0.01))
        bench.block((PIVOT[0] + 0.05, 0), (0.016, 0.016, PIVOT[2]), "grey")
        bench.block((PIVOT[0] + 0.024, 0), (0.068, 0.016, 0.012), "grey", base=PIVOT[2])
        bob = element(
            "body",
            element("inertial", pos=(0, 0, -SHORTEST), mass=0.05, diaginertia=[1e-9] * 3),
            element("joint", name="swing", axis=(1, 0, 0), damping=1.5e-4),
            element("joint", name="cord", type="slide", axis=(0, 0, -1)),
            geom("sphere", (0.0125,), (0, 0, -SHORTEST), rgba=rgba("dark"), **MOUNTED),
            element("site", name="bob", pos=(0, 0, -SHORTEST)),
            name="bob",
            pos=PIVOT,
            gravcomp=f"{1 - self.truth / GRAVITY:.9f}",
        )
        bench.add(bob, element("site", name="pivot", pos=PIVOT))
        bench.gear("cord", self.cord.name, 1 / PULLEY)
        lever = (FORK_SHUT - FORK_OPEN) / Key.TRAVEL
        arms = element("joint", joint="swing", coef=1), element("joint", joint=self.release.name, coef=-lever)
        ends = element("site", site="pivot"), element("site", site="bob")
        fork = element("fixed", *arms, range=(FORK_OPEN, 10), solreflimit=(0.01, 1))
        bench.add(fork, element("spatial", *ends, width=0.001, rgba=rgba("dark")), section="tendon")

    def advance(self, seconds: float) -> None:
        data = self.bench.data
        self._angles.append(float(data.joint("swing").qpos[0]))
        before, now = self._angles
        self._widest = max(self._widest, abs(now))
        touched = data.body("bob").cfrc_ext.any() or self.release.disturbed
        self._free = self._free and not touched and self.cord.setting == self._length
        if before < 0 <= now and self._widest > NARROWEST / 5:
            passed = data.time - seconds * now / (now - before)
            if self._passed is not None:
                self.logger.record(passed - self._passed, self.setting(), self.fault("logger"))
            self._passed, self._widest, self._free, self._length = passed, 0.0, True, self.cord.setting

    def is_set_up(self) -> bool:
        return self.logger.key.on and self._widest > NARROWEST

    def setting(self) -> Setting:
        return (self.cord.setting,)

    def fault(self, instrument: str) -> str | None:
        if instrument == "length":
            return None
        if not self._free:
            return "the bob was touched, or its cord moved, during that swing"
        return (
            None if NARROWEST <= self._widest <= WIDEST else f"the swing was {math.degrees(self._widest):.1f} degrees"
        )

    def derive(self, points: Sequence[DataPoint]) -> float:
        lengths = column(points, "length")
        require_spread(lengths, 30, "the lengths", "mm")
        return float(np.mean(4 * np.pi**2 * lengths / 1000 / column(points, "logger") ** 2))
