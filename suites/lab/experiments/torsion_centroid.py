"""A loaded bar's centre of mass and its inertia about that, by the parallel-axis theorem."""

import itertools
from collections.abc import Sequence

import numpy as np

from bridge.sim_backend.scenes.mjcf import element, geom

from ..apparatus import Apparatus, Bench, Part
from ..apparatus.bench import MOUNTED, UNTOUCHABLE, rgba
from ..apparatus.parts import CONTACT
from ..experiment import Quantity
from ..hidden import Hidden
from ..platforms.torsion import AXIS, FREE, GRAM_CM2, TOP, TORSION, TorsionExperiment

GRAMS, PITCH, STATIONS, ROLLER = 300, 0.015, 3, 0.005
SEATED = TOP + (4 * ROLLER**2 - PITCH**2 / 4) ** 0.5  # the height of the bar's feet in the grooves
HOME, ASIDE = (-0.16, -0.11), 0.002


class TorsionCentroid(TorsionExperiment):
    name, level, dimension = "torsion_centroid", "advanced", "horizon"
    objective = "Find how the bar's mass is spread."
    quantities = {
        "centre": Quantity("how far its centre of mass is from its middle, towards its red end", "mm", absolute=0.3),
        "inertia": Quantity("its moment of inertia about an upright axis through its centre of mass", "g cm^2", 0.005),
    }
    facts = f"{TORSION} The bar weighs {GRAMS}.0 g, and its centre of mass lies on its long axis."
    evidence = (
        f"{FREE}, and either empty or with the bar settled at a station, within 2 mm of the cradle's middle line."
    )

    def deck(self, bench: Bench, hidden: Hidden) -> Sequence[str]:
        centre, inertia = hidden.draw("centre", -9, 9) / 1000, GRAM_CM2 * hidden.draw("inertia", 2200, 4500)
        slippery = {"priority": 1, "friction": (0.3, 0.001, 1e-4), "rgba": rgba("dark"), **CONTACT}
        shapes = [
            element("inertial", pos=(centre, 0, 0.012), mass=GRAMS / 1000, diaginertia=[inertia] * 3),
            geom("box", (0.05, 0.013, 0.0125), (0, 0, 0.0175), rgba=rgba("violet"), **CONTACT),
            geom("box", (0.003, 0.008, 0.0001), (0.044, 0, 0.03), rgba=rgba("red"), **UNTOUCHABLE),
            *(
                geom("sphere", (ROLLER,), (x, y, ROLLER), **slippery)
                for x, y in itertools.product((-0.03, 0.03), (-0.01, 0.01))
            ),
        ]
        does = "violet, lying lengthwise from left to right, on four ball feet."
        self.bar = Part(bench, "bar", does, (*HOME, 0.0), "".join(shapes), 0.03)
        bench.label(HOME, "BAR", below=0.03)
        does = (
            f"a row of rollers on the table. The bar's feet settle between them with its middle at one of 7 stations, "
            f"{1000 * PITCH:g} mm apart; the middle one is on the axis."
        )
        Apparatus(bench, "cradle", does, (*AXIS, TOP + 2 * ROLLER))
        steel = {"rgba": (0.75, 0.75, 0.78, 1), "euler": (np.pi / 2, 0, 0), **MOUNTED}
        rollers = (geom("capsule", (ROLLER, 0.02), (x, 0, TOP + ROLLER), **steel) for x in np.arange(-5.5, 6) * PITCH)
        return [geom("box", (0.092, 0.028, 0.003), (0, 0, TOP - 0.003), rgba=rgba("grey"), **MOUNTED), *rollers]

    def setting(self) -> tuple[int, ...] | None:
        """The bar's station, counted towards its red end."""
        table = self.bench.data.body("table")
        axes = table.xmat.reshape(3, 3)
        along, aside, up = (self.bar.position - table.xpos) @ axes
        if up < 0.005:
            return ()
        station, facing = round(along / PITCH), self.bench.pose[:3, :3] @ self.bar.rotation[:, 0] @ axes[:, 0]
        settled = abs(along - station * PITCH) < 3e-4 and abs(up - SEATED) < 3e-4 and abs(facing) > 0.999
        is_seated = settled and abs(station) <= STATIONS and abs(aside) < ASIDE and not self.bar.touched
        return (station * round(facing),) if is_seated else None

    def inertia(self, hidden: Hidden, load: tuple[int, ...]) -> float:
        return sum(hidden["inertia"] + GRAMS * (100 * PITCH * station + hidden["centre"] / 10) ** 2 for station in load)
