"""Which network is in a sealed box with three terminals, and with what values."""

from ..apparatus import Bench
from ..experiment import Quantity
from ..fitting import Values
from ..hidden import Hidden
from ..platforms.circuit import BOARD, SAFE, SUPPLY, B, C, CircuitExperiment, D, hidden_capacitor, hidden_resistor
from ..platforms.network import Element

NETWORKS = {
    "divider": (("R1", B, C), ("R2", C, D)),
    "lowpass": (("R1", B, C), ("C1", C, D)),
    "lead": (("R1", B, C), ("C1", B, C), ("R2", C, D)),
}


class CircuitBlackbox3(CircuitExperiment):
    name, level, dimension = "circuit_blackbox3", "advanced", "horizon"
    objective = "Identify the network in the sealed box, and find the values that it has. Leave out the others."
    quantities = {
        "network": Quantity("which is inside", choices=tuple(NETWORKS)),
        "R1": Quantity("the resistor from B to C", "ohms", 0.005),
        "R2": Quantity("the resistor from C to D", "ohms", 0.005),
        "C1": Quantity("the capacitor", "microfarads", 0.005),
    }
    facts = (
        f"{BOARD} {SUPPLY} Its voltage is 5 V within 10%. The box is wired to B, C and D. It holds R1 from B to C, "
        "and then either R2 from C to D (divider), or C1 from C to D (lowpass), or both R2 from C to D and C1 across "
        "R1 (lead). A capacitor starts discharged, and does not leak."
    )
    evidence = (
        "They must also rule the other networks out. A meter counts only while it is connected, and the supply is "
        f"below its limit. Leave any capacitor below {SAFE} V."
    )

    def stock(self, bench: Bench, hidden: Hidden) -> None:
        hidden.choose("network", tuple(NETWORKS))
        for name, low, high in (("supply", 4.5, 5.5), ("R1", 4e3, 15e3), ("R2", 4e3, 15e3), ("C1", 100, 300)):
            hidden.draw(name, low, high)
        self.resistors({"1k": 1e3, "4k7": 4700, "100k": 1e5}, 0.001)
        bench.block((0.22, 0.1), (0.08, 0.04, 0.02))
        bench.label((0.24, 0.1), "BOX: B C D", below=0.032)

    def fixed(self, hidden: Hidden, level: float) -> list[Element]:
        laws = {"R": hidden_resistor, "C": hidden_capacitor}
        inside = (laws[name[0]](name, plus, minus, hidden) for name, plus, minus in NETWORKS[hidden["network"]])
        return [*super().fixed(hidden, level), *inside]

    def results(self, hidden: Hidden) -> Values:
        return {name: hidden[name] for name in ("network", *(part[0] for part in NETWORKS[hidden["network"]]))}
