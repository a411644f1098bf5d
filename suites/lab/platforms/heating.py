"""A block with a thermostat, and a loose probe for its well."""

import math

from ..apparatus import Apparatus, Bench, Holder, Key, Knob, Plug
from ..apparatus.artwork import Point

KELVIN, COOLEST = 273.15, 20.0
HEATING = 12.0  # kelvin a second at full power
THERMOSTAT, STILL_AIR, FANNED, IN_WELL, IN_AIR = 0.8, 150.0, 10.0, 1.1, 20.0  # time constants in seconds
SETTLED = 0.03  # kelvin


def relaxed(value: float, towards: float, time_constant: float) -> float:
    """After one of the bench's steps."""
    return towards + (value - towards) * math.exp(-Bench.STEP / time_constant)


class HeatedWell(Apparatus):
    """Its controls stand in a row at the front left. Temperatures are in deg C."""

    def __init__(self, bench: Bench, name: str, at: Point, probe: str, room: float, hottest: float) -> None:
        """`name` is what is heated, and `probe` says what the probe is."""
        super().__init__(bench, name, "")
        self.room = self.celsius = self.probed = room
        self._hottest = hottest
        self.heater = Key(bench, "heater", (-0.18, -0.1), "orange", f"It powers the {name}'s heater.")
        does = f"It sets the temperature that the heater keeps, from about {COOLEST:g} to {hottest:g} deg C."
        self.knob = Knob(bench, "thermostat", (-0.07, -0.1), "green", does, 160, (f"{COOLEST:g}", f"{hottest:g}"))
        self.fan = Key(bench, "fan", (0.04, -0.1), "yellow", f"It cools the {name}.")
        self.well = Holder(bench, "well", at, "yellow", f"A probe in it takes on the {name}'s temperature, with a lag.")
        self.probe = Plug(bench, "probe", "T", 0, (-0.28, -0.1), "pink", probe)

    def update(self) -> None:
        loss = (self.celsius - self.room) / (FANNED if self.fan.on else STILL_AIR)
        wanted = (COOLEST + (self._hottest - COOLEST) * self.knob.share - self.celsius) / THERMOSTAT + loss
        self.celsius += Bench.STEP * (self.heater.on * min(max(wanted, 0.0), HEATING) - loss)
        inside = self.probe.holder is self.well
        self.probed = relaxed(self.probed, *((self.celsius, IN_WELL) if inside else (self.room, IN_AIR)))

    @property
    def is_hot(self) -> bool:
        return self.probed > self.room + 2

    def lag(self) -> str | None:
        """Why the probe does not tell the temperature."""
        lag = abs(self.celsius - self.probed)
        return f"the probe was {lag:.2f} K from the {self.name}'s temperature" if lag > SETTLED else None
