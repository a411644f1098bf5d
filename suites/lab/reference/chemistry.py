"""Dye and titration."""

import numpy as np

from bridge import Cell
from bridge.geometry import Array

from .experimenter import Experimenter

VIALS = (0e-6, 20e-6, 40e-6, 80e-6, 300e-6)  # moles a litre, from left to right
NEAR = 0.08  # millilitres either side of the end point


def dye(cell: Cell, card: str) -> None:
    """Fit the logarithm of the light against concentration, for the blank and two standards."""
    lab = Experimenter(cell)
    lab.press("orange")
    lab.turn("green", 60)
    racks, well, chosen, light = lab.find_all("violet"), lab.find("blue"), (0, 2, 3), []
    for vial in chosen:
        lab.replug("violet", racks[vial], well, well[2])
        light.append(lab.cite("photocell", lab.displays("cyan")[0]))
        lab.replug("violet", well, racks[vial], well[2])
    lab.turn("green", -100, until_stop=True)
    lab.press("orange")
    lab.report(-np.polyfit([VIALS[vial] for vial in chosen], np.log10(light), 1)[0])


def titration(cell: Cell, card: str) -> None:
    """Predict the end point from the readings so far, go most of the way there, and at last step over it."""
    lab = Experimenter(cell)
    lab.press("orange")
    tap, volumes, acidity = _Tap(lab), [0.0], []
    wanted, end = 5.0, np.inf
    while True:
        volume, ph = tap.deliver(wanted, volumes[-1])
        volumes.append(volume)
        acidity.append(ph)
        if ph >= 8.5:
            break
        if len(acidity) == 1:
            wanted = 11.5 - volume
            continue
        end = _end_point(np.array(volumes[1:]), np.array(acidity))
        left = end - volume
        wanted = max(left, 0) + NEAR if left < 2 * NEAR else min(0.8 * left, left - NEAR, 12.0)
    lab.press("orange")
    lab.report(0.1 * min(end, volumes[-1]) / 25)


def _end_point(volumes: Array, ph: Array) -> float:
    """Gran's plot: volume times hydrogen-ion activity falls in a straight line, to zero at the end point."""
    gran = volumes * 10**-ph
    slope, intercept = np.polyfit(volumes, gran, 1, w=1 / gran)
    return float(-intercept / slope)


class _Tap:
    """Doses by a flow that grows as the square of the opening, and learns its rate from each dose."""

    def __init__(self, lab: Experimenter) -> None:
        self._lab = lab
        self._rate = 0.9  # millilitres a second at one radian: the card's figure, to begin with

    def deliver(self, millilitres: float, before: float) -> tuple[float, float]:
        angle = 1.35 if millilitres > 3.5 else 0.69 if millilitres > 0.5 else 0.34
        turning = 0.85 * angle  # seconds at full flow that opening and shutting amount to
        seconds = max(0.0, millilitres / (self._rate * (angle - 0.05) ** 2) - turning)
        self._lab.act("dose", position=self._lab.find("green"), angle=angle, seconds=seconds)
        self._lab.act("wait", seconds=1.5)
        volume, ph = self._lab.displays("cyan", "pink")
        if volume - before > 0.3:
            self._rate = (volume - before) / ((angle - 0.05) ** 2 * (seconds + turning))
        return self._lab.cite("burette", volume), self._lab.cite("pH meter", ph)
