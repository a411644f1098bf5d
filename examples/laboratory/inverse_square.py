"""An experiment of your own: armbridge eval examples/laboratory/inverse_square.py:TASK --agent idle"""

from bridge.suites.lab import Experiment, Quantity, lab_task
from bridge.suites.lab.apparatus import Display, Key, Selector

MARKS = (100, 150, 200, 250, 300)  # millimetres from the lamp's housing


def lux(hidden, millimetres):
    return hidden["intensity"] / ((millimetres + hidden["depth"]) / 1000) ** 2 + hidden["daylight"]


class InverseSquare(Experiment):
    name = "inverse_square"
    objective = "Characterise the lamp."
    quantities = {
        "intensity": Quantity("its luminous intensity", "cd", tolerance=0.01),
        "depth": Quantity("how far its filament lies inside its housing", "mm", absolute=1.0),
    }
    facts = "The lamp is a point source. Some daylight reaches the photocell too."
    evidence = "The meter counts while the lamp is on."

    def build(self, bench, hidden):
        hidden.draw("intensity", 2, 8)
        hidden.draw("depth", 10, 40)
        hidden.draw("daylight", 5, 30)
        bench.block((-0.22, 0.04), (0.04, 0.04, 0.05))
        self.lamp = Key(bench, "lamp", (-0.2, -0.1), "orange", "It powers the lamp.")
        does = "Its marks are millimetres from the lamp's housing."
        self.cell = Selector(bench, "photocell", (-0.1, 0.04), "green", does, [str(mark) for mark in MARKS], 0.05)
        Display(bench, "meter", (0.05, -0.1), "cyan", "lx", 2, self.shown, noise=0.02)

    def shown(self):
        if self.setting() is None:
            return None
        return lux(self.hidden, self.setting()) if self.lamp.on else self.hidden["daylight"]

    def setting(self):
        return None if self.cell.mark is None else MARKS[self.cell.mark]

    def is_set_up(self):
        return self.lamp.on

    def fault(self, instrument):
        return None if self.lamp.on else "the lamp was off"

    def expected(self, hidden, measurement):
        return lux(hidden, measurement.setting)


TASK = lab_task(InverseSquare)
