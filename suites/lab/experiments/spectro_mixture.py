"""Two dyes whose bands overlap, in one sample."""

from ..apparatus.vessels import shares
from ..experiment import Quantity
from ..hidden import Hidden
from ..platforms.photometry import COUNTS, PHOTOMETER, Beam, PhotometryExperiment, band, draw_band

STOCK = 250.0  # micromoles a litre
PEAKS = {"P": (480, 520), "Q": (560, 600)}


class SpectroMixture(PhotometryExperiment):
    name, level, dimension = "spectro_mixture", "advanced", "horizon"
    objective = "Find how much of each of two dyes is in the sample."
    quantities = {dye: Quantity(f"the concentration of dye {dye}", "micromoles a litre", 0.03) for dye in PEAKS}
    facts = f"Each stock is {STOCK:g} micromoles a litre of one dye. The dyes do not react. {PHOTOMETER}"
    evidence = COUNTS
    DOSES, SAMPLE = (("water", "water", 1.0), ("P", "stock P", 0.25), ("Q", "stock Q", 0.25)), True

    def stock(self, hidden: Hidden) -> None:
        for dye, peaks in PEAKS.items():
            draw_band(hidden, dye, peaks)
            hidden.draw(dye, 10, 32)

    def absorbance(self, hidden: Hidden, beam: Beam) -> float:
        share = shares(beam.contents)
        micromolar = {dye: share[f"stock {dye}"] * STOCK + share["sample"] * hidden[dye] for dye in PEAKS}
        return 1e-6 * sum(amount * band(hidden, dye, beam.nanometres) for dye, amount in micromolar.items())
