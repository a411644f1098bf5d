"""A dye's concentration, against standards of one's own making."""

from collections.abc import Sequence

from ..apparatus.vessels import shares
from ..experiment import Measurement, Quantity, require_different
from ..fitting import Values
from ..hidden import Hidden
from ..platforms.photometry import COUNTS, PHOTOMETER, Beam, PhotometryExperiment, band, draw_band, mixtures

STOCK = 200.0  # micromoles a litre


class SpectroBasic(PhotometryExperiment):
    name, level, dimension = "spectro_basic", "advanced", "horizon"
    objective = "Find how much of the dye is in the sample."
    quantities = {
        "concentration": Quantity("that of the sample", "micromoles a litre", 0.02),
        "absorptivity": Quantity("the dye's molar absorptivity at its peak", "L/(mol cm)", 0.02),
    }
    facts = f"The stock is {STOCK:g} micromoles a litre of the same dye. {PHOTOMETER}"
    evidence = f"Cite standards of at least 2 strengths. {COUNTS}"
    DOSES, SAMPLE = (("water", "water", 1.0), ("stock", "stock", 0.25)), True

    def stock(self, hidden: Hidden) -> None:
        draw_band(hidden, "dye", (470, 630))
        hidden.draw("concentration", 15, 50)

    def absorbance(self, hidden: Hidden, beam: Beam) -> float:
        share = shares(beam.contents)
        micromolar = share["stock"] * STOCK + share["sample"] * hidden["concentration"]
        return 1e-6 * micromolar * band(hidden, "dye", beam.nanometres)

    def results(self, hidden: Hidden) -> Values:
        return {"concentration": hidden["concentration"], "absorptivity": hidden["dye height"]}

    def require(self, measurements: Sequence[Measurement]) -> None:
        require_different(mixtures(measurements, "stock"), 2, "strengths of standard")
