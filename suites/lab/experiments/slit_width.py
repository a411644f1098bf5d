"""A slit's width, from the dark fringes behind it."""

import math
from collections.abc import Mapping

from ..apparatus.glass import Fringes, Light, Spots
from ..experiment import Quantity
from ..hidden import Hidden
from ..platforms.rail import RAIL_FACTS, Layout, RailExperiment

WAVELENGTH, ORDERS = 0.6328, 8  # micrometres; dark fringes that can be told on each side


class SlitWidth(RailExperiment):
    name, level, dimension = "slit_width", "basic", "reading"
    objective = "Find the width of the slit."
    quantities = {"width": Quantity("that of the slit", "micrometres", 0.01)}
    facts = f"{RAIL_FACTS} The laser is of {1000 * WAVELENGTH:g} nm, and meets the screen squarely, near its middle."
    evidence = "Cite dark fringes, and the riders' positions that they go with."
    GLASS = f"The middle of each of the first {ORDERS} dark fringes on either side is one reading."

    def stock(self, hidden: Hidden) -> None:
        hidden.draw("width", 14, 32)
        hidden.draw("middle", -4, 4)
        self.optic("slit", "S", "", 10)

    def light(self, hidden: Hidden, layout: Layout) -> tuple[Light, Mapping[int, float]]:
        if layout.optics[0] is None:
            return Spots((hidden["middle"],)), {}
        distance, wavelengths = layout.riders[1] - layout.riders[0] - hidden["S offset"], hidden["width"] / WAVELENGTH
        orders = (order for order in range(-ORDERS, ORDERS + 1) if 0 < abs(order) < wavelengths)
        dark = {order: hidden["middle"] + distance * math.tan(math.asin(order / wavelengths)) for order in orders}
        return Fringes(hidden["middle"], distance, wavelengths), dark
