"""A body's moment of inertia, against a standard on a torsion table."""

import math
from collections.abc import Sequence

from bridge.sim_backend.scenes.mjcf import element, geom

from ..apparatus import Bench, Holder, Plug
from ..apparatus.bench import MOUNTED, rgba
from ..experiment import Quantity
from ..hidden import Hidden
from ..platforms.torsion import AXIS, FREE, GRAM_CM2, TOP, TORSION, TorsionExperiment

RADIUS, HEIGHT = 0.03, 0.04
STANDARDS = {"S1": 600, "S2": 300}  # grams


class TorsionInertia(TorsionExperiment):
    name, level, dimension = "torsion_inertia", "basic", "data"
    objective = "Find the moment of inertia of disc X about its axis."
    quantities = {"inertia": Quantity("that of X", "g cm^2", 0.01)}
    facts = f"{TORSION} The discs are {2000 * RADIUS:g} mm across."
    evidence = f"{FREE}, and either empty or with one disc pushed home in its seat."

    def deck(self, bench: Bench, hidden: Hidden) -> Sequence[str]:
        hidden.draw("inertia", 1400, 4200)
        self.discs = []
        for place, (label, grams) in enumerate({"X": 500, **STANDARDS}.items()):
            does = "It is not uniform inside." if label == "X" else f"It is uniform, and of {grams} g."
            inertia = [GRAM_CM2 * self.inertia(hidden, label)] * 3
            inside = [element("inertial", pos=(0, 0, HEIGHT / 2), mass=grams / 1000, diaginertia=inertia)]
            at = (0.12 * place - 0.22, -0.12)
            self.discs.append(
                Plug(
                    bench,
                    "disc",
                    label,
                    0,
                    at,
                    "violet",
                    does,
                    radius=RADIUS,
                    height=HEIGHT,
                    print_on_top=True,
                    extras=inside,
                )
            )
        self.seat = Holder(bench, "seat", AXIS, "blue", "It is on the table's axis.", RADIUS, TOP, (*AXIS, 0))
        plate = geom("cylinder", (0.06, 0.003), (0, 0, TOP - 0.003), rgba=rgba("grey"), **MOUNTED)
        return [plate, *self.seat.geoms]

    def setting(self) -> str | None:
        near = [
            disc for disc in self.discs if math.dist(disc.position[:2].tolist(), self.seat.floor[:2].tolist()) < 0.1
        ]
        if not near:
            return ""
        return near[0].label if len(near) == 1 and near[0].holder is self.seat and not near[0].touched else None

    def inertia(self, hidden: Hidden, load: str) -> float:
        return hidden["inertia"] if load == "X" else STANDARDS.get(load, 0) * (100 * RADIUS) ** 2 / 2
