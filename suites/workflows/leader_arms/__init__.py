"""Family 9: springs, counterweights and a torque trim that make three leader arms weightless."""

import json
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from bridge import Cell
from bridge.evaluation import Artifact, Attempt, Instance, Split, SubmissionError, Task, Verdict
from bridge.evaluation.isolation.submission import Submission
from bridge.geometry import Array
from bridge.sim_backend.backend import SimBackend

from ..arms import CHAINS
from ..family import Family
from ..scoring import by_score, rounded
from ..shared import stream
from ..submissions import CODE_LIMITS, as_numbers, load_code, read_model
from ..workspace import BUDGET, NO_CELL, source_of
from . import leader, reference

SCALE, GRIP = 0.5, 0.04  # a leader's size over its follower's; metres from its flange to its handle
WORKING_RANGES = {
    "panda": ((-1, -0.6, -0.5, -2.5, -0.8, 1.2, -1.5), (1, 0.9, 0.5, -1.0, 0.8, 2.8, 1.5)),
    "ur5e": ((-1, -2.1, 0.8, -2.4, -2.3, -1.5), (1, -0.6, 2.3, -0.8, -0.8, 1.5)),
    "xarm7": ((-1, -0.7, -0.5, 0.5, -0.8, 0.3, -1.5), (1, 0.8, 0.5, 2.0, 0.8, 1.9, 1.5)),
}


def arms() -> dict[str, dict[str, Any]]:
    found = {}
    for name, (lower, upper) in WORKING_RANGES.items():
        origins, flange = CHAINS[name].origins.copy(), CHAINS[name].tip
        origins[:, :3, 3] *= SCALE
        handle = SCALE * flange[:3, 3] + GRIP * flange[:3, 2]
        rounded = {"origins": origins.round(6).tolist(), "handle": handle.round(6).tolist()}
        found[name] = {**rounded, "lower": lower, "upper": upper}
    return found


def public_files() -> dict[str, bytes]:
    return {"leader.py": source_of(leader), "arms.json": json.dumps(arms()).encode()}


def build(seed: int, split: Split) -> Instance:
    return Instance(SimBackend("empty"), truth=(seed, "leader arms", split), files=public_files())


def verify(attempt: Attempt) -> Verdict:
    design = read_model(leader.Design, "design.json", attempt.artifacts["design.json"])
    for name, arm in arms().items():
        try:
            leader.check(arm, getattr(design, name))
        except ValueError as error:
            raise SubmissionError(f"the {name} leader cannot be built: {error}") from error
    trim = load_code(attempt, "trim.py:trim", public_files())
    tried = {
        name: leader.try_arm(arm, getattr(design, name), partial(_ask, trim, name), stream(*attempt.truth, name))
        for name, arm in arms().items()
    }
    reason = "the leaders score " + ", ".join(f"{name} {score:.2f}" for name, (score, _) in tried.items())
    details: dict[str, Any] = {name: rounded(figures) for name, (_, figures) in tried.items()}
    return by_score(float(np.mean([score for score, _ in tried.values()])), reason, "design", details)


def _ask(trim: Submission, name: str, probes: Array, measured: Array, poses: Array) -> Array:
    return as_numbers(trim(name, probes, measured, poses), poses.shape, "the torques")


def solve(cell: Cell, instruction: str) -> None:
    given = json.loads(Path("arms.json").read_text())
    design = {name: reference.design_springs(leader, arm) for name, arm in given.items()}
    Path("design.json").write_text(json.dumps(design))
    Path("trim.py").write_bytes(source_of(reference))


def _bar(test: str) -> str:
    return "credit 0 at {:g} and 1 at {:g}".format(*leader.BARS[test])


INSTRUCTION = f"""Make three leader arms for teleoperation feel weightless: half-size copies of a Panda, a UR5e and \
an xArm7. Their servos give only {leader.MAX_TORQUE:g} N m, and gain friction with the torque that they give, so \
design springs and counterweights that carry most of the weight, and a trim that tells the servos what is left. \
{NO_CELL}

arms.json has the chains and the joints' working ranges. leader.py has the physics, the checks and the tests, and is \
what the judge runs. `python leader.py` scores your two files on practice copies.

Each arm may get 4 springs and 4 counterweights, of {leader.MAX_ADDED_MASS:g} kg in all; a spring's mass grows with \
the energy that it stores. Link 0 is the base. A bracket is {{"link": i, "at": [x, y, z]}}, in that link's frame and \
within {leader.BRACKET_REACH:g} m of its origin. A spring joins two different links, only pulls, and has a stiffness \
up to 400 N/m and a rest_length of 0.01 to 0.5 m. Collisions are not checked.

The judge builds 6 hidden copies of each arm: links up to 15% heavier or lighter, springs up to 7% stiffer or \
softer, 20 to 80 g in the handle. For each it measures the holding torques at {leader.PROBES} poses, with noise of \
{leader.PROBE_NOISE:g} N m, and calls your trim once. It then tests:
- hold: metres that the handle drifts in {leader.SECONDS:g} s when let go; {_bar("hold")}.
- backdrive: the operator's torque over that for the bare arm with no gravity; {_bar("backdrive")}.
- headroom: the share of the servos' torque that holding leaves free, at the 95th percentile of poses; \
{_bar("headroom")}.
- recovery: metres that the handle gets after a push to {leader.PUSH_SPEED:g} m/s; {_bar("recovery")}.
An arm scores its mean credit, which fades to nothing as its least credit falls from 0.4 to 0.1. The score is the \
mean of the three arms. A design that cannot be built scores 0.

{CODE_LIMITS} leader.py and arms.json lie beside it, and it may import leader."""

FAMILY = Family(
    9,
    "gravity compensation",
    "mechanical design",
    [
        Task(
            "leader_arms",
            INSTRUCTION,
            build,
            verify,
            solve,
            BUDGET,
            [
                Artifact(
                    "design.json",
                    'For each of "panda", "ur5e" and "xarm7": {"springs": [{"ends": [bracket, bracket], '
                    '"stiffness": k, "rest_length": l}], "counterweights": [{"link": i, "at": [x, y, z], "mass": m}]}.',
                    50_000,
                ),
                Artifact(
                    "trim.py",
                    "trim(name, probes, measured, poses) gets an arm's name and three arrays: the probes' joint "
                    "angles, the holding torques measured there, and the test's poses. It returns the servos' torques, "
                    "in the shape of poses.",
                ),
            ],
        )
    ],
)
