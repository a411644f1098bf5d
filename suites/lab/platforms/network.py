"""Nodal analysis of a small circuit. Nodes are numbered from 0, and the last is ground. SI units."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import wrightomega

from bridge.geometry import Array

NODES = 4
LEAK = 1e-10  # siemens from each node to ground, so that a floating one has a potential
INSTANT = 1e-6  # seconds: a step in which no capacitor's voltage changes unless it is shorted


class Resistor(NamedTuple):
    plus: int
    minus: int
    ohms: float


class Capacitor(NamedTuple):
    plus: int
    minus: int
    farads: float
    name: str


class Source(NamedTuple):
    """An electromotive force behind a resistance, which gives at most `limit` amperes."""

    plus: int
    minus: int
    volts: float
    ohms: float
    limit: float


class Diode(NamedTuple):
    """Shockley's law in series with a resistance, and with `peak` volts times the network's `drive`."""

    plus: int
    minus: int
    saturation: float
    thermal: float  # volts: the ideality times kT/e
    ohms: float
    peak: float

    def conduct(self, volts: float) -> tuple[float, float]:
        """The current at a voltage across diode and resistance, and its slope."""
        drop = self.saturation * self.ohms
        omega = float(wrightomega(math.log(drop / self.thermal) + (volts + drop) / self.thermal))
        return self.thermal / self.ohms * omega - self.saturation, omega / (1 + omega) / self.ohms


Element = Resistor | Capacitor | Source | Diode


class Network:
    def __init__(self, elements: Sequence[Element]) -> None:
        self.capacitors = [one for one in elements if isinstance(one, Capacitor)]
        self.limited = False  # a source was at its limit in the last solution
        self._across = np.reshape([_incidence(one) for one in self.capacitors], (-1, NODES - 1))
        self._farads = np.array([one.farads for one in self.capacitors])
        self._capacitance = self._across.T * self._farads @ self._across
        self._conductance = LEAK * np.eye(NODES - 1)
        for one in elements:
            if isinstance(one, Resistor):
                self._conductance += np.outer(_incidence(one), _incidence(one)) / one.ohms
        self._sources = [(one, _incidence(one)) for one in elements if isinstance(one, Source)]
        self._diodes = [(one, way := _incidence(one), np.outer(way, way)) for one in elements if isinstance(one, Diode)]
        self._guess = np.zeros(NODES - 1)

    def charges(self, potentials: Array) -> Array:
        """The capacitors' voltages."""
        return self._across @ potentials[:-1]

    def solve(self, charges: Array, seconds: float, drive: float = 0.0) -> Array:
        """The potentials after one backward Euler step from the capacitors' voltages. An endless step gives DC."""
        matrix = self._conductance + self._capacitance / seconds
        currents = (self._farads * charges / seconds) @ self._across
        self.limited = False
        for source, way in self._sources:  # there is one at most
            free = self._newton(
                matrix + np.outer(way, way) / source.ohms, currents + way * source.volts / source.ohms, drive
            )
            self.limited = (source.volts - free[:-1] @ way) / source.ohms > source.limit
            return self._newton(matrix, currents + way * source.limit, drive) if self.limited else free
        return self._newton(matrix, currents, drive)

    def _newton(self, linear: Array, given: Array, drive: float) -> Array:
        potentials = self._guess
        for _ in range(100):
            matrix, currents = linear, given
            for diode, way, stamp in self._diodes:
                volts = float(way @ potentials)
                amperes, slope = diode.conduct(volts + diode.peak * drive)
                matrix, currents = matrix + slope * stamp, currents - (amperes - slope * volts) * way
            before, potentials = potentials, np.linalg.solve(matrix, currents)
            if not self._diodes or math.dist(before.tolist(), potentials.tolist()) < 1e-4:
                break
        self._guess = potentials
        return np.append(potentials, 0.0)


def _incidence(element: Element) -> Array:
    return (np.eye(NODES)[element.plus] - np.eye(NODES)[element.minus])[:-1]
