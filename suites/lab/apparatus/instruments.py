"""Displays, dials, scales and loggers: all that an agent can cite a reading of."""

import math
import zlib
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from . import artwork
from .artwork import COLOURS, DIGIT_PITCH, DIGITS, SCREEN_HEIGHT, Picture, Point
from .bench import PRINT, Apparatus, Bench, Spot
from .controls import Key, Slider

Setting = tuple[Hashable, ...]


@dataclass(frozen=True)
class Indication:
    """A value that an instrument shows."""

    value: float
    tolerance: float  # how far a fair reading of it may be off
    spots: tuple[Spot, ...] = ()  # what a camera must see, in the bench's frame
    finest: float = 0.0  # metres that a pixel may cover there, at most
    detail: Setting = ()  # what tells it from others that are shown with it
    noise: float = 0.0

    @property
    def sigma(self) -> float:
        """The standard error of a careful reading."""
        return math.hypot(self.noise, self.tolerance / 4)


@dataclass(frozen=True)
class Sample:
    """One entry of a logger's record, with the circumstances that no agent is told."""

    time: float
    value: float
    setting: Any
    fault: str | None
    sigma: float = 0.0
    channel: str = ""


class Instrument(Apparatus):
    texture: str | None = None  # of a face that changes

    def indications(self) -> list[Indication]:
        raise NotImplementedError

    def face(self, shown: Sequence[Indication]) -> Picture:
        raise NotImplementedError

    def looks(self, shown: Sequence[Indication]) -> Hashable:
        """The face is drawn again when this changes."""
        return tuple(shown)

    def noise(self, sigma: float, *index: int) -> float:
        """It follows from the time alone, so looking changes nothing. `index` tells draws of one time apart."""
        seed = self.bench.noise_seed, zlib.crc32(self.name.encode()), round(self.bench.data.time / Bench.STEP), *index
        return float(np.random.default_rng(seed).normal(0, sigma))


class Display(Instrument):
    """Five seven-segment digits in a coloured frame. It is blank while `source` gives None."""

    HEIGHT, FRAME = 0.012, 0.006

    def __init__(
        self,
        bench: Bench,
        name: str,
        at: Point,
        colour: str,
        unit: str,
        decimals: int,
        source: Callable[[], float | None],
        noise: float = 0.0,
        does: str = "",
        autorange: bool = False,
    ) -> None:
        """One with `autorange` drops decimals until the value fits."""
        super().__init__(bench, name, f"display in a {colour} frame, in {unit}. {does}".strip(), (*at, self.HEIGHT))
        self._ranges = range(decimals, 0, -1) if autorange else [decimals]
        self._source, self._sigma = source, noise
        width, height = DIGITS * DIGIT_PITCH / 1000, SCREEN_HEIGHT / 1000
        outside = (width + 2 * self.FRAME, height + 2 * self.FRAME)
        bench.block(at, (*outside, self.HEIGHT - 0.0004))
        bench.block(at, (*outside, 0.0002), colour, base=self.HEIGHT - 0.0004)
        bench.label(at, f"{name.upper()}, {unit}", below=0.032)
        self.texture = bench.picture(at, artwork.digits(""), self.HEIGHT)
        self._spots = tuple((at[0] + share * width, at[1], self.HEIGHT) for share in (-0.2, 0.1, 0.4))

    def indications(self) -> list[Indication]:
        value = self._source()
        if value is None:
            return []
        value += self.noise(self._sigma)
        for decimals in self._ranges:
            if len(f"{(rounded := round(value, decimals) + 0.0):.{decimals}f}") <= DIGITS + 1:
                return [Indication(rounded, 0.51 * 10**-decimals, self._spots, finest=0.003, noise=self._sigma)]
        return []

    def face(self, shown: Sequence[Indication]) -> Picture:
        return artwork.digits("".join(f"{one.value:.{int(-math.log10(one.tolerance))}f}" for one in shown))


class Dial(Instrument):
    """A red needle over an arc with a graduation for each unit."""

    RADIUS, SWEEP, HEIGHT = 52.0, 320.0, 0.012

    def __init__(
        self,
        bench: Bench,
        name: str,
        at: Point,
        colour: str,
        unit: str,
        high: int,
        source: Callable[[], float],
        does: str,
    ) -> None:
        dots = f"with {colour} dots at its hub and at both ends"
        super().__init__(bench, name, f"dial from 0 to {high} {unit}, clockwise, {dots}. {does}", (*at, self.HEIGHT))
        self._at, self._high, self._source = at, high, source
        self._blank = artwork.dial(self.RADIUS, self.SWEEP, high, COLOURS[colour])
        side = self._blank.size[0] / 1000
        bench.block(at, (side, side, self.HEIGHT - 0.0002))
        bench.label(at, f"{name.upper()}, {unit}", below=side / 2 + 0.01)
        self.texture = bench.picture(at, self._blank, self.HEIGHT)

    def indications(self) -> list[Indication]:
        value = round(min(max(self._source(), 0), self._high), 2)
        x, y = artwork.on_arc(self.RADIUS / 1000 - 0.005, self._angle(value))
        return [Indication(value, 0.35, ((self._at[0] + x, self._at[1] + y, self.HEIGHT),), finest=0.0015)]

    def face(self, shown: Sequence[Indication]) -> Picture:
        picture, angle = self._blank.copy(), self._angle(shown[0].value)
        corners = [(7, angle - 14), (self.RADIUS - 3, angle - 0.3), (self.RADIUS - 3, angle + 0.3), (7, angle + 14)]
        picture.polygon([artwork.on_arc(*corner) for corner in corners], COLOURS["red"])
        return picture

    def _angle(self, value: float) -> float:
        return self.SWEEP * (value / self._high - 0.5)


