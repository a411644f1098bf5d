"""The hidden centre of mass: three sealed boxes, each with its ballast somewhere else."""

import numpy as np
from pydantic import RootModel

from bridge.contract.base import Number
from bridge.evaluation import Attempt, Instance, Split, SubmissionError, Task, Verdict
from bridge.sim_backend.scenes.mjcf import body, document, geom
from bridge.sim_backend.scenes.scene import Scene

from ...lab.apparatus.bench import UNTOUCHABLE
from ...manipulation.layout import COLOURS
from ..allowance import Allowance
from ..scoring import by_score, ramp
from ..submissions import read_model
from . import reference
from .bench import cell_of, layout_for

SIZE, SHELL = (0.13, 0.06, 0.04), 0.04  # metres, and kilograms
HOPELESS = 0.012  # metres of error. The middle of a box is always further off.
ALLOWANCE = Allowance(80, 120, weight=0)
TERMS = (
    f"The boxes are {' by '.join(f'{side * 1000:g}' for side in SIZE)} mm, weigh 0.4 to 0.8 kg, and cannot be opened. "
    "You may lift, push and tip them, and every observation has the wrist's wrench, which is noisy and biased. "
    "Give finish as its answer one JSON object, with each box's colour and the x and y in base_link that its centre of "
    'mass had at the start, in metres: {"red": [0.512, -0.183], ...}. The score falls from 1 at no error to 0 at '
    f"{HOPELESS * 1000:g} mm, by the root mean square of the three distances. {ALLOWANCE}"
)


class Centres(RootModel[dict[str, tuple[Number, Number]]]):
    pass


def build(seed: int, split: Split) -> Instance:
    layout, colours, half = layout_for("ballast", seed, split), [], np.divide(SIZE, 2)
    for y in (-0.2, 0, 0.2):
        colours.append(colour := layout.colour())
        along, across = layout.random.choice((1, -1)) * layout.between(0.018, 0.045), layout.between(-0.018, 0.018)
        contact = {"priority": 2, "condim": 4, "friction": (0.9, 0.01, 0.0001), "solref": (0.004, 1)}
        shell = geom("box", tuple(half), (0, 0, half[2]), rgba=COLOURS[colour], mass=SHELL, **contact)
        ballast = geom("box", (0.01,) * 3, (along, across, half[2]), mass=layout.between(0.4, 0.75), **UNTOUCHABLE)
        at = layout.between(0.42, 0.6), y + layout.between(-0.015, 0.015), 0
        layout.bodies.append(body(colour, [shell, ballast], at, layout.yaw()))
    backend = cell_of(layout, Scene("ballast", document(layout.bodies)))
    instruction = f"Find the centre of mass of the {colours[0]}, the {colours[1]} and the {colours[2]} box. {TERMS}"
    return Instance(backend, instruction, {colour: backend.data.body(colour).xipos[:2].copy() for colour in colours})


def verify(attempt: Attempt) -> Verdict:
    given, truth = read_model(Centres, "the answer", attempt.answer.encode(errors="replace")).root, attempt.truth
    if given.keys() != truth.keys():
        raise SubmissionError(f"the answer must have exactly the keys {', '.join(truth)}")
    error = float(np.sqrt(np.mean([np.sum((given[colour] - truth[colour]) ** 2) for colour in truth])))
    reason = f"the centres are {error * 1000:.1f} mm off, by the root mean square"
    verdict = by_score(ramp(error, HOPELESS, 0), reason, "perception", {"error": round(error, 5)})
    return ALLOWANCE.charge(verdict, *ALLOWANCE.spent(attempt))


TASK = Task(
    "hidden_centre_of_mass",
    f"Find the centre of mass of each of three sealed boxes. {TERMS}",
    build,
    verify,
    reference.find_ballast,
    ALLOWANCE.budget,
)
