"""A kitchen drawn at random: three stations in an arc round the arm, and a counter before them. Metres in base_link."""

import contextlib
from dataclasses import dataclass, field
from typing import Any, Literal

import mujoco
import numpy as np

from bridge.config import CameraCalibration
from bridge.geometry import UP, Array, look_at, make_pose, norm, transform
from bridge.sim_backend.model import MOUNTINGS
from bridge.sim_backend.scenes.mjcf import body, element, geom

from ...lab.apparatus.bench import MOUNTED, UNTOUCHABLE
from ...lab.apparatus.controls import BEARING
from ...manipulation import contact, goals, household
from ...manipulation.layout import COLOURS, FINGER_ROOM, Item, Layout, NoRoom

Kind = Literal["fridge", "cabinet", "microwave"]

# The usual cameras would see only the appliances' backs, so these look over the arm's shoulders.
CAMERAS = MOUNTINGS | {
    name: CameraCalibration(mount="base", pose=look_at((-0.12, 0.42 * side, 0.72), (0.56, 0.22 * side, 0.08)))
    for name, side in (("left", 1), ("right", -1))
}
STATIONS = (0.75, 0.0, -0.75)  # bearings from the base, in radians
COUNTER = ((0.4, -0.95), (0.6, 0.95))  # the least and greatest distance and bearing of loose objects
BAR, STAND_OFF, BELOW_THE_TOP = 0.007, 0.056, 0.025  # a handle's radius, and where its axis is on a door
BLACK, GLASS, COLD, GLOWING = (0.02, 0.02, 0.02, 1), (0.25, 0.27, 0.3, 1), (0.45, 0.45, 0.45, 1), (1, 0.75, 0.65, 1)
LIT_FROM, KNOB_SWEEP = np.radians(45), np.radians(120)
BURNERS, BURNER_PITCH = 4, 0.08


@dataclass(frozen=True)
class Build:
    """What sets a kind of appliance apart. Pairs are ranges."""

    height: tuple[float, float]
    plinth: tuple[float, float]
    friction: tuple[float, float]  # of the hinge, in newton metres
    rgba: tuple[float, float, float, float]


BUILDS: dict[Kind, Build] = {
    "fridge": Build((0.28, 0.31), (0.02, 0.03), (0.4, 0.9), (0.92, 0.93, 0.95, 1)),
    "cabinet": Build((0.17, 0.24), (0.03, 0.07), (0.1, 0.5), (0.62, 0.54, 0.46, 1)),
    "microwave": Build((0.245, 0.26), (0.025, 0.04), (0.2, 0.6), (0.6, 0.62, 0.65, 1)),
}


@dataclass(frozen=True)
class Appliance:
    kind: Kind
    door: household.Door
    floor: float  # its height inside


@dataclass(frozen=True)
class Stove:
    colour: str  # of its knobs
    knobs: list[str]
    burners: list[str]
    pot: household.Vessel
    under_the_pot: int

    def __call__(self, model: mujoco.MjModel, data: mujoco.MjData) -> None:
        """A burner glows while its knob is turned on."""
        for knob, burner in zip(self.knobs, self.burners, strict=True):
            model.geom(burner).rgba = GLOWING if data.joint(knob).qpos[0] >= LIT_FROM else COLD


