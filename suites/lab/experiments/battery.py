"""A battery's electromotive force, from its voltage under load."""

from collections.abc import Sequence

import numpy as np

from ..apparatus import Bench, Display, Key, Knob, Switch
from ..apparatus.instruments import Setting
from ..introductory import DataPoint, Introductory, column, require_spread

HIGHEST, LOWEST, SHUNT = 20.0, 4.0, 15.0  # ohms


class Battery(Introductory):
    name = "battery"
    objective = "Find the electromotive force of the battery."
    unit, tolerance, hidden = "V", 0.005, (3.0, 9.0)
    facts = (
        "The battery has an internal resistance. It drives the load through the switch and the ammeter. The "
        "voltmeter is across the load, so it never shows the battery unloaded. Both meters are ideal."
    )
    evidence = "Cite both meters at 3 or more loads, with the switch on and the currents spanning at least 0.05 A."
    needs, fewest = ("voltmeter", "ammeter"), 3

    def build(self, bench: Bench, random: np.random.Generator) -> None:
        self.internal = random.uniform(0.8, 3.0)
        self._spread = random.uniform(0.9, 1.1)
        self.switch = Switch(bench, "circuit", (-0.16, -0.04), "green", "It connects the battery.")
        does = f"It lowers the load from about {HIGHEST:g} to about {LOWEST:g} ohms."
        self.rheostat = Knob(bench, "load", (0.02, -0.04), "yellow", does, marks=("20", "16", "12", "8", "4"))
        does = f"It puts about {SHUNT:g} ohms across the load."
        self.shunt = Key(bench, "shunt", (0.16, -0.04), "orange", does)
        Display(bench, "voltmeter", (-0.05, 0.07), "cyan", "V", 3, lambda: self.current * self.load, 5e-4)
        Display(bench, "ammeter", (0.09, 0.07), "pink", "A", 4, lambda: self.current, 1e-4)
        bench.block((-0.2, 0.08), (0.08, 0.04, 0.035), "grey")
        bench.label((-0.2, 0.08), "BATTERY", below=0.04)

    @property
    def load(self) -> float:
        rheostat = HIGHEST + (LOWEST - HIGHEST) * self.rheostat.share
        return self._spread / (1 / rheostat + self.shunt.on / SHUNT)

    @property
    def current(self) -> float:
        return self.switch.on * self.truth / (self.internal + self.load)

    def is_set_up(self) -> bool:
        return self.switch.on

    def setting(self) -> Setting:
        return (self.rheostat.setting, self.shunt.on)

    def fault(self, instrument: str) -> str | None:
        return None if self.switch.on else "the switch was off"

    def derive(self, points: Sequence[DataPoint]) -> float:
        currents = column(points, "ammeter")
        require_spread(currents, 0.05, "the currents", "A")
        return np.polyfit(currents, column(points, "voltmeter"), 1)[1]
