"""The reference for leader arms, which is submitted as trim.py. It also designs the springs."""

import importlib
import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy.optimize import least_squares

from bridge.geometry import Array
from bridge.robots.chain import Chain

# The links that each spring joins, by the number of joints. Only link 1 stays upright, so most begin there.
SPANS = {6: ((1, 2), (1, 3), (2, 3), (2, 4)), 7: ((1, 2), (1, 4), (3, 4), (3, 6))}
REST_LENGTH = 0.01


def trim(name: str, probes: Array, measured: Array, poses: Array) -> Array:
    """Holding torques are linear in masses and stiffnesses, so those are fitted, with their tolerances as a prior."""
    leader = importlib.import_module("leader")
    arm = json.loads(Path("arms.json").read_text())[name]
    hardware = getattr(leader.Design.model_validate_json(Path("design.json").read_bytes()), name)
    drawn, weights, both = leader.Copy(), leader.spring_masses(arm, hardware), np.vstack([probes, poses])
    copies = [drawn, replace(drawn, payload=drawn.payload + 0.017)]
    copies += [replace(drawn, masses=1 + 0.087 * one) for one in np.eye(7)]
    copies += [replace(drawn, springs=1 + 0.04 * one) for one in np.eye(4)[: len(weights)]]
    nominal, *varied = (leader.Leader(arm, hardware, copy, weights).holding_torques(both) for copy in copies)
    effects, count = np.array(varied) - nominal, len(probes)
    seen = effects[:, :count].reshape(len(effects), -1)
    prior = leader.PROBE_NOISE**2 * np.eye(len(seen))
    found = np.linalg.solve(seen @ seen.T + prior, seen @ (measured - nominal[:count]).ravel())
    return (nominal + np.tensordot(found, effects, 1))[count:]


def design_springs(leader: Any, arm: dict[str, Any]) -> dict[str, Any]:
    """Least squares on the holding torque of the drawn arm."""
    random, spans = np.random.default_rng(0), np.array(SPANS[len(arm["origins"])])
    poses = leader.draw_poses(arm, random, 80)
    needed = leader.Leader(arm, leader.Hardware(), leader.Copy()).holding_torques(poses)
    frames = Chain(np.array(arm["origins"]), np.eye(4)).links(poses)
    spanned = (spans[:, :1] <= np.arange(poses.shape[1])) & (np.arange(poses.shape[1]) < spans[:, 1:])

    def unpack(values: Array) -> tuple[Array, Array]:
        rows = values.reshape(len(spans), 7)
        ends = rows[:, :6].reshape(-1, 2, 3)
        inside = ends / np.sqrt(1 + (ends**2).sum(axis=-1, keepdims=True))
        return leader.BRACKET_REACH * inside, 400 / (1 + np.exp(-np.clip(rows[:, 6], -12, 12)))

    def left_over(values: Array) -> Array:
        ends, stiffness = unpack(values)
        links = frames[:, spans - 1]
        points = np.einsum("psekl,sel->psek", links[..., :3, :3], ends) + links[..., :3, 3]
        length = np.linalg.norm(along := points[:, :, 0] - points[:, :, 1], axis=-1)
        pull = (stiffness * np.maximum(length - REST_LENGTH, 0) / length)[..., None] * along
        moments = np.cross(points[:, :, None, 1] - frames[:, None, :, :3, 3], pull[:, :, None])
        given = np.einsum("psjk,pjk,sj->pj", moments, frames[..., :3, 2], spanned)
        return np.r_[(needed - given).ravel(), 0.002 * values, 0.1 * np.linalg.norm(pull, axis=-1).mean(axis=0) / 10]

    starts = random.normal((0,) * 6 + (-2,), 0.7, (3, len(spans), 7)).reshape(3, -1)
    best = min((least_squares(left_over, start, max_nfev=40) for start in starts), key=lambda fit: fit.cost)
    springs = [
        {
            "ends": [{"link": int(link), "at": at.tolist()} for link, at in zip(span, ends, strict=True)],
            "stiffness": float(stiffness),
            "rest_length": REST_LENGTH,
        }
        for span, ends, stiffness in zip(spans, *unpack(best.x), strict=True)
    ]
    return {"springs": springs}
