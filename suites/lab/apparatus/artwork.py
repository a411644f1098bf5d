"""What is printed on the apparatus. Lengths are millimetres from the middle of a picture, with y up."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from PIL import Image, ImageDraw, ImageFont

Colour = tuple[int, int, int]
Point = tuple[float, float]

WHITE, BLACK, PAPER = (255, 255, 255), (0, 0, 0), (238, 238, 238)
# Red is kept for pointers. No two of these are closer than 28 degrees in hue.
COLOURS: dict[str, Colour] = {
    "red": (225, 0, 0),
    "orange": (230, 115, 0),
    "yellow": (215, 215, 0),
    "green": (0, 180, 0),
    "cyan": (0, 195, 195),
    "blue": (0, 40, 225),
    "violet": (125, 0, 225),
    "pink": (225, 0, 160),
    "grey": (120, 120, 124),
    "dark": (50, 50, 54),
}
DOT = 4.5  # radius of the marks at a scale's ends
DIGITS, DIGIT_PITCH, SCREEN_HEIGHT = 5, 20.0, 32.0
# The ends of the seven segments, about the middle of a digit's cell.
SEGMENTS = {
    "a": ((-6, 11), (3, 11)),
    "b": ((3, 11), (3, 0)),
    "c": ((3, 0), (3, -11)),
    "d": ((-6, -11), (3, -11)),
    "e": ((-6, 0), (-6, -11)),
    "f": ((-6, 11), (-6, 0)),
    "g": ((-6, 0), (3, 0)),
}
_NUMERALS = ("abcdef", "bc", "abdeg", "abcdg", "bcfg", "acdfg", "acdefg", "abc", "abcdefg", "abcdfg")
GLYPHS = {"-": "g", **{str(value): segments for value, segments in enumerate(_NUMERALS)}}


@cache
def _font(pixels: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(pixels)


class Picture:
    def __init__(self, width: float, height: float, ground: Colour = PAPER, density: int = 6) -> None:
        """`density` is in pixels a millimetre."""
        self.image = Image.new("RGB", (round(width * density), round(height * density)), ground)
        self._density = density

    @property
    def size(self) -> Point:
        return self.image.width / self._density, self.image.height / self._density

    def copy(self) -> "Picture":
        other = Picture(0, 0, density=self._density)
        other.image = self.image.copy()
        return other

    def polygon(self, corners: Sequence[Point], colour: Colour) -> None:
        ImageDraw.Draw(self.image).polygon([self._pixel(corner) for corner in corners], colour)

    def line(self, start: Point, end: Point, width: float, colour: Colour = BLACK) -> None:
        ImageDraw.Draw(self.image).line([self._pixel(start), self._pixel(end)], colour, round(width * self._density))

    def ellipse(self, centre: Point, half_width: float, half_height: float, colour: Colour) -> None:
        (x, y), across, up = self._pixel(centre), half_width * self._density, half_height * self._density
        ImageDraw.Draw(self.image).ellipse([round(edge) for edge in (x - across, y - up, x + across, y + up)], colour)

    def dot(self, centre: Point, colour: Colour, radius: float = DOT) -> None:
        self.ellipse(centre, radius, radius, colour)

    def text(self, centre: Point, words: str, height: float, colour: Colour = BLACK) -> None:
        font = _font(round(height * self._density))
        ImageDraw.Draw(self.image).text(self._pixel(centre), words, colour, font, "mm", stroke_width=1)

    def _pixel(self, point: Point) -> tuple[int, int]:
        x = (self.image.width - 1) / 2 + point[0] * self._density
        return round(x), round((self.image.height - 1) / 2 - point[1] * self._density)


def on_arc(radius: float, degrees: float) -> Point:
    """Angles run clockwise from the top."""
    return radius * np.sin(np.radians(degrees)), radius * np.cos(np.radians(degrees))


def label(words: str) -> Picture:
    picture = Picture(_font(100).getlength(words) * 0.11 + 6, 14, density=4)
    picture.text((0, 0), words, 11)
    return picture


def digits(shown: str) -> Picture:
    """A seven-segment screen, filled from the right."""
    picture = Picture(DIGITS * DIGIT_PITCH, SCREEN_HEIGHT, BLACK, density=4)
    cell = DIGITS - len(shown.replace(".", "")) - 1
    for character in shown:
        cell += character != "."
        middle = (cell - (DIGITS - 1) / 2) * DIGIT_PITCH
        if character == ".":
            picture.dot((middle + 8.5, -11.5), WHITE, 1.7)
        for segment in GLYPHS.get(character, ""):
            ends = [(middle + x, float(y)) for x, y in SEGMENTS[segment]]
            picture.line(ends[0], ends[1], 2.8, WHITE)
            for end in ends:
                picture.dot(end, WHITE, 1.3)
    return picture


def ruler(length: float, low: float, high: float, step: float, colour: Colour) -> Picture:
    """Graduations along the lower edge, numbered at every tenth, and a dot above the first and the last."""
    picture = Picture(length + 24, 40)
    for count, value in enumerate(np.arange(low, high + step / 2, step)):
        x = length * ((value - low) / (high - low) - 0.5)
        picture.line((x, -12), (x, -2 if count % 10 == 0 else -4.5 if count % 5 == 0 else -7), 0.5)
        if count % 10 == 0:
            picture.text((x, 3), f"{value:g}", 8.5)
    for end in (-1, 1):
        picture.dot((end * length / 2, 14), colour)
    return picture


def dial(radius: float, sweep: float, high: int, colour: Colour) -> Picture:
    """Graduations from 0 round an arc, with a dot at the hub and outside the first and the last."""
    picture = Picture(2 * radius + 26, 2 * radius + 26)
    for value in range(high + 1):
        angle = sweep * (value / high - 0.5)
        length = 9 if value % 10 == 0 else 7 if value % 5 == 0 else 4.5
        picture.line(on_arc(radius, angle), on_arc(radius - length, angle), 0.6)
        if value % 10 == 0:
            picture.text(on_arc(radius - 16, angle), str(value), 8.5)
    for centre in ((0, 0), on_arc(radius + 7, -sweep / 2), on_arc(radius + 7, sweep / 2)):
        picture.dot(centre, colour)
    return picture


def knob_plate(sweep: float, marks: Sequence[str]) -> Picture:
    """Marks spread evenly over a knob's travel."""
    picture = Picture(80, 72, density=4)
    for words, angle in zip(marks, np.linspace(-sweep / 2, sweep / 2, len(marks)), strict=True):
        picture.line(on_arc(15, angle), on_arc(20, angle), 1.0)
        picture.text(on_arc(29, angle), words, 8)
    return picture
