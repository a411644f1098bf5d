"""A capacitance, from a transient in a circuit of one's own."""

from functools import partial

from ..apparatus import Bench
from ..experiment import Quantity
from ..hidden import Hidden
from ..platforms.circuit import BOARD, SAFE, SUPPLY, CircuitExperiment, hidden_capacitor


class RcCapacitance(CircuitExperiment):
    name, level, dimension = "rc_capacitance", "basic", "data"
    objective = "Find the capacitance of the block marked C."
    quantities = {"capacitance": Quantity("that of C", "microfarads", 0.005)}
    facts = f"{BOARD} {SUPPLY} Its voltage is 5 V within 10%. The capacitor starts discharged, and does not leak."
    evidence = (
        "A meter counts only while it is connected, and the supply is below its limit. "
        f"Leave the capacitor below {SAFE} V."
    )

    def stock(self, bench: Bench, hidden: Hidden) -> None:
        hidden.draw("supply", 4.5, 5.5)
        hidden.draw("capacitance", 100, 470)
        self.block("capacitor", "C", "pink", partial(hidden_capacitor, "capacitance"), "It works either way round.")
        self.resistors({"4k7": 4700, "10k": 1e4, "47k": 4.7e4}, 0.001)
