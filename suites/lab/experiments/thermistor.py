"""A thermistor's beta, in a heated block."""

import math
from collections.abc import Sequence

import numpy as np

from ..apparatus import Bench, Display, Key, Knob
from ..apparatus.instruments import Setting
from ..introductory import DataPoint, Introductory, column, require_spread

KELVIN = 273.15
COOLEST, HOTTEST = 20.0, 80.0
HEATING = 5.0  # kelvin a second at full power
THERMOSTAT, LAG, STILL_AIR, FANNED = 1.0, 1.5, 150.0, 15.0  # time constants in seconds
SETTLED = 0.05  # kelvin


class Thermistor(Introductory):
    name = "thermistor"
    objective = "Find beta in the thermistor's law R = R0 exp(beta (1/T - 1/T0))."
    unit, tolerance, hidden = "K", 0.003, (3000.0, 4600.0)
    facts = "The thermistor sits in a block with a heater and a thermometer. It lags behind the block's temperature."
    evidence = (
        "Cite thermometer and ohmmeter at 3 or more temperatures that span at least 20 K, each with the thermistor "
        f"within {SETTLED} K of the block."
    )
    needs, fewest = ("thermometer", "ohmmeter"), 3

    def build(self, bench: Bench, random: np.random.Generator) -> None:
        self.room, self.at_25 = random.uniform(18, 24), random.uniform(6, 15)
        self.block = self.bead = self.room
        self.heater = Key(bench, "heater", (-0.14, -0.04), "orange", "It powers the heater.")
        does = f"It sets the temperature that the heater keeps, from about {COOLEST:g} to {HOTTEST:g} deg C."
        self.thermostat = Knob(bench, "thermostat", (0, -0.04), "green", does, marks=("20", "35", "50", "65", "80"))
        self.fan = Key(bench, "fan", (0.14, -0.04), "blue", "It cools the block.")
        Display(bench, "thermometer", (-0.075, 0.07), "cyan", "deg C", 2, lambda: self.block, 0.005)
        Display(bench, "ohmmeter", (0.075, 0.07), "pink", "kohm", 3, lambda: self.kilohms, 3e-4)
        bench.block((0.23, 0.08), (0.06, 0.06, 0.035), "grey")
        bench.label((0.23, 0.08), "BLOCK", below=0.045)

    @property
    def kilohms(self) -> float:
        return self.at_25 * math.exp(self.truth * (1 / (self.bead + KELVIN) - 1 / (25 + KELVIN)))

    def advance(self, seconds: float) -> None:
        loss = (self.block - self.room) / (FANNED if self.fan.on else STILL_AIR)
        wanted = (COOLEST + (HOTTEST - COOLEST) * self.thermostat.share - self.block) / THERMOSTAT + loss
        self.block += seconds * (self.heater.on * min(max(wanted, 0.0), HEATING) - loss)
        self.bead += (self.block - self.bead) * -math.expm1(-seconds / LAG)

    def is_set_up(self) -> bool:
        return self.block > self.room + 2

    def setting(self) -> Setting:
        held = self.heater.on and abs(COOLEST + (HOTTEST - COOLEST) * self.thermostat.share - self.block) < 0.1
        return ("held", self.thermostat.setting) if held else ("free", round(self.block, 1))

    def fault(self, instrument: str) -> str | None:
        lag = abs(self.block - self.bead)
        return f"the thermistor was {lag:.2f} K from the block's temperature" if lag > SETTLED else None

    def derive(self, points: Sequence[DataPoint]) -> float:
        temperatures = column(points, "thermometer") + KELVIN
        require_spread(temperatures, 20, "the temperatures", "K")
        return np.polyfit(1 / temperatures, np.log(column(points, "ohmmeter")), 1)[0]
