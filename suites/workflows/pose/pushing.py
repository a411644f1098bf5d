"""One of three flat parts on a table, still or pushed by a stick on an arm that hides it. The judge runs this code.

    python pushing.py     scores estimator.py on practice scenes, as task.json sets them

The table is z = 0. A shape is a list of rectangles (x, y, half width, half length) in the part's frame, all HEIGHT
thick. A part's pose is (x, y, yaw). Metres and radians.
"""

import contextlib
import itertools
import json
import runpy
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import cv2
import mujoco
import numpy as np

from bridge.geometry import Array
from bridge.sim_backend.scenes.mjcf import element, geom
from bridge.sim_backend.sensors import STEREO, stereo_depth
from bridge.sim_backend.studio import Studio

HEIGHT, STICK_RADIUS, IMAGE_SIZE, FOVY, EYE = 0.025, 0.006, (320, 240), 36.0, (0.0, -0.45, 0.5)
STILLS, PUSHES, FRAMES, PERIOD, SPEED = 24, 8, 20, 0.1, 0.06
EXAMPLES, LABEL_NOISE = 45, (0.0015, 0.0015, 0.025)
PATCHES, AWAY = 5, 5.0
KERNEL, STILLS_WEIGHT = 0.0025, 0.3

Shape = Sequence[Sequence[float]]
Truth = tuple[int, Array]  # the shape's number, and its pose


def draw_shapes(random: np.random.Generator) -> list[Shape]:
    """Bars with one tooth, with two on one side, and with one on either side. Their frames lie anywhere inside."""
    shapes: list[Shape] = []
    for teeth in ([(0.3, 1)], [(-1, 1), (1, 0.55)], [(-1, 1), (0.3, -0.55)]):
        length, side, tooth = random.uniform((0.045, 0.009, 0.02), (0.058, 0.012, 0.027))
        bars = [(0, 0, length, side)]
        bars += [(at * (length - side), np.sign(out) * side + out * tooth, side, abs(out) * tooth) for at, out in teeth]
        rectangles = np.array(bars)
        rectangles[:, :2] -= np.average(rectangles[:, :2], axis=0, weights=rectangles[:, 2:].prod(axis=1))
        rectangles[:, :2] = (rectangles[:, :2] + random.uniform(-0.008, 0.008, 2)) * random.choice((-1, 1), 2)
        shapes.append(rectangles[:, random.choice([(0, 1, 2, 3), (1, 0, 3, 2)])].round(5).tolist())
    return [shapes[index] for index in random.permutation(3)]


def _mjcf(shapes: Sequence[Shape]) -> str:
    """Dampers stand for the table's friction, so a part moves only while it is pushed."""
    slides = [element("joint", type="slide", axis=axis, damping=10) for axis in np.eye(3)[:2]]
    joints = (*slides, element("joint", damping=0.016))
    parts = [
        element("body", *joints, *(geom("box", (*each[2:], HEIGHT / 2), (*each[:2], HEIGHT / 2)) for each in shape))
        for shape in shapes
    ]
    stick = geom("capsule", (STICK_RADIUS, 0.03), (0, 0, 0.038), conaffinity=1, rgba=(0.75, 0.75, 0.8, 1))
    hand = geom("cylinder", (0.03, 0.04), (0, 0, 0.1), rgba=(0.12, 0.12, 0.14, 1), contype=0)
    link = {"fromto": (0, 0, 0.15, 0.35, 0, 0.25), "size": 0.028, "rgba": (0.35, 0.55, 0.8, 1)}
    arm = element("body", stick, hand, element("geom", type="capsule", **link, contype=0), mocap="true")
    patch = element("body", geom("box", (0.035, 0.012, 0.0004), contype=0), mocap="true")
    light = element("light", directional="true", castshadow="false", specular=(0, 0, 0))
    return element(
        "mujoco",
        element("option", timestep=0.005, integrator="implicitfast"),
        element("default", element("geom", conaffinity=0, friction=0.4, solref=(0.01, 1))),
        element("worldbody", light, geom("plane", (2, 2, 1), contype=0), *parts, arm, *[patch] * PATCHES),
    )


