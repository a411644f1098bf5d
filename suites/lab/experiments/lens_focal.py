"""A lens's focal length, by focusing a letter by eye."""

from collections.abc import Sequence

from ..experiment import Measurement, Quantity, require_different
from ..fitting import Values
from ..hidden import Hidden
from ..platforms.rail import FOCUSED, IMAGING, ImagingExperiment, focusings


class LensFocal(ImagingExperiment):
    name, level, dimension = "lens_focal", "basic", "reading"
    objective = "Find the focal length of lens X."
    quantities = {"focal_length": Quantity("that of X", "mm", 0.01)}
    facts = IMAGING
    evidence = f"Cite the rider and the screen for 2 or more positions of the lens. {FOCUSED}"

    def stock(self, hidden: Hidden) -> None:
        for label, low, high in (("X", 58, 90), ("Y", 100, 150)):
            hidden.draw(f"{label} focal length", low, high)
            self.optic("lens", label, "", 6)

    def results(self, hidden: Hidden) -> Values:
        return {"focal_length": hidden["X focal length"]}

    def require(self, measurements: Sequence[Measurement]) -> None:
        places = (layout.riders[0] for layout in focusings(measurements) if layout.optics == ("X",))
        require_different(places, 2, "positions of lens X")
