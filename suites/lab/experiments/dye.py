"""A dye's molar absorptivity, in a colorimeter."""

import math
from collections.abc import Sequence

import numpy as np

from ..apparatus import Bench, Display, Holder, Key, Knob, Plug
from ..apparatus.instruments import Setting
from ..introductory import DataPoint, Introductory, column

FILTERS, WANTED = (450, 520, 590), 520  # nanometres
MICROMOLAR = (0, 20, 40, 80, 300)
PATH = 1.0  # centimetres
STRAY = 3e-4  # the share of the light that goes round the vial
FAINTEST = 10.0  # microamperes


class Dye(Introductory):
    name = "dye"
    objective = f"Find the dye's molar absorptivity (decadic) at {WANTED} nm."
    unit, tolerance, hidden = "L/(mol cm)", 0.02, (4000.0, 15000.0)
    facts = (
        f"The lamp shines through a filter and the well onto a photocell. The path through a vial is {PATH:.2f} cm. "
        "The vials are alike, but glass and solvent take some light. Their labels are in micromoles a litre."
    )
    evidence = f"Cite the photocell for at least 3 different vials at {WANTED} nm, each {FAINTEST:g} uA or more."
    needs, fewest = ("photocell",), 3

    def build(self, bench: Bench, random: np.random.Generator) -> None:
        self._brightness, self._glass = random.uniform(350, 600), random.uniform(0.75, 0.92)
        self._peak = random.uniform(490, 550)
        self.lamp = Key(bench, "lamp", (-0.2, 0.09), "orange", "It powers the lamp.")
        marks = [str(wavelength) for wavelength in FILTERS]
        self.filter = Knob(bench, "filter", (-0.08, 0.09), "green", f"It picks {', '.join(marks)} nm.", 120, marks)
        self.well = Holder(bench, "well", (0.05, 0.06), "blue", "A vial pushed into it is in the beam.")
        for place, concentration in enumerate(MICROMOLAR):
            Plug(bench, "vial", f"{concentration} uM", concentration, (0.08 * place - 0.16, -0.08), "violet")
        Display(bench, "photocell", (0.18, 0.1), "cyan", "uA", 2, lambda: self.current if self.lamp.on else None, 0.05)

    @property
    def wavelength(self) -> int:
        return FILTERS[round(self.filter.share * (len(FILTERS) - 1))]

    def absorptivity(self, nanometres: float) -> float:
        """One Gaussian band."""
        return self.truth * math.exp(((WANTED - self._peak) ** 2 - (nanometres - self._peak) ** 2) / (2 * 45**2))

    @property
    def current(self) -> float:
        vial = self.well.plug
        if vial is None:
            return self._brightness
        absorbance = self.absorptivity(self.wavelength) * vial.value * 1e-6 * PATH
        return self._brightness * (STRAY + self._glass * 10**-absorbance)

    def is_set_up(self) -> bool:
        return self.lamp.on and self.well.plug is not None

    def setting(self) -> Setting:
        vial = self.well.plug
        return (vial.value if vial else None,)

    def fault(self, instrument: str) -> str | None:
        if self.well.plug is None:
            return "no vial was in the well"
        if self.wavelength != WANTED:
            return f"the filter was at {self.wavelength} nm"
        return f"it was below {FAINTEST:g} uA" if self.current < FAINTEST - 0.2 else None

    def derive(self, points: Sequence[DataPoint]) -> float:
        molar = [point.setting[0] * 1e-6 for point in points]
        return -np.polyfit(molar, np.log10(column(points, "photocell")), 1)[0] / PATH
