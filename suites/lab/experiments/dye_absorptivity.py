"""Where a dye absorbs most, and how strongly, from a stock that is too dark to read."""

from ..apparatus.vessels import shares
from ..experiment import Quantity
from ..fitting import Values
from ..hidden import Hidden
from ..platforms.photometry import COUNTS, PHOTOMETER, Beam, PhotometryExperiment, band, draw_band

STOCK = 250e-6  # moles a litre


class DyeAbsorptivity(PhotometryExperiment):
    name, level, dimension = "dye_absorptivity", "basic", "manipulation"
    objective = "Characterise the dye's absorption band."
    quantities = {
        "peak": Quantity("the wavelength at which it absorbs most", "nm", absolute=1.0),
        "absorptivity": Quantity("its molar absorptivity there", "L/(mol cm)", 0.02),
    }
    facts = f"The stock is {STOCK * 1e6:g} micromoles of the dye a litre. {PHOTOMETER}"
    evidence = COUNTS
    DOSES = (("water", "water", 1.0), ("stock", "stock", 0.25))

    def stock(self, hidden: Hidden) -> None:
        draw_band(hidden, "dye", (470, 630))

    def absorbance(self, hidden: Hidden, beam: Beam) -> float:
        return shares(beam.contents)["stock"] * STOCK * band(hidden, "dye", beam.nanometres)

    def results(self, hidden: Hidden) -> Values:
        return {"peak": hidden["dye peak"], "absorptivity": hidden["dye height"]}
