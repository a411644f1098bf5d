"""A thermistor's law, in spite of the heat of the current that measures it."""

import math

from ..apparatus import Bench, Display, Key
from ..experiment import Experiment, Measurement, Quantity
from ..hidden import Hidden
from ..platforms.heating import KELVIN, SETTLED, HeatedWell

HIGH, LOW = 400e-6, 10e-6  # amperes


def kilohms(hidden: Hidden, celsius: float, amperes: float) -> float:
    resistance = 0.0
    for _ in range(8):
        kelvin = KELVIN + celsius + 1000 * resistance * amperes**2 / hidden["dissipation"]
        resistance = hidden["R25"] * math.exp(hidden["B"] * (1 / kelvin - 1 / (KELVIN + 25)))
    return resistance


class ThermistorBeta(Experiment):
    name, level, dimension = "thermistor_beta", "basic", "data"
    objective = "Find the constants in the thermistor's law R = R25 exp(B (1/T - 1/298.15 K))."
    quantities = {
        "B": Quantity("the exponent's", "K", 0.003),
        "R25": Quantity("its resistance at 25 deg C", "kohm", 0.003),
    }
    facts = f"The ohmmeter drives {HIGH * 1e6:g} microamperes through the thermistor, which warms it."
    evidence = f"The ohmmeter counts while the probe's case is within {SETTLED} K of the block."

    def build(self, bench: Bench, hidden: Hidden) -> None:
        for name, low, high in (("B", 3000, 4600), ("R25", 5, 15), ("dissipation", 1e-3, 3e-3)):
            hidden.draw(name, low, high)
        room = hidden.draw("room", 18, 24)
        self.block = HeatedWell(bench, "block", (-0.2, 0.06), "It holds the thermistor.", room, 80)
        self.low = Key(
            bench, "range", (0.16, -0.1), "blue", f"It lowers the ohmmeter's current to {LOW * 1e6:g} microamperes."
        )
        Display(
            bench,
            "thermometer",
            (-0.04, 0.04),
            "cyan",
            "deg C",
            2,
            lambda: self.block.celsius,
            0.005,
            "It is in the block.",
        )
        Display(bench, "ohmmeter", (0.11, 0.04), "cyan", "kohm", 4, self._resistance, 2e-4, autorange=True)

    def _resistance(self) -> float:
        return kilohms(self.hidden, self.block.probed, self.setting()[1])

    def is_set_up(self) -> bool:
        return self.block.is_hot

    def setting(self) -> tuple[float, float]:
        return round(self.block.celsius, 2), LOW if self.low.on else HIGH

    def fault(self, instrument: str) -> str | None:
        return self.block.lag() if instrument == "ohmmeter" else None

    def expected(self, hidden: Hidden, measurement: Measurement) -> float:
        true, amperes = measurement.setting
        celsius = hidden.unknown(true, true, 30)
        return celsius if measurement.instrument == "thermometer" else kilohms(hidden, celsius, amperes)
