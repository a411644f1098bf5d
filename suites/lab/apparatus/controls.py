"""Keys, knobs, sliders and switches. Each is a MuJoCo joint, and works only because something moved it."""

import math
from collections.abc import Sequence

from bridge.sim_backend.scenes.mjcf import element, geom

from . import artwork
from .artwork import Point
from .bench import MOUNTED, UNTOUCHABLE, Apparatus, Bench, rgba

# A stop gives a little, and a control stays where it was left.
BEARING = {
    "solreflimit": (0.01, 1),
    "solimplimit": (0.95, 0.95, 0.001),
    "solreffriction": (0.004, 1),
    "solimpfriction": (0.9999, 0.9999, 0.001),
}
LIT, UNLIT = (1, 1, 1, 1), (0.05, 0.05, 0.05, 1)


class Control(Apparatus):
    """A joint that starts at 0. It counts as put back within `slack` of that."""

    slack: float
    setting = 0.0  # its position, steady against creep: readings at one setting belong together

    def bind(self) -> None:
        self._address = int(self.bench.model.joint(self.name).qposadr[0])

    @property
    def position(self) -> float:
        return float(self.bench.data.qpos[self._address])

    def update(self) -> None:
        if abs(self.position - self.setting) > self.slack / 30:
            self.setting = self.position

    @property
    def disturbed(self) -> bool:
        return abs(self.position) > self.slack

    def out_of_order(self) -> str | None:
        return f"the {self.name} is not back where it started" if self.disturbed else None


class Key(Control):
    """A sprung key. One that latches is on from one press to the next, and has a lamp that says so."""

    TRAVEL = 0.003
    slack = 0.001
    struck = False  # it went down in this step

    def __init__(self, bench: Bench, name: str, at: Point, colour: str, does: str, latches: bool = True) -> None:
        kind = "one press turns it on and lights the lamp beside it, the next turns it off" if latches else "momentary"
        super().__init__(bench, f"{name} key", f"{colour}; {kind}. {does}", (*at, 0.022))
        self.on, self._down, self._latches, self._of = False, False, latches, name
        bench.block(at, (0.06, 0.036, 0.012))
        bench.label(at, name.upper(), below=0.028)
        spring = {"stiffness": 500, "springref": -0.001, "damping": 15}
        joint = element(
            "joint", name=self.name, type="slide", axis=(0, 0, -1), range=(0, self.TRAVEL), **spring, **BEARING
        )
        cap = geom("box", (0.012, 0.012, 0.006), mass=0.2, rgba=rgba(colour), **MOUNTED)
        bench.add(element("body", joint, cap, name=self.name, pos=(*at, 0.016), gravcomp=1))
        if latches:
            lamp = (at[0] + 0.021, at[1], 0.012)
            bench.add(geom("cylinder", (0.006, 0.001), lamp, name=f"{name} lamp", rgba=UNLIT, **UNTOUCHABLE))

    def update(self) -> None:
        was_down, self._down = self._down, self.position > self.TRAVEL * (0.4 if self._down else 0.7)
        self.struck = self._down and not was_down
        if not self._latches:
            self.on = self._down
        elif self.struck:
            self.on = not self.on
            self.bench.model.geom(f"{self._of} lamp").rgba = LIT if self.on else UNLIT

    def out_of_order(self) -> str | None:
        return f"the {self._of} was left on" if self.on else None


