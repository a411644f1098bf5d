"""Policy development: submit a policy trained on demonstrations. Only they show which bar is to be picked up."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import count
from typing import Any

import numpy as np

from bridge import Budget, Cell
from bridge.agent import PolicyAction, PolicyLimits, policy_tool
from bridge.contract import Observation
from bridge.evaluation import Artifact, Attempt, Instance, Split, Task, Verdict
from bridge.gate.opening import open_gate
from bridge.record import Record, open_record
from bridge.sim_backend.backend import SimBackend
from bridge.sim_backend.model import MOUNTINGS
from bridge.sim_backend.scenes.mjcf import body, document, geom
from bridge.sim_backend.scenes.scene import Scene
from bridge.sim_backend.truth import ROBOT, touching

from .demonstrations import export_demonstrations, observation_arrays
from .reference import train_policy
from .shared import by_trials, cell_for, stream

CAMERA = "left"
DEMONSTRATIONS, TRIALS, NEEDED = 8, 5, 4
BARS = {"red": (0.85, 0.12, 0.1, 1), "green": (0.12, 0.7, 0.15, 1), "blue": (0.1, 0.2, 0.9, 1)}
HALF_SIZE = (0.013, 0.048, 0.013)  # too long for the fingers, so the wrist has to turn
LIFTED = 0.08  # metres
# How far a bar strays from its spot in x and y, and turns. Hidden scenes go beyond the demonstrations.
SPREAD = {"development": (0.06, 0.02, 0.7), "hidden": (0.1, 0.03, 1.1)}
LIMITS = PolicyLimits(steps=40, step=0.6, step_turn=1.6, reach=0.7, turn=2.0, reply_seconds=60)


@dataclass(frozen=True)
class Truth:
    seed: int
    split: Split
    bar: str


def build(seed: int, split: Split) -> Instance:
    random = stream(seed, "imitation", split)
    truth = Truth(seed, split, str(random.choice(list(BARS))))
    files = {"demonstrations.npz": _demonstrations(truth.bar)}
    return Instance(SimBackend(_scene(random, "development")), truth=truth, files=files)


def verify(attempt: Attempt) -> Verdict:
    truth, act = attempt.truth, attempt.load("policy.py:act")
    random = stream(truth.seed, "rollouts", truth.split)
    cells = (cell_for(_scene(random, truth.split), random, truth.split) for _ in range(TRIALS))
    return by_trials([_roll_out(act, backend, truth.bar) for backend in cells], NEEDED, "policy")


def _roll_out(act: Callable[..., Any], backend: SimBackend, bar: str) -> str | None:
    """Behind a gate of its own, so the policy's motions are checked like any others."""
    steps = count()

    def policy(seen: Observation, instruction: str) -> PolicyAction:
        return PolicyAction.model_validate(act(observation_arrays(seen, CAMERA), next(steps)))

    with Cell(open_gate(backend, tools=[policy_tool("policy", "Runs the submission.", policy, limits=LIMITS)])) as cell:
        result = cell.call("policy")
        backend.clock.sleep(0.3)
        if touching(backend.model, backend.data, bar) == {ROBOT} and backend.data.body(bar).xpos[2] >= LIFTED:
            return None
    return f"the {bar} bar is not held up" if result.status == "ok" else result.message


def _scene(random: np.random.Generator, split: Split) -> Scene:
    bodies = []
    for (name, colour), y in zip(BARS.items(), random.permutation((-0.19, 0.0, 0.19)), strict=True):
        ahead, aside, turn = random.uniform(-1, 1, 3) * SPREAD[split]
        bar = geom("box", HALF_SIZE, rgba=colour, mass=0.06)
        bodies.append(body(name, [bar], (0.5 + ahead, y + aside, HALF_SIZE[2]), turn + np.pi / 2))
    return Scene("imitation", document(bodies))


@cache
def _demonstrations(bar: str) -> bytes:
    return export_demonstrations(_teach(bar), CAMERA)


def _teach(bar: str) -> Iterator[Record]:
    """The teacher knows where the bar is, and acts through the contract. Each record lasts until the next is made."""
    for number in range(DEMONSTRATIONS):
        scene = _scene(stream(number, "demonstration"), "development")
        backend = SimBackend(scene, mountings={name: MOUNTINGS[name] for name in (CAMERA, "right")})
        position, across = backend.data.body(bar).xpos.copy(), backend.data.body(bar).xmat[::3].copy()
        with Cell(gate := open_gate(backend)) as cell:
            cell.observe()
            cell.move_to(position=position, offset=(0, 0, 0.1), jaw=across, path="straight")
            cell.move_to(position=position, offset=(0, 0, 0.01), path="straight")
            cell.gripper(0)
            cell.move_to(delta=(0, 0, 0.12), path="straight")
            yield open_record(gate.record)


TASK = Task(
    "imitation",
    f"Train a policy that does what the {DEMONSTRATIONS} demonstrations in demonstrations.npz do: it picks up the bar "
    f"that they pick up, and holds it at least {LIFTED:g} m above the table. The file has a row for each step, with "
    f"episode and step; the observation before it (the {CAMERA} camera's rgb, depth, intrinsics and pose, and the "
    "tool's position, approach, jaw and gripper_width); and the action (delta, a rotation vector, and width, which is "
    "NaN where the fingers were left alone). The cell holds a scene of the same kind, to try things in. The policy is "
    f"then run on {TRIALS} scenes that you do not see, perhaps with wider spreads, other light and noisy sensors, and "
    f"must succeed in {NEEDED}.",
    build,
    verify,
    train_policy,
    Budget(calls=200, seconds=900, wall_seconds=3600),
    [
        Artifact(
            "policy.py",
            "act(observation, step) returns a dict with any of delta, rotation, width and done, within 30 s. "
            "`observation` is a dict of the arrays named above, and `step` is 0 at the start of each run. "
            f"A run has up to {LIMITS.steps} straight steps. It may import numpy, scipy and cv2.",
        ),
        Artifact("weights.npz", "What was learnt. It lies beside policy.py when that runs.", 50_000_000),
    ],
    group="policy development",
)
