"""Which part of which camera's image a model is shown, and how large."""

import re
from dataclasses import dataclass
from typing import Self

import numpy as np

from bridge.config import CellConfig
from bridge.contract import Image, Observation
from bridge.geometry import Array, invert, transform

MAX_SIDE = 1600  # pixels; providers shrink larger pictures, and the model's pixels would then be others
SURROUNDINGS = 0.12  # metres to each side of the TCP in which an action shows
_NAME = re.compile(r"(?P<camera>.+)@(\d{1,5}),(\d{1,5}),(\d{1,5}),(\d{1,5})/([1-9]\d{0,3})")


@dataclass(frozen=True)
class Framing:
    """A box of a camera's image, drawn `width` pixels wide.

    Its name holds all that, so a pixel marked under the name goes back into the image with nothing remembered.
    """

    camera: str
    left: int
    top: int
    right: int  # the first pixel outside, like `bottom`
    bottom: int
    width: int

    @classmethod
    def named(cls, name: object) -> Self | None:
        found = _NAME.fullmatch(name) if isinstance(name, str) else None
        framing = cls(found["camera"], *map(int, found.groups()[1:])) if found else None
        return framing if framing and framing.left < framing.right and framing.top < framing.bottom else None

    @property
    def name(self) -> str:
        return f"{self.camera}@{self.left},{self.top},{self.right},{self.bottom}/{self.width}"

    @property
    def height(self) -> int:
        return max(1, round(self.width * (self.bottom - self.top) / (self.right - self.left)))

    def draw(self, rgb: Array) -> Array:
        import cv2

        part = rgb[self.top : self.bottom, self.left : self.right]
        method = cv2.INTER_AREA if self.width < part.shape[1] else cv2.INTER_CUBIC
        return cv2.resize(part, (self.width, self.height), interpolation=method)

    def pixel_in_image(self, u: float, v: float) -> list[float]:
        """A pixel of the drawing in the camera's own image. In both, whole numbers are pixels' centres."""
        return [
            self.left + (u + 0.5) * (self.right - self.left) / self.width - 0.5,
            self.top + (v + 0.5) * (self.bottom - self.top) / self.height - 0.5,
        ]


def best_camera(seen: Observation, config: CellConfig) -> str:
    """The fixed camera that sees most of what is round the TCP, or one on the wrist if none sees the TCP at all."""
    if seen.robot is None:
        return next(iter(seen.images))
    tcp = np.array(seen.robot.position)

    def merit(name: str) -> tuple[bool, float]:
        clear = _clear_view(seen.images[name], tcp)
        return clear > 0 and name in config.cameras and config.cameras[name].mount == "base", clear

    return max(seen.images, key=merit)


def _clear_view(image: Image, tcp: Array) -> float:
    """The share of the TCP's surroundings that is in the image, with nothing standing well before it."""
    distance = transform(invert(image.pose), tcp)[2]
    if distance <= 0:
        return 0.0
    (u, v), (height, width) = image.project(tcp), image.depth.shape
    if not (0 <= u < width and 0 <= v < height):
        return 0.0
    reach = int(np.ceil(image.intrinsics[0, 0] * SURROUNDINGS / distance))
    depth = image.depth[max(0, int(v) - reach) : int(v) + reach, max(0, int(u) - reach) : int(u) + reach]
    return np.count_nonzero((depth == 0) | (depth > distance - SURROUNDINGS / 2)) / (2 * reach) ** 2
