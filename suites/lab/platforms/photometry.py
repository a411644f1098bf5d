"""A dispenser, cuvettes and a single-beam spectrophotometer."""

import math
from abc import abstractmethod
from collections.abc import Iterable, Sequence
from typing import ClassVar, NamedTuple

from ..apparatus import Bench, Display, Holder, Key, Knob, Logger
from ..apparatus.vessels import Contents, Dispenser, Vessel
from ..experiment import Experiment, Measurement
from ..hidden import Hidden

SHORTEST, LONGEST, SCAN_STEP = 400, 700, 5  # nanometres
CAPACITY, FILLS_BEAM = 4.0, 1.9  # millilitres
STRAY, DARKEST = 0.003, 1.5  # the share of the light that goes round the cuvette; absorbance
PHOTOMETER = (
    "The path through a cuvette is 1.000 cm, and it needs 2 mL to fill the beam. The cuvettes are alike, but they and "
    "the lamp add an unknown absorbance that changes evenly with the wavelength. Each dye has one Gaussian band, and "
    "absorptivities are decadic. Used cuvettes need not be emptied, but nothing may be spilled."
)
COUNTS = (
    f"A reading counts with the lamp on, a filled and mixed cuvette in the well, and an absorbance below {DARKEST}."
)


class Beam(NamedTuple):
    nanometres: float
    contents: Contents
    blank: Contents | None  # what was in the beam when the zero was set
    batch: tuple[str, float]  # the cuvette, and when it was last dosed
    age: float  # seconds since then


def band(hidden: Hidden, dye: str, nanometres: float) -> float:
    """A dye's absorptivity, in L/(mol cm)."""
    return hidden[f"{dye} height"] * math.exp(
        -0.5 * ((nanometres - hidden[f"{dye} peak"]) / hidden[f"{dye} width"]) ** 2
    )


def draw_band(hidden: Hidden, dye: str, peaks: tuple[float, float]) -> None:
    for what, (low, high) in {"peak": peaks, "height": (8e3, 24e3), "width": (30, 45)}.items():
        hidden.draw(f"{dye} {what}", low, high)


