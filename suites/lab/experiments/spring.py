"""A spring constant, by loading."""

from collections.abc import Sequence

import numpy as np

from bridge.geometry import GRAVITY
from bridge.sim_backend import truth
from bridge.sim_backend.scenes.mjcf import element, geom

from ..apparatus import Bench, Dial, Weight
from ..apparatus.bench import MOUNTED, UNTOUCHABLE, rgba
from ..apparatus.instruments import Setting
from ..experiment import DataPoint, Experiment, column

PAN, PAN_HEIGHT = (0.0, 0.08), 0.08
AT_REST = 5e-4  # m/s


class Spring(Experiment):
    name = "spring"
    objective = "Find the constant of the spring under the pan."
    unit, tolerance, hidden = "N/m", 0.02, (180.0, 480.0)
    facts = f"The blue pan moves up and down on a linear spring, with a dashpot. g is {GRAVITY} m/s^2."
    evidence = "Cite the gauge under at least 3 different loads, with the pan at rest and the robot clear of it."
    needs, fewest = ("gauge",), 3

    def build(self, bench: Bench, random: np.random.Generator) -> None:
        zero = random.uniform(3, 12)
        spring = element("joint", name="pan", type="slide", axis=(0, 0, -1), stiffness=self.truth, damping=30)
        pan = geom("box", (0.08, 0.035, 0.003), (0, 0, -0.003), mass=0.5, rgba=rgba("blue"), **MOUNTED)
        stem = geom("cylinder", (0.012, 0.04), (0, 0, -0.045), mass=0, rgba=rgba("grey"), **UNTOUCHABLE)
        bench.add(element("body", spring, pan, stem, name="pan", pos=(*PAN, PAN_HEIGHT), gravcomp=1))
        bench.block(PAN, (0.06, 0.06, 0.01))
        choices = ((300, "yellow"), (350, "orange"), (400, "green"))
        self.weights = [
            Weight(bench, grams, (0.1 * place - 0.1, -0.09), colour) for place, (grams, colour) in enumerate(choices)
        ]
        does = "It follows the pan down. Its zero is arbitrary."
        Dial(bench, "gauge", (0.21, 0.05), "violet", "mm", 80, lambda: zero + 1000 * self.sag, does)

    @property
    def sag(self) -> float:
        return float(self.bench.data.joint("pan").qpos[0])

    def load(self) -> list[Weight]:
        """What stands on the pan, also on top of another weight."""
        top = self.bench.data.body("pan").xpos
        over = [weight for weight in self.weights if (np.abs(weight.position - top)[:2] < (0.035, 0.08)).all()]
        return [weight for weight in over if -0.003 < weight.position[2] - top[2] < 2.1 * Weight.HEIGHT]

    def is_set_up(self) -> bool:
        return self.sag > 0.002 and bool(self.load())

    def setting(self) -> Setting:
        return (round(sum(weight.mass for weight in self.load()), 3),)

    def fault(self, instrument: str) -> str | None:
        model, data = self.bench.model, self.bench.data
        if any(truth.ROBOT in truth.touching(model, data, name) for name in ["pan", *(w.name for w in self.load())]):
            return "the robot was touching the pan or its load"
        return "the pan was moving" if abs(data.joint("pan").qvel[0]) > AT_REST else None

    def derive(self, points: Sequence[DataPoint]) -> float:
        forces = [GRAVITY * point.setting[0] for point in points]
        return 1000 / np.polyfit(forces, column(points, "gauge"), 1)[0]
