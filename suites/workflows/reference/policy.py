"""Behaviour cloning with object-centred features. It is submitted as it stands, with the weights from `train`.

The pose that each step leads to is fitted as a linear function of one coloured object's pose at the start. Which
object, how many steps, and what the fingers do all come from the demonstrations.
"""

from typing import Any

import cv2
import numpy as np

Array = Any

HUES = (0, 60, 118)  # from 0 to 180

_run: dict[str, Array] = {}


def train(rows: dict[str, Array]) -> dict[str, Array]:
    steps = rows["step"].max() + 1
    starts = [
        {name: rows[name][row] for name in ("rgb", "depth", "intrinsics", "pose")}
        for row in np.flatnonzero(rows["step"] == 0)
    ]
    reached = np.column_stack([rows["position"] + rows["delta"], _yaw(rows["jaw"]) + rows["rotation"][:, 2]])
    reached = reached.reshape(len(starts), steps * 4)
    fits = []
    for hue in HUES:
        features = np.array([_features(start, hue) for start in starts])
        weights = np.linalg.lstsq(features, reached, rcond=None)[0]
        fits.append((np.abs(features @ weights - reached).mean(), hue, weights))
    _, hue, weights = min(fits, key=lambda fit: fit[0])
    return {"hue": hue, "weights": weights, "widths": rows["width"].reshape(-1, steps).mean(0)}


def act(observation: dict[str, Array], step: int) -> dict[str, Any]:
    if step == 0:  # later the gripper hides the object
        _run.update(np.load("weights.npz"))
        _run["goals"] = (_features(observation, int(_run["hue"])) @ _run["weights"]).reshape(-1, 4)
    *position, yaw = _run["goals"][step]
    done = bool(step == len(_run["goals"]) - 1)
    if not np.isnan(width := _run["widths"][step]):
        return {"width": width, "done": done}
    return {
        "delta": position - observation["position"],
        "rotation": [0, 0, yaw - _yaw(observation["jaw"])],
        "done": done,
    }


def _yaw(direction: Array) -> Array:
    """Of a line, from the y axis: it has no head or tail."""
    return np.arctan2(direction[..., 1], direction[..., 0]) % np.pi - np.pi / 2


def _features(observation: dict[str, Array], hue: int) -> Array:
    """Where the top of the object of a colour is, how it is turned, and a constant."""
    hsv = cv2.cvtColor(observation["rgb"], cv2.COLOR_RGB2HSV).astype(int)
    alike = (np.abs((hsv[..., 0] - hue + 90) % 180 - 90) < 10) & (hsv[..., 1] > 150) & (observation["depth"] > 0)
    rows, columns = np.nonzero(alike)
    rays = np.column_stack([columns, rows, np.ones(len(rows))]) @ np.linalg.inv(observation["intrinsics"]).T
    points = (rays * observation["depth"][alike][:, None]) @ observation["pose"][:3, :3].T + observation["pose"][:3, 3]
    top = points[points[:, 2] > np.quantile(points[:, 2], 0.8) - 0.004, :2]
    across = np.linalg.eigh(np.cov(top.T))[1][:, 0]
    return np.array([*top.mean(0), _yaw(across), 1])
