"""Static and kinetic friction of two sliders, on one tilting plank."""

import math
from collections import deque
from dataclasses import dataclass, field

from bridge.geometry import GRAVITY
from bridge.sim_backend.scenes.mjcf import element, geom

from ..apparatus import Bench, Display, Key, Knob, Logger
from ..apparatus.bench import MOUNTED, rgba
from ..apparatus.controls import BEARING
from ..apparatus.parts import is_touched
from ..experiment import Experiment, Measurement, Quantity
from ..fitting import Values
from ..hidden import Hidden

PIVOT, RUN, GATE, MASS = (-0.17, 0.05, 0.09), 0.16, 0.02, 0.02
GEAR, STEEPEST, SLOWEST = 8, 40, 4.0  # degrees of the knob for one of the plank; degrees; degrees a second
COLOURS = ("yellow", "blue")


@dataclass
class Slide:
    """From rest, until the slider stops."""

    tilt: float
    from_end: bool
    clean: bool = True
    covered: float = 0.0  # metres
    speed: float = 0.0
    passes: list[float] = field(default_factory=list)


def transit(tilt: float, friction: float) -> float:
    """Seconds between the gates, from rest at a stop. The tilt is in degrees."""
    slope = math.radians(abs(tilt))
    acceleration = max(GRAVITY * (math.sin(slope) - friction * math.cos(slope)), 1e-3)
    return (math.sqrt(RUN - GATE) - math.sqrt(GATE)) * math.sqrt(2 / acceleration)


