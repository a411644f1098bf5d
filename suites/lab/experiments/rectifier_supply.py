"""How much load each of three filter capacitors can carry, and a supply built to a specification."""

import math
from collections.abc import Sequence
from functools import lru_cache, partial

import numpy as np
from scipy.integrate import odeint
from scipy.optimize import brentq, newton

from bridge.geometry import Array

from ..apparatus import Bench
from ..experiment import Measurement, NotEnough, Quantity
from ..fitting import Values
from ..hidden import Hidden
from ..platforms.circuit import BOARD, METERS, A, Circuit, CircuitExperiment, D, hidden_capacitor
from ..platforms.network import Capacitor, Diode, Element, Resistor

PEAK, HERTZ, WINDING, SATURATION, THERMAL = 12.0, 50.0, 10.0, 1e-8, 0.02569
MIN_MEAN, MAX_RIPPLE, FINAL_LOAD = 9.3, 0.65, "820"
CAPACITORS = ("C1", "C2", "C3")
STEP_ERROR = 0.003  # volts
PHASES = np.linspace(0, 0.5 / HERTZ, 101)


def bridge_of(ideality: float) -> Diode:
    """The two diodes that conduct, as one."""
    return Diode(D, A, SATURATION, 2 * ideality * THERMAL, WINDING, PEAK)


@lru_cache(512)
def waveform(farads: float, ohms: float, ideality: float) -> Array:
    """The output's voltage at `PHASES`, in the periodic steady state."""
    diodes = bridge_of(ideality)

    def slope(volts: Array, time: float) -> float:
        return (diodes.conduct(PEAK * math.sin(2 * math.pi * HERTZ * time) - volts[0])[0] - volts[0] / ohms) / farads

    def from_start(volts: float) -> Array:
        return odeint(slope, volts, PHASES, rtol=1e-9, atol=1e-9, hmax=5e-4)[:, 0]

    return from_start(newton(lambda volts: from_start(volts)[-1] - volts, 9.0, x1=9.4, tol=1e-6, disp=False))


def least_load(farads: float, ideality: float) -> float:
    def margin(log_ohms: float) -> float:
        volts = waveform(farads, math.exp(log_ohms), ideality)
        return min(volts[1:].mean() - MIN_MEAN, MAX_RIPPLE - np.ptp(volts))

    low, high = math.log(100), math.log(1e4)
    return math.exp(high if margin(high) < 0 else low if margin(low) > 0 else brentq(margin, low, high, xtol=1e-7))