class Table:
    """depth: frames have it. harsh: any colour of part, patches of it on the table, and holes in half of the depth.

    severity: how much light, table and noise vary. Practice has 0.5, and the judge's hidden scenes have 1.
    """

    def __init__(self, shapes: Sequence[Shape], depth: bool, harsh: bool, severity: float) -> None:
        self.shapes, self.depth, self.harsh, self.severity = shapes, depth, harsh, severity
        self.studio = Studio(_mjcf(shapes), IMAGE_SIZE, FOVY)
        self.studio.aim(EYE, (0, 0, 0))

    def close(self) -> None:
        self.studio.close()

    def _set_up(self, random: np.random.Generator) -> int:
        model, data, shape = self.studio.model, self.studio.data, int(random.integers(3))
        mujoco.mj_resetData(model, data)
        data.qpos, data.mocap_pos = AWAY * np.arange(1, 10), AWAY
        data.qpos[3 * shape :][:3] = random.uniform(-1, 1, 3) * (0.06, 0.06, np.pi)
        spread = self.severity * random.uniform(-1, 1, 12)
        colour = (0.8, 0.14, 0.12) + 0.1 * spread[:3]
        if self.harsh:
            colour = random.permutation([0.85, 0.15, random.uniform(0.15, 0.85)])
            turns = random.uniform(0, np.pi, PATCHES)
            data.mocap_pos[1:] = random.uniform(-0.12, 0.12, (PATCHES, 3)) * (1, 1, 0)
            data.mocap_quat[1:] = np.column_stack([np.cos(turns), 0 * turns, 0 * turns, np.sin(turns)])
        model.geom_rgba[(model.geom_bodyid > 0) & (model.geom_bodyid != 4), :3] = colour
        model.geom_rgba[0, :3] = 0.55 + 0.2 * spread[3] + 0.08 * spread[4:7]
        model.light_diffuse[0] = 0.45 + 0.25 * spread[7] + 0.06 * spread[8:11]
        model.light_dir[0] = (*self.severity * random.uniform(-0.8, 0.8, 2), -1)
        return shape

    def _frame(self, random: np.random.Generator, step: int, stick: Array | None) -> dict[str, Any]:
        rgb, depth = self.studio.colour_and_depth()
        noise = random.standard_normal(rgb.shape, np.float32) * 8 * self.severity
        frame = {"rgb": np.clip(cv2.GaussianBlur(rgb, (0, 0), 0.6) + noise, 0, 255).astype(np.uint8), "step": step}
        frame |= {"intrinsics": self.studio.intrinsics, "camera_pose": self.studio.pose, "stick": stick}
        if self.depth:
            focal, seed = self.studio.intrinsics[0, 0], int(random.integers(2**32))
            frame["depth"] = stereo_depth(depth, focal, STEREO["base"], seed, "table", 0)
            if self.harsh:
                frame["depth"] *= cv2.resize(random.normal(size=(18, 24)), IMAGE_SIZE) > 0
        return frame

    def still(self, random: np.random.Generator) -> tuple[dict[str, Any], Truth]:
        shape = self._set_up(random)
        return self._frame(random, 0, None), (shape, self.studio.data.qpos[3 * shape :][:3].copy())

    def push(self, random: np.random.Generator) -> Iterator[tuple[dict[str, Any], Truth]]:
        """The stick comes from the camera's half of the table, and aims near the part's origin. The arm swings by."""
        shape, data = self._set_up(random), self.studio.data
        pose, heading = data.qpos[3 * shape :][:3], random.uniform(0, np.pi)
        first, last = random.choice((-1, 1)) * random.uniform((0.6, -1), (1.5, 0.5))
        elbows = np.linspace(first, last, FRAMES) - np.pi / 2
        ahead, aside = np.array([(np.cos(heading), np.sin(heading)), (-np.sin(heading), np.cos(heading))])
        behind = (pose[:2] - corners(self.shapes[shape], pose)) @ ahead
        data.mocap_pos[0] = (*pose[:2] - (behind.max() + 0.015) * ahead + random.uniform(-0.025, 0.025) * aside, 0)
        for step, elbow in enumerate(elbows):
            data.mocap_quat[0] = (np.cos(elbow / 2), 0, 0, np.sin(elbow / 2))
            data.mocap_pos[0, 2] = 0 if step else AWAY  # the first frame is taken before the arm comes down
            yield self._frame(random, step, random.normal(data.mocap_pos[0, :2], 0.0005)), (shape, pose.copy())
            for _ in range(round(PERIOD / self.studio.model.opt.timestep)):
                data.mocap_pos[0, :2] += SPEED * self.studio.model.opt.timestep * ahead
                mujoco.mj_step(self.studio.model, data)

    def examples(self, random: np.random.Generator) -> list[dict[str, Any]]:
        """Stills with `shape` and a noisy `pose`."""
        stills = (self.still(random) for _ in range(EXAMPLES))
        return [{**frame, "shape": shape, "pose": random.normal(pose, LABEL_NOISE)} for frame, (shape, pose) in stills]


def corners(shape: Shape, pose: Array) -> Array:
    """Of all its rectangles, on the table."""
    signs = list(itertools.product((-1, 1), repeat=2))
    x, y = np.vstack([np.add(each[:2], np.multiply(signs, each[2:])) for each in shape]).T
    cos, sin = np.cos(pose[2]), np.sin(pose[2])
    return pose[:2] + np.column_stack([cos * x - sin * y, sin * x + cos * y])


def try_estimator(table: Table, estimate: Callable[[dict[str, Any]], Any], random: np.random.Generator) -> Array:
    """The mean credit on stills, and on pushes."""

    def credit(frame: dict[str, Any], truth: Truth) -> float:
        (shape, *pose), outline = estimate(frame), table.shapes[truth[0]]
        error = np.linalg.norm(corners(outline, np.clip(pose, -100, 100)) - corners(outline, truth[1]), axis=1).mean()
        return float(shape == truth[0]) * np.exp(-((error / KERNEL) ** 2))

    stills = [credit(*table.still(random)) for _ in range(STILLS)]
    return np.array([np.mean(stills), np.mean([credit(*each) for _ in range(PUSHES) for each in table.push(random)])])


def weigh(credits: Array) -> float:
    return float(credits @ (STILLS_WEIGHT, 1 - STILLS_WEIGHT))


def practise() -> None:
    task, estimator = json.loads(Path("task.json").read_text()), runpy.run_path("estimator.py")
    random = np.random.default_rng(0)
    shapes = draw_shapes(random) if task["trained"] else json.loads(Path("shapes.json").read_text())
    with contextlib.closing(Table(shapes, task["depth"], task["harsh"], 0.5)) as table:
        if task["trained"]:
            estimator["train"](table.examples(random))
        credits = try_estimator(table, estimator["estimate"], random)
    print(f"stills {credits[0]:.3f}, pushes {credits[1]:.3f}: score {weigh(credits):.3f} if it runs at 10 Hz")


if __name__ == "__main__":
    practise()