@dataclass
class Kitchen(Layout):
    stove: Stove | None = None
    _kinds: set[str] = field(default_factory=set)
    _stations: list[float] = field(default_factory=lambda: list(STATIONS))

    def spot(self, radius: float, near: Array | None = None, distance: tuple[float, float] = (0, 1)) -> Array:
        """Reserve a free circle of the counter, if asked within a range of distances from a position."""
        for reach, bearing in self.random.uniform(*COUNTER, (200, 2)):
            position = reach * _towards(bearing)[:2]
            in_range = near is None or distance[0] <= norm(position - near) <= distance[1]
            if in_range and self._is_free(position, radius):
                return self.reserve(position, radius)
        raise NoRoom

    def appliance(self, kind: Kind, opened: float = 0.0, swings: bool = True, stocked: bool = False) -> Appliance:
        """Its door is `opened` radians open, and has room if it `swings`.

        One that is `stocked` hinges on its left: the arm's forearm lies to the right of a hand that reaches in.
        """
        build, colour, (at, out) = BUILDS[kind], self.colour(), self._station(0.68, 0.72)
        width, height, plinth = self.between(0.23, 0.26), self.between(*build.height), self.between(*build.plinth)
        side = 1 if stocked else self.random.choice((1, -1))
        hinge = side * np.cross(out, UP)
        front = make_pose(np.column_stack([hinge, np.cross(out, hinge), out]), at + (plinth + height / 2) * UP)
        door = household.Door(f"{colour} door", f"{colour} door handle", front, np.array([width, height, 0.2]))
        length = self.between(0.1, 0.12)
        seat = 0.015 + length / 2 - width, front[2, 1] * (height / 2 - BELOW_THE_TOP), 2 * household.BOARD + STAND_OFF
        fittings = element("body", *_bar(length, np.eye(3)[0], UP), name=door.handle, pos=seat)
        if kind == "microwave":
            pane = (0.3 * width, 0.25 * height, household.BOARD + 0.0003)
            fittings += geom("box", pane, (-width / 2, 0, household.BOARD), rgba=GLASS, mass=0, **UNTOUCHABLE)
        foot = geom("box", (0.09, width / 2 - 0.01, plinth / 2), (-0.11, 0, plinth / 2), rgba=build.rgba)
        mass, friction = self.between(0.2, 0.6), self.between(*build.friction)
        self.bodies += [
            household.case_of(door, kind, build.rgba),
            household.leaf_of(door, fittings, COLOURS[colour], mass, friction, opened),
            body(f"{kind} plinth", [foot], tuple(at), _yaw(out), free=False),
        ]
        self._kinds.add(kind)
        self.reserve(at[:2], 0.17)
        if swings:
            self.reserve(transform(front, (0, 0, 0.12))[:2], 0.15)
            self.reserve(transform(front, (width / 2 + 0.03, 0, 0.15))[:2], 0.13)
        return Appliance(kind, door, plinth + 2 * household.BOARD)

    def can_in(self, appliance: Appliance) -> Item:
        inside = transform(appliance.door.front, (self.between(-0.025, 0.025), 0, -self.between(0.04, 0.06)))
        width, height = self.between(0.04, 0.055), self.between(0.075, 0.095)
        return self.loose("can", at=inside[:2], width=width, height=height, floor=appliance.floor)

    def drawer(self, slides: bool = True) -> str:
        """It is shut, and has room if it `slides`."""
        colour, (at, out) = self.colour(), self._station(0.68, 0.72)
        seat = contact.DRAWER_HALF + 0.004 + STAND_OFF, 0, contact.DRAWER_HEIGHT - BAR
        bar = _bar(self.between(0.1, 0.12), np.eye(3)[1], np.eye(3)[0])
        handle = element("body", *bar, name=f"{colour} drawer handle", pos=seat)
        self._kinds.add("drawer")
        for along in (0.0, 0.12)[: 1 + slides]:
            self.reserve((at + along * out)[:2], 0.12)
        return contact.add_drawer(self, colour, (at - contact.DRAWER_HALF * out)[:2], _yaw(out), handle, "drawer unit")

    def add_stove(self) -> Stove:
        """A hob let into the counter, with a pot on one of its burners. Each knob is in line with its burner."""
        colour, (at, out) = self.colour(), self._station(0.53, 0.56)
        plate = geom("box", (0.155, 0.18, 0.0004), (-0.115, 0, 0), rgba=GLASS, **UNTOUCHABLE)
        self.bodies.append(body("stove", [plate], tuple(at), _yaw(out), free=False))
        knobs, burners = ([f"{part} {number + 1}" for number in range(BURNERS)] for part in ("knob", "burner"))
        rings, first_behind = [], self.random.integers(2)
        for number, (knob, burner) in enumerate(zip(knobs, burners, strict=True)):
            seat = at + (number - (BURNERS - 1) / 2) * BURNER_PITCH * np.cross(UP, out)
            rings.append(seat - (0.125 + 0.085 * ((number + first_behind) % 2)) * out)
            ring = geom("cylinder", (0.05, 0.0008), name=burner, rgba=COLD, **UNTOUCHABLE)
            self.bodies.append(body(burner, [ring], tuple(rings[-1]), free=False))
            self.bodies.append(body(knob, _knob(knob, COLOURS[colour]), tuple(seat), _yaw(out), free=False))
            self.reserve(seat[:2], 0.06)
        self.reserve((at - 0.12 * out)[:2], 0.18)
        under = int(self.random.integers(BURNERS))
        pot = household.vessel(self, "pot", self.between(0.055, 0.062), 0.04, rings[under][:2], 0.5)
        self.stove = Stove(colour, knobs, burners, pot, under)
        return self.stove

    def plate(self) -> Item:
        colour, radius = self.colour(), self.between(0.05, 0.065)
        item = Item(f"{colour} plate", self.spot(radius + 0.02, np.zeros(2), (0.5, 0.6)), 0.008)
        self.reserve(item.position * 0.8, 0.07)  # for a hand that comes in low
        disc = geom("cylinder", (radius, item.height / 2), (0, 0, item.height / 2), rgba=COLOURS[colour])
        self.bodies.append(body(item.name, [disc], (*item.position, 0), free=False))
        return item

    def grocery(self) -> Item:
        """A block or a can on the counter, low enough for the drawer."""
        shape = str(self.random.choice(("block", "can")))
        return self.loose(shape, width=self.between(0.028, 0.04), height=self.between(0.028, 0.036))

    def furnish(self) -> None:
        """Fill the free stations with shut appliances of other kinds, as far as colours and room go."""
        self._stations = [each for each in self._stations if self._is_free(0.72 * _towards(each)[:2], 0.16)]
        for kind in self.random.permutation([*BUILDS, "drawer"]).tolist():
            if self._stations and self._spare_colours and kind not in self._kinds:
                if kind == "drawer":
                    self.drawer(slides=False)
                else:
                    self.appliance(kind, swings=False)

    def clutter(self) -> list[goals.Check]:
        """Up to two objects that no step names, where there is room, and the rules that they stay there."""
        rules = []
        with contextlib.suppress(NoRoom):
            for _ in self._spare_colours[:2]:
                thing = self.grocery()
                rules.append(goals.undisturbed(thing.name, thing.position))
        return rules

    def _is_free(self, position: Array, radius: float) -> bool:
        return all(norm(position - at) > radius + other + FINGER_ROOM for at, other in self._taken)

    def _station(self, nearest: float, furthest: float) -> tuple[Array, Array]:
        """The middle of an appliance's front, on the counter, and the direction that it faces."""
        bearing = self._stations.pop(self.random.integers(len(self._stations))) + self.between(-0.05, 0.05)
        return self.between(nearest, furthest) * _towards(bearing), -_towards(bearing + self.between(-0.2, 0.2))


