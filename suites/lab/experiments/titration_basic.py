"""A strong acid's concentration, with a meter that is not calibrated."""

from ..experiment import Quantity
from ..hidden import Hidden
from ..platforms.titrating import COUNTS, TITRATING, TitrationExperiment

TITRANT, STRONG = 0.1, -6.0  # moles a litre; pKa


class TitrationBasic(TitrationExperiment):
    name, level, dimension = "titration_basic", "advanced", "manipulation"
    objective = "Find the concentration of the strong acid in beaker X."
    quantities = {"concentration": Quantity("that of the acid", "mol/L", 0.005)}
    facts = f"{TITRATING} The titrant is {TITRANT:.4f} mol/L."
    evidence = COUNTS

    def stock(self, hidden: Hidden) -> dict[str, str]:
        hidden.draw("concentration", 0.05, 0.13)
        return {"X": "the acid"}

    def acid(self, hidden: Hidden, name: str) -> tuple[float, float]:
        return hidden["concentration"], STRONG

    def titrant(self, hidden: Hidden) -> float:
        return TITRANT
