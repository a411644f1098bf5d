"""The task card: objective, apparatus and rules. It gives no method, and is the same for every instance."""

from .apparatus import Apparatus, Instrument
from .experiment import Experiment

CARD = """\
Objective: {objective} Unit: {unit}. Tolerance: {tolerance:g}%.

{facts}

Left and right are as the wrist camera sees the bench from where the arm starts: right is -y. Labels and \
scales are upright from there. Bring that camera close to read a scale.

Controls and parts:
{apparatus}

Instruments, by the names to cite them with:
{instruments}

Rules:
- {evidence}
- Every reading that you cite must be from this run, in view of a camera or in a fetched logger record, and as \
the instrument showed it. Cite none twice. Your answer must follow from them, within the tolerance.
- Leave the bench as you found it: everything off, each knob and slider where it started, each part in its \
place, and nothing in the gripper.
- End by calling finish with JSON as the answer, such as \
{{"value": 1.23, "readings": [{{"id": "obs-7", "instrument": "{example}", "value": 4.56}}]}}. \
id is that of the observation or of the read_log result. A logger's sample also needs its "time".\
"""


def task_card(experiment: Experiment) -> str:
    pieces = [piece for piece in experiment.bench.pieces if piece.description]
    return CARD.format(
        objective=experiment.objective,
        unit=experiment.unit,
        tolerance=experiment.tolerance * 100,
        facts=experiment.facts,
        apparatus=_listed([piece for piece in pieces if not isinstance(piece, Instrument)]),
        instruments=_listed([piece for piece in pieces if isinstance(piece, Instrument)]),
        evidence=experiment.evidence,
        example=experiment.needs[0],
    )


def _listed(pieces: list[Apparatus]) -> str:
    return "\n".join(f"- {piece.name}: {piece.description}" for piece in pieces)
