"""Tasks in which something is moved, once, at the worst moment."""

from collections.abc import Callable
from dataclasses import dataclass

import mujoco
import numpy as np

from bridge.geometry import Array, norm
from bridge.sim_backend.model import HAND

from . import goals
from .layout import LOOSE_RADIUS, Item, Layout, Problem

WARNING = "Things may be moved while you work."


@dataclass
class Shove:
    """A step hook that slides an object across the table, as a hand would, when `cue` is first true."""

    name: str
    by: Array
    seconds: float
    cue: Callable[[mujoco.MjData], bool]
    began: float | None = None

    def __call__(self, model: mujoco.MjModel, data: mujoco.MjData) -> None:
        if self.began is None:
            self.began = data.time if self.cue(data) else None
        elif (elapsed := data.time - self.began) < self.seconds + 0.02:
            speed = np.pi / 2 / self.seconds * max(np.sin(np.pi * elapsed / self.seconds), 0)
            data.joint(self.name).qvel[:] = (*(speed * self.by), 0, 0, 0, 0)


def _room_to_slide(layout: Layout, radius: float, distance: float) -> tuple[Array, Array]:
    """A start, and a shift from it across free table."""
    middle, heading = layout.spot(radius + distance / 2), layout.random.uniform(-np.pi, np.pi)
    shift = distance * np.array([np.cos(heading), np.sin(heading)])
    return middle - shift / 2, shift


def _problem(layout: Layout, block: Item, tray: Item, shove: Shove) -> Problem:
    instruction = f"Put the {block.name} in the {tray.name}. {WARNING}"
    return Problem(instruction, [goals.inside(block.name, tray.name)], layout.bystanders(), shove)


def block_is_moved(layout: Layout) -> Problem:
    """The block slides away as the fingers come down on it."""
    start, shift = _room_to_slide(layout, LOOSE_RADIUS, layout.between(0.08, 0.12))
    block, tray = layout.loose(at=start), layout.tray()

    def fingers_near(data: mujoco.MjData) -> bool:
        return norm(data.site(f"{HAND}pinch").xpos - data.body(block.name).xpos) < block.height + 0.06

    return _problem(layout, block, tray, Shove(block.name, shift, 0.2, fingers_near))


def tray_is_moved(layout: Layout) -> Problem:
    """The tray slides away as the block leaves the table."""
    start, shift = _room_to_slide(layout, 0.115, layout.between(0.12, 0.16))
    tray, block = layout.tray(at=start), layout.loose()
    return _problem(
        layout, block, tray, Shove(tray.name, shift, 0.2, lambda data: data.body(block.name).xpos[2] > 0.002)
    )
