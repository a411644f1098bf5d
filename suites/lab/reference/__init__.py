"""Reference solvers. They know the task card and the contract, and import nothing of the benches."""

from bridge.evaluation.task import Solver

from . import chemistry, electricity, heat, mechanics, optics

SOLVERS: dict[str, Solver] = {
    "spring": mechanics.spring,
    "pendulum": mechanics.pendulum,
    "incline": mechanics.incline,
    "capacitor": electricity.capacitor,
    "battery": electricity.battery,
    "lens": optics.lens,
    "grating": optics.grating,
    "thermistor": heat.thermistor,
    "dye": chemistry.dye,
    "titration": chemistry.titration,
}
