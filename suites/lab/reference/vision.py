"""Finding coloured things, and reading digits, in one colour and depth image."""

from dataclasses import dataclass

import cv2
import numpy as np

from bridge import ArmbridgeError
from bridge.contract import Image
from bridge.geometry import Array, invert, transform

RIGHT, AWAY = np.array([0.0, -1.0, 0.0]), np.array([1.0, 0.0, 0.0])
HUES = {"red": 0, "orange": 15, "yellow": 30, "green": 60, "cyan": 90, "blue": 115, "violet": 137, "pink": 159}
# A display as it looks: five cells of 20 mm, and in each where its segments and its point are, in millimetres.
CELLS, PITCH = 5, 20
PROBES = ((-1.5, 11), (3, 5.5), (3, -5.5), (-1.5, -11), (-6, -5.5), (-6, 5.5), (-1.5, 0), (8.5, -11.5))
CHARACTERS = {
    "1111110": "0",
    "0110000": "1",
    "1101101": "2",
    "1111001": "3",
    "0110011": "4",
    "1011011": "5",
    "1011111": "6",
    "1110000": "7",
    "1111111": "8",
    "1111011": "9",
    "0000001": "-",
    "0000000": "",
}


@dataclass(frozen=True)
class Patch:
    """The top of a thing of one colour."""

    points: Array

    @property
    def middle(self) -> Array:
        return self.points.mean(0)

    @property
    def centre_of_outline(self) -> Array:
        return np.array([*(self.points.min(0) + self.points.max(0))[:2] / 2, self.middle[2]])


def levelled(image: Image) -> Image:
    """With its depth scaled so that the table lies at z = 0. A real camera's is off by a per cent or two."""
    rows, columns = np.nonzero(image.depth[::8, ::8])
    drops = image.rays(8 * np.column_stack([columns, rows]))[:, 2] * image.depth[8 * rows, 8 * columns]
    shares = -drops / image.pose[2, 3]
    shares = shares[np.abs(shares - 1) < 0.04]
    if len(shares) < len(rows) / 4 or len(rows) == 0:
        return image
    return image.model_copy(update={"depth": image.depth / np.float32(np.median(shares))})


def patches(image: Image, colour: str, fewest: int = 12) -> list[Patch]:
    """From left to right."""
    hue, saturation, value = cv2.split(cv2.cvtColor(image.rgb, cv2.COLOR_RGB2HSV))
    apart = np.abs((hue.astype(int) - HUES[colour] + 90) % 180 - 90)
    mask = (apart < 7) & (saturation > 140) & (value > 70) & (image.depth > 0)
    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask.astype(np.uint8))
    found = []
    for label in 1 + np.flatnonzero(stats[1:, cv2.CC_STAT_AREA] >= fewest):
        rows, columns = np.nonzero(labels == label)
        points = image.pose[:3, 3] + image.rays(np.column_stack([columns, rows])) * image.depth[rows, columns, None]
        found.append(Patch(points[points[:, 2] > np.quantile(points[:, 2], 0.9) - 0.002]))
    return sorted(found, key=lambda patch: patch.middle @ RIGHT)


def pixels_of(image: Image, points: Array) -> tuple[Array, Array]:
    """Pixels (u, v) and depths."""
    projected = transform(invert(image.pose), points) @ image.intrinsics.T
    return projected[:, :2] / projected[:, 2:], projected[:, 2]


def in_plain_view(image: Image, points: Array, within: float, on_surface: bool) -> bool:
    """Whether all are in the frame, this near, and unhidden. Unless on a surface, they may be rough."""
    pixels, depths = pixels_of(image, points)
    if not ((pixels > 3) & (pixels < np.array(image.depth.shape[::-1]) - 4)).all() or not 0 < depths.max() < within:
        return False
    columns, rows = np.rint(pixels).astype(int).T
    measured = image.depth[rows, columns]
    return bool(((measured == 0) | (measured > depths - (0.005 + 0.01 * depths if on_surface else 0.04))).all())


def area(centre: Array, half_width: float, half_height: float) -> Array:
    """A grid of points over a level rectangle."""
    across, up = np.meshgrid(np.linspace(-half_width, half_width, 15), np.linspace(-half_height, half_height, 5))
    return centre + across.reshape(-1, 1) * RIGHT + up.reshape(-1, 1) * AWAY


def from_above(image: Image, centre: Array, width: float, height: float, step: float) -> Array:
    """The colours of a level rectangle, as seen from straight above with pixels of `step`. All are metres."""
    across, up = (np.arange(-round(side / step / 2), round(side / step / 2) + 1) * step for side in (width, height))
    points = centre + across[None, :, None] * RIGHT - up[:, None, None] * AWAY
    pixels = pixels_of(image, points.reshape(-1, 3))[0].astype(np.float32).reshape(len(up), len(across), 2)
    return cv2.remap(image.rgb.astype(np.float32), pixels, None, cv2.INTER_LINEAR)


def read_digits(image: Image, centre: Array) -> float:
    """The number on the seven-segment display with this centre."""
    offsets = np.array([((cell - (CELLS - 1) / 2) * PITCH + x, y) for cell in range(CELLS) for x, y in PROBES]) / 1000
    pixels = pixels_of(image, centre + offsets[:, :1] * RIGHT + offsets[:, 1:] * AWAY)[0].astype(np.float32)
    brightness = cv2.remap(image.rgb.min(2), pixels[None], None, cv2.INTER_LINEAR).reshape(CELLS, len(PROBES))
    text = ""
    for lit in brightness > max(60, 0.4 * brightness.max()):
        text += CHARACTERS.get("".join(str(int(on)) for on in lit[:7]), "?") + "." * int(lit[7])
    try:
        return float(text)
    except ValueError as error:
        raise ArmbridgeError(f"the display reads {text!r}, which is not a number") from error
