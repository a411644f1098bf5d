"""A board on which any circuit of four nodes can be built from two-pin blocks."""

import math
from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache, partial
from typing import ClassVar, NamedTuple

import numpy as np

from bridge.geometry import Array
from bridge.sim_backend.scenes.mjcf import geom

from ..apparatus import Bench, Display, Holder, Key, Logger, Plug
from ..apparatus.bench import UNTOUCHABLE, rgba
from ..experiment import Experiment, Measurement
from ..hidden import Hidden
from .network import INSTANT, Capacitor, Diode, Element, Network, Resistor, Source

A, B, C, D = range(4)
SOCKETS = ("AB1", "AC1", "BC1", "BD1", "AD1", "AB2", "AC2", "BC2", "BD2", "AD2", "CD1", "CD2", "CD3", "BD3", "AD3")
PITCH = 0.06
VOLTMETER, PROBE, AMMETER, WIRE = 1e7, 1e6, 1.0, 0.01  # ohms
FUSE, LIMIT = 1.5, 0.1  # amperes
SAFE = 0.5  # volts
METERS = {"V1": "V1 voltmeter", "V2": "V2 voltmeter", "ammeter": "mA ammeter", "logger": "LOG probe"}
BOARD = (
    "The board has four nodes, A to D. A socket is named for the two that it joins: its left contact is on the first, "
    "and its right on the second. A block has a pin at each end of the print on its top, and connects when those "
    "point left and right within 45 degrees. A red mark shows its + pin, where it has one. Meters read at their "
    f"displays. The voltmeters are 10 Mohm and the probe 1 Mohm. The ammeter is {AMMETER:g} ohm, and its fuse blows "
    f"for good at {FUSE} A."
)
SUPPLY = f"The supply has its + on A and its - on D, and is disconnected while off. It gives at most {LIMIT} A."

Law = Callable[[int, int, Hidden], Element]  # from the nodes of a block's + and - pins
Wiring = tuple[tuple[str, int, int], ...]


class Circuit(NamedTuple):
    wiring: Wiring  # each connected block's name, with the nodes of its + and - pins
    level: float  # the share of the source's full voltage; 0 while it is off
    phase: int = 0  # changes of those so far
    elapsed: float = 0.0  # seconds since the last
    start: tuple[float, ...] = ()  # the capacitors' voltages then
    fresh: bool = True  # the source had never been on, so they were 0

    def across(self, block: str, potentials: Array) -> float:
        return next((potentials[plus] - potentials[minus] for name, plus, minus in self.wiring if name == block), 0.0)

    def has(self, block: str) -> bool:
        return any(name == block for name, _, _ in self.wiring)


