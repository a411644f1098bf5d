"""An optical rail: a source at 0, riders with mounts for loose optics, and a screen. Lengths are millimetres."""

import math
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import ClassVar, NamedTuple

import numpy as np

from bridge.sim_backend.scenes.mjcf import geom

from ..apparatus import Bench, Holder, Key, Plug, Ruler, Scale, Slider
from ..apparatus.bench import UNTOUCHABLE, rgba
from ..apparatus.glass import GroundGlass, Letter, Light
from ..experiment import Experiment, Measurement
from ..hidden import Hidden

LEFT, RAIL, AXIS, FIELD = -0.26, 0.09, 0.035, -0.07  # metres on the bench
LENGTH, FIRST, WIDTH, LAST = 500, 50, 60, 480
RADIUS, APERTURE, SHARP = 0.021, 20.0, 0.5
RAIL_FACTS = (
    "The riders cannot pass each other, and keep about 60 mm apart. A mirror on the screen's rider folds the light up "
    "onto a ground glass, which shows it as it falls on the screen. An optic works however it is turned in its mount, "
    "but its own plane may lie some millimetres from its rider's pointer, by the same amount on any rider."
)
IMAGING = (
    f"{RAIL_FACTS} The object, at 0 on the scale, is a bright upright L, 10 mm wide and 16 mm tall, with strokes 3 mm "
    f"thick. Lenses are thin, and the first that the light meets is stopped to {APERTURE:g} mm."
)
FOCUSED = f"The screen's position counts with the lamp on and the image sharp: a point spreads over {SHARP} mm at most."


class Layout(NamedTuple):
    optics: tuple[str | None, ...]  # the label of what is in each mount
    riders: tuple[float, ...]  # where each is on the scale, and last the screen


class RailExperiment(Experiment):
    MOUNTS: ClassVar[int] = 1
    GLASS: ClassVar[str] = "It shows the image."

    def build(self, bench: Bench, hidden: Hidden) -> None:
        self._racked = 0
        self.stock(hidden)
        ruler = Ruler(bench, (LEFT, RAIL + 0.024), LENGTH / 1000, (0, LENGTH), "blue")
        self.mounts: list[Holder] = []
        self.riders: list[Slider] = []
        for place in range(self.MOUNTS):
            x = LEFT + (FIRST + WIDTH * place) / 1000
            does = f"It is on rider {place + 1}."
            self.mounts.append(
                Holder(bench, f"mount {place + 1}", (x, AXIS), "pink", does, RADIUS, 0.003, (x, RAIL, 0))
            )
            self._rider(f"rider {place + 1}", x, ("green", "cyan")[place], "It carries a mount.", self.mounts[-1].geoms)
        x = LEFT + LAST / 1000
        self.glass = GroundGlass(bench, (x, FIELD), (x, RAIL), self._on_glass, self.GLASS)
        card = geom(
            "box", (0.001, 0.025, 0.015), (0, AXIS - RAIL, 0.02), rgba=(0.9, 0.9, 0.9, 1), mass=0, **UNTOUCHABLE
        )
        self._rider("screen rider", x, "yellow", "It carries the screen and the glass.", (self.glass.geom, card))
        names = [*(f"position {place + 1}" for place in range(self.MOUNTS)), "screen"]
        self._scales = [Scale(bench, name, ruler, rider, "") for name, rider in zip(names, self.riders, strict=True)]
        bench.block((LEFT - 0.02, AXIS), (0.04, 0.04, 0.04))
        self.lamp = Key(bench, "lamp", (-0.28, -0.16), "orange", "It powers the source.")

    def _rider(self, name: str, x: float, colour: str, does: str, carries: Sequence[str]) -> None:
        arm = geom("box", (0.004, 0.014, 0.002), (0, -0.02, 0.005), mass=0, rgba=rgba("grey"), **UNTOUCHABLE)
        buffer = geom(
            "box", (WIDTH / 2000 - 0.001, 0.004, 0.003), (0, 0, 0.008), rgba=rgba("grey"), contype=2, conaffinity=2
        )
        travel = (LEFT + FIRST / 1000 - x, LEFT + LAST / 1000 - x)
        self.riders.append(Slider(self.bench, name, (x, RAIL), colour, does, travel, (arm, buffer, *carries)))

    def optic(self, kind: str, label: str, does: str, offset: float) -> Plug:
        """Put one into the rack. Its plane is up to `offset` from the pointer."""
        self.hidden.draw(f"{label} offset", -offset, offset)
        at, self._racked = (0.1 * self._racked - 0.16, -0.15), self._racked + 1
        return Plug(self.bench, kind, label, 0, at, "violet", does, radius=RADIUS, print_on_top=True)

    @abstractmethod
    def stock(self, hidden: Hidden) -> None:
        """Draw the hidden parameters, and add the optics."""

    @abstractmethod
    def light(self, hidden: Hidden, layout: Layout) -> tuple[Light, Mapping[int, float]]:
        """What falls on the screen, and how far from its middle each mark is that can be read."""

    def setting(self) -> Layout:
        optics = tuple(mount.plug.label if mount.plug else None for mount in self.mounts)
        return Layout(optics, tuple(1000 * (rider.start[0] + rider.setting - LEFT) for rider in self.riders))

    def _on_glass(self) -> tuple[Light, Mapping[int, float], float]:
        exact = self.setting()._replace(riders=tuple(round(scale.value, 2) for scale in self._scales))
        light, marks = self.light(self.hidden, exact) if self.lamp.on else (None, {})
        return light, marks, self.riders[-1].position

    def is_set_up(self) -> bool:
        return self.lamp.on and any(mount.plug for mount in self.mounts)

    def as_read(self, hidden: Hidden, layout: Layout) -> Layout:
        """With each rider where only a reading can put it."""
        places = (hidden.unknown((index, true), true, 100) for index, true in enumerate(layout.riders))
        return layout._replace(riders=tuple(places))

    def expected(self, hidden: Hidden, measurement: Measurement) -> float:
        layout = self.as_read(hidden, measurement.setting)
        if measurement.instrument == "glass":
            return GroundGlass.SPAN / 2 + self.light(hidden, layout)[1].get(measurement.detail[0], 0.0)
        return layout.riders[[scale.name for scale in self._scales].index(measurement.instrument)]


