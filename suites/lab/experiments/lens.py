"""The focal length of a thin lens, on an optical rail."""

import math
from collections.abc import Sequence

import numpy as np

from bridge.sim_backend.scenes.mjcf import geom

from ..apparatus import Bench, Display, Key, Ruler, Scale, Slider
from ..apparatus.bench import MOUNTED, rgba
from ..apparatus.instruments import Setting
from ..introductory import DataPoint, Introductory, column, require_spread

SOURCE, RAIL, LENGTH = -0.21, 0.0, 0.42  # x of the pinhole; y of the rail; metres
AXIS = -0.045  # the light runs this far in front of the rail
APERTURE, SHARPEST, IN_FOCUS = 25.0, 0.08, 0.3  # millimetres


def spot_diameter(focal_length: float, lens: float, screen: float) -> float:
    """Trace the ray from the pinhole through the rim of the lens. All are millimetres from the pinhole."""
    height = APERTURE / 2
    slope = height / lens - height / focal_length
    return math.hypot(2 * (height + slope * (screen - lens)), SHARPEST)


class Lens(Introductory):
    name = "lens"
    objective = "Find the focal length of the lens."
    unit, tolerance, hidden = "mm", 0.01, (45.0, 85.0)
    facts = "Light from a pinhole at 0 on the rail's scale passes through a thin lens and falls on a screen."
    evidence = (
        "Cite the positions of lens and screen for at least 2 positions of the lens, 15 mm apart or more, each "
        f"with the lamp on and the spot at most {IN_FOCUS} mm across."
    )
    needs, fewest = ("lens", "screen"), 2

    def build(self, bench: Bench, random: np.random.Generator) -> None:
        arm = geom("box", (0.004, -AXIS / 2, 0.002), (0, AXIS / 2, 0.005), mass=0.01, rgba=rgba("grey"), **MOUNTED)
        optic = {"pos": (0, AXIS, 0.02), "mass": 0.01, **MOUNTED}
        glass = geom("ellipsoid", (0.003, 0.014, 0.014), rgba=(0.75, 0.88, 0.95, 1), **optic)
        card = geom("box", (0.001, 0.018, 0.014), rgba=(0.95, 0.95, 0.95, 1), **optic)
        self.riders = (
            Slider(
                bench, "lens rider", (SOURCE + 0.04, RAIL), "green", "It carries the lens.", (0, 0.35), (arm, glass)
            ),
            Slider(
                bench,
                "screen rider",
                (SOURCE + 0.41, RAIL),
                "yellow",
                "It carries the screen.",
                (-0.34, 0),
                (arm, card),
            ),
        )
        ruler = Ruler(bench, (SOURCE, RAIL + 0.024), LENGTH, (0, LENGTH * 1000), "blue")
        self.lens = Scale(bench, "lens", ruler, self.riders[0], "It gives the position of the lens.")
        self.screen = Scale(bench, "screen", ruler, self.riders[1], "It gives the position of the screen.")
        bench.block((SOURCE - 0.02, RAIL + AXIS), (0.04, 0.036, 0.036))
        self.lamp = Key(bench, "lamp", (-0.2, -0.12), "orange", "It lights the pinhole.")
        does = "It gives the diameter of the spot on the screen."
        Display(bench, "spot", (0.08, 0.11), "cyan", "mm", 2, lambda: self.spot if self.lamp.on else None, 0.01, does)

    @property
    def spot(self) -> float:
        return spot_diameter(self.truth, self.lens.value, self.screen.value)

    def is_set_up(self) -> bool:
        return self.lamp.on and any(rider.disturbed for rider in self.riders)

    def setting(self) -> Setting:
        return tuple(rider.setting for rider in self.riders)

    def fault(self, instrument: str) -> str | None:
        if not self.lamp.on:
            return "the lamp was off"
        # The margin is the display's noise: a spot that reads as in focus counts as in focus.
        return f"the spot was {self.spot:.2f} mm across" if self.spot > IN_FOCUS + 0.04 else None

    def derive(self, points: Sequence[DataPoint]) -> float:
        lens, screen = column(points, "lens"), column(points, "screen")
        require_spread(lens, 15, "the positions of the lens", "mm")
        return float(np.mean(lens * (screen - lens) / screen))
