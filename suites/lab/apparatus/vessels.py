"""Vessels whose liquid is a model: it is dosed, it overflows, and it runs out when they tip."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence

from bridge.geometry import UP, Array
from bridge.sim_backend.scenes.mjcf import geom

from .artwork import Point
from .bench import UNTOUCHABLE, Apparatus, Bench
from .controls import Key
from .parts import NARROW, Holder, Plug, open_cylinder

SPILLS = math.radians(45)
Contents = tuple[tuple[str, float], ...]  # millilitres of each liquid


class Vessel(Plug):
    def __init__(
        self,
        bench: Bench,
        kind: str,
        label: str,
        at: Point,
        colour: str,
        does: str,
        capacity: float,
        filled: Mapping[str, float] | None = None,
        radius: float = NARROW,
        height: float = Plug.HEIGHT,
    ) -> None:
        """`capacity`, and each liquid that it is `filled` with, are in millilitres."""
        does = f"{does} It takes {capacity:g} mL, and runs out if it tips past 45 degrees."
        tagged = radius == NARROW
        super().__init__(bench, kind, label, 0, at, colour, does, radius=radius, height=height, print_on_top=tagged)
        self._capacity, self._liquids = capacity, dict(filled or {})
        self.spilled = 0.0
        self.dosed_at, self.mixed = 0.0, True

    @property
    def contents(self) -> Contents:
        return tuple(sorted(self._liquids.items()))

    @property
    def volume(self) -> float:
        return sum(self._liquids.values())

    def add(self, liquid: str, millilitres: float) -> None:
        self._liquids[liquid] = self._liquids.get(liquid, 0.0) + millilitres
        self.dosed_at, self.mixed = self.bench.data.time, len(self._liquids) == 1
        self._keep(self._capacity)

    def update(self) -> None:
        super().update()
        if self.holder is None and self.tilt > SPILLS:
            self._keep(0.0)

    def _keep(self, millilitres: float) -> None:
        if (lost := self.volume - millilitres) > 1e-9:
            share = millilitres / self.volume
            self._liquids = {name: share * part for name, part in self._liquids.items() if share}
            self.spilled += lost

    def out_of_order(self) -> str | None:
        return f"{self.spilled:.2g} mL was spilled from the {self.name}" if self.spilled else super().out_of_order()


class Beaker(Vessel):
    """Wide and open, so that a narrow plug can stand in it."""

    RADIUS, WALL, TALL = 0.021, 0.005, 0.035

    def __init__(
        self, bench: Bench, label: str, at: Point, colour: str, does: str, filled: Mapping[str, float]
    ) -> None:
        does = f"It is {2000 * self.RADIUS:g} mm wide at its rim and {1000 * (self.TALL - self.WALL):g} mm deep. {does}"
        super().__init__(bench, "beaker", label, at, colour, does, 20, filled, self.RADIUS, self.TALL)

    def _shapes(self, radius: float, height: float, mass: float, colour: str) -> list[str]:
        return open_cylinder(radius, self.WALL, height, 2 * mass, colour)

    @property
    def floor(self) -> Array:
        """Its middle, inside, in base_link."""
        return self.position + self.WALL * UP


class Dispenser(Apparatus):
    """Keys that each run a dose into the vessel in a holder, or onto the bench if there is none."""

    def __init__(self, bench: Bench, holder: Holder, doses: Sequence[tuple[str, str, float, Point]]) -> None:
        """Each dose has its key's name, its liquid, its millilitres and its key's place."""
        super().__init__(bench, "dispenser", "")
        self._holder, self._spilled = holder, 0.0
        self._keys = [
            (Key(bench, name, at, "green", f"It runs {volume:.3f} mL of {liquid}.", latches=False), liquid, volume)
            for name, liquid, volume, at in doses
        ]
        assert holder.top is not None
        x, y, _ = holder.top
        bench.add(geom("cylinder", (0.04, 1e-4), (x, y, 2e-4), name="puddle", rgba=(0, 0, 0, 0), **UNTOUCHABLE))

    def update(self) -> None:
        for key, liquid, volume in self._keys:
            if key.struck and isinstance(vessel := self._holder.plug, Vessel):
                vessel.add(liquid, volume)
            elif key.struck:
                self._spilled += volume
                self.bench.model.geom("puddle").rgba = (0.45, 0.55, 0.7, 1)

    def out_of_order(self) -> str | None:
        return f"{self._spilled:.2g} mL was run onto the bench" if self._spilled else None


def shares(contents: Contents) -> Mapping[str, float]:
    """Of the whole volume; 0 for a liquid that is not there."""
    total = sum(volume for _, volume in contents)
    return Counter({liquid: volume / total for liquid, volume in contents})
