"""Loose parts, held by friction alone, and the holders that they stand in."""

import numpy as np

from bridge.geometry import Array, norm
from bridge.sim_backend.scenes.mjcf import body, geom

from .artwork import COLOURS, PAPER, Picture, Point
from .bench import MOUNTED, UNTOUCHABLE, Apparatus, Bench, rgba

UPRIGHT, TOPPLED = np.cos(np.radians([10, 60]))
CONTACT = {"solref": (0.006, 1), "solimp": (0.97, 0.99, 0.001)}


class Part(Apparatus):
    """A free body whose origin is the middle of its base. It is put back when it stands within `slack` of home."""

    slack = 0.012

    def __init__(self, bench: Bench, name: str, description: str, home: tuple[float, float, float], shape: str) -> None:
        super().__init__(bench, name, description)
        self.home = bench.to_world(home)
        bench.add(body(name, [shape], home))

    def bind(self) -> None:
        self._body = self.bench.data.body(self.name)

    @property
    def position(self) -> Array:
        return self._body.xpos

    @property
    def toppled(self) -> bool:
        return bool(self._body.xmat[8] < TOPPLED)

    def stands_at(self, spot: Array, slack: float) -> bool:
        away = self.position - spot
        return bool(norm(away[:2]) < slack and abs(away[2]) < 0.003 and self._body.xmat[8] > UPRIGHT)

    @property
    def disturbed(self) -> bool:
        return not self.stands_at(self.home, self.slack)

    def out_of_order(self) -> str | None:
        return f"the {self.name} was left out of place" if self.disturbed else None


class Weight(Part):
    """A cylinder on a printed ring."""

    RADIUS, HEIGHT = 0.018, 0.04

    def __init__(self, bench: Bench, grams: int, at: Point, colour: str) -> None:
        self.mass = grams / 1000
        half = self.HEIGHT / 2
        shape = geom("cylinder", (self.RADIUS, half), (0, 0, half), mass=self.mass, rgba=rgba(colour), **CONTACT)
        super().__init__(bench, f"{grams} g weight", f"{colour}, on its printed ring.", (*at, 0.0), shape)
        ring = Picture(62, 62, density=2)
        ring.dot((0, 0), COLOURS["dark"], 30)
        ring.dot((0, 0), PAPER, 28)
        bench.picture(at, ring)
        bench.label(at, f"{grams} g", below=0.04)


class Holder(Apparatus):
    """A pocket that takes any plug."""

    HALF_BORE, WALL, FLOOR, DEPTH = 0.0132, 0.006, 0.004, 0.012

    def __init__(self, bench: Bench, name: str, at: Point, colour: str = "grey", does: str = "") -> None:
        """One that does nothing but store a plug is left off the card."""
        description = f"{colour} rim, {self.DEPTH * 1000:g} mm deep. {does}" if does else ""
        super().__init__(bench, name, description)
        self.floor = bench.to_world((*at, self.FLOOR))
        outer, middle, rim = self.HALF_BORE + self.WALL, self.HALF_BORE + self.WALL / 2, self.FLOOR + self.DEPTH
        bench.block(at, (2 * outer, 2 * outer, self.FLOOR))
        for x, y in ((1, 0), (-1, 0), (0, 1), (0, -1)):
            half_size = (self.WALL / 2, outer) if x else (outer, self.WALL / 2)
            centre = (at[0] + x * middle, at[1] + y * middle)
            bench.add(geom("box", (*half_size, rim / 2), (*centre, rim / 2), rgba=rgba("dark"), **MOUNTED))
            bench.add(geom("box", (*half_size, 0.0001), (*centre, rim), rgba=rgba(colour), **UNTOUCHABLE))
        bench.label(at, name.upper() if does else name, below=0.03)

    @property
    def plug(self) -> "Plug | None":
        """The plug that is pushed home in it."""
        plugs = (piece for piece in self.bench.pieces if isinstance(piece, Plug))
        return next((plug for plug in plugs if plug.stands_at(self.floor, Plug.slack)), None)


class Plug(Part):
    """A resistor, a grating, a vial: a cylinder that stands in a labelled holder of its own."""

    RADIUS, HEIGHT = 0.012, 0.048
    slack = 0.004

    def __init__(self, bench: Bench, kind: str, label: str, value: float, at: Point, colour: str) -> None:
        self.value = value
        half = self.HEIGHT / 2
        shape = geom("cylinder", (self.RADIUS, half), (0, 0, half), mass=0.06, rgba=rgba(colour), **CONTACT)
        description = f"{colour}, in the holder labelled {label}."
        super().__init__(bench, f"{label} {kind}", description, (*at, Holder.FLOOR), shape)
        Holder(bench, label, at)
