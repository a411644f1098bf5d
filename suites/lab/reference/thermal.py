"""The experiments on heat that have loose parts."""

import numpy as np
from scipy.optimize import curve_fit

from bridge.geometry import Array

from .technician import Technician


def _settle(lab: Technician, display: str, seconds: float, steady: float) -> None:
    """Wait, and then until a display changes by less than a share in two seconds."""
    lab.wait(seconds)
    before, (now,) = np.inf, lab.peek(display)
    while abs(now / before - 1) > steady:
        lab.wait(2.0)
        before, (now,) = now, lab.peek(display)


def _switch_off(lab: Technician) -> None:
    lab.press("heater")
    lab.turn("thermostat", -172, until_stop=True)
    lab.seat("T probe")


def thermistor_beta(lab: Technician) -> None:
    """With the low current, at room temperature and at two higher ones."""
    lab.seat("T probe", "well")
    lab.press("range")
    points = [lab.read("thermometer", "ohmmeter")]
    lab.press("heater")
    for _ in range(2):
        lab.turn("thermostat", 60)
        _settle(lab, "ohmmeter", 7.0, 0.002)
        points.append(lab.read("thermometer", "ohmmeter"))
    lab.press("range")
    _switch_off(lab)
    celsius, kilohms = np.transpose(points)
    slope, intercept = np.polyfit(1 / (celsius + 273.15) - 1 / 298.15, np.log(kilohms), 1)
    lab.report(B=slope, R25=np.exp(intercept))


def rod_expansion(lab: Technician) -> None:
    """The gauge cold and hot."""
    lab.seat("T probe", "well")
    length, cold = lab.pointer("length", "blue", 320, 420), (*lab.read("thermometer"), lab.dial("gauge", 120))
    lab.press("heater")
    lab.turn("thermostat", 155)
    _settle(lab, "thermometer", 13.0, 4e-4)
    hot = (*lab.read("thermometer"), lab.dial("gauge", 120))
    _switch_off(lab)
    lab.report(alpha=1e4 * (hot[1] - cold[1]) / (hot[0] - cold[0]) / length)


def calorimetry_specific_heat(lab: Technician) -> None:
    """The water's rise is the difference of two exponentials, whose rates and height give the sample's capacity."""
    (room,) = lab.read("water temperature")
    lab.press("heater", "stirrer")
    lab.seat("M sample", "oven")
    lab.wait(14.0)
    (hot,), left = lab.read("oven temperature"), lab.now
    lab.seat("M sample", "cup")
    in_air = 0.5 * (lab.now - left)  # of the time that the two skills took
    lab.press("logger", "heater")
    lab.wait(12.0)
    lab.press("logger", "stirrer")
    log = lab.log()
    lab.seat("M sample")
    lab.report(specific_heat=_capacity(*lab.samples(log, np.arange(len(log.times))), room, hot, in_air) / 200)


def _capacity(times: Array, celsius: Array, room: float, hot: float, in_air: float) -> float:
    def rise(time: Array, height: float, slow: float, fast: float, start: float) -> Array:
        return height * (np.exp(-slow * (time - start)) - np.exp(-fast * (time - start)))

    height, slow, fast, _ = curve_fit(rise, times, celsius - room, (celsius.max() - room, 0.005, 0.6, -1.5))[0]
    warming = height * (fast - slow) / ((hot - room) * np.exp(-in_air / 400))
    cooling = np.roots([1, warming - slow - fast, slow * fast]).real.max()
    return (100 * 4.186 + 40) * warming / cooling
