"""Loose parts, held by friction alone, and the holders that they stand in."""

import math
from collections.abc import Sequence

import numpy as np

from bridge.geometry import Array, norm
from bridge.sim_backend import truth
from bridge.sim_backend.scenes.mjcf import body, element, geom

from .artwork import COLOURS, PAPER, Picture, Point
from .bench import MOUNTED, UNTOUCHABLE, Apparatus, Bench, Spot, rgba

UPRIGHT, TOPPLED = np.cos(np.radians([10, 60]))
CONTACT = {"solref": (0.006, 1), "solimp": (0.97, 0.99, 0.001)}
NARROW = 0.012  # the radius of most plugs


class Part(Apparatus):
    """A free body whose origin is the middle of its base. It is put back when it stands within `slack` of home."""

    slack = 0.012

    def __init__(
        self, bench: Bench, name: str, description: str, home: Spot, shape: str, height: float = 0.0, yaw: float = 0.0
    ) -> None:
        """`shape` is MJCF. Metres in the bench's frame, and radians."""
        super().__init__(bench, name, description, (*home[:2], home[2] + height))
        self.home = bench.to_world(home)
        bench.add(body(name, [shape], home, yaw))

    def bind(self) -> None:
        self._body = self.bench.data.body(self.name)

    @property
    def position(self) -> Array:
        """Of its base, in base_link."""
        return self._body.xpos

    @property
    def rotation(self) -> Array:
        """Its axes in the bench's frame, as columns."""
        return self.bench.pose[:3, :3].T @ self._body.xmat.reshape(3, 3)

    @property
    def tilt(self) -> float:
        """Radians from upright."""
        return math.acos(min(max(self._body.xmat[8], -1), 1))

    @property
    def toppled(self) -> bool:
        return bool(self._body.xmat[8] < TOPPLED)

    @property
    def touched(self) -> bool:
        """By the robot."""
        return is_touched(self.bench, self.name)

    def stands_at(self, spot: Array, slack: float) -> bool:
        away = self.position - spot
        return bool(norm(away[:2]) < slack and abs(away[2]) < 0.003 and self._body.xmat[8] > UPRIGHT)

    @property
    def disturbed(self) -> bool:
        return not self.stands_at(self.home, self.slack)

    def out_of_order(self) -> str | None:
        return f"the {self.name} was left out of place" if self.disturbed else None


def is_touched(bench: Bench, name: str) -> bool:
    """Whether the robot touches a body."""
    bodies = bench.model.geom_bodyid[bench.data.contact.geom]
    return bench.model.body(name).id in bodies and truth.ROBOT in truth.touching(bench.model, bench.data, name)


def printed_ring(bench: Bench, at: Point, words: str, radius: int = 30) -> None:
    """A part's place on the table. `radius` is in millimetres."""
    ring = Picture(2 * radius + 2, 2 * radius + 2, density=2)
    ring.dot((0, 0), COLOURS["dark"], radius)
    ring.dot((0, 0), PAPER, radius - 2)
    bench.picture(at, ring)
    bench.label(at, words, below=(radius + 10) / 1000)


class Weight(Part):
    """A cylinder on a printed ring."""

    RADIUS, HEIGHT = 0.018, 0.04

    def __init__(self, bench: Bench, grams: int, at: Point, colour: str) -> None:
        self.mass = grams / 1000
        half = self.HEIGHT / 2
        shape = geom("cylinder", (self.RADIUS, half), (0, 0, half), mass=self.mass, rgba=rgba(colour), **CONTACT)
        super().__init__(bench, f"{grams} g weight", f"{colour}, on its printed ring.", (*at, 0.0), shape, self.HEIGHT)
        printed_ring(bench, at, f"{grams} g")