class Knob(Control):
    """A round knob between two stops. Its position is in radians, clockwise."""

    slack = math.radians(8)

    def __init__(
        self,
        bench: Bench,
        name: str,
        at: Point,
        colour: str,
        does: str,
        sweep: float = 270,
        marks: Sequence[str] = (),
        centred: bool = False,
    ) -> None:
        """`sweep` is in degrees. It starts at its anticlockwise stop, or if `centred` half way."""
        start = "half way" if centred else "at its anticlockwise stop"
        description = f"{colour}; it turns {sweep:g} degrees and starts {start}. {does}"
        super().__init__(bench, f"{name} knob", description, (*at, 0.032))
        self.sweep = math.radians(sweep)
        bench.picture(at, artwork.knob_plate(sweep, marks))
        bench.label(at, name.upper(), below=0.044)
        limits = (-self.sweep / 2, self.sweep / 2) if centred else (0, self.sweep)
        drag = {"frictionloss": 0.02, "damping": 0.002, "armature": 2e-4}
        joint = element("joint", name=self.name, axis=(0, 0, -1), range=limits, **drag, **BEARING)
        grip = geom("cylinder", (0.013, 0.015), mass=0.03, rgba=rgba(colour), **MOUNTED)
        skirt = geom("box", (0.0012, 0.008, 0.0005), (0, 0.01, -0.0145), mass=0, rgba=UNLIT, **UNTOUCHABLE)
        line = geom("box", (0.0008, 0.003, 0.0001), (0, 0.0098, 0.015), mass=0, rgba=UNLIT, **UNTOUCHABLE)
        yaw = 0 if centred else self.sweep / 2
        bench.add(element("body", joint, grip, skirt, line, name=self.name, pos=(*at, 0.017), euler=(0, 0, yaw)))

    @property
    def share(self) -> float:
        """How far it has been turned from its anticlockwise stop, from 0 to 1."""
        return min(max(self.setting / self.sweep, 0.0), 1.0)


class Slider(Control):
    """A handle on a rail that runs left and right. Its position is in metres, to the right."""

    slack = 0.004
    POINTER = 0.03  # how far behind the rail the tip of its pointer is

    def __init__(
        self,
        bench: Bench,
        name: str,
        at: Point,
        colour: str,
        does: str,
        travel: tuple[float, float],
        carries: Sequence[str] = (),
        pointer: bool = True,
    ) -> None:
        """`travel` is how far it can go to the left (negative) and the right. `carries` are geoms that ride along."""
        super().__init__(bench, name, f"{colour} handle; it slides left and right. {does}", (*at, 0.045))
        self.start = at
        bench.block((at[0] + sum(travel) / 2, at[1]), (travel[1] - travel[0] + 0.03, 0.014, 0.008))
        drag = {"frictionloss": 2.0, "damping": 5}
        joint = element("joint", name=name, type="slide", axis=(1, 0, 0), range=travel, **drag, **BEARING)
        # Carriages on one rail meet each other.
        carriage = geom(
            "box", (0.012, 0.012, 0.005), (0, 0, 0.008), mass=1.0, rgba=rgba("grey"), contype=2, conaffinity=3
        )
        handle = geom("box", (0.008, 0.008, 0.016), (0, 0, 0.029), mass=0.01, rgba=rgba(colour), **MOUNTED)
        needle = geom(
            "ellipsoid", (0.0011, 0.011, 0.0003), (0, self.POINTER - 0.011, 0.001), rgba=rgba("red"), **UNTOUCHABLE
        )
        bench.add(element("body", joint, carriage, handle, *[needle] * pointer, *carries, name=name, pos=(*at, 0)))


class Selector(Slider):
    """A slider that is at one of its numbered marks, or between them."""

    NEAR = 0.004

    def __init__(
        self, bench: Bench, name: str, at: Point, colour: str, does: str, marks: Sequence[str], pitch: float
    ) -> None:
        """It starts at the first mark. `pitch` is the metres from one to the next."""
        does = (
            f"It starts at the first of {len(marks)} marks, {pitch * 1000:g} mm apart, and is set within 4 mm. {does}"
        )
        super().__init__(bench, name, at, colour, does, (0, pitch * (len(marks) - 1)))
        self._pitch = pitch
        for place, words in enumerate(marks):
            bench.label((at[0] + place * pitch, at[1] + self.POINTER + 0.008), words)

    @property
    def mark(self) -> int | None:
        """Counted from 0."""
        nearest = round(self.position / self._pitch)
        return nearest if abs(self.position - nearest * self._pitch) <= self.NEAR else None


class Switch(Slider):
    """A slide switch: off at the left, on at the right."""

    THROW = 0.02

    def __init__(self, bench: Bench, name: str, at: Point, colour: str, does: str) -> None:
        does = f"Off at the left, on {self.THROW * 1000:g} mm to the right. {does}"
        super().__init__(bench, f"{name} switch", at, colour, does, (0, self.THROW), pointer=False)
        self._of = name
        bench.label((at[0] + self.THROW / 2, at[1]), f"{name.upper()}  0 / 1", below=0.026)

    @property
    def on(self) -> bool:
        return self.position > self.THROW / 2

    def out_of_order(self) -> str | None:
        return f"the {self._of} was left on" if self.on else None
