"""A glass block's refractive index, from how far it moves an image."""

from ..experiment import Quantity
from ..hidden import Hidden
from ..platforms.rail import FOCUSED, IMAGING, ImagingExperiment

THICKNESS = 40.0  # millimetres


class PlateIndex(ImagingExperiment):
    name, level, dimension = "plate_index", "basic", "reading"
    objective = "Find the refractive index of the glass block."
    quantities = {"index": Quantity("that of the block", tolerance=0.03)}
    facts = f"{IMAGING} All rays are near the axis."
    evidence = FOCUSED
    MOUNTS = 2

    def stock(self, hidden: Hidden) -> None:
        hidden.draw("index", 1.33, 1.75)
        hidden.draw("L focal length", 76, 84)
        self.optic("lens", "L", "Its focal length is 80 mm within 5%.", 6)
        self.optic("block", "G", f"Its faces are parallel, and {THICKNESS:.1f} mm apart.", 6)

    def plate_shift(self, hidden: Hidden, label: str) -> float:
        return THICKNESS * (1 - 1 / hidden["index"])
