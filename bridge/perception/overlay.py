"""Drawing marks, masks and grasps on camera images."""

from collections.abc import Mapping, Sequence
from itertools import cycle

import cv2
import numpy as np

from bridge.contract.base import Pixel
from bridge.geometry import Array

MAGENTA, WHITE = (255, 0, 255), (255, 255, 255)
INKS = (MAGENTA, (0, 255, 255), (255, 255, 0), (0, 255, 0), (255, 140, 0), (150, 170, 255))
TINT = 0.15  # light, so that an object's own colour still shows


def draw_mark(rgb: Array, pixel: Pixel, label: str) -> Array:
    """A copy with cross-hairs round the pixel. The label goes in a corner, where it hides nothing that matters."""
    image = rgb.copy()
    u, v = round(pixel[0]), round(pixel[1])
    font = cv2.FONT_HERSHEY_SIMPLEX
    width = cv2.getTextSize(label, font, 0.5, 1)[0][0]
    corner = (6, 18) if u > width + 30 or v > 50 else (6, image.shape[0] - 8)
    for colour, thickness in ((WHITE, 3), (MAGENTA, 1)):
        for du, dv in ((1, 0), (-1, 0), (0, 1), (0, -1)):
            cv2.line(image, (u + 5 * du, v + 5 * dv), (u + 14 * du, v + 14 * dv), colour, thickness)
    cv2.rectangle(image, (corner[0] - 2, corner[1] - 13), (corner[0] + width + 2, corner[1] + 4), WHITE, -1)
    cv2.putText(image, label, corner, font, 0.5, (160, 0, 160), 1, cv2.LINE_AA)
    return image


def number_marks(rgb: Array, pixels: Sequence[Pixel]) -> Array:
    """A copy with a ring round each pixel, numbered from 1."""
    image = rgb.copy()
    for number, (u, v) in enumerate(np.rint(pixels).astype(int).tolist(), 1):
        for colour, thickness in ((WHITE, 3), (MAGENTA, 1)):
            cv2.circle(image, (u, v), 5, colour, thickness, cv2.LINE_AA)
        _tag(image, str(number), u + 8, v - 8, WHITE)
    return image


def draw_masks(rgb: Array, masks: Mapping[str, Array]) -> Array:
    """A copy with each mask outlined, and its label above it."""
    image, tags = rgb.copy(), []
    for (label, mask), ink in zip(masks.items(), cycle(INKS)):
        image[mask] = (1 - TINT) * image[mask] + TINT * np.array(ink)
        outlines = cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
        cv2.drawContours(image, outlines, -1, ink, 1)
        row, column = np.unravel_index(mask.argmax(), mask.shape)
        tags.append((label, int(column), int(row) - 3, ink))
    for tag in tags:
        _tag(image, *tag)
    return image


def draw_grips(rgb: Array, outlines: Array) -> Array:
    """A copy with N open polygons of pixels, numbered from 1. The first is drawn on top."""
    image = rgb.copy()
    numbered = list(zip(enumerate(np.rint(outlines).astype(np.int32), 1), cycle(INKS)))
    for (_, outline), ink in reversed(numbered):
        cv2.polylines(image, [outline], False, ink, 2, cv2.LINE_AA)
    left, top = outlines.min((0, 1)).astype(int).tolist()
    for (number, _), ink in numbered:
        _tag(image, str(number), left + 16 * (number - 1), top - 6, ink)
    return image


def _tag(image: Array, label: str, u: int, v: int, background: tuple[int, int, int]) -> None:
    """With its lower left corner at (u, v), or as near as the image allows."""
    width, height = cv2.getTextSize(label, cv2.FONT_HERSHEY_SIMPLEX, 0.45, 1)[0]
    u, v = max(0, min(u, image.shape[1] - width - 3)), max(height + 3, min(v, image.shape[0] - 1))
    cv2.rectangle(image, (u, v - height - 3), (u + width + 2, v), background, -1)
    cv2.putText(image, label, (u + 1, v - 2), cv2.FONT_HERSHEY_SIMPLEX, 0.45, (0, 0, 0), 1, cv2.LINE_AA)
