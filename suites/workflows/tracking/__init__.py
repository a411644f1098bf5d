"""Family 4: a controller with which a quadruped follows a motion, under dynamics that it is not told."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from bridge import Cell
from bridge.evaluation import Artifact, Attempt, Instance, Split, Task, Verdict
from bridge.sim_backend.backend import SimBackend

from ..family import Family
from ..scoring import by_score
from ..shared import stream
from ..submissions import CODE_LIMITS, as_numbers, load_code
from ..workspace import BUDGET, NO_CELL, SEVERITY, WEIGHTS, as_npz, source_of
from . import quadruped, reference
from .motions import MOTIONS, SECONDS, motion_of

RUNS = 8


def public_files(motion: str) -> dict[str, bytes]:
    return {"quadruped.py": source_of(quadruped), "motion.npz": as_npz(motion_of(motion))}


def build(motion: str, seed: int, split: Split) -> Instance:
    random = stream(seed, "tracking", motion, split)
    drawn = [quadruped.draw_conditions(random, SEVERITY[split]) for _ in range(RUNS)]
    return Instance(SimBackend("empty"), truth=drawn, files=public_files(motion))


def verify(motion: str, attempt: Attempt) -> Verdict:
    controller, wanted = load_code(attempt, "controller.py:act", public_files(motion)), motion_of(motion)

    def act(observation: dict[str, Any]) -> Any:
        return as_numbers(controller(observation), 12, "the joints' targets")

    runs = [quadruped.run(act, wanted, conditions) for conditions in attempt.truth]
    scores, whole = [quadruped.score(run, wanted) for run in runs], sum(len(run) == len(wanted["qpos"]) for run in runs)
    reason = f"{whole} of {len(runs)} runs reached the motion's end; they score {min(scores):.2f} to {max(scores):.2f}"
    return by_score(float(np.mean(scores)), reason, "policy", {"runs": [round(score, 4) for score in scores]})


def solve(cell: Cell, instruction: str) -> None:
    Path("controller.py").write_bytes(source_of(reference))
    Path(WEIGHTS.name).touch()


def _instruction(what: str) -> str:
    kernels = ", ".join(f"{1000 * width:g}" for width in quadruped.KERNELS)
    return f"""Write or train a controller with which a quadruped follows a motion of {SECONDS} s: {what}. {NO_CELL}

quadruped.py has the robot, its kinematics, the runs and the score, and is what the judge runs. `python \
quadruped.py` scores controller.py in practice conditions. motion.npz has a row for each frame, at 50 Hz: `qpos` \
(the trunk's position, its quaternion w x y z, and 12 joint angles), `feet` (4 x 3, in the world) and `contacts` \
(4). The motion is drawn kinematically, and need not be dynamically exact. Legs are front left, front right, rear \
left, rear right, each with abduction, hip and knee. SI units.

At each frame act gets a dict with noisy arrays: the trunk's `position`, `orientation` (w x y z), `velocity` (in the \
world) and `spin` (in its own frame), `joints` and `joint_speeds`; and the number `frame`, which is 0 when a run \
begins, at rest in the motion's first pose. It returns 12 target angles for the joints' servos \
({quadruped.STIFFNESS:g} N m/rad, {quadruped.DAMPING:g} N m s/rad, at most {quadruped.MAX_TORQUE:g} N m).

The judge makes {RUNS} runs with hidden dynamics: friction 0.5 to 1.1, an off-centre payload of up to 3 kg, servos \
up to 20% stronger or weaker, commands up to 20 ms late, and three pushes of 0.1 s with up to 40 N along each of x \
and y. Practice has half of that spread.

A frame earns the mean of exp(-(e / w)^2) for w = {kernels} mm, where e is the mean distance of the four hips and \
four feet from the motion's, in the world. A run ends if the trunk is {quadruped.LOST:g} m off or tilts by 60 \
degrees, and its later frames earn nothing. A run's mean is scaled so that holding any one pose gives 0, and the \
motion itself 1. The score is the runs' mean.

{CODE_LIMITS} quadruped.py and motion.npz lie beside it, and it may import quadruped."""


CONTROLLER = Artifact("controller.py", "act(observation) returns the 12 targets.")
FAMILY = Family(
    4,
    "motion tracking",
    "policy development",
    [
        Task(
            f"track_{name}",
            _instruction(what),
            partial(build, name),
            partial(verify, name),
            solve,
            BUDGET,
            [CONTROLLER, WEIGHTS],
        )
        for name, (_, what) in MOTIONS.items()
    ],
)
