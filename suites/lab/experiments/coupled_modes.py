"""The two normal modes of two sprung sliders."""

import math

from bridge.sim_backend.scenes.mjcf import element, geom

from ..apparatus import Bench, Logger
from ..apparatus.bench import MOUNTED, rgba
from ..apparatus.oscillators import Damper, Post, Stretch
from ..experiment import Experiment, Measurement, Quantity
from ..fitting import Values
from ..hidden import Hidden
from ..platforms.ringing import ringing

MASS, RAIL, HEIGHT = 0.2, 0.05, 0.02
SLIDERS = {"left slider": (-0.08, "green"), "right slider": (0.08, "yellow")}


class CoupledModes(Experiment):
    name, level, dimension = "coupled_modes", "basic", "manipulation"
    objective = "Find the frequencies of the two normal modes."
    quantities = {name: Quantity(f"that of the {name} mode", "Hz", 0.002) for name in ("lower", "higher")}
    facts = "Two like sliders are each held by a spring, and joined by a third. They run with very little drag."
    evidence = "A sample counts while both move freely, with the damper off."

    def build(self, bench: Bench, hidden: Hidden) -> None:
        own = MASS * (2 * math.pi * hidden.draw("lower", 0.9, 1.5)) ** 2
        coupling, drag = (
            own * (hidden.draw("ratio", 1.25, 1.8) ** 2 - 1) / 2,
            2 * MASS * hidden.draw("decay", 0.03, 0.08),
        )
        self.posts = []
        for name, (x, colour) in SLIDERS.items():
            self.posts.append(
                Post(bench, name, (x, RAIL, 0.06), (x, RAIL, HEIGHT), colour, "Push it and let it go.", 0.035)
            )
            spring = {"stiffness": own, "damping": drag, "range": (-0.05, 0.05)}
            joint = element("joint", name=name, type="slide", axis=(1, 0, 0), **spring)
            carriage = geom("box", (0.02, 0.015, 0.008), mass=MASS, rgba=rgba("grey"), **MOUNTED)
            parts = (joint, carriage, self.posts[-1].geom, element("site", name=name))
            bench.add(element("body", *parts, name=name, pos=(x, RAIL, HEIGHT), sleep="never"))
            bench.block((2.6 * x, RAIL), (0.016, 0.04, 0.03))
            bench.add(element("site", name=f"{name}'s wall", pos=(2.6 * x, RAIL, HEIGHT)))
        bench.block((0, RAIL), (0.4, 0.014, 0.011))
        left, right = SLIDERS
        joined = element("joint", joint=left, coef=1), element("joint", joint=right, coef=-1)
        chain = (element("site", site=name) for name in (f"{left}'s wall", left, right, f"{right}'s wall"))
        drawn = element("spatial", *chain, width=0.003, rgba=(0.8, 0.8, 0.83, 1))
        bench.add(element("fixed", *joined, stiffness=coupling), drawn, section="tendon")
        self.damper = Damper(bench, (0.06, -0.09), list(SLIDERS), 3.0)
        does = "It samples where the left slider is, from its rest, 25 times a second."
        self.logger = Logger(bench, (-0.06, -0.09), "pink", "mm", 3, 0.01, does)
        self._stretch = Stretch(bench)

    def advance(self, seconds: float) -> None:
        hindered = self.damper.on or any(post.touched or abs(post.position) > 0.048 for post in self.posts)
        when = self._stretch.follow(None if hindered else (self.logger.started,))
        if self.logger.is_due(0.04):
            fault = "a slider was damped, touched or at its stop" if hindered else None
            self.logger.record(1000 * self.posts[0].position, when, fault)

    def is_set_up(self) -> bool:
        return self.logger.key.on and any(post.disturbed for post in self.posts)

    def setting(self) -> None:
        return None

    def results(self, hidden: Hidden) -> Values:
        return {"lower": hidden["lower"], "higher": hidden["lower"] * hidden["ratio"]}

    def expected(self, hidden: Hidden, measurement: Measurement) -> float:
        began, seconds = measurement.setting
        modes = enumerate((hidden["lower"], hidden["lower"] * hidden["ratio"]))
        return sum(
            ringing(hidden, (began, mode), seconds, 2 * math.pi * hertz, hidden["decay"], 50) for mode, hertz in modes
        )
