"""A laser's wavelength, from a grating whose own plane is not known."""

import math
from collections.abc import Mapping

from ..apparatus.glass import Light, Spots
from ..experiment import Quantity
from ..hidden import Hidden
from ..platforms.rail import RAIL_FACTS, Layout, RailExperiment


class GratingWavelength(RailExperiment):
    name, level, dimension = "grating_wavelength", "basic", "reading"
    objective = "Find the wavelength of the laser."
    quantities = {"wavelength": Quantity("that of the laser", "nm", 0.01)}
    facts = f"{RAIL_FACTS} The beam runs along the rail, and meets the screen squarely, near its middle."
    evidence = "Cite spots, and the riders' positions that they go with."
    GLASS = "It glows green whatever the wavelength. Each spot is drawn out into a line, and is one reading."

    def stock(self, hidden: Hidden) -> None:
        hidden.draw("wavelength", 420, 690)
        hidden.draw("middle", -4, 4)
        for lines in ("100", "300", "600"):
            self.optic("grating", lines, f"It has {lines} lines a millimetre.", 10)

    def light(self, hidden: Hidden, layout: Layout) -> tuple[Light, Mapping[int, float]]:
        places = {0: hidden["middle"]}
        if (lines := layout.optics[0]) is not None:
            distance = layout.riders[1] - layout.riders[0] - hidden[f"{lines} offset"]
            for order in (-1, 1):
                places[order] = places[0] + distance * math.tan(
                    math.asin(min(order * hidden["wavelength"] * int(lines) / 1e6, 1))
                )
        return Spots(tuple(places.values())), places
