"""A laser's wavelength, from a diffraction grating."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.optimize import least_squares

from bridge.geometry import Array

from ..apparatus import Bench, Holder, Key, Plug, Ruler, Screen
from ..apparatus.instruments import Setting
from ..introductory import DataPoint, Introductory, column

MOUNT, DISTANCE = (0.08, -0.07), 0.2


def spot_offsets(nanometres: float, lines_per_mm: float) -> dict[int, float]:
    """Metres along the screen, by order."""
    sine = nanometres * 1e-6 * lines_per_mm
    orders = range(-int(0.9 / sine), int(0.9 / sine) + 1)
    return {order: DISTANCE * order * sine / math.sqrt(1 - (order * sine) ** 2) for order in orders}


class Grating(Introductory):
    name = "grating"
    objective = "Find the wavelength of the laser."
    unit, tolerance, hidden = "nm", 0.01, (420.0, 690.0)
    facts = (
        f"The beam passes squarely through the mount, and meets a flat screen {DISTANCE * 1000:.1f} mm beyond it. "
        "A mirror folds the screen face up. Its coating glows red whatever the wavelength."
    )
    evidence = "Cite the positions of at least 3 different spots, with a grating in the mount."
    needs, fewest = ("screen",), 3

    def build(self, bench: Bench, random: np.random.Generator) -> None:
        self._middle = MOUNT[0] + random.uniform(-0.006, 0.006)
        self.laser = Key(bench, "laser", (0.22, -0.1), "orange", "It powers the laser.")
        self.mount = Holder(bench, "mount", MOUNT, "green", "A grating in it is in the beam, however it is turned.")
        for place, lines in enumerate((300, 600)):
            Plug(bench, "grating", f"{lines} lines/mm", lines, (0.11 * place - 0.2, -0.07), "violet")
        bench.block((MOUNT[0], MOUNT[1] - 0.085), (0.024, 0.06, 0.03))
        ruler = Ruler(bench, (MOUNT[0] - 0.12, MOUNT[1] + DISTANCE), 0.24, (0, 240), "blue")
        Screen(bench, "screen", ruler, self.spots, "Each spot is one reading.")

    def spots(self) -> dict[int, float]:
        if not self.laser.on:
            return {}
        grating = self.mount.plug
        offsets = {0: 0.0} if grating is None else spot_offsets(self.truth, grating.value)
        return {order: self._middle + offset for order, offset in offsets.items()}

    def is_set_up(self) -> bool:
        return self.laser.on and self.mount.plug is not None

    def setting(self) -> Setting:
        grating = self.mount.plug
        return (grating.value if grating else 0,)

    def fault(self, instrument: str) -> str | None:
        return None if self.is_set_up() else "no grating was in the beam"

    def derive(self, points: Sequence[DataPoint]) -> float:
        steps = np.array([lines * order * 1e-6 for lines, order in (point.setting for point in points)])

        def misfit(unknown: Array) -> Array:
            angles = np.arcsin(np.clip(steps * unknown[0], -0.99, 0.99))
            return unknown[1] + 1000 * DISTANCE * np.tan(angles) - column(points, "screen")

        return least_squares(misfit, (400, 120)).x[0]
