"""Reference solutions. They know the instruction, the files in their folder and the cell's contract."""

import json
import shutil
from pathlib import Path

import numpy as np

from bridge import Cell
from bridge.sim_backend.scenes.mjcf import element, geom

from . import estimator, policy


def submit_estimator(cell: Cell, instruction: str) -> str:
    images = {name: dict(image) for name, image in cell.observe().images.items()}
    found = estimator.estimate(images, json.loads(Path("part.json").read_text()))
    error = np.linalg.norm((found - json.loads(Path("pose.json").read_text()))[:3, 3])
    shutil.copyfile(estimator.__file__, "estimator.py")
    return f"On the scene in the cell the estimator is {1000 * error:.1f} mm off."


def train_policy(cell: Cell, instruction: str) -> str:
    with np.load("demonstrations.npz") as rows:
        np.savez("weights.npz", **policy.train(dict(rows)))
    shutil.copyfile(policy.__file__, "policy.py")
    return "The policy was fitted to the demonstrations."


def design_fingertips(cell: Cell, instruction: str) -> str:
    """A right-angled groove between two ridges. The thickest rod touches its sides, and the thinnest parts the tips."""
    depth = 1.05 * np.mean(json.loads(Path("requirements.json").read_text())["diameters"]) / 2
    half = (depth / np.sqrt(2), 0.011, depth / np.sqrt(2))
    ridges = (geom("box", half, (0, 0, side * depth), euler=(0, 45, 0)) for side in (1, -1))
    Path("fingertip.xml").write_text(design := element("mujoco", element("worldbody", *ridges)))
    return cell.call("try_design", mjcf=design).message