class RectifierSupply(CircuitExperiment):
    name, level, dimension = "rectifier_supply", "advanced", "horizon"
    objective = (
        f"A supply is to have a mean of at least {MIN_MEAN} V and a ripple of at most {MAX_RIPPLE} V from peak to "
        f"peak. Find the least load resistance at which each capacitor, alone, meets that. Then build the supply with "
        f"the {FINAL_LOAD} resistor and the smallest capacitor that will do, and log it."
    )
    quantities = {
        **{name: Quantity(f"the least load for {name}", "ohms", 0.01) for name in CAPACITORS},
        "capacitor": Quantity("that of the final supply", choices=CAPACITORS),
        "mean": Quantity("its mean", "V", 0.005),
        "ripple": Quantity("its ripple", "V", 0.01, 0.01),
    }
    facts = (
        f"{BOARD} The supply is a sine of {PEAK:g} V peak at {HERTZ:g} Hz behind {WINDING:g} ohms and a bridge, with "
        f"its + on A and its - on D. Two of its diodes conduct at a time. Each follows Shockley's law, with a "
        f"saturation current of {SATURATION:g} A, kT/e of {THERMAL} V and an ideality between 1.4 and 2. Meters show "
        "the mean. The capacitors are between 80 and 560 microfarads, start discharged, and do not leak."
    )
    evidence = (
        "A reading counts in the steady state, with the supply on, and with a capacitor, a load and all other blocks "
        "from A to D. Cite at least 10 samples of the final supply. Leave the capacitors below 0.5 V."
    )
    SUBSTEPS, SETTLED = 200, 3e-4
    LOGS = "When it is started, it samples the probe 200 times in 20 ms."

    def stock(self, bench: Bench, hidden: Hidden) -> None:
        hidden.draw("ideality", 1.4, 2.0)
        for name, middle in zip(CAPACITORS, hidden.shuffled((100, 240, 470)), strict=True):
            hidden.draw(name, 0.82 * middle, 1.18 * middle)
            self.block("capacitor", name, "pink", partial(hidden_capacitor, name), "It works either way round.")
        self.resistors({"150": 150, "330": 330, "470": 470, "680": 680, "820": 820, "1k": 1e3, "3k3": 3300}, 0.001)

    def fixed(self, hidden: Hidden, level: float) -> list[Element]:
        return [bridge_of(hidden["ideality"])] if level else []

    def drive(self, seconds: float) -> float:
        return self.circuit.level * abs(math.sin(2 * math.pi * HERTZ * seconds))

    def log(self) -> None:
        if not self.logger.samples:
            for count, potentials in enumerate(self.trace, 1):
                delay, volts = count * Bench.STEP / self.SUBSTEPS, self.circuit.across(METERS["logger"], potentials)
                self.logger.record(volts, self.circuit._replace(elapsed=delay), self.fault("logger"), delay=delay)

    def fault(self, instrument: str) -> str | None:
        circuit = self.circuit
        if not (circuit.level and self.steady):
            return "the supply was off, or not yet steady"
        blocks = self.elements(self.hidden, circuit)[1:]
        loads = [one.ohms for one in blocks if isinstance(one, Resistor)]
        if (
            any({one.plus, one.minus} != {A, D} for one in blocks)
            or not circuit.start
            or not 10 < min(loads, default=0) < 1e5
        ):
            return "there must be a capacitor and a load, with every block from A to D and no short"
        return super().fault(instrument)

    def expected(self, hidden: Hidden, measurement: Measurement) -> float:
        circuit: Circuit = measurement.setting
        blocks = self.elements(hidden, circuit)
        farads = sum(one.farads for one in blocks if isinstance(one, Capacitor))
        ohms = 1 / sum(1 / one.ohms for one in blocks if isinstance(one, Resistor))
        volts = waveform(farads, ohms, hidden["ideality"])
        is_sample = measurement.instrument == "logger"
        output = np.interp(circuit.elapsed % PHASES[-1], PHASES, volts) if is_sample else volts[1:].mean()
        return float(circuit.across(METERS[measurement.instrument], np.array([output, 0, 0, 0])))

    def sigma(self, measurement: Measurement) -> float:
        """The board's time steps leave it a little off the exact waveform, which must not bias the fit."""
        return math.hypot(measurement.sigma, STEP_ERROR * (measurement.instrument == "logger"))

    def _final(self, hidden: Hidden) -> str:
        """The ranges are such that the middle one always does, and the smallest never."""
        return sorted(CAPACITORS, key=hidden.__getitem__)[1]

    def results(self, hidden: Hidden) -> Values:
        limits = {name: least_load(hidden[name] * 1e-6, hidden["ideality"]) for name in CAPACITORS}
        volts = waveform(hidden[final := self._final(hidden)] * 1e-6, hidden[FINAL_LOAD], hidden["ideality"])
        return {**limits, "capacitor": final, "mean": float(volts[1:].mean()), "ripple": float(np.ptp(volts))}

    def require(self, measurements: Sequence[Measurement]) -> None:
        final = {f"{self._final(self.hidden)} capacitor", f"{FINAL_LOAD} resistor"}
        logged = (one.setting.wiring for one in measurements if one.instrument == "logger")
        if sum({name for name, _, _ in wiring} - set(METERS.values()) == final for wiring in logged) < 10:
            raise NotEnough("fewer than 10 samples are of the final supply")
