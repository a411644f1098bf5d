"""Laying out one scene: where objects go, and their colours, sizes, masses and friction."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from bridge.geometry import Array, norm
from bridge.sim_backend.physics import StepHook
from bridge.sim_backend.scenes.mjcf import body, geom, open_box
from bridge.sim_backend.scenes.things import PALETTE, Piece, Thing

from .goals import Check, undisturbed

COLOURS = dict(zip(("red", "green", "blue", "yellow", "orange", "purple", "cyan"), PALETTE, strict=False))
LOOSE_RADIUS = 0.04  # encloses a block of the usual size
FINGER_ROOM = 0.025


class NoRoom(Exception):
    """What was laid out so far leaves no room for the next thing. The scene is drawn again."""


@dataclass(frozen=True)
class Problem:
    """No goal holds at the start, and every rule does. Success needs all of both."""

    instruction: str
    goals: Sequence[Check]
    rules: Sequence[Check] = ()
    disturbance: StepHook | None = None


@dataclass(frozen=True)
class Item:
    name: str  # of its body, and what an instruction calls it
    position: Array  # x and y
    height: float


@dataclass
class Layout:
    """Hidden scenes use more of the table, any yaw, wider ranges and more bystanders."""

    random: np.random.Generator
    hidden: bool
    bodies: list[str] = field(default_factory=list)
    scans: Path | None = None  # a folder of meshes, for the tasks that can take one
    assets: list[str] = field(default_factory=list)
    files: dict[str, bytes] = field(default_factory=dict)
    _taken: list[tuple[Array, float]] = field(default_factory=list)
    _spare_colours: list[str] = field(default_factory=lambda: list(COLOURS))

    def colour(self) -> str:
        """One that nothing else in the scene has."""
        return self._spare_colours.pop(self.random.integers(len(self._spare_colours)))

    def between(self, low: float, high: float) -> float:
        """Development scenes keep to the middle half of a range."""
        margin = 0.0 if self.hidden else (high - low) / 4
        return float(self.random.uniform(low + margin, high - margin))

    def yaw(self) -> float:
        return float(self.random.uniform(-1, 1) * (np.pi if self.hidden else 0.3))

    def spot(self, radius: float, near: Array | None = None, distance: tuple[float, float] = (0, 1)) -> Array:
        """Reserve a free circle, if asked within a range of distances from a position."""
        low, high = ((0.34, -0.3), (0.68, 0.3)) if self.hidden else ((0.38, -0.24), (0.64, 0.24))
        for position in self.random.uniform(low, high, (200, 2)):
            in_range = near is None or distance[0] <= norm(position - near) <= distance[1]
            if in_range and all(norm(position - at) > radius + other + FINGER_ROOM for at, other in self._taken):
                return self.reserve(position, radius)
        raise NoRoom

    def reserve(self, position: Array, radius: float) -> Array:
        self._taken.append((position, radius))
        return position

    def loose(
        self,
        shape: str = "block",
        colour: str | None = None,
        *,
        label: str = "",
        at: Array | None = None,
        width: float | None = None,
        height: float | None = None,
        mass: float | None = None,
        floor: float = 0.0,
    ) -> Item:
        """A block with a square base, or an upright cylinder. `label` tells apart those of one colour."""
        colour, half = colour or self.colour(), (width or self.between(0.032, 0.05)) / 2
        height = height or self.between(0.03, 0.05)
        kind, size = ("box", (half, half, height / 2)) if shape == "block" else ("cylinder", (half, height / 2))
        thing = Thing(
            [Piece(kind, size, (0, 0, height / 2))],
            (-half, -half),
            (half, half),
            height,
            2 * half,
            mass=mass or self.between(0.03, 0.3),
            friction=self.between(0.5, 1.1),
            colour=COLOURS[colour],
        )
        item = Item(f"{colour} {shape} {label}".strip(), self.spot(LOOSE_RADIUS) if at is None else at, height)
        self.bodies.append(thing.mjcf(item.name, np.array([*item.position, floor]), self.yaw()))
        return item

    def tray(self, colour: str | None = None, at: Array | None = None) -> Item:
        colour, half, height = colour or self.colour(), self.between(0.065, 0.08), self.between(0.02, 0.035)
        item = Item(f"{colour} tray", self.spot(1.4 * half) if at is None else at, height)
        walls = open_box(half, half, height, rgba=COLOURS[colour], density=2500)
        self.bodies.append(body(item.name, walls, (*item.position, 0), self.yaw()))
        return item

    def mark(self, radius: float, at: Array | None = None) -> Item:
        """A circle painted on the table."""
        colour = self.colour()
        item = Item(f"{colour} circle", self.spot(radius) if at is None else at, 0.0)
        paint = geom("cylinder", (radius, 0.0003), rgba=COLOURS[colour], contype=0, conaffinity=0)
        self.bodies.append(body(item.name, [paint], (*item.position, 0), free=False))
        return item

    def bystanders(self) -> list[Check]:
        """Objects that the instruction does not name, and the rules that they stay where they are."""
        count = min(self.random.integers(1, 4) if self.hidden else 1, len(self._spare_colours))
        items = [self.loose(str(self.random.choice(("block", "cylinder")))) for _ in range(count)]
        return [undisturbed(item.name, item.position) for item in items]
