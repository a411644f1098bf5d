"""The experiments with the spectrophotometer."""

import numpy as np
from scipy.optimize import curve_fit

from bridge.geometry import Array

from .technician import Technician

NANOMETRES = np.arange(400, 701, 5)
FIRST, SECOND, SAMPLE = "K1 cuvette", "K2 cuvette", "X cuvette"


def _make(lab: Technician, cuvette: str, *doses: str) -> None:
    """Add to a cuvette, and take it to the well."""
    lab.seat(cuvette, "dispenser")
    lab.press(*doses, *["mix"] * (set(doses) != {"water"}))
    lab.seat(cuvette, "well")


def _blank(lab: Technician) -> None:
    """With 2 mL of water in the first cuvette, which stays in the well."""
    lab.press("lamp")
    _make(lab, FIRST, "water", "water")
    lab.press("blank")


def _scan(lab: Technician) -> Array:
    lab.press("logger")
    lab.wait(1.0)
    lab.press("logger")
    return lab.samples(lab.log(), np.arange(len(NANOMETRES)))[1]


def _scan_sample(lab: Technician) -> Array:
    lab.seat(SAMPLE, "well")
    spectrum = _scan(lab)
    lab.seat(SAMPLE)
    return spectrum


def _peak(spectrum: Array) -> tuple[float, float]:
    """Its wavelength and its height."""

    def gaussian(nanometres: Array, peak: float, height: float, width: float) -> Array:
        return height * np.exp(-0.5 * ((nanometres - peak) / width) ** 2)

    return tuple(curve_fit(gaussian, NANOMETRES, spectrum, (NANOMETRES[spectrum.argmax()], spectrum.max(), 40))[0][:2])


def dye_absorptivity(lab: Technician) -> None:
    """Blank on water, add stock to it, and scan."""
    _blank(lab)
    _make(lab, FIRST, "stock")
    peak, height = _peak(_scan(lab))
    lab.seat(FIRST)
    lab.press("lamp")
    lab.report(peak=peak, absorptivity=height / (250e-6 / 9))


def spectro_basic(lab: Technician) -> None:
    """Two standards, by adding stock to the blank twice."""
    _blank(lab)
    strengths, heights = 200 * np.array([1 / 9, 2 / 10]), []
    for _ in strengths:
        _make(lab, FIRST, "stock")
        heights.append(_peak(_scan(lab))[1])
    lab.seat(FIRST)
    slope = np.mean(heights / strengths)
    concentration = _peak(_scan_sample(lab))[1] / slope
    lab.press("lamp")
    lab.report(concentration=concentration, absorptivity=1e6 * slope)


def spectro_mixture(lab: Technician) -> None:
    """Scan a standard of P, the same with Q added, and the sample, which is a blend of the two."""
    _blank(lab)
    spectra = []
    for dye in ("P", "Q"):
        _make(lab, FIRST, dye)
        spectra.append(_scan(lab))
    lab.seat(FIRST)
    blend = np.linalg.lstsq(np.transpose(spectra), _scan_sample(lab), rcond=None)[0]
    lab.press("lamp")
    first, second = blend @ (250 * np.array([[1 / 9, 0], [1 / 10, 1 / 10]]))
    lab.report(P=first, Q=second)


def kinetics_crystal_violet(lab: Technician) -> None:
    """Log the fading at two strengths of hydroxide. The straighter plot gives m, and the two slopes n."""
    lab.turn("wavelength", 95)
    (nanometres,) = lab.read("wavelength")
    absorptivity = 87e3 * np.exp(-0.5 * ((nanometres - 590) / 40) ** 2)
    _blank(lab)
    runs = []
    for cuvette, doses in ((FIRST, ("dye", "alkali")), (SECOND, ("water", "water", "alkali", "alkali", "dye"))):
        _make(lab, cuvette, *doses)
        lab.press("logger")
        lab.wait(14.0)
        lab.press("logger")
        times, absorbances = lab.samples(log := lab.log(), np.flatnonzero(np.array(log.values) > 0.03))
        runs.append((times, absorbances / absorptivity))
        lab.seat(cuvette)
    lab.turn("wavelength", -110, until_stop=True)
    lab.press("lamp")
    lines = {
        1: [np.polyfit(times, -np.log(molar), 1, w=molar, full=True) for times, molar in runs],
        2: [np.polyfit(times, 1 / molar, 1, w=molar**2, full=True) for times, molar in runs],
    }
    m = min(lines, key=lambda order: sum(line[1][0] for line in lines[order]))
    slopes, hydroxide = np.array([line[0][0] for line in lines[m]]), 0.2 * np.array([0.25 / 2.5, 0.5 / 2.75])
    n = round(np.log(slopes[1] / slopes[0]) / np.log(hydroxide[1] / hydroxide[0]))
    lab.report(dye_order=str(m), hydroxide_order=str(n), k=np.mean(slopes / hydroxide**n))
