"""Two unknown lenses, to be set so that they give an upright image of a stated size. The answer is the bench."""

from collections.abc import Sequence

from ..apparatus import Bench
from ..experiment import Measurement, NotEnough
from ..fitting import Values
from ..hidden import Hidden
from ..platforms.rail import FOCUSED, IMAGING, SHARP, ImagingExperiment

WANTED, TOLERANCE = 1.5, 0.03


class OpticalRelay(ImagingExperiment):
    name, level, dimension = "optical_relay", "advanced", "horizon"
    objective = (
        f"Set the bench so that, were the lamp on, the screen would show a sharp upright image {WANTED} times the "
        f"object's size, within {TOLERANCE:.0%}. The bench as you leave it is your answer, which has no values."
    )
    quantities = {}
    facts = f"{IMAGING} Each focal length is between 40 and 48 mm."
    evidence = f"Cite the positions of all three riders as you leave them. {FOCUSED}"
    MOUNTS = 2

    def stock(self, hidden: Hidden) -> None:
        for label in ("P", "Q"):
            hidden.draw(f"{label} focal length", 40, 48)
            self.optic("lens", label, "", 3).stays = True

    def build(self, bench: Bench, hidden: Hidden) -> None:
        super().build(bench, hidden)
        for rider in self.riders:
            rider.stays = True

    def conclude(self, measurements: Sequence[Measurement]) -> Values:
        if len({one.instrument for one in measurements if one.setting == self.setting()}) < len(self.riders):
            raise NotEnough("they do not give all three riders as the bench was left")
        return {}

    def trial(self) -> str | None:
        letter = self.light(self.hidden, self.setting())[0]
        if letter is None or letter.blur > SHARP:
            return "the bench as it was left gives no sharp image"
        if abs(letter.magnification / WANTED - 1) > TOLERANCE:
            how = "upright" if letter.magnification > 0 else "inverted"
            return f"the image is {how} and {abs(letter.magnification):.3f} times the object's size"
        return None