class InclineFriction(Experiment):
    name, level, dimension = "incline_friction", "basic", "manipulation"
    objective = "Find the coefficients of friction of the two sliders on the plank."
    quantities = {
        f"{colour}_{kind}": Quantity(f"the {colour} slider's {kind} coefficient", tolerance=tolerance)
        for colour in COLOURS
        for kind, tolerance in (("static", 0.05), ("kinetic", 0.005))
    }
    facts = (
        f"The plank, at the left, starts exactly level and tilts either way. Each slider runs {1000 * RUN:g} mm in a "
        f"groove of its own, and starts at its left stop, where it must be left. A gate stands {1000 * GATE:g} mm from "
        f"each stop. g is {GRAVITY} m/s^2."
    )
    evidence = (
        f"An onset counts if the tilt brought it on, changing by at most {SLOWEST:g} degrees a second. A transit "
        "counts if the slider ran freely from rest at a stop, and the tilt stayed the same."
    )

    def build(self, bench: Bench, hidden: Hidden) -> None:
        hidden.draw("zero", -2, 2)
        does = f"Each turn clockwise tips the plank {360 / GEAR:g} degrees down to the right."
        self.knob = Knob(bench, "tilt", (0.08, -0.05), "green", does, 2 * GEAR * STEEPEST, centred=True)
        does = "It gives the plank's tilt. Its zero is off by up to 2 degrees."
        Display(bench, "inclinometer", (0.1, 0.06), "cyan", "deg", 2, lambda: self.tilt + hidden["zero"], 0.004, does)
        self.latch = Key(bench, "latch", (0.2, -0.05), "violet", "It holds both sliders where they are.")
        does = "It notes each slider's onset, as the inclinometer's reading, and its transit from gate to gate."
        self.logger = Logger(bench, (0.28, -0.05), "orange", "deg or s", 5, 1e-5, does)
        wood = {"rgba": (0.72, 0.64, 0.52, 1), "mass": 0.05, **MOUNTED}
        parts = [element("joint", name="plank", axis=(0, 1, 0), armature=0.01, damping=0.05)]
        parts.append(geom("box", (RUN / 2 + 0.02, 0.04, 0.003), (0, 0, -0.003), **wood))
        for side, colour in zip((-1, 1), COLOURS, strict=True):
            hidden.draw(f"{colour}_static", 0.25, 0.6)
            hidden.draw(f"{colour} ratio", 0.6, 0.85)
            groove = element(
                "joint", name=colour, type="slide", axis=(1, 0, 0), range=(0, RUN), frictionloss=1, **BEARING
            )
            block = geom("box", (0.016, 0.014, 0.006), mass=MASS, rgba=rgba(colour), **MOUNTED)
            parts.append(element("body", groove, block, name=colour, pos=(-RUN / 2, 0.02 * side, 0.006)))
            bench.block((PIVOT[0], PIVOT[1] + side * 0.046), (0.016, 0.008, PIVOT[2] + 0.005))
        bench.add(element("body", *parts, name="plank", pos=PIVOT, gravcomp=1, sleep="never"))
        bench.gear("plank", self.knob.name, 1 / GEAR)
        self._tilts, self._was_latched = deque([0.0] * 11, maxlen=11), False
        self._slides: dict[str, Slide] = {}

    @property
    def tilt(self) -> float:
        return math.degrees(self.bench.data.joint("plank").qpos[0])

    def advance(self, seconds: float) -> None:
        self._tilts.append(tilt := self.tilt)
        for colour in COLOURS:
            joint, static = self.bench.data.joint(colour), self.hidden[f"{colour}_static"]
            place, speed = float(joint.qpos[0]), abs(float(joint.qvel[0]))
            behind = place if tilt > 0 else RUN - place
            slips = math.tan(math.radians(abs(tilt))) > static and behind < RUN - 5e-4
            moves = not self.latch.on and (slips or speed > 0.002)
            friction = static * (self.hidden[f"{colour} ratio"] if moves else 1)
            grip = 5.0 if self.latch.on else friction * MASS * GRAVITY * math.cos(math.radians(tilt))
            self.bench.model.joint(colour).frictionloss[0] = grip
            if not moves:
                self._slides.pop(colour, None)
            elif colour in self._slides:
                self._follow(colour, behind, speed)
            elif slips:
                self._begin(colour, behind)
        self._was_latched = self.latch.on

    def _begin(self, colour: str, behind: float) -> None:
        self._slides[colour] = Slide(self.tilt, behind < 2e-4, covered=behind)
        rate = abs(self._tilts[-1] - self._tilts[0]) / (10 * Bench.STEP)
        if not self._was_latched:
            fault = f"the tilt was changing by {rate:.1f} degrees a second" if rate > SLOWEST else None
            fault = "the slider was touched" if is_touched(self.bench, colour) else fault
            self.logger.record(self.tilt + self.hidden["zero"], self.setting(), fault, f"{colour} onset")

    def _follow(self, colour: str, covered: float, speed: float) -> None:
        slide = self._slides[colour]
        slide.clean = slide.clean and abs(self.tilt - slide.tilt) < 0.02 and not is_touched(self.bench, colour)
        for gate in (GATE, RUN - GATE):
            if slide.covered < gate <= covered:  # it is found from the step before, since it may be at its stop now
                rate = (
                    GRAVITY * math.sin(math.radians(abs(slide.tilt)))
                    - self.bench.model.joint(colour).frictionloss[0] / MASS
                )
                start = slide.speed + rate * self.bench.model.opt.timestep / 2
                late = (
                    2
                    * (gate - slide.covered)
                    / (start + math.sqrt(max(start**2 + 2 * rate * (gate - slide.covered), 1e-9)))
                )
                slide.passes.append(self.bench.data.time + late)
                if len(slide.passes) == 2:
                    fault = None if slide.clean and slide.from_end else "it was no free run from a stop at one tilt"
                    self.logger.record(slide.passes[1] - slide.passes[0], self.setting(), fault, f"{colour} transit")
        slide.covered, slide.speed = covered, speed

    def is_set_up(self) -> bool:
        return self.logger.key.on and abs(self.tilt) > 2

    def setting(self) -> tuple[float, float]:
        return self.knob.setting, self.tilt

    def results(self, hidden: Hidden) -> Values:
        static = {colour: hidden[f"{colour}_static"] for colour in COLOURS}
        kinetic = {f"{colour}_kinetic": value * hidden[f"{colour} ratio"] for colour, value in static.items()}
        return {**{f"{colour}_static": value for colour, value in static.items()}, **kinetic}

    def expected(self, hidden: Hidden, measurement: Measurement) -> float:
        (knob, true), (colour, _, event) = measurement.setting, "".join(measurement.detail).partition(" ")
        if event == "onset":
            return hidden["zero"] + math.copysign(math.degrees(math.atan(hidden[f"{colour}_static"])), true)
        tilt = knob and hidden.unknown(knob, true, 10)
        return transit(tilt, hidden[f"{colour}_static"] * hidden[f"{colour} ratio"]) if event else tilt + hidden["zero"]

    def sigma(self, measurement: Measurement) -> float:
        """An onset is noted up to a step late."""
        return SLOWEST * Bench.STEP if "".join(measurement.detail).endswith("onset") else measurement.sigma

    def unsafe(self) -> str | None:
        astray = [colour for colour in COLOURS if self.bench.data.joint(colour).qpos[0] > 0.005]
        return f"the {astray[0]} slider is not back at its left stop" if astray else None
