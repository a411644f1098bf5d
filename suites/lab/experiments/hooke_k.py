"""A spring constant, from a pointer on a ruler."""

from collections.abc import Sequence

from bridge.geometry import GRAVITY

from ..apparatus import Bench, Pointer, Ruler, Weight
from ..apparatus.oscillators import SprungPan
from ..experiment import Experiment, Measurement, Quantity, require_different
from ..hidden import Hidden

LEVER = 4
WEIGHTS = {100: "pink", 200: "cyan", 300: "yellow", 350: "violet", 400: "orange"}  # by grams


class HookeK(Experiment):
    name, level, dimension = "hooke_k", "basic", "reading"
    objective = "Find the constant of the spring under the pan."
    quantities = {"k": Quantity("the spring's", "N/m", 0.02)}
    facts = f"g is {GRAVITY} m/s^2."
    evidence = "Cite the pointer under at least 3 different loads, with the pan at rest and the robot clear of it."

    def build(self, bench: Bench, hidden: Hidden) -> None:
        hidden.draw("zero", 5, 20)
        self.pan = SprungPan(
            bench, (-0.16, 0.07), hidden.draw("k", 220, 520), 30, 0.5, "It is on a spring and a dashpot."
        )
        for place, (grams, colour) in enumerate(WEIGHTS.items()):
            Weight(bench, grams, (0.1 * place - 0.24, -0.1), colour)
        does = f"A lever moves it {LEVER} times as far as the pan. Its zero is arbitrary."
        ruler = Ruler(bench, (0.02, 0.06), 0.2, (0, 200), "green")
        Pointer(bench, "pointer", ruler, lambda: hidden["zero"] + 1000 * LEVER * self.pan.sag, does)

    def is_set_up(self) -> bool:
        return self.pan.sag > 0.001 and bool(self.pan.load())

    def setting(self) -> float:
        return self.pan.kilograms

    def fault(self, instrument: str) -> str | None:
        if self.hidden["zero"] + 1000 * LEVER * self.pan.sag > 200:
            return "the pointer was at the end of its scale"
        return self.pan.unrest()

    def expected(self, hidden: Hidden, measurement: Measurement) -> float:
        return hidden["zero"] + 1000 * LEVER * measurement.setting * GRAVITY / hidden["k"]

    def require(self, measurements: Sequence[Measurement]) -> None:
        require_different((one.setting for one in measurements), 3, "loads")
