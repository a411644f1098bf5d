"""One module for each experiment."""

from ..experiment import Experiment
from .battery import Battery
from .capacitor import Capacitor
from .dye import Dye
from .grating import Grating
from .incline import Incline
from .lens import Lens
from .pendulum import Pendulum
from .spring import Spring
from .thermistor import Thermistor
from .titration import Titration

_ALL: list[type[Experiment]] = [
    Spring,
    Pendulum,
    Incline,
    Capacitor,
    Battery,
    Lens,
    Grating,
    Thermistor,
    Dye,
    Titration,
]
EXPERIMENTS = {experiment.name: experiment for experiment in _ALL}
