"""Capacitor and battery."""

import numpy as np

from bridge import Cell

from .experimenter import Experimenter


def capacitor(cell: Cell, card: str) -> None:
    """Log a discharge through 10 kohm, in parallel with the voltmeter, and fit its logarithm."""
    lab = Experimenter(cell)
    rack, socket = lab.find_all("violet")[0], lab.find("blue")
    lab.replug("violet", rack, socket, socket[2])
    lab.switch("green", on=True)
    lab.press("orange")
    lab.switch("green", on=False)
    lab.act("wait", seconds=2.0)
    lab.press("orange")
    log = lab.act("read_log")
    volts, times = np.array(log.values), np.array(log.times)
    falling = np.flatnonzero((volts < 0.95 * volts.max()) & (volts > 0.5))[::2]
    slope = np.polyfit(times[falling], np.log([lab.cite_sample(log, index) for index in falling]), 1)[0]
    lab.press("yellow")
    lab.replug("violet", socket, rack, socket[2])
    lab.report(-1e6 * (1 / 10e3 + 1 / 1e6) / slope)


def battery(cell: Cell, card: str) -> None:
    """Extrapolate the voltage at three loads to no current."""
    lab = Experimenter(cell)
    lab.switch("green", on=True)
    points = []
    for degrees in (0, 120, 100):
        if degrees:
            lab.turn("yellow", degrees)
        volts, amperes = lab.displays("cyan", "pink")
        points.append((lab.cite("ammeter", amperes), lab.cite("voltmeter", volts)))
    lab.turn("yellow", -270, until_stop=True)
    lab.switch("green", on=False)
    currents, voltages = np.transpose(points)
    lab.report(np.polyfit(currents, voltages, 1)[1])
