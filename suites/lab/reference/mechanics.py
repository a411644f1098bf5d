"""Spring, pendulum and incline."""

import math

import numpy as np

from bridge import ArmbridgeError, Cell
from bridge.geometry import UP

from .experimenter import Experimenter

KNOB_DEGREES = 20  # for each of the plank's


def spring(cell: Cell, card: str) -> None:
    """Put two weights on the pan in turn, and fit force against travel."""
    lab = Experimenter(cell)
    pan, weights = lab.find("blue"), {"green": 0.4, "yellow": 0.3}
    travels = [lab.cite("gauge", lab.dial("violet", 80))]
    for colour in weights:
        lab.pick_up(colour, lab.find(colour))
        # The pan goes on sinking after the fingers open, which `place` may well report.
        lab.act("place", position=pan, accept=("displaced",))
        lab.act("wait", seconds=1.0)
        travels.append(lab.cite("gauge", lab.dial("violet", 80)))
        lab.pick_up(colour, pan + (0.04 - (travels[-1] - travels[0]) / 1000) * UP)
        lab.act("place", position=lab.find(colour) * (1, 1, 0))
    lab.report(1000 / np.polyfit(9.81 * np.array([0, *weights.values()]), travels, 1)[0])


def pendulum(cell: Cell, card: str) -> None:
    """Time small swings at two lengths."""
    lab = Experimenter(cell)
    lab.press("orange")
    lab.press("yellow", seconds=1.2)
    handle, estimates = lab.find("green"), []
    for step in (0.03, 0.1):
        handle = lab.slide(handle, step)
        length = lab.cite("length", lab.pointer(handle, "blue", 200, 320))
        lab.act("wait", seconds=3.0)
        estimates.append(4 * math.pi**2 * length / 1000 / lab.cite_sample(lab.act("read_log"), -1) ** 2)
    lab.press("orange")
    lab.slide(handle, -0.14, until_stop=True)
    lab.report(float(np.mean(estimates)))


def incline(cell: Cell, card: str) -> None:
    """Tilt until the block slips, first one way and then back the other, which cancels the zero error."""
    lab = Experimenter(cell)
    (level,) = lab.displays("cyan")
    lab.press("orange")
    right, tilt = _tilt_until_slip(lab, level, 0.0, 11.0, 4.25)
    # The second slip comes at nearly the opposite tilt.
    left, tilt = _tilt_until_slip(lab, level, tilt, level - right + 1.5, -2.0)
    lab.press("orange")
    lab.turn("green", -tilt * KNOB_DEGREES)
    while abs(error := lab.displays("cyan")[0] - level) > 0.5:
        lab.turn("green", -error * KNOB_DEGREES)
    lab.report(math.tan(math.radians(right - left) / 2))


def _tilt_until_slip(lab: Experimenter, level: float, tilt: float, start: float, step: float) -> tuple[float, float]:
    """Returns the logged angle, and the tilt that was dialled."""
    lab.turn("green", (start - tilt) * KNOB_DEGREES)
    for tilt in np.arange(start + step, math.copysign(45.5, step), step):
        lab.turn("green", step * KNOB_DEGREES, speed=0.3 if abs(tilt) < 21 else 0.7)
        log = lab.act("read_log")
        slips = np.flatnonzero(np.multiply(log.values, step) > 0)
        if len(slips):
            angle = lab.cite_sample(log, slips[0])
            # Right at its angle of repose the block barely moves, and it must go all the way to the stop.
            if abs(tilt - (angle - level)) < 1:
                lab.turn("green", math.copysign(KNOB_DEGREES, step))
                tilt += math.copysign(1, step)
            lab.act("wait", seconds=1.0)
            return angle, float(tilt)
    raise ArmbridgeError("the block never slipped")
