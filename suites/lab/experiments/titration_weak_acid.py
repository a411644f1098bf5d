"""A weak acid's concentration and pKa, with a titrant that must be standardised and a meter that must be calibrated."""

from ..experiment import Quantity
from ..hidden import Hidden
from ..platforms.titrating import COUNTS, TITRATING, TitrationExperiment

STANDARD = 0.06  # moles a litre


class TitrationWeakAcid(TitrationExperiment):
    name, level, dimension = "titration_weak_acid", "advanced", "manipulation"
    objective = "Characterise the weak acid in beaker X."
    quantities = {
        "concentration": Quantity("that of the acid", "mol/L", 0.01),
        "pKa": Quantity("the acid's", absolute=0.03),
    }
    facts = f"{TITRATING} The titrant is between 0.08 and 0.12 mol/L."
    evidence = COUNTS

    def stock(self, hidden: Hidden) -> dict[str, str]:
        for name, low, high in (("concentration", 0.055, 0.11), ("pKa", 3.8, 5.4), ("titrant", 0.08, 0.12)):
            hidden.draw(name, low, high)
        hidden.draw("standard pKa", 5.0, 5.6)
        return {"X": "the acid", "STD": f"a standard: {STANDARD:.4f} mol/L of another weak acid"}

    def acid(self, hidden: Hidden, name: str) -> tuple[float, float]:
        return (hidden["concentration"], hidden["pKa"]) if name == "X" else (STANDARD, hidden["standard pKa"])

    def titrant(self, hidden: Hidden) -> float:
        return hidden["titrant"]
