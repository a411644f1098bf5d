"""The titrations with loose beakers. Volumes are millilitres."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import least_squares

from bridge.geometry import Array

from .technician import Technician

ELECTRODE, SAMPLE, LARGE, SMALL = "pH electrode", 5.0, 1.0, 0.2


def _settled(lab: Technician) -> float:
    lab.wait(2.0)
    return lab.read("pH meter")[0]


def _titrate(lab: Technician, end_point: Callable[[Array, Array], float]) -> tuple[Array, Array]:
    """Large doses while the end point, as the readings so far foretell it, is beyond them. Then small ones."""
    volumes, readings = list[float](), list[float]()
    volume, keys = 0.0, ["1 mL"]
    while not readings or readings[-1] < 9.5:  # a weak acid nears 9 before its end point
        lab.press(*keys)
        volume += sum(float(key.split()[0]) for key in keys)
        volumes.append(volume)
        readings.append(_settled(lab))
        left = 0.88 * (end_point(np.array(volumes), np.array(readings)) - volume) if len(volumes) > 1 else 1.2
        if left > LARGE + 0.05:
            keys = ["1 mL"] * max(1, int(0.7 * left))
        else:
            keys = ["0.2 mL"] * max(1, int((left - 0.03) / SMALL))
    return np.array(volumes), np.array(readings)


def _gran(values: Array, volumes: Array) -> float:
    """Where a quantity that falls in a straight line with the volume would reach zero."""
    slope, intercept = np.polyfit(volumes[-2:], values[-2:], 1)
    return float(-intercept / slope)


def titration_basic(lab: Technician) -> None:
    """Fit the whole curve, with the meter's slope and zero as unknowns."""
    lab.seat("X beaker", "stand")
    lab.seat(ELECTRODE, "X beaker")
    lab.press("stirrer")
    volumes, readings = _titrate(lab, lambda added, ph: _gran((SAMPLE + added) * 10**-ph, added))
    lab.press("stirrer")
    lab.seat(ELECTRODE)
    lab.seat("X beaker")

    def misfit(unknown: Array) -> Array:
        """In volume, which unlike the pH is smooth in the unknowns."""
        ph = 7 + (readings - 7 - unknown[2]) / unknown[1]
        excess = 10**-ph - 10 ** (ph - 14)
        return ((SAMPLE * unknown[0] - 0.1 * volumes) / (SAMPLE + volumes) - excess) / (np.abs(excess) + 1e-5)

    low, high = 0.1 * volumes[-2:] / SAMPLE + (-1e-4, 1e-4)
    bounds, starts = ((low, 0.95, -0.3), (high, 1.05, 0.3)), np.linspace(low, high, 7)[1:-1]
    fits = [least_squares(misfit, (start, 1, 0), bounds=bounds, x_scale=(1e-3, 0.05, 0.3)) for start in starts]
    lab.report(concentration=min(fits, key=lambda fit: fit.cost).x[0])


def titration_weak_acid(lab: Technician) -> None:
    """Calibrate in two buffers, then titrate the standard and the unknown alike."""
    buffered = []
    for buffer in ("pH4 beaker", "pH7 beaker"):
        lab.seat(ELECTRODE, buffer)
        buffered.append(_settled(lab))
    calibrated = np.poly1d(np.polyfit(buffered, (4, 7), 1))
    lab.press("stirrer")
    found = []
    for beaker in ("STD beaker", "X beaker"):
        lab.seat(beaker, "stand")
        lab.seat(ELECTRODE, beaker)
        volumes, readings = _titrate(lab, lambda added, ph: _gran(added * 10 ** -calibrated(ph), added))
        lab.seat(ELECTRODE)
        lab.seat(beaker)
        # Gran's plot, with the acid's own ions counted. The titrant is near enough to 0.1 mol/L for that.
        ions = 10 ** -calibrated(readings[:-1])
        salt = volumes[:-1] + ions * (SAMPLE + volumes[:-1]) / 0.1
        slope, intercept = np.polyfit(salt, salt * ions, 1, w=1 / (salt * ions + ions[0] / 100))
        found.append((-intercept / slope, -np.log10(-slope)))
    lab.press("stirrer")
    lab.report(concentration=0.06 * found[1][0] / found[0][0], pKa=found[1][1])
