"""A table that twists on a spring about its upright axis, with a light gate and a damper."""

import math
from abc import abstractmethod
from collections.abc import Hashable, Sequence
from typing import Any

from bridge.sim_backend.scenes.mjcf import element, geom

from ..apparatus import Bench, Logger
from ..apparatus.bench import UNTOUCHABLE, rgba
from ..apparatus.oscillators import Damper, LightGate, Post
from ..experiment import Experiment, Measurement
from ..hidden import Hidden

AXIS, TOP, ARM = (0.0, 0.04), 0.02, 0.09
GRAM_CM2 = 1e-7  # kg m^2
TORSION = (
    "The table turns about its middle on a linear torsion spring, whose stiffness and own inertia are not known. "
    "Once it is at rest, the damper locks it."
)
FREE = "A period counts if the table swung freely throughout, with the damper off"


class TorsionExperiment(Experiment):
    def build(self, bench: Bench, hidden: Hidden) -> None:
        stiffness, inertia = hidden.draw("stiffness", 0.03, 0.06), GRAM_CM2 * hidden.draw("table", 4000, 8000)
        does = "It is on the table's arm: push it to one side and let it go."
        self.post = Post(bench, "table", (AXIS[0], AXIS[1] + ARM, 0.075), (*AXIS, 0), "green", does, 0.06, ARM)
        spring = {"stiffness": stiffness, "damping": 3e-5, "range": (-0.8, 0.8)}
        parts = (
            element("inertial", pos=(0, 0, TOP), mass=0.4, diaginertia=[inertia] * 3),
            element("joint", name="table", axis=(0, 0, -1), **spring),
            geom("box", (0.006, ARM / 2, 0.002), (0, ARM / 2, TOP - 0.003), rgba=rgba("grey"), **UNTOUCHABLE),
            self.post.geom,
        )
        bench.add(element("body", *parts, *self.deck(bench, hidden), name="table", pos=(*AXIS, 0), sleep="never"))
        bench.block(AXIS, (0.05, 0.05, 0.012))
        self.damper = Damper(bench, (0.2, -0.02), ["table"], 0.012)
        self.logger = Logger(bench, (0.2, 0.07), "pink", "s", 5, 5e-5, "It notes each period of the table.")
        self.gate = LightGate(bench, self.post, lambda: None if self.damper.on else self.setting())

    @abstractmethod
    def deck(self, bench: Bench, hidden: Hidden) -> Sequence[str]:
        """Add the specimens. Returns the geoms of the table's top, about the foot of its axis."""

    @abstractmethod
    def setting(self) -> Hashable | None:
        """What is on the table; None if that is badly seated, or touched."""

    @abstractmethod
    def inertia(self, hidden: Hidden, load: Any) -> float:
        """That a setting adds about the axis, in g cm^2."""

    def advance(self, seconds: float) -> None:
        brake = self.bench.model.joint("table").frictionloss
        brake[0] = self.damper.on and (brake[0] > 0 or abs(self.post.position) + 0.1 * abs(self.post.velocity) < 0.002)
        if self.gate.timed and (swing := self.gate.last) is not None:
            fault = None if swing.free else "the table was damped or touched, or its load was not well seated"
            self.logger.record(swing.period, self.setting(), fault)

    def is_set_up(self) -> bool:
        return self.logger.key.on and self.gate.last is not None

    def expected(self, hidden: Hidden, measurement: Measurement) -> float:
        inertia = GRAM_CM2 * (hidden["table"] + self.inertia(hidden, measurement.setting))
        return 2 * math.pi * math.sqrt(inertia / hidden["stiffness"])
