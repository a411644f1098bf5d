"""How much of a cantilever's sag is its own bending, and how much is its clamp's."""

from bridge.geometry import GRAVITY

from ..apparatus import Bench, Display, Holder, Plug, Selector
from ..experiment import Experiment, Measurement, Quantity
from ..hidden import Hidden

CLAMP, STRIP, TOP, RADIUS = -0.26, 0.08, 0.02, 0.021
PLACES = (100, 200, 300, 400)  # millimetres from the clamp

Loading = tuple[int | None, tuple[tuple[int, float], ...]]  # where the gauge is; where each load is, and its kilograms


def sag(hidden: Hidden, at: float, load_at: float, newtons: float) -> float:
    """By Euler and Bernoulli's theory. Lengths are metres from the clamp."""
    near, far = sorted((at, load_at))
    return newtons * (near**2 * (3 * far - near) / (6 * hidden["bending"]) + near * far / hidden["clamp"])


class BeamCompliance(Experiment):
    name, level, dimension = "beam_compliance", "advanced", "reading"
    objective = "Tell the strip's own stiffness from that of its clamp."
    quantities = {
        "bending": Quantity("the strip's bending stiffness EI", "N m^2", 0.005),
        "clamp": Quantity("the clamp's stiffness against turning", "N m/rad", 0.005),
    }
    facts = (
        "A uniform strip is clamped at its left end, and sags too little to be seen. It is not quite straight. "
        f"g is {GRAVITY} m/s^2."
    )
    evidence = "A reading counts with every weight in a saddle or in its own holder, and the robot clear of them."

    def build(self, bench: Bench, hidden: Hidden) -> None:
        hidden.draw("bending", 25, 70)
        hidden.draw("clamp", 400, 1200)
        bench.block((CLAMP - 0.02, STRIP), (0.04, 0.06, 0.04))
        bench.block((CLAMP + 0.215, STRIP), (0.43, 0.03, 0.004), "grey", base=TOP - 0.004)
        self.saddles: dict[Holder | None, int] = {}
        for number, place in enumerate(PLACES, 1):
            hidden.draw(f"zero {place}", 0.1, 0.6)
            at, does = (CLAMP + place / 1000, STRIP), f"It is {place} mm from the clamp."
            self.saddles[Holder(bench, f"saddle {number}", at, "blue", does, RADIUS, TOP)] = place
        marks = [str(place) for place in PLACES]
        does = f"At a mark, the gauge's tip is in a dimple under the strip, {', '.join(marks)} mm from the clamp."
        self.carriage = Selector(bench, "carriage", (CLAMP + 0.1, -0.03), "green", does, marks, 0.1)
        Display(bench, "gauge", (0.13, -0.12), "cyan", "mm", 4, self._gauge, 1e-4, "It gives the sag.", autorange=True)
        self.weights = [
            Plug(
                bench,
                "weight",
                f"{grams} g",
                grams / 1000,
                (0.1 * place - 0.26, -0.13),
                "violet",
                radius=RADIUS,
                mass=grams / 1000,
                print_on_top=True,
            )
            for place, grams in enumerate((100, 200, 400))
        ]

    def setting(self) -> Loading:
        loads = tuple((self.saddles[one.holder], one.value) for one in self.weights if one.holder in self.saddles)
        return None if self.carriage.mark is None else PLACES[self.carriage.mark], loads

    def _gauge(self) -> float | None:
        at, loads = self.setting()
        return None if at is None else self.expected(self.hidden, Measurement("gauge", 0, 0, (at, loads)))

    def is_set_up(self) -> bool:
        return bool(self.setting()[1])

    def fault(self, instrument: str) -> str | None:
        is_loose = any(one.holder is None or one.touched for one in self.weights)
        return "a weight was loose, or touched" if is_loose else None

    def expected(self, hidden: Hidden, measurement: Measurement) -> float:
        at, loads = measurement.setting
        return hidden[f"zero {at}"] + 1000 * sum(sag(hidden, at / 1000, x / 1000, GRAVITY * mass) for x, mass in loads)