class ImagingExperiment(RailExperiment):
    """Lenses are the optics that have a hidden parameter "LABEL focal length"."""

    def plate_shift(self, hidden: Hidden, label: str) -> float:
        """By how much an optic that is no lens shortens the way, for a ray near the axis."""
        return 0.0

    def rays(self, hidden: Hidden, layout: Layout) -> tuple[float, float, float]:
        """The magnification and the rim ray's height at the screen, and where on the scale the image is sharp."""
        rays, last, stopped = np.eye(2), 0.0, False  # columns: from the object's top, level; and from its middle
        for label, rider in zip(layout.optics, layout.riders, strict=False):
            if label is not None and f"{label} focal length" in hidden.values:
                rays[0] += rays[1] * ((plane := rider + hidden[f"{label} offset"]) - last)
                if not stopped:
                    rays = np.column_stack(
                        [rays[:, 0] - rays[:, 1] / rays[0, 1], rays[:, 1] * APERTURE / 2 / rays[0, 1]]
                    )
                rays[1] -= rays[0] / hidden[f"{label} focal length"]
                last, stopped = plane, True
            elif label is not None:
                last += self.plate_shift(hidden, label)
        chief, rim = (rays[0] + rays[1] * (layout.riders[-1] - last)).tolist()
        return chief, rim if stopped else math.inf, layout.riders[-1] - rim / (float(rays[1, 1]) or 1e-9)

    def light(self, hidden: Hidden, layout: Layout) -> tuple[Letter | None, Mapping[int, float]]:
        magnification, rim, _ = self.rays(hidden, layout)
        return (Letter(round(magnification, 4), round(2 * abs(rim), 3)) if math.isfinite(rim) else None), {}

    def fault(self, instrument: str) -> str | None:
        if instrument != "screen":
            return None
        letter = self._on_glass()[0]
        if not isinstance(letter, Letter):
            return "the lamp was off, or no lens was mounted"
        return f"the image was blurred over {letter.blur:.2f} mm" if letter.blur > SHARP else None

    def expected(self, hidden: Hidden, measurement: Measurement) -> float:
        if measurement.instrument == "screen":
            return self.rays(hidden, self.as_read(hidden, measurement.setting))[2]
        return super().expected(hidden, measurement)

    def sigma(self, measurement: Measurement) -> float:
        """The eye's error in focusing adds to that in reading."""
        return math.hypot(measurement.sigma, 0.25 * (measurement.instrument == "screen"))


def focusings(measurements: Sequence[Measurement]) -> list[Layout]:
    """Those at which the screen was read."""
    return [one.setting for one in measurements if one.instrument == "screen"]
