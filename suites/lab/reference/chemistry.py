"""Dye and titration."""

import numpy as np

from bridge import Cell
from bridge.geometry import Array

from .experimenter import Experimenter

VIALS = (0e-6, 20e-6, 40e-6, 80e-6, 300e-6)  # moles a litre, from left to right
OPENINGS = (1.3, 0.45)  # radians, of the tap's quarter turn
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
    tap = _Tap(lab)
    tap.deliver(11.5 - tap.volumes[-1])
    while tap.acidity[-1] < 8.5:
        buffered = np.array(tap.volumes) > 4
        end = _end_point(np.array(tap.volumes)[buffered], np.array(tap.acidity)[buffered])
        left = end - tap.volumes[-1]
        tap.deliver(max(left, 0) + NEAR if left < 2 * NEAR else min(0.8 * left, left - NEAR, 12.0))
    lab.press("orange")
    lab.report(0.1 * min(end, tap.volumes[-1]) / 25)


def _end_point(volumes: Array, ph: Array) -> float:
    """Gran's plot: volume times hydrogen-ion activity falls in a straight line, to zero at the end point."""
    gran = volumes * 10**-ph
    slope, intercept = np.polyfit(volumes, gran, 1, w=1 / gran)
    return float(-intercept / slope)


class _Tap:
    """Assumes only that a tap held at one opening runs steadily, and measures two openings while the end is far off."""

    def __init__(self, lab: Experimenter) -> None:
        self._lab = lab
        self.volumes, self.acidity = [0.0], [0.0]
        self._doses = {}  # by opening: the millilitres of opening and shutting it, and those of each second between
        for angle in OPENINGS:
            least = self._dose(angle, 0.0)
            self._doses[angle] = least, (self._dose(angle, 2.0) - least) / 2

    def deliver(self, millilitres: float) -> None:
        angle = max((angle for angle, (least, _) in self._doses.items() if least < millilitres), default=min(OPENINGS))
        least, rate = self._doses[angle]
        self._dose(angle, max(0.0, (millilitres - least) / rate))

    def _dose(self, angle: float, seconds: float) -> float:
        self._lab.act("dose", position=self._lab.find("green"), angle=angle, seconds=seconds)
        self._lab.act("wait", seconds=1.5)
        volume, ph = self._lab.displays("cyan", "pink")
        self.volumes.append(self._lab.cite("burette", volume))
        self.acidity.append(self._lab.cite("pH meter", ph))
        return volume - self.volumes[-2]
