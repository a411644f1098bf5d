"""A spring constant, from how fast it rings under different loads."""

import math

from ..apparatus import Bench, Logger, Weight
from ..apparatus.oscillators import Damper, SprungPan, Stretch
from ..experiment import Experiment, Measurement, Quantity
from ..hidden import Hidden
from ..platforms.ringing import ringing

WEIGHTS = {100: "violet", 200: "cyan", 300: "yellow", 400: "green"}  # by grams


class HookeDynamicK(Experiment):
    name, level, dimension = "hooke_dynamic_k", "basic", "data"
    objective = "Find the constant of the spring under the pan, and the mass that moves with it."
    quantities = {
        "k": Quantity("the spring's", "N/m", 0.002),
        "mass": Quantity("that of the pan, with the spring's own share", "g", 0.005),
    }
    facts = "Nothing shows where the pan stands."
    evidence = "A sample counts while the pan and its load move freely together, with the damper off."

    def build(self, bench: Bench, hidden: Hidden) -> None:
        k, grams, drag = hidden.draw("k", 320, 640), hidden.draw("mass", 400, 700), hidden.draw("drag", 0.08, 0.16)
        self.pan = SprungPan(bench, (-0.08, 0.07), k, drag, grams / 1000, "It rings on a spring once it is tapped.")
        for place, (weight, colour) in enumerate(WEIGHTS.items()):
            Weight(bench, weight, (0.1 * place - 0.24, -0.1), colour)
        self.damper = Damper(bench, (0.16, 0.02), ["pan"], 30)
        self.logger = Logger(
            bench, (0.16, 0.1), "pink", "mm/s", 2, 0.02, "It samples the pan's speed 50 times a second."
        )
        self._stretch = Stretch(bench)

    def advance(self, seconds: float) -> None:
        if self.logger.started is not None:
            hindered = self.damper.on or self.pan.touched
            when = self._stretch.follow(None if hindered else (self.setting(), self.logger.started))
            fault = "the pan was damped or touched" if hindered else None
            self.logger.record(1000 * self.pan.speed, (self.setting(), *when), fault)

    def is_set_up(self) -> bool:
        return self.logger.key.on and abs(self.pan.speed) > 0.001

    def setting(self) -> float:
        return self.pan.kilograms

    def expected(self, hidden: Hidden, measurement: Measurement) -> float:
        load, began, seconds = measurement.setting
        mass = hidden["mass"] / 1000 + load
        return ringing(hidden, began, seconds, math.sqrt(hidden["k"] / mass), hidden["drag"] / mass / 2, 500)