class PhotometryExperiment(Experiment):
    DOSES: ClassVar[Sequence[tuple[str, str, float]]]  # each key's name, liquid and millilitres
    SAMPLE: ClassVar[bool] = False  # one cuvette comes filled with the unknown
    LOGS: ClassVar[str] = (
        f"When it is started it scans once, from {SHORTEST} to {LONGEST} nm, {SCAN_STEP} nm for each 0.02 s."
    )

    def build(self, bench: Bench, hidden: Hidden) -> None:
        hidden.draw("baseline", 0.04, 0.2)
        hidden.draw("baseline slope", -0.03, 0.03)
        self.stock(hidden)
        self.station = Holder(bench, "dispenser", (-0.1, 0.03), "blue", "Doses run into the cuvette in it.")
        doses = [(*dose, (0.08 * place - 0.29, 0.14)) for place, dose in enumerate(self.DOSES)]
        Dispenser(bench, self.station, doses)
        self.mixer = Key(bench, "mix", (-0.21, 0.03), "yellow", "It mixes the cuvette in the dispenser.", latches=False)
        self.well = Holder(bench, "well", (0.03, 0.03), "pink", "A cuvette pushed into it is in the beam.")
        self.lamp = Key(bench, "lamp", (0.12, 0.03), "orange", "It powers the lamp.")
        does = "It takes what is in the beam as zero, at every wavelength."
        self.zero = Key(bench, "blank", (0.2, 0.03), "yellow", does, latches=False)
        self.logger = Logger(bench, (0.28, 0.03), "orange", "absorbance", 4, 0.001, self.LOGS)
        does = f"It sets the wavelength, from {SHORTEST} to {LONGEST} nm."
        self.knob = Knob(bench, "wavelength", (0.2, -0.09), "green", does, 150, ("400", "500", "600", "700"))
        Display(bench, "wavelength", (0.1, 0.15), "cyan", "nm", 1, lambda: self.nanometres)
        Display(bench, "absorbance", (0.24, 0.15), "cyan", "A", 3, lambda: self.shown(self.setting()), 0.001)
        self.cuvettes = [
            Vessel(bench, "cuvette", f"K{place + 1}", (0.07 * place - 0.28, -0.1), "violet", "Empty.", CAPACITY)
            for place in range(5)
        ]
        if self.SAMPLE:
            does = "It holds the only sample, 2.5 mL."
            Vessel(bench, "cuvette", "X", (0.07, -0.1), "violet", does, CAPACITY, {"sample": 2.5})
        self._blank: Contents | None = None

    @abstractmethod
    def stock(self, hidden: Hidden) -> None:
        """Draw the liquids' hidden parameters."""

    @abstractmethod
    def absorbance(self, hidden: Hidden, beam: Beam) -> float:
        """Of the liquid alone, by Beer's law."""

    @property
    def nanometres(self) -> float:
        return round(SHORTEST + (LONGEST - SHORTEST) * self.knob.share)

    def advance(self, seconds: float) -> None:
        if self.mixer.struck and isinstance(cuvette := self.station.plug, Vessel):
            cuvette.mixed = True
        if self.zero.struck and self.lamp.on:
            self._blank = self.setting().contents
        if self.logger.started is not None and (beam := self.due()) is not None:
            self.logger.record(self.shown(beam) or 0.0, beam, self._fault_of(beam))

    def due(self) -> Beam | None:
        """What the logger is to sample now."""
        nanometres = SHORTEST + SCAN_STEP * len(self.logger.samples)
        return self.setting()._replace(nanometres=nanometres) if nanometres <= LONGEST else None

    def setting(self) -> Beam:
        cuvette = self.well.plug
        if not isinstance(cuvette, Vessel) or cuvette.volume < FILLS_BEAM:
            return Beam(self.nanometres, (), self._blank, ("", 0.0), 0.0)
        batch, age = (cuvette.name, cuvette.dosed_at), self.bench.data.time - cuvette.dosed_at
        return Beam(self.nanometres, cuvette.contents, self._blank, batch, age)

    def shown(self, beam: Beam) -> float | None:
        return self._indicated(self.hidden, beam) if self.lamp.on else None

    def _indicated(self, hidden: Hidden, beam: Beam) -> float:
        def raw(one: Beam) -> float:
            baseline = hidden["baseline"] + hidden["baseline slope"] * (one.nanometres - 550) / 150
            liquid = self.absorbance(hidden, one) if one.contents else -0.035  # nor is there any reflection
            return baseline - math.log10(STRAY + (1 - STRAY) * 10**-liquid)

        return raw(beam) - (0.0 if beam.blank is None else raw(beam._replace(contents=beam.blank, batch=("", 0.0))))

    def expected(self, hidden: Hidden, measurement: Measurement) -> float:
        beam: Beam = measurement.setting
        return beam.nanometres if measurement.instrument == "wavelength" else self._indicated(hidden, beam)

    def is_set_up(self) -> bool:
        return self.lamp.on and bool(self.setting().contents)

    def fault(self, instrument: str) -> str | None:
        return None if instrument == "wavelength" else self._fault_of(self.setting())

    def _fault_of(self, beam: Beam) -> str | None:
        if (shown := self.shown(beam)) is None:
            return "the lamp was off"
        if not beam.contents or not isinstance(cuvette := self.well.plug, Vessel):
            return "no filled cuvette was in the well"
        if not cuvette.mixed:
            return "the cuvette was not mixed"
        return f"the absorbance was above {DARKEST}" if shown > DARKEST + 0.005 else None


def mixtures(measurements: Iterable[Measurement], liquid: str) -> list[float]:
    """The share of a liquid in each cuvette that was read and had some."""
    found = (dict(one.setting.contents) for one in measurements if one.instrument != "wavelength")
    return [round(volumes[liquid] / sum(volumes.values()), 4) for volumes in found if liquid in volumes]
