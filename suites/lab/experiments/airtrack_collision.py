"""A glider's mass, from a collision on an air track."""

from typing import NamedTuple

from bridge.sim_backend.scenes.mjcf import element, geom

from ..apparatus import Bench, Key, Logger
from ..apparatus.bench import MOUNTED, rgba
from ..apparatus.controls import BEARING
from ..apparatus.oscillators import Post
from ..experiment import Experiment, Measurement, Quantity
from ..hidden import Hidden

TRACK, HEIGHT, KNOWN, FLAG = 0.05, 0.022, 200.0, 30.0  # metres; metres; grams; millimetres
STARTS, GATES, END, REACH = (-0.2, 0.0), (-0.14, 0.08), 0.22, 0.07  # on the bench; between middles when they meet
RUBBING = 0.8  # newtons, without air


class Flight(NamedTuple):
    """A span in which a glider keeps its speed."""

    glider: int
    began: float
    velocity: float


class Glider(Post):
    def out_of_order(self) -> str | None:
        return f"the {self.name} is not back where it started" if abs(self.position) > 0.008 else None


class AirtrackCollision(Experiment):
    name, level, dimension = "airtrack_collision", "basic", "data"
    objective = "Find the mass of the right glider."
    quantities = {"mass": Quantity("that of the right glider", "g", 0.005)}
    facts = (
        f"With the air on, the gliders run without friction. The left one weighs {KNOWN} g, and rests against a spring "
        "at its left. The buffers between them lose some energy. Gate 1 is between the gliders, and gate 2 is to the "
        f"right of both. Each glider has a flag of {FLAG:.2f} mm. Put each back within 8 mm of where it starts."
    )
    evidence = (
        "A pass counts if the glider was running freely. Cite those of a collision with the right glider at rest."
    )

    def build(self, bench: Bench, hidden: Hidden) -> None:
        self.gliders = []
        kinds = (("left glider", "green", KNOWN), ("right glider", "yellow", hidden.draw("mass", 380, 900)))
        for x, (name, colour, grams) in zip(STARTS, kinds, strict=True):
            self.gliders.append(
                Glider(bench, name, (x, TRACK, 0.065), (x, TRACK, HEIGHT), colour, "It is its handle.", 0.035)
            )
            travel = (STARTS[0] - 0.03 - x, END - x)
            joint = element(
                "joint", name=name, type="slide", axis=(1, 0, 0), range=travel, frictionloss=RUBBING, **BEARING
            )
            hull = geom("box", (0.028, 0.016, 0.008), mass=grams / 1000, rgba=rgba("grey"), **MOUNTED)
            bench.add(
                element("body", joint, hull, self.gliders[-1].geom, name=name, pos=(x, TRACK, HEIGHT), sleep="never")
            )
        left, right = (glider.name for glider in self.gliders)
        launcher = element("fixed", element("joint", joint=left, coef=1), stiffness=120, springlength=(0, 10))
        gap = element("joint", joint=right, coef=1), element("joint", joint=left, coef=-1)
        buffers = element(
            "fixed", *gap, name="buffers", stiffness=200, springlength=(REACH + STARTS[0] - STARTS[1], 10)
        )
        bench.add(launcher, buffers, section="tendon")
        bench.block((0, TRACK), (0.54, 0.024, 0.013))
        for number, x in enumerate(GATES, 1):
            bench.block((x, TRACK + 0.03), (0.008, 0.012, 0.025), "blue")
            bench.label((x, TRACK + 0.055), f"GATE {number}")
        self.air = Key(bench, "air", (-0.06, -0.09), "orange", "It floats the gliders.")
        does = "It notes how long a flag takes to pass a gate, and which gate."
        self.logger = Logger(bench, (0.06, -0.09), "pink", "ms", 2, 0.02, does)
        self._loss = hidden.draw("loss", 0.1, 0.6)
        self._flights = [Flight(index, 0.0, 0.0) for index in range(2)]
        self._places = list(STARTS)
        self._incoming: Flight | None = None
        self._causes: dict[Flight, tuple[Flight, Flight]] = {}  # the left one's before and after it struck the right

    def advance(self, seconds: float) -> None:
        model, steady = self.bench.model, []
        model.tendon_damping[model.tendon("buffers").id] = self._loss * (self._places[1] - self._places[0] < REACH)
        for index, glider in enumerate(self.gliders):
            model.joint(glider.name).frictionloss[0] = 0 if self.air.on else RUBBING
            steady.append(self.air.on and abs(glider.velocity - self._flights[index].velocity) < 1e-6)
            if not steady[-1]:
                self._flights[index] = Flight(index, self.bench.data.time, glider.velocity)
            before, self._places[index] = self._places[index], STARTS[index] + glider.position
            for number, gate in enumerate(GATES, 1):
                if (before < gate) != (self._places[index] < gate):
                    fault = None if steady[-1] else "the glider was not running freely"
                    self.logger.record(
                        FLAG / max(abs(glider.velocity), 1e-3), self._flights[index], fault, f"gate {number}"
                    )
        if all(steady):
            self._note_collision(*self._flights)

    def _note_collision(self, left: Flight, right: Flight) -> None:
        if abs(right.velocity) < 1e-5:
            self._incoming = left
        elif (incoming := self._incoming) is not None:
            given = KNOWN * (incoming.velocity - left.velocity)
            if abs(given - self.hidden["mass"] * right.velocity) < 1e-3 * abs(given):  # so nothing else pushed
                self._causes[right] = incoming, left
            self._incoming = None

    def is_set_up(self) -> bool:
        return self.logger.key.on and bool(self._causes)

    def setting(self) -> None:
        return None

    def expected(self, hidden: Hidden, measurement: Measurement) -> float:
        def velocity(flight: Flight) -> float:
            if flight not in self._causes:
                return hidden.unknown(flight, flight.velocity, abs(flight.velocity) / 5)
            before, after = map(velocity, self._causes[flight])
            return KNOWN * (before - after) / hidden["mass"]

        return FLAG / max(abs(velocity(measurement.setting)), 1e-3)
