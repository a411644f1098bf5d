"""A ground glass that shows, face up, the light that falls on an optical rail's screen."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from bridge.geometry import Array

from . import artwork
from .artwork import BLACK, COLOURS, Picture, Point
from .bench import Bench
from .instruments import Indication, Instrument

# The object: an L, as rectangles (left, right, bottom, top) in millimetres about its middle.
LETTER = ((-5.0, -2.0, -8.0, 8.0), (-2.0, 5.0, -8.0, -5.0))
DENSITY = 6  # pixels a millimetre


class Letter(NamedTuple):
    magnification: float  # negative if it is inverted
    blur: float  # millimetres across the image of a point


class Spots(NamedTuple):
    places: tuple[float, ...]  # millimetres from the middle


class Fringes(NamedTuple):
    middle: float  # millimetres from the middle
    distance: float  # millimetres from the slit
    wavelengths: float  # in the slit's width


Light = Letter | Spots | Fringes | None


class GroundGlass(Instrument):
    """It rides on a slider, whose body must take in `geom`. Its scale runs from 0 to `SPAN` mm."""

    SPAN, TALL, SCALE, HEIGHT = 200, 72, 32, 0.004

    def __init__(
        self,
        bench: Bench,
        at: Point,
        carrier: Point,
        source: Callable[[], tuple[Light, Mapping[int, float], float]],
        does: str,
    ) -> None:
        """`source` gives the light, the millimetres from the middle of each mark that can be read, by its order, and
        the metres that the slider has moved."""
        description = f"a dark field, under a scale of 0 to {self.SPAN} mm whose 100 is over its middle. {does}"
        super().__init__(bench, "glass", description, (*at, self.HEIGHT))
        self._at, self._source = at, source
        self._blank = Picture(self.SPAN + 24, self.TALL + self.SCALE, BLACK, DENSITY)
        scale = artwork.ruler(self.SPAN, 0, self.SPAN, 2, COLOURS["dark"]).image
        self._blank.image.paste(scale.crop((0, 0, scale.width, self.SCALE * DENSITY)))
        centre = (at[0] - carrier[0], at[1] - carrier[1] + self.SCALE / 2000, self.HEIGHT)
        self.geom, self.texture = bench.printed(centre, self._blank)

    def indications(self) -> list[Indication]:
        _, marks, moved = self._source()
        x, y = self._at[0] + moved, self._at[1] + self.TALL / 2000 - 0.006
        return [
            Indication(self.SPAN / 2 + place, 0.8, ((x + place / 1000, y, self.HEIGHT),), 0.001, (order,))
            for order, place in marks.items()
            if abs(place) <= self.SPAN / 2
        ]

    def looks(self, shown: Sequence[Indication]) -> Hashable:
        return self._source()[0]

    def face(self, shown: Sequence[Indication]) -> Picture:
        picture = self._blank.copy()
        light = self.brightness(self.SPAN + 24, self.TALL, 1 / DENSITY, centred=False)
        colours = (light[..., None] * np.array([0.75, 1, 0.75], np.float32)).round().astype(np.uint8)
        picture.image.paste(Image.fromarray(colours), (0, self.SCALE * DENSITY))
        return picture

    def brightness(self, width: float, height: float, pixel: float, centred: bool = True) -> Array:
        """From 0 to 255, as an eye that has adapted sees it. Millimetres. If `centred`, one pixel is at the middle."""
        counts = (round(side / pixel) + centred for side in (width, height))
        x, y = ((np.arange(count, dtype=np.float32) - (count - 1) / 2) * pixel for count in counts)
        light, row = self._source()[0], np.zeros_like(x)
        if isinstance(light, Letter):
            return 255 * _letter(light, x, -y, pixel)
        if isinstance(light, Spots):
            row = sum((np.exp(-0.5 * ((x - place) / 0.6) ** 2) for place in light.places), row).clip(0, 1)
        elif isinstance(light, Fringes):
            sines = np.sin(np.arctan((x - light.middle) / light.distance))
            row = np.abs(np.sinc(light.wavelengths * sines)) ** 0.5
        return 255 * np.outer(np.ones_like(y), row)


def _letter(light: Letter, x: Array, y: Array, pixel: float) -> Array:
    def covered(centres: Array, ends: Sequence[float]) -> Array:
        low, high = sorted(end * light.magnification for end in ends)
        return (np.minimum(centres + pixel / 2, high) - np.maximum(centres - pixel / 2, low)).clip(0) / pixel

    sharp = np.sum([np.outer(covered(y, box[2:]), covered(x, box[:2])) for box in LETTER], axis=0, dtype=np.float32)
    radius = min(light.blur / 2, 40) / pixel
    reach = np.arange(-int(radius + 1), int(radius + 1) + 1, dtype=np.float32)
    disc = (radius + 0.5 - np.hypot(reach, reach[:, None])).clip(0, 1)
    blurred = cv2.filter2D(sharp, -1, disc / disc.sum(), borderType=cv2.BORDER_CONSTANT).clip(0)
    return blurred / max(float(blurred.max()), 1e-3)
