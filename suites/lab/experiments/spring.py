"""A spring constant, by loading."""

from collections.abc import Sequence

import numpy as np

from bridge.geometry import GRAVITY

from ..apparatus import Bench, Dial, Weight
from ..apparatus.instruments import Setting
from ..apparatus.oscillators import SprungPan
from ..introductory import DataPoint, Introductory, column


class Spring(Introductory):
    name = "spring"
    objective = "Find the constant of the spring under the pan."
    unit, tolerance, hidden = "N/m", 0.02, (180.0, 480.0)
    facts = f"The blue pan moves up and down on a linear spring, with a dashpot. g is {GRAVITY} m/s^2."
    evidence = "Cite the gauge under at least 3 different loads, with the pan at rest and the robot clear of it."
    needs, fewest = ("gauge",), 3

    def build(self, bench: Bench, random: np.random.Generator) -> None:
        zero = random.uniform(3, 12)
        self.pan = SprungPan(bench, (0.0, 0.08), self.truth, damping=30, mass=0.5)
        choices = ((300, "yellow"), (350, "orange"), (400, "green"))
        for place, (grams, colour) in enumerate(choices):
            Weight(bench, grams, (0.1 * place - 0.1, -0.09), colour)
        does = "It follows the pan down. Its zero is arbitrary."
        Dial(bench, "gauge", (0.21, 0.05), "violet", "mm", 80, lambda: zero + 1000 * self.pan.sag, does)

    def is_set_up(self) -> bool:
        return self.pan.sag > 0.002 and bool(self.pan.load())

    def setting(self) -> Setting:
        return (self.pan.kilograms,)

    def fault(self, instrument: str) -> str | None:
        return self.pan.unrest()

    def derive(self, points: Sequence[DataPoint]) -> float:
        forces = [GRAVITY * point.setting[0] for point in points]
        return 1000 / np.polyfit(forces, column(points, "gauge"), 1)[0]
