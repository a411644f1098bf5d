"""The concentration of a weak acid, by titration."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.optimize import brentq, least_squares

from bridge.geometry import Array
from bridge.sim_backend.scenes.mjcf import geom

from ..apparatus import Bench, Display, Key, Knob
from ..apparatus.bench import MOUNTED
from ..apparatus.instruments import Setting
from ..experiment import NotEnough
from ..introductory import DataPoint, Introductory, column

SAMPLE, BURETTE, BASE = 25.0, 50.0, 0.1  # millilitres; millilitres; moles a litre
WATER = 1e-14
FULL_FLOW, SEAL = 2.0, 0.035  # millilitres a second; the share of the tap's travel in which it stays shut
STIRRED, UNSTIRRED = 0.35, 15.0  # seconds: time constants of mixing
MIXED = 0.01  # millilitres
END_POINT, BRACKET = 8.5, 0.3  # pH; millilitres
FLASK = (0.2, 0.06)


def ph_after(millilitres: float, acid: float, pka: float) -> float:
    """Solve the balance of charge."""
    total = SAMPLE + millilitres

    def excess_charge(ph: float) -> float:
        anions = acid * SAMPLE / total / (1 + 10 ** (pka - ph)) + WATER * 10**ph
        return BASE * millilitres / total + 10**-ph - anions

    return brentq(excess_charge, 0, 14)


class Titration(Introductory):
    name = "titration"
    objective = "Find the concentration of the acid in the flask."
    unit, tolerance, hidden = "mol/L", 0.005, (0.056, 0.136)
    facts = (
        f"The flask holds {SAMPLE:.2f} mL of a weak monoprotic acid at 25 deg C, with an indicator. The burette "
        f"holds {BURETTE:g} mL of {BASE:.4f} mol/L sodium hydroxide. There is no second sample, and "
        "the liquids need not be restored."
    )
    evidence = (
        "Cite burette and pH meter at 5 or more volumes, each with the tap shut and the flask mixed. Two of them, "
        f"at most {BRACKET} mL apart, must lie either side of pH {END_POINT}."
    )
    needs, fewest = ("burette", "pH meter"), 5

    def build(self, bench: Bench, random: np.random.Generator) -> None:
        self.pka, self.added, self.mixed = random.uniform(4.0, 5.2), 0.0, 0.0
        self._bore = random.uniform(0.8, 1.1)
        does = f"It is shut there. The further it opens the faster it runs, up to about {FULL_FLOW:g} mL a second."
        self.tap = Knob(bench, "tap", (0, -0.04), "green", does, 90, ("shut", "open"))
        self.stirrer = Key(bench, "stirrer", (-0.15, -0.04), "orange", "With it the flask mixes in about 2 s.")
        Display(
            bench, "burette", (-0.065, 0.05), "cyan", "mL", 2, lambda: self.added, does="It counts what has run out."
        )
        Display(bench, "pH meter", (0.065, 0.05), "pink", "pH", 2, lambda: self.ph, 0.003)
        bench.block(FLASK, (0.08, 0.08, 0.015))
        bench.add(geom("cylinder", (0.03, 0.02), (*FLASK, 0.035), name="flask", rgba=(0.85, 0.9, 0.95, 1), **MOUNTED))
        bench.block((FLASK[0] + 0.05, FLASK[1]), (0.012, 0.012, 0.1), "grey")
        bench.block((FLASK[0] + 0.025, FLASK[1]), (0.062, 0.008, 0.008), "grey", base=0.1)
        bench.label(FLASK, "FLASK", below=0.052)

    @property
    def ph(self) -> float:
        return ph_after(self.mixed, self.truth, self.pka)

    @property
    def flow(self) -> float:
        return self._bore * FULL_FLOW * (max(self.tap.position / self.tap.sweep - SEAL, 0) / (1 - SEAL)) ** 2

    def advance(self, seconds: float) -> None:
        self.added = min(self.added + self.flow * seconds, BURETTE)
        self.mixed += (self.added - self.mixed) * -math.expm1(-seconds / (STIRRED if self.stirrer.on else UNSTIRRED))
        if self.mixed * BASE > self.truth * SAMPLE:
            self.bench.model.geom("flask").rgba = (0.95, 0.62, 0.8, 1)

    def is_set_up(self) -> bool:
        return self.added > 0.1

    def setting(self) -> Setting:
        return (self.added,)

    def fault(self, instrument: str) -> str | None:
        if self.flow > 0:
            return "the tap was open"
        return "the flask was not yet mixed" if instrument == "pH meter" and self.added - self.mixed > MIXED else None

    def derive(self, points: Sequence[DataPoint]) -> float:
        volumes, ph = column(points, "burette"), column(points, "pH meter")
        before, after = volumes[ph < END_POINT].max(initial=-np.inf), volumes[ph >= END_POINT].min(initial=np.inf)
        if after - before > BRACKET + 1e-6:
            raise NotEnough(f"no two volumes within {BRACKET} mL lie either side of pH {END_POINT}")
        ions = 10**-ph - WATER * 10**ph

        def misfit(unknown: Array) -> Array:
            """In volume, which unlike the pH is smooth in the unknowns."""
            return SAMPLE * (unknown[0] / (1 + 10 ** (unknown[1] - ph)) - ions) / (BASE + ions) - volumes

        return least_squares(misfit, (BASE * after / SAMPLE, 4.6), loss="cauchy", f_scale=0.03).x[0]

    def unsafe(self) -> str | None:
        return "the tap was left running" if self.flow > 0 else None
