"""Lens and grating."""

import numpy as np

from bridge import ArmbridgeError, Cell
from bridge.geometry import Array

from .experimenter import Experimenter
from .vision import AWAY, area, patches

SHARP = 0.2  # millimetres across


def lens(cell: Cell, card: str) -> None:
    """Focus the screen for two positions of the lens, and use the thin-lens equation."""
    lab = Experimenter(cell)
    lab.press("orange")
    holder, screen, estimates = lab.find("green"), lab.find("yellow"), []
    # Moving the lens away from the pinhole brings the image nearer to it, so the screen stays beyond the focus.
    for step, retreat in ((0.11, 0.0), (0.025, 0.045)):
        if retreat:
            screen = lab.slide(screen, retreat)
        holder = lab.slide(holder, step)
        screen = _focus(lab, screen)
        image = lab.cite("screen", lab.pointer(screen, "blue", 0, 420))
        source = lab.cite("lens", lab.pointer(holder, "blue", 0, 420))
        estimates.append(1 / (1 / source + 1 / (image - source)))
    lab.slide(holder, -0.145, until_stop=True)
    lab.slide(screen, float(np.linalg.norm(lab.find("yellow") - screen)) + 0.01, until_stop=True)
    lab.press("orange")
    lab.report(float(np.mean(estimates)))


def _focus(lab: Experimenter, screen: Array) -> Array:
    """From beyond the focus, where the spot shrinks in proportion as the screen comes nearer."""
    (far,) = lab.displays("cyan")
    step = min(0.04, 0.002 * far)
    screen = lab.slide(screen, -step)
    (spot,) = lab.displays("cyan")
    metres_per_mm, way = step / (far - spot), -1
    for _ in range(4):
        screen, before = lab.slide(screen, way * spot * metres_per_mm), spot
        (spot,) = lab.displays("cyan")
        if spot < SHARP:
            return screen
        way *= -1 if spot > before else 1
    raise ArmbridgeError("the spot does not come to a focus")


def grating(cell: Cell, card: str) -> None:
    """Read the first two orders on both sides, with 300 lines a millimetre."""
    lab = Experimenter(cell)
    rack, mount = lab.find_all("violet")[0], lab.find("green")
    lab.replug("violet", rack, mount, mount[2])
    lab.press("orange")
    lab.look(area(np.mean(lab.find_all("blue"), axis=0) - 0.02 * AWAY, 0.12, 0.015), 0.34)
    spots = np.array([lab.on_scale(patch.middle, "blue", 0, 240) for patch in patches(lab.image, "red", fewest=6)])
    middle = int(np.argmin(np.abs(spots - 120)))
    estimates = []
    for order in (1, 2):
        half_gap = (lab.cite("screen", spots[middle + order]) - lab.cite("screen", spots[middle - order])) / 2
        estimates.append(1e6 / 300 / order * half_gap / np.hypot(half_gap, 200))
    lab.press("orange")
    lab.replug("violet", mount, rack, mount[2])
    lab.report(np.average(estimates, weights=(1, 4)))
