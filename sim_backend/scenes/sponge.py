"""The demo's scene: a yellow sponge and a blue tray, and the verifier that judges it."""

import mujoco
import numpy as np

from bridge.geometry import norm

from ..layout import STANDARD_AREA, WorkArea
from ..truth import corners, is_at_rest, touching
from .mjcf import body, document, geom, open_box
from .scene import Scene

WALL = 0.004


def sponge(seed: int, area: WorkArea = STANDARD_AREA) -> Scene:
    random = np.random.default_rng(seed)
    sponge_size = random.uniform((0.035, 0.022, 0.013), (0.05, 0.031, 0.02))
    tray_size = random.uniform((0.085, 0.07, 0.025), (0.11, 0.085, 0.04))
    while True:
        sponge_at, tray_at = area.place(random.uniform((0.36, -0.28), (0.64, 0.28), (2, 2)))
        if norm(sponge_at - tray_at) > norm(sponge_size[:2]) + norm(tray_size[:2]) + 0.04:
            break
    sponge_yaw, tray_yaw = random.uniform(-np.pi, np.pi, 2)
    block = geom("box", sponge_size.tolist(), rgba=(0.95, 0.8, 0.1, 1), mass=0.03, friction=0.9)
    walls = open_box(tray_size[0], tray_size[1], tray_size[2], WALL, rgba=(0.15, 0.35, 0.85, 1), density=1500)
    bodies = [
        body("sponge", [block], (*sponge_at, sponge_size[2]), sponge_yaw),
        body("tray", walls, (*tray_at, 0), tray_yaw),
    ]
    return Scene("sponge", document(bodies), judge=judge)


def judge(model: mujoco.MjModel, data: mujoco.MjData) -> tuple[bool, str]:
    """Whether the sponge rests inside the tray, let go, and if not, why."""
    tray = data.body("tray")
    inside = model.geom_size[model.body("tray").geomadr[0], :2] - WALL
    in_tray = (corners(model, data, "sponge") - tray.xpos) @ tray.xmat.reshape(3, 3)
    if (np.abs(in_tray[:, :2]) > inside + 1e-3).any() or in_tray[:, 2].min() > WALL + 0.002:
        return False, "the sponge is not on the floor of the tray"
    if touching(model, data, "sponge") != {"tray"}:
        return False, "the sponge touches something other than the tray"
    if not is_at_rest(model, data, "sponge"):
        return False, "the sponge is still moving"
    return True, "the sponge rests in the tray, and the gripper has let go"
