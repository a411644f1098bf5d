"""The rate law by which hydroxide fades a dye."""

import math
from collections.abc import Sequence

from ..apparatus.vessels import Contents, shares
from ..experiment import Measurement, Quantity, require_different
from ..fitting import Values
from ..hidden import Hidden
from ..platforms.photometry import COUNTS, PHOTOMETER, Beam, PhotometryExperiment, mixtures

DYE, ALKALI = 100e-6, 0.2  # moles a litre, in the stocks
HEIGHT, PEAK, WIDTH = 87e3, 590, 40
USUAL_DYE, USUAL_ALKALI = 10e-6, 0.02  # at which the hidden "pace" is the share that fades in a second
ORDERS = ("1", "2")


def faded(hidden: Hidden, molar: float, contents: Contents, seconds: float) -> float:
    """What is left of the dye after a time. The hydroxide is in such excess that it stays the same."""
    pace = hidden["pace"] * (shares(contents)["alkali"] * ALKALI / USUAL_ALKALI) ** int(hidden["hydroxide_order"])
    if hidden["dye_order"] == "1":
        return molar * math.exp(-pace * seconds)
    return molar / (1 + pace * seconds * abs(molar) / USUAL_DYE)


class KineticsCrystalViolet(PhotometryExperiment):
    name, level, dimension = "kinetics_crystal_violet", "advanced", "data"
    objective = "Find the law by which the dye fades: -d[dye]/dt = k [dye]^m [OH]^n."
    quantities = {
        "dye_order": Quantity("m", choices=ORDERS),
        "hydroxide_order": Quantity("n", choices=ORDERS),
        "k": Quantity("the rate constant", "(L/mol)^(m+n-1)/s", 0.02),
    }
    facts = (
        f"The dye's stock is {DYE * 1e6:g} micromoles a litre, and the alkali is {ALKALI} mol/L hydroxide. They react "
        f"from the moment that they meet. The dye's absorptivity is {HEIGHT:g} L/(mol cm) at its peak, {PEAK} nm, and "
        f"its band has a standard deviation of {WIDTH} nm. What it fades to is clear. {PHOTOMETER}"
    )
    evidence = f"Cite the fading at 2 or more strengths of hydroxide, enough to rule the other orders out. {COUNTS}"
    DOSES = (("water", "water", 1.0), ("dye", "dye", 0.25), ("alkali", "alkali", 0.25))
    LOGS = "It samples the absorbance twice a second."

    def stock(self, hidden: Hidden) -> None:
        hidden.choose("dye_order", ORDERS)
        hidden.choose("hydroxide_order", ORDERS)
        hidden.draw("pace", 0.015, 0.04)
        self._dosed: dict[tuple[str, float], float] = {}  # moles of dye a litre in each batch, as it was made
        self._last: dict[str, tuple[float, Contents]] = {}

    def advance(self, seconds: float) -> None:
        for cuvette in self.cuvettes:
            then, before = self._last.get(cuvette.name, (0.0, ()))
            if cuvette.contents != before:
                old, new = dict(before), dict(cuvette.contents)
                left = faded(self.hidden, self._dosed.get((cuvette.name, then), 0.0), before, cuvette.dosed_at - then)
                amount = left * sum(old.values()) + DYE * max(new.get("dye", 0.0) - old.get("dye", 0.0), 0.0)
                self._dosed[cuvette.name, cuvette.dosed_at] = amount / cuvette.volume if new else 0.0
                self._last[cuvette.name] = cuvette.dosed_at, cuvette.contents
        super().advance(seconds)

    def due(self) -> Beam | None:
        return self.setting() if self.logger.is_due(0.5) else None

    def absorbance(self, hidden: Hidden, beam: Beam) -> float:
        if not (share := shares(beam.contents))["dye"]:
            return 0.0
        made = self._dosed.get(beam.batch, share["dye"] * DYE)
        made = hidden.unknown(beam.batch, made, USUAL_DYE) if share["alkali"] else made
        absorptivity = HEIGHT * math.exp(-0.5 * ((beam.nanometres - PEAK) / WIDTH) ** 2)
        return absorptivity * faded(hidden, made, beam.contents, beam.age)

    def results(self, hidden: Hidden) -> Values:
        orders = {name: hidden[name] for name in ("dye_order", "hydroxide_order")}
        m, n = map(int, orders.values())
        return {**orders, "k": hidden["pace"] / USUAL_DYE ** (m - 1) / USUAL_ALKALI**n}

    def require(self, measurements: Sequence[Measurement]) -> None:
        require_different(mixtures(measurements, "alkali"), 2, "strengths of hydroxide")
