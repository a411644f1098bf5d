"""The experiments on the optical rail. Lengths are millimetres on its scale."""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.signal import find_peaks

from bridge.geometry import Array

from .technician import GLASS_PIXEL, Technician
from .vision import RIGHT

PIXEL = 1000 * GLASS_PIXEL
RIDERS = {"position 1": "rider 1", "position 2": "rider 2", "screen": "screen rider"}


class Rail:
    def __init__(self, lab: Technician) -> None:
        self._lab = lab
        self._carried = {"rider 1": ["mount 1"], "rider 2": ["mount 2"], "screen rider": ["glass"]}
        # The card's places tell how far apart the riders start, and one reading where that is on the scale.
        first = lab.scale("position 1", 500, "rider 1")
        homes = {name: 1000 * lab.pieces[name].home @ RIGHT for name in self._carried if name in lab.pieces}
        self._starts = {name: first + home - homes["rider 1"] for name, home in homes.items()}

    def mount(self, optic: str, number: int) -> None:
        self._lab.seat(optic, f"mount {number}")
        self._carried[f"rider {number}"].append(optic)

    def unmount(self, optic: str) -> None:
        self._lab.seat(optic)
        for carried in self._carried.values():
            carried[:] = [name for name in carried if name != optic]

    def move(self, rider: str, to: float) -> float:
        start = self._starts[rider]
        return start + 1000 * self._lab.slide(rider, (to - start) / 1000, tuple(self._carried[rider]))

    def read(self, *instruments: str) -> list[float]:
        return [self._lab.scale(name, 500, RIDERS[name]) for name in instruments]

    def restore(self, *optics: str) -> None:
        self._lab.press("lamp")
        for optic in optics:  # first, while the fingers have room between the riders
            self.unmount(optic)
        for rider in sorted(self._starts, key=lambda name: (name != "screen rider", name)):
            self.move(rider, self._starts[rider])

    def focus(self, places: Sequence[float]) -> tuple[float, float]:
        """Where the image is sharp, and its magnification. The screen is tried at these places, and stays at the last.

        Blur adds alike to the image's variance across and up, so their difference gives its size, and the rest is blur.
        """
        tried, sizes, blurs = [], [], []
        for place in places:
            tried.append(self.move("screen rider", place))
            across, up = _variances(self._lab.light("glass", 0.09, 0.07))
            sizes.append((up - across) / (LETTER[1] - LETTER[0]))
            blurs.append(across - sizes[-1] * LETTER[0])
        curve = np.polyfit(tried, blurs, 2)
        sharp = -curve[1] / curve[0] / 2
        return sharp, float(np.polyval(np.polyfit(tried, np.sqrt(sizes), 1), sharp))

    def sharpen(self, places: Sequence[float]) -> float:
        """Focus, put the screen there, and read it."""
        self.move("screen rider", self.focus(places)[0])
        return self.read("screen")[0]

    def profile(self) -> tuple[Array, Array]:
        """Places on the glass's scale, and the brightness at each."""
        row = self._lab.light("glass", 0.2, 0.068)[10:60].mean(0)
        return np.linspace(0, 200, len(row)), gaussian_filter1d(row, 1.0)


def _variances(light: Array, pixel: float = PIXEL) -> tuple[float, float]:
    def variance(weights: Array) -> float:
        places = np.arange(len(weights)) * pixel
        return float(np.average((places - np.average(places, weights=weights)) ** 2, weights=weights))

    return variance(light.sum(0, float)), variance(light.sum(1, float))


def _letter() -> tuple[float, float]:
    """The variances of the card's L."""
    light = np.zeros((320, 200))
    light[:, :60] = light[-60:] = 1
    return _variances(light, 0.05)


LETTER = _letter()


def _extremes(places: Array, heights: Array, prominence: float) -> Array:
    """Each peak's middle, as half way between its flanks."""
    _, found = find_peaks(heights, prominence=prominence, width=1, rel_height=0.35)
    return np.interp((found["left_ips"] + found["right_ips"]) / 2, np.arange(len(places)), places)


