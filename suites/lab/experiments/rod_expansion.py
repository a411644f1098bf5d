"""A rod's coefficient of thermal expansion."""

from ..apparatus import Bench, Dial, Display, Pointer, Ruler
from ..experiment import Experiment, Measurement, Quantity
from ..hidden import Hidden
from ..platforms.heating import SETTLED, HeatedWell

CLAMP, ROD = -0.29, 0.07  # x and y on the bench


def growth(hidden: Hidden, celsius: float) -> float:
    """Millimetres since 20 deg C."""
    return 1e-6 * hidden["alpha"] * hidden["length"] * (celsius - 20)


class RodExpansion(Experiment):
    name, level, dimension = "rod_expansion", "basic", "reading"
    objective = "Find the rod's coefficient of linear expansion."
    quantities = {"alpha": Quantity("that of the rod, for its length at 20 deg C", "millionths per K", 0.005)}
    facts = "The rod is clamped at its left end, and heated evenly. Nothing else on the bench expands."
    evidence = f"The thermometer counts while its probe is within {SETTLED} K of the rod."

    def build(self, bench: Bench, hidden: Hidden) -> None:
        for name, low, high in (("alpha", 14, 26), ("length", 340, 400), ("zero", 4, 12)):
            hidden.draw(name, low, high)
        room, length = hidden.draw("room", 18, 24), hidden["length"] / 1000
        self.rod = HeatedWell(bench, "rod", (-0.14, ROD - 0.028), "It is the thermometer's.", room, 120)
        bench.block((CLAMP - 0.015, ROD), (0.03, 0.04, 0.03))
        bench.block((CLAMP + length / 2, ROD), (length, 0.008, 0.008), "grey")
        ruler = Ruler(bench, (CLAMP + 0.32, ROD + 0.022), 0.1, (320, 420), "blue")
        does = "It is at the rod's free end, and the scale counts from the clamp."
        Pointer(bench, "length", ruler, lambda: self._showing(hidden, "length", self.rod.celsius), does)
        Display(bench, "thermometer", (0.08, 0.0), "cyan", "deg C", 2, lambda: self.rod.probed, 0.01)
        does = "It follows the rod's free end. Its zero is arbitrary."
        Dial(
            bench,
            "gauge",
            (0.23, 0.02),
            "violet",
            "0.01 mm",
            120,
            lambda: self._showing(hidden, "gauge", self.rod.celsius),
            does,
        )

    def _showing(self, hidden: Hidden, instrument: str, celsius: float) -> float:
        longer = growth(hidden, celsius)
        return {"length": hidden["length"] + longer, "gauge": hidden["zero"] + 100 * longer}.get(instrument, celsius)

    def is_set_up(self) -> bool:
        return self.rod.is_hot

    def setting(self) -> float:
        return round(self.rod.celsius, 1)

    def fault(self, instrument: str) -> str | None:
        return self.rod.lag() if instrument == "thermometer" else None

    def expected(self, hidden: Hidden, measurement: Measurement) -> float:
        return self._showing(
            hidden, measurement.instrument, hidden.unknown(measurement.setting, measurement.setting, 50)
        )
