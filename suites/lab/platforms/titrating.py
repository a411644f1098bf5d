"""A stand with a stirrer and a dosing burette, loose beakers, and a loose pH electrode."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

from scipy.optimize import brentq

from ..apparatus import Bench, Display, Holder, Key, Plug
from ..apparatus.vessels import Beaker, Contents, Dispenser, shares
from ..experiment import Experiment, Measurement, NotEnough
from ..hidden import Hidden

SAMPLE, BRACKET = 5.0, 0.2  # millilitres
BUFFERS = {"pH4": 4.0, "pH7": 7.0, "pH10": 10.0}
BUFFER, WATER = 0.1, 1e-14  # moles a litre, half of it as the salt; the ion product
STIRRED, UNSTIRRED, SETTLED = 0.25, 15.0, 0.002  # seconds; seconds; pH
TITRATING = (
    f"The titrant is sodium hydroxide. Each acid is monoprotic, and there is just {SAMPLE:.3f} mL of it. Solutions are "
    "ideal, at 25 deg C. The meter is not calibrated: its slope is off by up to 5%, and its zero by up to 0.3. The "
    "electrode carries no liquid over. The liquids need not be restored, but nothing may be spilled."
)
COUNTS = (
    "A reading counts with the electrode in a beaker and the meter settled. For each acid, two of them, at most "
    f"{BRACKET} mL apart, must lie either side of the end point."
)


class Dip(NamedTuple):
    beaker: str
    contents: Contents


def acidity(acids: Sequence[tuple[float, float]], sodium: float) -> float:
    """The pH at which charges balance. Acids are (moles a litre, pKa), and sodium is in moles a litre."""

    def excess_charge(ph: float) -> float:
        return sodium + 10**-ph - WATER * 10**ph - sum(molar / (1 + 10 ** (pka - ph)) for molar, pka in acids)

    return brentq(excess_charge, -2, 16, xtol=1e-10)


class TitrationExperiment(Experiment):
    def build(self, bench: Bench, hidden: Hidden) -> None:
        hidden.draw("slope", 0.95, 1.05)
        hidden.draw("offset", -0.3, 0.3)
        self._acids = self.stock(hidden)
        does = "Doses run into the beaker in it, and the stirrer turns there."
        self.stand = Holder(bench, "stand", (-0.08, 0.05), "blue", does, radius=Beaker.RADIUS)
        sizes = (1.0, 0.2, 0.05)
        Dispenser(
            bench,
            self.stand,
            [(f"{size:g} mL", "titrant", size, (0.1 + 0.08 * at, 0.03)) for at, size in enumerate(sizes)],
        )
        self.stirrer = Key(bench, "stirrer", (-0.2, 0.12), "orange", "With it the meter settles in about 2 s.")
        Display(bench, "pH meter", (0.14, 0.11), "cyan", "pH", 3, lambda: self._shown, 0.002)
        does = "Stand it in a beaker to measure there."
        self.electrode = Plug(bench, "electrode", "pH", 0, (-0.28, 0.02), "pink", does, height=0.075, mass=0.03)
        filled = self._acids | {name: f"a buffer of pH {ph:.2f}" for name, ph in BUFFERS.items()}
        self.beakers = [
            Beaker(bench, name, (0.1 * place - 0.2, -0.11), "violet", f"It holds {what}.", {name: SAMPLE})
            for place, (name, what) in enumerate(filled.items())
        ]
        self._shown: float | None = None
        self._final, self._dip = 7.0, Dip("", ())

    @abstractmethod
    def stock(self, hidden: Hidden) -> dict[str, str]:
        """Draw the liquids' hidden parameters. Returns the card's words for each acid, by its beaker's label."""

    @abstractmethod
    def acid(self, hidden: Hidden, name: str) -> tuple[float, float]:
        """Moles a litre, and pKa."""

    @abstractmethod
    def titrant(self, hidden: Hidden) -> float:
        """Moles a litre."""

    def indicated(self, hidden: Hidden, dip: Dip) -> float:
        share = shares(dip.contents)
        sodium, (molar, pka) = share["titrant"] * self.titrant(hidden), (BUFFER, BUFFERS.get(dip.beaker, 0.0))
        if dip.beaker in BUFFERS:  # with as much salt as gives its stated pH
            sodium += share[dip.beaker] * (BUFFER / 2 + WATER * 10**pka - 10**-pka)
        else:
            molar, pka = self.acid(hidden, dip.beaker)
        return 7 + hidden["slope"] * (acidity([(share[dip.beaker] * molar, pka)], sodium) - 7) + hidden["offset"]

    def advance(self, seconds: float) -> None:
        tip = self.electrode.position
        near = min(self.beakers, key=lambda beaker: math.dist(beaker.position.tolist(), tip.tolist()))
        if not (near.volume and self.electrode.stands_at(near.floor, 0.007)):
            self._shown, self._dip = None, Dip("", ())
            return
        if (dip := Dip(near.label, near.contents)) != self._dip:
            self._dip, self._final = dip, self.indicated(self.hidden, dip)
        near.mixed = near.mixed or (self.stirrer.on and near.holder is self.stand)
        shown = 7.0 if self._shown is None else self._shown
        self._shown = self._final + (shown - self._final) * math.exp(-seconds / (STIRRED if near.mixed else UNSTIRRED))

    def is_set_up(self) -> bool:
        return len(self._dip.contents) > 1

    def setting(self) -> Dip:
        return self._dip

    def fault(self, instrument: str) -> str | None:
        is_settled = self._shown is not None and abs(self._shown - self._final) <= SETTLED
        return None if is_settled else "the meter had not settled"

    def expected(self, hidden: Hidden, measurement: Measurement) -> float:
        return self.indicated(hidden, measurement.setting)

    def require(self, measurements: Sequence[Measurement]) -> None:
        for name in self._acids:
            end = SAMPLE * self.acid(self.hidden, name)[0] / self.titrant(self.hidden)
            added = [dict(one.setting.contents).get("titrant", 0) for one in measurements if one.setting.beaker == name]
            before = max((volume for volume in added if volume < end), default=-math.inf)
            if min((volume for volume in added if volume >= end), default=math.inf) - before > BRACKET + 1e-6:
                raise NotEnough(f"no two readings within {BRACKET} mL lie either side of the end point of {name}")
