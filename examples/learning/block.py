"""A task to learn: lift a block that stands anywhere in a patch of 20 x 30 cm. docs/learning.md goes through it."""

import re
from pathlib import Path

import numpy as np

from bridge.evaluation import Instance, Suite, Task
from bridge.policy import RemotePolicy, StreamLimits, streaming_tool
from bridge.sim_backend import Scene, SimBackend

XML = Path(__file__).with_suffix(".xml").read_text(encoding="utf-8")
PATCH = (0.4, -0.15), (0.6, 0.15)  # corners, in metres
RATE, LIMITS = 10, StreamLimits(seconds=7, touch=10)
STRAY = 0.05  # metres


def lifting(policy):
    return streaming_tool("lift", "Lift the red block.", policy, rate=RATE, cameras=["wrist"], limits=LIMITS)


lift = lifting(RemotePolicy())


def scene(seed, split="hidden"):
    random = np.random.default_rng([seed, split == "hidden"])
    (x, y), half_yaw = random.uniform(*PATCH), random.uniform(0, np.pi)
    pose = f'pos="{x} {y} 0.03" quat="{np.cos(half_yaw)} 0 0 {np.sin(half_yaw)}"'
    return Scene("block", re.sub(r'pos=".*" quat=".*"', pose, XML), judge=is_lifted)


def is_lifted(model, data):
    height = data.body("block").xpos[2] - 0.03
    return height > 0.05, f"the block is {height:.3f} m above the table"


def demonstrate(cell, instruction):
    """It strays on the way down, so that the policy sees how an error is corrected."""
    x, y, _ = cell.find(text="red block").objects[0].centre
    stray = np.random.default_rng(round(1e6 * x)).uniform(-STRAY, STRAY, 2)
    cell.move_to(position=(x, y, 0.04), via=[(x + stray[0], y + stray[1], 0.22), (x, y, 0.11)], speed=0.25)
    cell.gripper(width=0, force=LIMITS.grip)
    cell.move_to(delta=(0, 0, 0.1), path="straight", speed=0.25)


def by_policy(cell):
    cell.call("lift")


def build(seed, split):
    return Instance(SimBackend(scene(seed, split), seed, "realistic"), tools=[lift])


SUITE = Suite("block", [Task("lift", "Lift the red block.", build, reference=demonstrate)])