class CircuitExperiment(Experiment):
    """Subclasses add blocks in `stock`, and give what is wired in for good in `fixed`."""

    SUBSTEPS: ClassVar[int] = 2
    SETTLED: ClassVar[float] = 1e-8  # volts in a step, below which the circuit is left alone
    LOGS: ClassVar[str] = "It samples the probe 10 times a second, and at once when the circuit changes."
    SOURCE: ClassVar[str] = "supply"

    def build(self, bench: Bench, hidden: Hidden) -> None:
        self._laws: dict[str, Law] = {}
        self._blocks: list[Plug] = []
        self._sockets: dict[Holder | None, tuple[int, int]] = {}
        for place, name in enumerate(SOCKETS):
            at = (PITCH * (place % 5) - 0.3, 0.16 - PITCH * (place // 5))
            socket = Holder(bench, name, at, "yellow", f"A socket from {name[0]} to {name[1]}.")
            self._sockets[socket] = "ABCD".index(name[0]), "ABCD".index(name[1])
        self.power = Key(bench, self.SOURCE, (0.05, 0.03), "orange", f"It connects the {self.SOURCE}.")
        self.logger = Logger(bench, (0.14, 0.03), "orange", "V", 4, 3e-4, self.LOGS)
        for name, unit, at in (("V1", "V", (0.06, 0.17)), ("V2", "V", (0.19, 0.17)), ("ammeter", "mA", (0.06, 0.1))):
            Display(bench, name, at, "cyan", unit, 4, partial(self._shown, name), 2e-4, autorange=True)
        for name, ohms in zip(METERS.values(), (VOLTMETER, VOLTMETER, AMMETER, PROBE), strict=True):
            label, kind = name.split()
            self.block(kind, label, "blue", partial(_fixed_resistor, ohms), polarised=True)
        self.stock(bench, hidden)
        for label in ("W1", "W2"):
            self.block("wire", label, "green", partial(_fixed_resistor, WIRE))
        self.blown, self.circuit = False, Circuit((), 0.0)
        self.trace = np.zeros((1, 4))  # the potentials through the last step
        self.volts: dict[str, float] = {}  # of each capacitor, on the board or not
        self._rewire(self.circuit)

    @abstractmethod
    def stock(self, bench: Bench, hidden: Hidden) -> None:
        """Draw the hidden parameters, and add this experiment's own blocks."""

    def fixed(self, hidden: Hidden, level: float) -> list[Element]:
        return [Source(A, D, level * hidden["supply"], 0.01, LIMIT)] if level else []

    def level_now(self) -> float:
        return float(self.power.on)

    def drive(self, seconds: float) -> float:
        """Of an alternating source, this long into a step."""
        return 0.0

    def block(self, kind: str, label: str, colour: str, law: Law, does: str = "", polarised: bool = False) -> None:
        """Put a block into the tray. One that is polarised lies there either way round."""
        place, top = len(self._blocks), Plug.HEIGHT + 0.0002
        mark = geom("box", (0.0016, 0.004, 0.0001), (-0.0096, 0, top), rgba=rgba("red"), mass=0, **UNTOUCHABLE)
        yaw = self.hidden.shuffled((0.0, math.pi))[0] if polarised else 0.0
        at = (PITCH * (place % 8) - 0.24, -0.06 - 0.07 * (place // 8))
        plug = Plug(self.bench, kind, label, 0, at, colour, does, print_on_top=True, extras=[mark] * polarised, yaw=yaw)
        self._blocks.append(plug)
        self._laws[plug.name] = law

    def resistors(self, values: Mapping[str, float], tolerance: float) -> None:
        """Ohms by label, each within a fraction of that."""
        for label, ohms in values.items():
            self.hidden.draw(label, ohms * (1 - tolerance), ohms * (1 + tolerance))
            does = f"{ohms:g} ohms, within {tolerance * 100:g}%."
            self.block("resistor", label, "violet", partial(hidden_resistor, label), does)

    def elements(self, hidden: Hidden, circuit: Circuit) -> tuple[Element, ...]:
        blocks = (self._laws[name](plus, minus, hidden) for name, plus, minus in circuit.wiring)
        return (*self.fixed(hidden, circuit.level), *blocks)

    def conducting(self, circuit: Circuit) -> list[str]:
        """The blocks that are diodes, and truly pass more than 0.1 mA."""
        elements = self.elements(self.hidden, circuit)
        blocks = zip(circuit.wiring[::-1], elements[::-1], strict=False)
        diodes = [(name, one) for (name, _, _), one in blocks if isinstance(one, Diode)]
        return [name for name, one in diodes if one.conduct(circuit.across(name, _steady(elements)))[0] > 1e-4]

    def advance(self, seconds: float) -> None:
        if not self.steady:
            self._integrate(seconds)
        self.circuit = self.circuit._replace(elapsed=self.circuit.elapsed + seconds)
        self.blown = self.blown or abs(self.circuit.across(METERS["ammeter"], self.potentials)) / AMMETER > FUSE
        if (now := Circuit(self._wiring(), self.level_now()))[:2] != self.circuit[:2]:
            fresh = self.circuit.fresh and not self.circuit.level
            self._rewire(now._replace(phase=self.circuit.phase + 1, fresh=fresh))
        if self.logger.started is not None:
            self.log()

    def log(self) -> None:
        if round(self.circuit.elapsed / Bench.STEP) % 5 == 0:
            self.logger.record(
                self.circuit.across(METERS["logger"], self.potentials), self.circuit, self.fault("logger")
            )

    def _wiring(self) -> Wiring:
        found = []
        for block in self._blocks:
            nodes = self._sockets.get(block.holder)
            if nodes is not None and not (self.blown and block.name == METERS["ammeter"]):
                facing = block.rotation[0, 0]
                if abs(facing) > math.sqrt(0.5):
                    found.append((block.name, *(nodes if facing > 0 else nodes[::-1])))
        return tuple(found)

    def _rewire(self, circuit: Circuit) -> None:
        self.network = Network(self.elements(self.hidden, circuit))
        charges = np.array([self.volts.get(one.name, 0.0) for one in self.network.capacitors])
        self.circuit, self.potentials = circuit._replace(start=tuple(charges)), self.network.solve(charges, INSTANT)
        self._history, self.steady = [charges], False

    def _integrate(self, seconds: float) -> None:
        """By the second-order backward difference formula, which does not ring after a short."""
        substeps = self.SUBSTEPS if self.circuit.level else 2
        network, step, first, trace = self.network, seconds / substeps, self._history[-1], []
        for count in range(1, substeps + 1):
            *earlier, last = self._history
            charges, length = ((4 * last - earlier[0]) / 3, 2 * step / 3) if earlier else (last, step)
            trace.append(network.solve(charges, length, self.drive(count * step)))
            self._history = [last, network.charges(trace[-1])]
        self.trace, self.potentials = np.array(trace), trace[-1]
        self.volts |= {one.name: volts for one, volts in zip(network.capacitors, self._history[-1], strict=True)}
        self.steady = bool(
            np.abs(self._history[-1] - first).max(initial=0) < (self.SETTLED if self.circuit.level else 1e-8)
        )
        if self.drive(step):
            self.potentials = self.trace.mean(0)

    def _shown(self, meter: str) -> float:
        return indicated(meter, self.circuit, self.potentials)

    def is_set_up(self) -> bool:
        return self.power.on and any(abs(self._shown(meter)) > 0.05 for meter in METERS)

    def setting(self) -> Circuit:
        return self.circuit

    def fault(self, instrument: str) -> str | None:
        if not self.circuit.has(METERS[instrument]):
            return f"the {METERS[instrument]} was not connected"
        return "the supply was at its current limit" if self.network.limited else None

    def expected(self, hidden: Hidden, measurement: Measurement) -> float:
        """For a circuit with one capacitor at most, which relaxes exponentially."""
        circuit: Circuit = measurement.setting
        elements = self.elements(hidden, circuit)
        potentials = _steady(elements)
        if any(isinstance(one, Capacitor) for one in elements):
            start = 0.0 if circuit.fresh else hidden.unknown(circuit.phase, (*circuit.start, 0.0)[0], 10)
            final, per_volt, rate = _relaxation(elements)
            potentials = potentials + per_volt * (start - final) * math.exp(-rate * circuit.elapsed)
        return indicated(measurement.instrument, circuit, potentials)

    def unsafe(self) -> str | None:
        if self.blown:
            return "the ammeter's fuse was blown"
        highest = max(map(abs, self.volts.values()), default=0.0)
        return f"a capacitor was left charged to {highest:.1f} V" if highest > SAFE else None


def indicated(meter: str, circuit: Circuit, potentials: Array) -> float:
    return float(circuit.across(METERS[meter], potentials)) * (1000 / AMMETER if meter == "ammeter" else 1)


def _fixed_resistor(ohms: float, plus: int, minus: int, hidden: Hidden) -> Element:
    return Resistor(plus, minus, ohms)


def hidden_resistor(name: str, plus: int, minus: int, hidden: Hidden) -> Element:
    return Resistor(plus, minus, hidden[name])


def hidden_capacitor(name: str, plus: int, minus: int, hidden: Hidden) -> Element:
    """Its parameter is in microfarads."""
    return Capacitor(plus, minus, hidden[name] * 1e-6, name)


@lru_cache(256)
def _steady(elements: Sequence[Element]) -> Array:
    network = Network(elements)
    return network.solve(np.zeros(len(network.capacitors)), math.inf)


@lru_cache(256)
def _relaxation(elements: Sequence[Element]) -> tuple[float, Array, float]:
    """The capacitor's final voltage, what a volt more on it adds to each node, and one over its time constant."""
    network, steady = Network(elements), _steady(elements)
    final = network.charges(steady)
    change = network.solve(final + 1, 1.0) - steady
    left = max(float(network.charges(change)[0]), 1e-9)
    return float(final[0]), change / left, 1 / left - 1
