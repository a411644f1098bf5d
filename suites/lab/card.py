"""The task card: objective, apparatus and rules. It gives no method, and is the same for every instance."""

import json

from bridge.gate.budget import Budget

from .apparatus import Apparatus, Bench, Instrument
from .experiment import Quantity, Study
from .introductory import Introductory

CARD = """\
Objective: {objective}

{facts}

Left and right are as the wrist camera sees the bench from where the arm starts: right is -y. Labels and \
scales are upright from there. Bring that camera close to read a scale.{plan}

Controls and parts:
{apparatus}

Instruments, by the names to cite them with:
{instruments}

Rules:
- {evidence}
- Every reading that you cite must be from this run, in view of a camera or in a fetched logger record, and as \
the instrument showed it. Cite none twice. Your answer must follow from them, within the tolerance.
- Leave the bench as you found it: everything off, each knob and slider where it started, each part in its \
place, and nothing in the gripper.{kept}{budget}
- End by calling finish with JSON as the answer, such as \
{{{result}, "readings": [{{"id": "obs-7", "instrument": "{example}", "value": 4.56}}]}}. \
id is that of the observation or of the read_log result. A logger's sample also needs its "time".\
"""
PLAN = (
    " The place given for each piece is the middle of its top, or of its rim, in metres in base_link. The bench as a "
    f"whole lies up to {Bench.SCATTER * 1000:g} mm from those places in x and in y."
)
# Enough for an agent at T0, which needs many calls for what one skill does.
BUDGET = Budget(calls=1000, seconds=1800, wall_seconds=3600)
LIMITS = (
    f"\n- Unless you are told otherwise, you have {BUDGET.calls} calls and {BUDGET.seconds:g} s on the bench's clock, "
    "restoring included. Each observation gives the time. An answer may have 20,000 characters."
)
DETERMINE = "The cited readings must determine each quantity: their standard error must be within its tolerance. "


def task_card(experiment: Study) -> str:
    pieces = [piece for piece in experiment.bench.pieces if piece.description]
    kept = [piece.name for piece in pieces if piece.stays]
    words = {"objective": "", "plan": "", "budget": "", "evidence": experiment.evidence, "result": '"value": 1.23'}
    if isinstance(experiment, Introductory):
        words["objective"] = (
            f"{experiment.objective} Unit: {experiment.unit}. Tolerance: {experiment.tolerance * 100:g}%."
        )
    else:
        asked = experiment.quantities
        example = {name: quantity.choices[0] if quantity.choices else 1.23 for name, quantity in asked.items()}
        words = {
            "objective": "\n".join(
                [experiment.objective, *(f"- {name}: {_asked(one)}" for name, one in asked.items())]
            ),
            "plan": PLAN,
            "budget": LIMITS,
            "evidence": (DETERMINE * bool(asked) + experiment.evidence).strip(),
            "result": f'"values": {json.dumps(example)}',
        }
    return CARD.format(
        **words,
        facts=experiment.facts,
        apparatus=_listed([piece for piece in pieces if not isinstance(piece, Instrument)], bool(words["plan"])),
        instruments=_listed([piece for piece in pieces if isinstance(piece, Instrument)], bool(words["plan"])),
        kept=f" These are excepted, and stay where you put them: {', '.join(kept)}." * bool(kept),
        example=min(experiment.citable, key=lambda name: name == "logger"),
    )


def _asked(quantity: Quantity) -> str:
    if quantity.choices:
        return f"{quantity.meaning}; one of {', '.join(quantity.choices)}."
    limits = [f"{quantity.tolerance * 100:g}%"] * bool(quantity.tolerance)
    limits += [f"{quantity.absolute:g} {quantity.unit}".strip()] * bool(quantity.absolute)
    return f"{quantity.meaning}{f', in {quantity.unit}' * bool(quantity.unit)}, within {' or '.join(limits)}."


def _listed(pieces: list[Apparatus], with_places: bool) -> str:
    def place(piece: Apparatus) -> str:
        if not with_places or piece.top is None:
            return ""
        return f" at ({', '.join(f'{round(part, 4) + 0.0:g}' for part in Bench.nominal(piece.top))})"

    return "\n".join(f"- {piece.name}{place(piece)}: {piece.description}" for piece in pieces)
