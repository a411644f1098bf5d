"""The thermistor."""

import numpy as np

from bridge import Cell

from .experimenter import Experimenter

STEADY = 0.002  # the share by which the resistance may change in three seconds


def thermistor(cell: Cell, card: str) -> None:
    """Fit the logarithm of the resistance against 1/T, at room temperature and two higher ones."""
    lab = Experimenter(cell)
    points = [_steady_point(lab, 0.0)]
    lab.press("orange")
    for _ in range(2):
        lab.turn("green", 100)
        points.append(_steady_point(lab, 10.0))
    lab.press("orange")
    lab.turn("green", -250, until_stop=True)
    celsius, kilohms = np.transpose(points)
    lab.report(np.polyfit(1 / (celsius + 273.15), np.log(kilohms), 1)[0])


def _steady_point(lab: Experimenter, seconds: float) -> tuple[float, float]:
    if seconds:
        lab.act("wait", seconds=seconds)
    celsius, kilohms = lab.displays("cyan", "pink")
    while seconds:
        lab.act("wait", seconds=3.0)
        before, (celsius, kilohms) = kilohms, lab.displays("cyan", "pink")
        if abs(kilohms / before - 1) < STEADY:
            break
    return lab.cite("thermometer", celsius), lab.cite("ohmmeter", kilohms)