def lens_focal(lab: Technician) -> None:
    """Focus with the lens in two places. The two images give both its focal length and its offset."""
    rail = Rail(lab)
    rail.mount("X lens", 1)
    lab.press("lamp")
    rail.move("rider 1", 190)
    far = rail.sharpen((365, 320, 275)), *rail.read("position 1")
    rail.move("rider 1", far[0] - far[1])
    near = rail.sharpen(far[0] + np.array([-35, 35, 0])), *rail.read("position 1")
    rail.restore("X lens")
    offsets = np.linspace(-12, 12, 2401)
    one, other = ((lens + offsets) * (screen - lens - offsets) / screen for screen, lens in (far, near))
    lab.report(focal_length=one[np.abs(one - other).argmin()])


def plate_index(lab: Technician) -> None:
    """A block in the converging light moves the image on by its thickness times (1 - 1/n)."""
    rail = Rail(lab)
    rail.mount("L lens", 1)
    lab.press("lamp")
    rail.move("rider 2", 235)
    rail.move("rider 1", 165)
    rail.read("position 1")
    bare = rail.sharpen((395, 360, 330, 297))
    rail.mount("G block", 2)
    shifted = rail.sharpen(bare + np.array([80, 45, 15, -18]))
    rail.restore("L lens", "G block")
    lab.report(index=1 / (1 - (shifted - bare) / 40))


def optical_relay(lab: Technician) -> None:
    """Move the second lens and focus, until the size is right. One over the magnification is linear in its place."""
    rail = Rail(lab)
    first = rail.move("rider 2", 262)
    rail.mount("P lens", 1)
    rail.mount("Q lens", 2)
    lab.press("lamp")
    rail.move("rider 1", 92)
    screen, size = rail.focus((405, 375, 345))
    focal = 44  # the middle of the card's range, for a first guess at how far to move
    wanted = 1.5 / size * ((screen - first) / focal - 1)
    second = first + focal * (1 / wanted - 1 / ((screen - first) / focal - 1))
    second = second if abs(second - first) > 4 else first + 4
    rail.move("screen rider", (guess := second + focal * (1 + wanted)) + 18)
    second = rail.move("rider 2", second)
    other_screen, other_size = rail.focus(guess + np.array([18, 0, -18]))
    for _ in range(3):
        share = (1 / 1.5 - 1 / size) / (1 / other_size - 1 / size)
        behind = screen - first + (other_screen - second - screen + first) * (1.5 - size) / (other_size - size)
        second = rail.move("rider 2", first + share * (second - first))
        other_screen, other_size = rail.focus(second + behind + np.array([20, -20, 0]))
        if abs(other_size / 1.5 - 1) < 0.015:
            break
    rail.move("screen rider", other_screen)
    rail.read(*RIDERS)
    lab.press("lamp")
    lab.report()


def grating_wavelength(lab: Technician) -> None:
    """The first-order spots part in proportion as the screen goes back, wherever the grating is."""
    rail = Rail(lab)
    rail.mount("300 grating", 1)
    lab.press("lamp")
    screens, gaps = [], []
    for place in (470, 120):
        rail.move("screen rider", place)
        places, light = rail.profile()
        spots = [lab.cite("glass", spot) for spot in _extremes(places, light, 50)]
        gaps.append(np.ptp(spots) / 2)
        screens += rail.read("screen")
    rail.restore("300 grating")
    lab.report(wavelength=1e6 / 300 * np.sin(np.arctan(np.diff(gaps) / np.diff(screens)))[0])


def slit_width(lab: Technician) -> None:
    """Each dark fringe keeps its angle as the screen goes back."""
    rail, orders = Rail(lab), np.arange(1, 6)
    rail.mount("S slit", 1)
    lab.press("lamp")
    screens, gaps = [], []
    for place in (430, 200):
        rail.move("screen rider", place)
        places, light = rail.profile()
        dark = _extremes(places, -light, 6)
        right = np.searchsorted(dark, places[light.argmax()])
        gaps.append([lab.cite("glass", dark[right + n - 1]) - lab.cite("glass", dark[right - n]) for n in orders])
        screens += rail.read("screen")
    rail.restore("S slit")
    sines = np.sin(np.arctan(np.diff(gaps, axis=0)[0] / 2 / np.diff(screens)))
    lab.report(width=0.6328 * (orders @ orders) / (orders @ sines))
