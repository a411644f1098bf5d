"""A metal's specific heat, by dropping it hot into water."""

import math
from typing import NamedTuple

from ..apparatus import Bench, Display, Holder, Key, Logger, Plug
from ..experiment import Experiment, Measurement, Quantity
from ..hidden import Hidden
from ..platforms.heating import relaxed

GRAMS, WATER, CUP = 200, 100, 40.0  # of the sample; of the water; J/K
CALORIMETER = WATER * 4.186 + CUP
OVEN, COOLING, IN_OVEN, IN_AIR = 1.0, 60.0, 1.8, 400.0  # time constants in seconds
UNSTIRRED = 0.1  # the share of the flow of heat that is left


class Mixing(NamedTuple):
    """The cup since the sample or the stirrer last changed. Temperatures are shares of the oven's over the room's."""

    began: float = 0.0
    coupling: float = 0.0  # the share of the full flow of heat
    water: float = 0.0
    sample: float = 0.0
    dropped_in: bool = False  # so the sample's temperature follows from the oven's and from the time in the air


def mixed(hidden: Hidden, coupling: float, water: float, sample: float, seconds: float) -> tuple[float, float]:
    """The water's and the sample's temperatures over the room's, after a time together."""
    flow, loss = coupling * hidden["conductance"], 1 / hidden["insulation"]
    if not flow:
        return water * math.exp(-loss * seconds), sample
    warming, cooling = flow / CALORIMETER, flow / (GRAMS * hidden["specific_heat"])
    mean = (warming + loss + cooling) / 2
    half_gap = math.sqrt(mean**2 - loss * cooling)
    slow, fast = (math.exp(-(mean + sign * half_gap) * seconds) for sign in (-1, 1))
    even, odd = (slow + fast) / 2, (slow - fast) / (2 * half_gap)
    return (
        even * water + odd * ((mean - warming - loss) * water + warming * sample),
        even * sample + odd * (cooling * water + (mean - cooling) * sample),
    )


class CalorimetrySpecificHeat(Experiment):
    name, level, dimension = "calorimetry_specific_heat", "advanced", "data"
    objective = "Find the specific heat of the metal sample."
    quantities = {"specific_heat": Quantity("that of the sample", "J/(g K)", 0.01)}
    facts = (
        f"The sample weighs {GRAMS}.0 g. The cup holds {WATER}.0 g of water, of 4.186 J/(g K), and takes {CUP} J/K "
        f"itself. It loses heat to the room, at whose temperature all starts. The sample follows the oven with a time "
        f"constant of {IN_OVEN} s, and the air with one of {IN_AIR:g} s."
    )
    evidence = ""

    def build(self, bench: Bench, hidden: Hidden) -> None:
        ranges = {"specific_heat": (0.23, 0.9), "room": (18, 24), "hot": (80, 99), "conductance": (40, 70)}
        for name, (low, high) in (ranges | {"insulation": (120, 300)}).items():
            hidden.draw(name, low, high)
        self.heater = Key(bench, "heater", (-0.2, -0.02), "orange", "It takes the oven to a steady temperature.")
        self.oven = Holder(bench, "oven", (-0.1, -0.02), "yellow", "It heats the sample.")
        self.cup = Holder(bench, "cup", (0.08, -0.02), "blue", "A sample pushed into it is in the water.")
        self.stirrer = Key(
            bench, "stirrer", (0.18, -0.02), "green", "Without it the water takes heat ten times slower."
        )
        self.logger = Logger(bench, (0.27, -0.02), "pink", "deg C", 3, 0.004, "It samples the water 5 times a second.")
        self.sample = Plug(bench, "sample", "M", 0, (-0.1, -0.13), "violet", mass=GRAMS / 1000)
        Display(
            bench,
            "oven temperature",
            (-0.12, 0.09),
            "cyan",
            "deg C",
            2,
            lambda: self._celsius(hidden, self._oven),
            0.01,
        )
        Display(
            bench,
            "water temperature",
            (0.12, 0.09),
            "cyan",
            "deg C",
            2,
            lambda: self._celsius(hidden, self._water),
            0.01,
        )
        self._oven = self._water = self._sample = 0.0
        self._mixing = Mixing()

    def _celsius(self, hidden: Hidden, share: float) -> float:
        return hidden["room"] + share * (hidden["hot"] - hidden["room"])

    def advance(self, seconds: float) -> None:
        self._oven = relaxed(self._oven, *((1.0, OVEN) if self.heater.on else (0.0, COOLING)))
        was = self._mixing.coupling
        self._water, self._sample = mixed(self.hidden, was, self._water, self._sample, seconds)
        if not was:
            self._sample = relaxed(self._sample, *((self._oven, IN_OVEN) if self.oven.plug else (0.0, IN_AIR)))
        if (coupling := (self.cup.plug is not None) * (1.0 if self.stirrer.on else UNSTIRRED)) != was:
            self._mixing = Mixing(self.bench.data.time, coupling, self._water, self._sample, not was)
        if self.logger.is_due(0.2):
            self.logger.record(self._celsius(self.hidden, self._water), self.setting(), None)

    def is_set_up(self) -> bool:
        return self._water > 0.01

    def setting(self) -> tuple[Mixing, float, float]:
        return self._mixing, self.bench.data.time - self._mixing.began, self._oven

    def expected(self, hidden: Hidden, measurement: Measurement) -> float:
        start, seconds, oven = measurement.setting
        if measurement.instrument == "oven temperature":
            return self._celsius(hidden, oven)
        water = start.water and hidden.unknown((start.began, "water"), start.water, 1)
        sample = start.sample if start.dropped_in else hidden.unknown((start.began, "sample"), start.sample, 1)
        return self._celsius(hidden, mixed(hidden, start.coupling, water, sample, seconds)[0])