class Holder(Apparatus):
    """A pocket that takes any plug of its size."""

    CLEARANCE, WALL, FLOOR, DEPTH = 0.0012, 0.006, 0.004, 0.012

    def __init__(
        self,
        bench: Bench,
        name: str,
        at: Point,
        colour: str = "grey",
        does: str = "",
        radius: float = NARROW,
        base: float = 0.0,
        carrier: Spot | None = None,
    ) -> None:
        """One that does nothing but store a plug is left off the card. `base` is the height that it stands at.

        One that rides on a body is given that body's origin as `carrier`, and the body must take in its `geoms`.
        """
        description = f"{colour} rim, {self.DEPTH * 1000:g} mm deep. {does}" if does else ""
        outer, rim = radius + self.CLEARANCE + self.WALL, self.FLOOR + self.DEPTH
        super().__init__(bench, name, description, (*at, base + rim))
        self._floor, self._moves = bench.to_world((*at, base + self.FLOOR)), carrier is not None
        x, y, z = np.subtract((*at, base), carrier or (0, 0, 0))
        solid = {"rgba": rgba("dark"), "mass": 0.004, **MOUNTED}
        self.geoms = [geom("box", (outer, outer, self.FLOOR / 2), (x, y, z + self.FLOOR / 2), **solid)]
        for across, along in ((1, 0), (-1, 0), (0, 1), (0, -1)):
            half_size = (self.WALL / 2, outer) if across else (outer, self.WALL / 2)
            centre = (x + across * (outer - self.WALL / 2), y + along * (outer - self.WALL / 2))
            self.geoms += [
                geom("box", (*half_size, rim / 2), (*centre, z + rim / 2), **solid),
                geom("box", (*half_size, 0.0001), (*centre, z + rim), rgba=rgba(colour), mass=0, **UNTOUCHABLE),
            ]
        if self._moves:
            self.geoms.append(element("site", name=name, pos=(x, y, z + self.FLOOR)))
        else:
            bench.add(*self.geoms)
            bench.label(at, name.upper() if does else name, below=radius + 0.018)

    def bind(self) -> None:
        if self._moves:
            self._floor = self.bench.data.site(self.name).xpos

    @property
    def floor(self) -> Array:
        """Its middle, in base_link."""
        return self._floor

    @property
    def plug(self) -> "Plug | None":
        """The plug that is pushed home in it."""
        return next((one for one in self.bench.pieces if isinstance(one, Plug) and one.holder is self), None)


class Plug(Part):
    """A resistor, a grating, a vial: a cylinder that stands in a labelled holder of its own."""

    HEIGHT = 0.048
    slack = 0.004

    def __init__(
        self,
        bench: Bench,
        kind: str,
        label: str,
        value: float,
        at: Point,
        colour: str,
        does: str = "",
        *,
        radius: float = NARROW,
        height: float = HEIGHT,
        mass: float = 0.06,
        print_on_top: bool = False,
        extras: Sequence[str] = (),
        yaw: float = 0.0,
    ) -> None:
        """It is called "`label` `kind`". `value` is for the experiment's own use. `extras` is MJCF for its body."""
        self.value, self.label = value, label
        self.holder: Holder | None = None
        shapes = [*self._shapes(radius, height, mass, colour), *extras]
        if print_on_top:
            tag = Picture(16, 10, density=8)
            tag.text((0, 0), label, min(9.0, 22 / len(label)))
            shapes.append(bench.printed((0, 0, height + 0.0002), tag)[0])
        description = f"{colour}, in the holder labelled {label}. {does}".strip()
        super().__init__(bench, f"{label} {kind}", description, (*at, Holder.FLOOR), "".join(shapes), height, yaw)
        Holder(bench, label, at, radius=radius)
        self._was: list[float] = []

    def _shapes(self, radius: float, height: float, mass: float, colour: str) -> list[str]:
        return [geom("cylinder", (radius, height / 2), (0, 0, height / 2), mass=mass, rgba=rgba(colour), **CONTACT)]

    def bind(self) -> None:
        super().bind()
        self._holders = [piece for piece in self.bench.pieces if isinstance(piece, Holder)]

    def update(self) -> None:
        if (now := self.position.tolist()) != self._was:
            nearest = min(self._holders, key=lambda holder: math.dist(holder.floor.tolist(), now))
            self._was, self.holder = now, nearest if self.stands_at(nearest.floor, self.slack) else None


def open_cylinder(radius: float, wall: float, height: float, mass: float, colour: str) -> list[str]:
    """A cup's geoms: a floor as thick as its wall, and twelve staves."""
    look = {"rgba": rgba(colour), **CONTACT}
    shapes = [geom("cylinder", (radius, wall / 2), (0, 0, wall / 2), mass=0.7 * mass, **look)]
    middle = radius * math.cos(math.pi / 12) - wall / 2
    half_size = (wall / 2, radius * math.sin(math.pi / 12), (height - wall) / 2)
    for angle in np.arange(12) * math.pi / 6:
        centre = (middle * math.cos(angle), middle * math.sin(angle), (height + wall) / 2)
        shapes.append(geom("box", half_size, centre, euler=(0, 0, angle), mass=0.025 * mass, **look))
    return shapes