def _towards(bearing: float) -> Array:
    return np.array([np.cos(bearing), np.sin(bearing), 0])


def _yaw(direction: Array) -> float:
    return float(np.arctan2(direction[1], direction[0]))


def _bar(length: float, along: Array, out: Array) -> list[str]:
    """A bar on two posts, with its middle at the origin."""
    ends = length / 2 * along, -length / 2 * along
    rods = [(BAR, ends), *((0.004, (end, end - (STAND_OFF - 0.004) * out)) for end in ends)]
    return [element("geom", type="capsule", size=size, fromto=line, rgba=BLACK, mass=0.01) for size, line in rods]


def _knob(name: str, rgba: tuple[float, ...]) -> list[str]:
    """It turns anticlockwise from its stop, and has a little play on its shaft."""
    drag = {"frictionloss": 0.04, "damping": 0.002, "armature": 2e-4}
    play: dict[str, Any] = {"type": "slide", "stiffness": 4000, "damping": 40, "armature": 0.1}
    return [
        *(element("joint", axis=axis, **play) for axis in np.eye(3)[:2]),
        element("joint", name=name, axis=UP, range=(0, KNOB_SWEEP), **drag, **BEARING),
        geom("cylinder", (0.014, 0.014), (0, 0, 0.016), mass=0.03, rgba=rgba, **MOUNTED),
        geom("box", (0.003, 0.001, 0.0001), (-0.008, 0, 0.03), mass=0, rgba=(1, 1, 1, 1), **UNTOUCHABLE),
    ]
