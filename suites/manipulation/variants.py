"""From a task's layout to a cell. Hidden scenes also vary the light, the cameras and the sensors' errors."""

import zlib
from collections.abc import Callable, Mapping
from pathlib import Path

import mujoco
import numpy as np

from bridge.config import CameraCalibration
from bridge.evaluation import Attempt, Instance, Split, Verdict
from bridge.geometry import make_pose, rotation_about, unit
from bridge.sim_backend.backend import SimBackend
from bridge.sim_backend.model import MOUNTINGS
from bridge.sim_backend.physics import StepHook
from bridge.sim_backend.scenes.mjcf import document
from bridge.sim_backend.scenes.scene import Scene

from .layout import Layout, NoRoom, Problem

Draw = Callable[[Layout], Problem]

CAMERA_SHIFT, CAMERA_TURN = 0.04, np.radians(3)  # the most by which a fixed camera is mounted elsewhere
LEAVE_THE_REST = "Leave everything else where it is."


def lay_out(draw: Draw, seed: int, split: Split, scans: Path | None = None) -> tuple[Layout, Problem]:
    random = np.random.default_rng([seed, zlib.crc32(f"{draw.__name__} {split}".encode())])
    while True:
        layout = Layout(random, hidden=split == "hidden", scans=scans)
        try:
            return layout, draw(layout)
        except NoRoom:
            continue


def build(draw: Draw, seed: int, split: Split, scans: Path | None = None) -> Instance:
    layout, problem = lay_out(draw, seed, split, scans)
    scene = Scene(draw.__name__, document(layout.bodies, layout.assets), layout.files)
    if layout.hidden:
        backend = hidden_cell(scene, layout.random, problem.disturbance)
    else:
        backend = SimBackend(scene, seed, "ideal", problem.disturbance)
    return Instance(backend, f"{problem.instruction} {LEAVE_THE_REST}", truth=problem)


def hidden_cell(
    scene: Scene,
    random: np.random.Generator,
    on_step: StepHook | None = None,
    mountings: Mapping[str, CameraCalibration] = MOUNTINGS,
) -> SimBackend:
    """Realistic sensors, cameras mounted a little elsewhere, and other light."""
    noise_seed = int(random.integers(2**31))
    backend = SimBackend(scene, noise_seed, "realistic", on_step, mountings=_remounted(random, mountings))
    _relight(backend.model, random)
    return backend


def verify(attempt: Attempt) -> Verdict:
    return judge(attempt.truth, attempt.backend.model, attempt.backend.data)


def judge(problem: Problem, model: mujoco.MjModel, data: mujoco.MjData) -> Verdict:
    """The score is the share of goals that are met, or zero if a rule is broken."""
    unmet = [reason for goal in problem.goals if (reason := goal(model, data))]
    broken = [reason for rule in problem.rules if (reason := rule(model, data))]
    return Verdict(
        success=not (unmet or broken),
        reason="; ".join(dict.fromkeys(unmet + broken)) or "every goal is met, and nothing else was disturbed",
        score=0.0 if broken else 1 - len(unmet) / len(problem.goals),
    )


def _remounted(random: np.random.Generator, usual: Mapping[str, CameraCalibration]) -> dict[str, CameraCalibration]:
    mountings = dict(usual)
    for name, mounting in usual.items():
        if mounting.mount == "base":
            turn = rotation_about(random.normal(size=3), random.uniform(0, CAMERA_TURN))
            shift = unit(random.normal(size=3)) * random.uniform(0, CAMERA_SHIFT)
            mountings[name] = mounting.model_copy(update={"pose": mounting.pose @ make_pose(turn, shift)})
    return mountings


def _relight(model: mujoco.MjModel, random: np.random.Generator) -> None:
    """Dim or bright, warm or cool, from any side, on a darker or lighter table."""
    warmth = random.uniform(-0.08, 0.08)
    light = random.uniform(0.55, 1.2) * np.array([1 + warmth, 1, 1 - warmth])
    for colour in (model.light_diffuse, model.vis.headlight.diffuse, model.vis.headlight.ambient):
        colour *= light
    for direction in model.light_dir:
        direction[:] = unit((*random.uniform(-0.7, 0.7, 2), -1))
    model.geom("table").rgba[:3] = random.uniform(0.3, 0.8) * random.uniform(0.94, 1.06, 3)
