"""A battery's electromotive force and internal resistance."""

import math

from ..apparatus import Bench
from ..experiment import Quantity
from ..hidden import Hidden
from ..platforms.circuit import BOARD, A, CircuitExperiment, D
from ..platforms.network import Element, Source


class BatteryEmf(CircuitExperiment):
    name, level, dimension = "battery_emf", "basic", "data"
    objective = "Characterise the battery."
    quantities = {
        "emf": Quantity("its electromotive force", "V", 0.005),
        "resistance": Quantity("its internal resistance", "ohms", 0.005),
    }
    facts = f"{BOARD} The battery has its + on A and its - on D, behind its key. Nothing limits its current."
    evidence = "A meter counts only while it is connected."
    SOURCE = "battery"

    def stock(self, bench: Bench, hidden: Hidden) -> None:
        hidden.draw("emf", 3, 9)
        hidden.draw("resistance", 0.8, 3)
        self.resistors({"10": 10, "22": 22, "47": 47, "100": 100}, 0.05)

    def fixed(self, hidden: Hidden, level: float) -> list[Element]:
        return [Source(A, D, hidden["emf"], hidden["resistance"], math.inf)] if level else []
