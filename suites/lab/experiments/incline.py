"""A coefficient of friction, on an incline."""

import math
from collections import deque
from collections.abc import Sequence

import numpy as np

from bridge.sim_backend import truth
from bridge.sim_backend.scenes.mjcf import element, geom

from ..apparatus import Bench, Display, Knob, Logger, Part
from ..apparatus.bench import MOUNTED, rgba
from ..apparatus.instruments import Setting
from ..introductory import DataPoint, Introductory, column

PIVOT = (-0.18, 0.05, 0.075)
HALF_RUN, HALF_BLOCK = 0.06, 0.022
GEAR, STEEPEST = 20, 46  # degrees of the knob for one of the plank; degrees
SLIDING = 0.002  # m/s
STARTED, SLID = 0.0002, 0.002  # metres; a jolt can shift the block by less than the second
RESTING, SLOWEST = 0.15, 2.5  # seconds; degrees a second


class Incline(Introductory):
    name = "incline"
    objective = "Find the coefficient of friction between the block and the plank."
    unit, tolerance, hidden = "(a ratio)", 0.05, (0.22, 0.9)
    facts = "The plank, at the left, tilts either way about its middle. It has a stop at each end, and starts level."
    evidence = (
        "Cite a logged slip to the left and one to the right, each with the robot clear of the block and the tilt "
        f"changing by at most {SLOWEST} degrees a second."
    )
    needs, fewest = ("logger",), 2

    def build(self, bench: Bench, random: np.random.Generator) -> None:
        self._zero = random.uniform(-2, 2)
        does = f"Each turn clockwise tips the plank {360 / GEAR:g} degrees down to the right."
        self.knob = Knob(bench, "tilt", (0.12, -0.05), "green", does, 2 * GEAR * STEEPEST, centred=True)
        self.knob.slack = math.radians(GEAR)
        does = "It gives the plank's tilt. Its zero is off by up to 2 degrees."
        Display(bench, "inclinometer", (0.12, 0.06), "cyan", "deg", 1, lambda: self.tilt + self._zero, 0.02, does)
        does = "Whenever the block slides 2 mm, it notes what the inclinometer read as the slide began."
        self.logger = Logger(bench, (0.24, -0.05), "orange", "deg", 2, 0.02, does)
        self._mount_plank(bench)
        shape = geom(
            "box", (HALF_BLOCK, 0.02, 0.006), (0, 0, 0.006), mass=0.08, rgba=rgba("yellow"), priority=1,
            friction=(self.truth, 0.005, 1e-4), solref=(0.006, 1), solimp=(0.99, 0.99, 0.001),
        )  # fmt: skip
        home = (PIVOT[0] - HALF_RUN + HALF_BLOCK + 0.001, *PIVOT[1:])
        self.block = Part(bench, "block", "yellow, at the plank's left stop.", home, shape)
        self._tilts = deque([0.0] * 50, maxlen=50)
        self._along, self._rested = home[0] - PIVOT[0], 0.0
        self._rest: float | None = self._along  # where it last lay still, until a slip from there is logged
        self._onset: tuple[float, Setting, str | None] | None = None

    def _mount_plank(self, bench: Bench) -> None:
        wood = {"rgba": (0.72, 0.64, 0.52, 1), "mass": 0.02, **MOUNTED}
        boards = [geom("box", (HALF_RUN + 0.006, 0.035, 0.003), (0, 0, -0.003), **wood)]
        for side in (1, -1):
            boards.append(geom("box", (0.003, 0.035, 0.004), (side * (HALF_RUN + 0.003), 0, 0.004), **wood))
            boards.append(geom("box", (HALF_RUN, 0.002, 0.002), (0, side * 0.033, 0.002), **wood))
            bench.block((PIVOT[0], PIVOT[1] + side * 0.041), (0.016, 0.008, PIVOT[2] + 0.005))
        hinge = element("joint", name="plank", axis=(0, 1, 0), armature=0.01, damping=0.05)
        bench.add(element("body", hinge, *boards, name="plank", pos=PIVOT, gravcomp=1))
        bench.gear("plank", self.knob.name, 1 / GEAR)

    @property
    def tilt(self) -> float:
        return math.degrees(self.bench.data.joint("plank").qpos[0])

    def advance(self, seconds: float) -> None:
        plank = self.bench.data.body("plank")
        along = float((self.block.position - plank.xpos) @ plank.xmat[::3])
        speed, self._along = (along - self._along) / seconds, along
        self._tilts.append(self.tilt)
        self._rested = self._rested + seconds if abs(speed) < SLIDING else 0.0
        if self._rested >= RESTING:
            self._rest, self._onset = along, None
        elif self._rest is not None:
            moved = along - self._rest
            if self._onset is None and abs(moved) > STARTED:
                self._onset = (self.tilt + self._zero, (moved > 0,), self.fault("logger"))
            if self._onset is not None and abs(moved) > SLID:
                self.logger.record(*self._onset)
                self._rest = None

    def is_set_up(self) -> bool:
        return self.logger.key.on and abs(self.tilt) > 2

    def setting(self) -> Setting:
        return ()

    def fault(self, instrument: str) -> str | None:
        touching = truth.touching(self.bench.model, self.bench.data, "block")
        if touching - {"plank"} or abs(self._along) > HALF_RUN:
            return "the block was not lying freely on the plank"
        rate = abs(self._tilts[-1] - self._tilts[0]) / (len(self._tilts) * Bench.STEP)
        return f"the tilt was changing by {rate:.1f} degrees a second" if rate > SLOWEST else None

    def derive(self, points: Sequence[DataPoint]) -> float:
        return math.tan(math.radians(np.ptp(column(points, "logger")) / 2))
