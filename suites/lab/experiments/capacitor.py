"""A capacitance, from a discharge through a resistor."""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np

from ..apparatus import Bench, Display, Holder, Key, Logger, Plug, Switch
from ..apparatus.instruments import Setting
from ..experiment import NotEnough
from ..introductory import DataPoint, Introductory, column

METER, SUPPLY, SHORT = 1e6, 100.0, 10.0  # ohms
STEPS_PER_SAMPLE = 5
FAINTEST, SAFE = 0.1, 0.5  # volts


class Capacitor(Introductory):
    name = "capacitor"
    objective = "Find the capacitance of the capacitor."
    unit, tolerance, hidden = "microfarads", 0.005, (100.0, 470.0)
    facts = (
        "The socket, the supply, the short and the voltmeter are all in parallel with the capacitor. The voltmeter's "
        "resistance is 1 Mohm, and the logger reads through it. The resistors are exact."
    )
    evidence = (
        f"Cite at least 5 logged samples of one discharge through a resistor, all above {FAINTEST} V, over which "
        f"the voltage falls by a quarter or more. Leave the capacitor below {SAFE} V."
    )
    needs, fewest = ("logger",), 5

    def build(self, bench: Bench, random: np.random.Generator) -> None:
        self._emf, self.volts = random.uniform(7, 9.5), 0.0
        self.supply = Switch(bench, "supply", (-0.21, 0.08), "green", f"It charges through {SUPPLY:g} ohms.")
        self.short = Key(bench, "short", (-0.08, 0.08), "yellow", f"It connects {SHORT:g} ohms.", latches=False)
        self.socket = Holder(bench, "socket", (0.04, -0.08), "blue", "It connects the resistor that is pushed into it.")
        for place, kilohms in enumerate((10, 22, 47)):
            Plug(bench, "resistor", f"{kilohms} kohm", kilohms * 1e3, (0.08 * place - 0.22, -0.08), "violet")
        Display(bench, "voltmeter", (0.1, 0.08), "cyan", "V", 2, lambda: self.volts, 0.002)
        self.logger = Logger(bench, (0.18, -0.08), "orange", "V", 3, 0.001, "It samples the voltage 10 times a second.")
        bench.block((0.23, 0.08), (0.05, 0.03, 0.03), "grey")
        bench.label((0.23, 0.08), "CAPACITOR", below=0.032)
        self._steps = self._phase = 0
        self._circuit: tuple[bool, bool, float] = (False, False, math.inf)

    def advance(self, seconds: float) -> None:
        plug = self.socket.plug
        circuit = charging, shorted, ohms = self.supply.on, self.short.on, plug.value if plug else math.inf
        self._phase += circuit != self._circuit
        self._circuit = circuit
        conductance = 1 / METER + 1 / ohms + charging / SUPPLY + shorted / SHORT
        final = charging * self._emf / SUPPLY / conductance
        self.volts = final + (self.volts - final) * math.exp(-seconds * conductance / (self.truth * 1e-6))
        self._steps = 0 if self.logger.started is None else self._steps + 1
        if self._steps % STEPS_PER_SAMPLE == 1:
            self.logger.record(self.volts, self.setting(), self.fault("logger"))

    def is_set_up(self) -> bool:
        return self.volts > 1 and math.isfinite(self._circuit[2])

    def setting(self) -> Setting:
        return (self._phase, self._circuit[2], self.bench.data.time)

    def fault(self, instrument: str) -> str | None:
        charging, shorted, ohms = self._circuit
        if charging or shorted or math.isinf(ohms):
            return "the capacitor was not discharging through a resistor alone"
        return f"the voltage was below {FAINTEST} V" if self.volts < 0.95 * FAINTEST else None

    def derive(self, points: Sequence[DataPoint]) -> float:
        (phase, ohms), count = Counter(point.setting[:2] for point in points).most_common(1)[0]
        points = [point for point in points if point.setting[0] == phase]
        volts = column(points, "logger")
        if count < self.fewest or volts.min() > 0.75 * volts.max():
            raise NotEnough(f"no one discharge has {self.fewest} samples over which the voltage falls by a quarter")
        slope = np.polyfit([point.setting[2] for point in points], np.log(volts), 1, w=volts)[0]
        return -1e6 * (1 / ohms + 1 / METER) / slope

    def unsafe(self) -> str | None:
        return f"the capacitor was left charged to {self.volts:.1f} V" if self.volts > SAFE else None
