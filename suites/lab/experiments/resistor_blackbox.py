"""A sealed resistor, measured in a circuit of one's own."""

from functools import partial

from ..apparatus import Bench
from ..experiment import Quantity
from ..hidden import Hidden
from ..platforms.circuit import BOARD, SUPPLY, CircuitExperiment, hidden_resistor


class ResistorBlackbox(CircuitExperiment):
    name, level, dimension = "resistor_blackbox", "basic", "data"
    objective = "Find the resistance of the block marked X."
    quantities = {"resistance": Quantity("that of X", "ohms", 0.003)}
    facts = f"{BOARD} {SUPPLY} Its voltage is 5 V within 10%."
    evidence = "A meter counts only while it is connected, and the supply is below its limit."

    def stock(self, bench: Bench, hidden: Hidden) -> None:
        hidden.draw("supply", 4.5, 5.5)
        hidden.draw("resistance", 200, 5000)
        self.block("resistor", "X", "pink", partial(hidden_resistor, "resistance"), "It is sealed.")
        self.resistors({"100": 100, "1k": 1e3, "10k": 1e4}, 0.05)