class Ruler:
    """A printed scale whose graduations are 2 mm apart. `left` is the foot of the first."""

    def __init__(self, bench: Bench, left: Point, length: float, span: tuple[float, float], colour: str) -> None:
        self.left, self.length, self.span = left, length, span
        self.step = (span[1] - span[0]) * 0.002 / length
        self.description = f"{span[0]:g} to {span[1]:g} mm, with a {colour} dot at each end"
        self.blank = artwork.ruler(length * 1000, *span, self.step, COLOURS[colour])
        self.texture = bench.picture((left[0] + length / 2, left[1] + 0.012), self.blank)

    def value_at(self, x: float) -> float:
        return self.span[0] + (x - self.left[0]) / self.length * (self.span[1] - self.span[0])

    def indication(self, x: float, detail: Setting = ()) -> Indication:
        """A fair reading is within two fifths of a graduation."""
        return Indication(self.value_at(x), 0.4 * self.step, ((x, self.left[1] + 0.002, PRINT),), 0.001, detail)

    def marked(self, shown: Sequence[Indication]) -> Picture:
        picture, middle = self.blank.copy(), self.left[0] + self.length / 2
        for indication in shown:
            picture.ellipse(((indication.spots[0][0] - middle) * 1000, -13), 0.9, 6.5, COLOURS["red"])
        return picture


class Scale(Instrument):
    """A slider's pointer on a ruler."""

    def __init__(self, bench: Bench, name: str, ruler: Ruler, slider: Slider, does: str) -> None:
        super().__init__(bench, name, f"the red pointer of the {slider.name} on a scale of {ruler.description}. {does}")
        self.description = self.description.strip()
        self._ruler, self._slider = ruler, slider

    @property
    def value(self) -> float:
        return self._ruler.value_at(self._slider.start[0] + self._slider.position)

    def indications(self) -> list[Indication]:
        return [self._ruler.indication(self._slider.start[0] + self._slider.position)]


class Pointer(Instrument):
    """A red pointer that moves along a ruler, wherever `source` says: in the ruler's own units."""

    def __init__(self, bench: Bench, name: str, ruler: Ruler, source: Callable[[], float], does: str) -> None:
        super().__init__(bench, name, f"a red pointer on a scale of {ruler.description}. {does}")
        self._ruler, self._source, self.texture = ruler, source, ruler.texture

    def indications(self) -> list[Indication]:
        share = float(np.interp(self._source(), self._ruler.span, (0, 1)))
        return [self._ruler.indication(round(self._ruler.left[0] + share * self._ruler.length, 5))]

    def face(self, shown: Sequence[Indication]) -> Picture:
        return self._ruler.marked(shown)


class Screen(Instrument):
    """A ruler on which light falls. `source` gives each spot's x on the bench, by a key that tells it apart."""

    def __init__(
        self, bench: Bench, name: str, ruler: Ruler, source: Callable[[], dict[int, float]], does: str
    ) -> None:
        super().__init__(bench, name, f"red spots on a scale of {ruler.description}. {does}")
        self._ruler, self._source, self.texture = ruler, source, ruler.texture

    def indications(self) -> list[Indication]:
        left, length = self._ruler.left[0], self._ruler.length
        return [self._ruler.indication(x, (key,)) for key, x in self._source().items() if left <= x <= left + length]

    def face(self, shown: Sequence[Indication]) -> Picture:
        return self._ruler.marked(shown)


class Logger(Instrument):
    """It records while its key is on, and starts afresh each time. `read_log` fetches the record."""

    CAPACITY = 600

    def __init__(self, bench: Bench, at: Point, colour: str, unit: str, decimals: int, noise: float, does: str) -> None:
        self.key = Key(
            bench, "logger", at, colour, f"It records while on, up to {self.CAPACITY} samples, each time afresh."
        )
        super().__init__(bench, "logger", f"{does} Fetch its record, in {unit}, with read_log.")
        self.unit, self.decimals, self._sigma = unit, decimals, noise
        self.samples: list[Sample] = []
        self.started: float | None = None  # None while it is stopped

    def update(self) -> None:
        if self.key.on and self.started is None:
            self.started, self.samples = self.bench.data.time, []
        elif not self.key.on:
            self.started = None

    def is_due(self, period: float) -> bool:
        """True in the step in which it starts, and then once every `period` seconds."""
        return self.started is not None and round(self.elapsed / Bench.STEP) % round(period / Bench.STEP) == 0

    @property
    def elapsed(self) -> float:
        return 0.0 if self.started is None else self.bench.data.time - self.started

    def record(self, value: float, setting: Any, fault: str | None, channel: str = "", delay: float = 0.0) -> None:
        """Take a sample, if it is running. One of a burst is `delay` seconds later than now."""
        if self.started is not None and len(self.samples) < self.CAPACITY:
            index = [len(self.samples)] if delay or channel else []
            value = round(value + self.noise(self._sigma, *index), self.decimals) + 0.0
            sigma = math.hypot(self._sigma, 10**-self.decimals / math.sqrt(12))
            self.samples.append(Sample(round(self.elapsed + delay, 4), value, setting, fault, sigma, channel))

    def indications(self) -> list[Indication]:
        return []
