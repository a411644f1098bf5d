"""An LED's wavelength, from its forward voltage beside those of known ones."""

import math
from collections.abc import Sequence
from functools import partial

from ..apparatus import Bench, Knob
from ..experiment import Measurement, Quantity, require_different
from ..hidden import Hidden
from ..platforms.circuit import BOARD, SUPPLY, CircuitExperiment
from ..platforms.network import Diode, Element

KNOWN = ("465", "525", "590", "660")
ELECTRONVOLT, THERMAL = 1239.84, 0.02569  # nanometres of a 1 eV photon; kT/e at 25 deg C


def _led(label: str, plus: int, minus: int, hidden: Hidden) -> Element:
    photon = ELECTRONVOLT / (hidden["wavelength"] if label == "X" else float(label))
    at_a_milliampere = hidden["slope"] * photon - hidden["drop"] + hidden[f"scatter {label}"]
    thermal = hidden["ideality"] * THERMAL
    return Diode(plus, minus, 1e-3 * math.exp(-at_a_milliampere / thermal), thermal, hidden["bulk"], 0.0)


class LedPlanck(CircuitExperiment):
    name, level, dimension = "led_planck", "basic", "horizon"
    objective = "Find the wavelength of the LED marked X."
    quantities = {"wavelength": Quantity("that of its light", "nm", 0.02)}
    facts = (
        f"{BOARD} {SUPPLY} Its full voltage is 9 V within 5%. The five LEDs come from one process, and are capped, so "
        "that no light shows. Four are marked with their wavelengths in nm. At one current, their voltages follow "
        "their photons' energy in a straight line, within 5 mV. The + pin is the anode."
    )
    evidence = (
        "Cite readings of X and of at least 3 of the others, each conducting. A meter counts only while it is "
        "connected, and the supply is below its limit."
    )

    def stock(self, bench: Bench, hidden: Hidden) -> None:
        ranges = {"supply": (8.55, 9.45), "wavelength": (475, 645), "slope": (0.85, 1.1), "drop": (-0.05, 0.35)}
        for name, (low, high) in (ranges | {"ideality": (1.6, 2.2), "bulk": (5, 15)}).items():
            hidden.draw(name, low, high)
        self.knob = Knob(bench, "voltage", (0.25, 0.07), "green", "It lowers the supply from full to a tenth.")
        for label in (*KNOWN, "X"):
            hidden.draw(f"scatter {label}", -0.005, 0.005)
            self.block("LED", label, "cyan", partial(_led, label), polarised=True)
        self.resistors({"100": 100, "330": 330, "1k": 1e3}, 0.01)

    def level_now(self) -> float:
        return self.power.on * (1 - 0.9 * self.knob.share)

    def require(self, measurements: Sequence[Measurement]) -> None:
        lit = {name for one in measurements for name in self.conducting(one.setting) if name.endswith("LED")}
        require_different(lit - {"X LED"}, 3, "marked LEDs, each conducting,")
