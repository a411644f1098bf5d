"""A bin with a heap of steel brackets, and an empty tray. Metres in base_link."""

import mujoco
import numpy as np
from scipy.spatial.transform import Rotation

from bridge.config import Box
from bridge.geometry import Array, make_pose
from bridge.sim_backend.options import set_solver
from bridge.sim_backend.scenes.mjcf import body, document, element, geom, open_box
from bridge.sim_backend.truth import pose_of

from ...manipulation.household import placed
from ...manipulation.layout import COLOURS

BIN = Box(name="bin", centre=(0.5, 0.15, 0.03), size=(0.18, 0.17, 0.06))
TRAY = Box(name="tray", centre=(0.5, -0.15, 0.0125), size=(0.34, 0.3, 0.025))
LEGS, WIDTH, THICKNESS = (0.05, 0.03), 0.03, 0.004
STEEL = {"density": 7850, "rgba": (0.7, 0.7, 0.72, 1), "friction": (0.4, 0.005, 0.0001), "solref": (0.005, 1)}
FALLING = 600  # physics steps


def heap(random: np.random.Generator, count: int) -> list[str]:
    """The bodies, with the brackets as they came to rest. Those are called bracket 1 and so on."""
    names = bracket_names(count)
    while True:
        poses = _fall(names, [_above_the_bin(random, number) for number in range(count)])
        if all(BIN.covers(*pose[:2, 3]) and 0 < pose[2, 3] < BIN.size[2] for pose in poses):
            brackets = [_bracket(name, pose) for name, pose in zip(names, poses, strict=True)]
            return [_container(BIN, BIN.size[2], "blue"), _container(TRAY, TRAY.size[2], "green"), *brackets]


def bracket_names(count: int) -> list[str]:
    return [f"bracket {number + 1}" for number in range(count)]


def _above_the_bin(random: np.random.Generator, number: int) -> Array:
    place = 0.085 * (np.array([number % 2, number // 2 % 2]) - 0.5) + random.uniform(-0.005, 0.005, 2)
    turn = Rotation.from_quat(random.normal(size=4)).as_matrix()
    return make_pose(turn, (*(BIN.centre[:2] + place), 0.045 + 0.075 * (number // 4)))


def _fall(names: list[str], poses: list[Array]) -> list[Array]:
    """In a model of their own, which has no robot to slow it, and higher walls."""
    ground = geom("plane", (1, 1, 1))
    spec = mujoco.MjSpec.from_string(document([ground, _container(BIN, 0.3, "blue"), *map(_bracket, names, poses)]))
    set_solver(spec)
    data = mujoco.MjData(model := spec.compile())
    mujoco.mj_step(model, data, FALLING)
    return [pose_of(data, name) for name in names]


def _bracket(name: str, pose: Array) -> str:
    (long, short), half = np.divide(LEGS, 2), THICKNESS / 2
    foot = geom("box", (long, WIDTH / 2, half), (0, 0, half - short), **STEEL)
    upright = geom("box", (half, WIDTH / 2, short - half), (half - long, 0, half), **STEEL)
    return placed(name, [element("freejoint", name=name), foot, upright], pose)


def _container(box: Box, height: float, colour: str) -> str:
    walls = open_box(box.size[0] / 2, box.size[1] / 2, height, 0.008, rgba=COLOURS[colour], solref=(0.005, 1))
    return body(box.name, walls, (*box.centre[:2], -0.004), free=False)
