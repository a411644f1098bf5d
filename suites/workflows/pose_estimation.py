"""Perception: submit a program that finds a known part's pose, however it lies, among other objects."""

import contextlib
import itertools
import json
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from bridge import Budget
from bridge.evaluation import Artifact, Attempt, Instance, Split, Task, Verdict
from bridge.gate.context import ToolContext
from bridge.geometry import Array, transform
from bridge.sim_backend.backend import SimBackend
from bridge.sim_backend.scenes.mjcf import body, document, geom
from bridge.sim_backend.scenes.scene import Scene
from bridge.sim_backend.scenes.things import PALETTE, draw_thing
from bridge.sim_backend.truth import is_at_rest, pose_of

from .reference import submit_estimator
from .shared import by_trials, cell_for, stream

TRIALS, NEEDED = 10, 9
TOLERANCE = 0.002  # metres, on average over the corners of the part's boxes
OTHERS = {"development": 1, "hidden": 3}
LOOKALIKES = ("box", "channel", "bracket", "dumbbell", "cylinder")
SPOTS = [(x, y) for x in (0.4, 0.6) for y in (-0.2, 0.0, 0.2)]
_SIGNS = np.array(list(itertools.product((-1, 1), repeat=3)))


@dataclass(frozen=True)
class Truth:
    seed: int
    split: Split
    part: list[dict[str, list[float]]]


def build(seed: int, split: Split) -> Instance:
    random = stream(seed, "part", split)
    part = _draw_part(random)
    backend = _cell(part, random, "development")
    _scatter(backend, random)
    files = {"part.json": part, "pose.json": pose_of(backend.data, "part").tolist()}
    encoded = {name: json.dumps(content).encode() for name, content in files.items()}
    return Instance(backend, truth=Truth(seed, split, part), files=encoded)


def verify(attempt: Attempt) -> Verdict:
    truth, estimate = attempt.truth, attempt.load("estimator.py:estimate")
    random, problems = stream(truth.seed, "trials", truth.split), []
    with contextlib.closing(_cell(truth.part, random, truth.split)) as backend:
        for _ in range(TRIALS):
            _scatter(backend, random)
            images = {name: dict(image) for name, image in ToolContext(backend).observations.sense().images.items()}
            problems.append(_judge(estimate(images, truth.part), pose_of(backend.data, "part"), truth.part))
    return by_trials(problems, NEEDED, "perception")


def _judge(answer: Any, pose: Array, part: list[dict[str, list[float]]]) -> str | None:
    try:
        found = np.array(answer, dtype=float).reshape(4, 4)
    except (TypeError, ValueError, OverflowError):
        return "the estimate is not a 4 x 4 matrix"
    corners = np.vstack([box["centre"] + _SIGNS * box["size"] / 2 for box in part])
    with np.errstate(all="ignore"):
        error = np.linalg.norm(transform(found, corners) - transform(pose, corners), axis=1).mean()
    return None if error <= TOLERANCE else f"the estimate is {1000 * error:.3g} mm off"


def _draw_part(random: np.random.Generator) -> list[dict[str, list[float]]]:
    """A bar with a foot sideways at one end and a shorter post upwards at the other, so no two poses look alike."""
    side, length, foot, post = random.uniform((0.018, 0.065, 0.03, 0.012), (0.025, 0.085, 0.04, 0.02)).round(4)
    end = (length - side) / 2
    boxes = [
        ((0, 0, 0), (length, side, side)),
        ((end, (side + foot) / 2, 0), (side, foot, side)),
        ((-end, 0, (side + post) / 2), (side, side, post)),
    ]
    return [{"centre": np.round(centre, 5).tolist(), "size": np.round(size, 5).tolist()} for centre, size in boxes]


def _cell(part: list[dict[str, list[float]]], random: np.random.Generator, split: Split) -> SimBackend:
    boxes = [geom("box", np.divide(box["size"], 2).tolist(), box["centre"]) for box in part]
    bodies = [body("part", boxes, (*SPOTS[0], 0.02))]
    for index in range(OTHERS[split]):
        thing = draw_thing(random, str(random.choice(LOOKALIKES)))
        bodies.append(thing.mjcf(f"other{index}", np.array([*SPOTS[index + 1], 0]), 0))
    return cell_for(Scene("pose_estimation", document(bodies)), random, split)


def _scatter(backend: SimBackend, random: np.random.Generator) -> None:
    """Repaint everything, stand the other objects anew, and drop the part."""
    model, data = backend.model, backend.data
    names = [name for index in range(model.nbody) if (name := model.body(index).name).startswith(("part", "other"))]
    for name, spot in zip(names, random.permutation(SPOTS), strict=False):
        model.geom_rgba[model.geom_bodyid == model.body(name).id] = PALETTE[random.integers(len(PALETTE))]
        turn, height = Rotation.from_euler("z", random.uniform(-np.pi, np.pi)), 0.0
        if name == "part":
            turn, height = Rotation.from_quat(random.normal(size=4)), 0.07
        data.joint(name).qpos = (*spot + random.uniform(-0.02, 0.02, 2), height, *np.roll(turn.as_quat(), 1))
        data.joint(name).qvel = 0
    calm = 0
    for _ in range(50):
        backend.clock.sleep(0.1)
        if (calm := calm + 1 if is_at_rest(model, data, "part") else 0) == 2:
            return


TASK = Task(
    "pose_estimation",
    "Write a pose estimator for the part in part.json, a list of boxes with `centre` and `size` in the part's frame. "
    "The part lies in the cell, and pose.json holds its pose there, for you to try your method. "
    f"It is then tested on {TRIALS} scenes that you do not see, with the part lying any way up, in any colour, beside "
    "other things, perhaps under other light and with a stereo camera's noise. "
    f"In {NEEDED} of them the boxes' corners must be within {1000 * TOLERANCE:g} mm on average.",
    build,
    verify,
    submit_estimator,
    Budget(calls=100, seconds=600, wall_seconds=3600),
    [
        Artifact(
            "estimator.py",
            "estimate(images, part) returns the 4 x 4 pose of the part in base_link, within 30 s. `images` maps each "
            "camera's name to a dict of the arrays rgb, depth, intrinsics and pose, as observe gives them. `part` is "
            "the content of part.json. It may import numpy, scipy and cv2.",
        )
    ],
    group="perception",
)
