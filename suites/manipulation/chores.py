"""Tasks that keep up a contact: pouring, doors and lids, wiping and pushing."""

from dataclasses import dataclass

import mujoco
import numpy as np

from bridge.geometry import Array, invert, rotation_about, transform
from bridge.sim_backend.scenes.mjcf import body, geom
from bridge.sim_backend.truth import pose_of, touching

from . import goals, household
from .layout import COLOURS, Item, Layout, Problem
from .scans import CRATE, TIN, scanned

BEADS, BEAD_MASS, BEADS_OFF = 24, 0.015, 3  # of `pour_part`: how many, kilograms each, and by how many it may miss
SCRUBBING = 3.0  # newtons
DROPS = 8


def _cup_and_bowl(layout: Layout, count: int, mass: float) -> tuple[household.Vessel, household.Vessel, list[str]]:
    bowl = household.vessel(layout, "bowl", layout.between(0.06, 0.08), 0.05, layout.spot(0.12), 0.3)
    radius, height = layout.between(0.027, 0.035), layout.between(0.07, 0.1)
    cup = household.vessel(layout, "cup", radius, height, layout.spot(0.09), 0.06)
    return cup, bowl, household.fill(layout, cup, count, mass)


def _poured(beads: list[str], cup: household.Vessel, bowl: household.Vessel, least: int, most: int) -> goals.Check:
    def check(model: mujoco.MjModel, data: mujoco.MjData) -> str | None:
        kept, poured = (sum(household.holds(data, vessel, bead) for bead in beads) for vessel in (cup, bowl))
        if kept + poured < len(beads):
            return f"{len(beads) - kept - poured} beads were spilled"
        return None if least <= poured <= most else f"the {bowl.name} holds {poured} beads, not {least} to {most}"

    return goals.all_of(check, goals.standing(cup.name), goals.standing(bowl.name))


def pour_beads(layout: Layout) -> Problem:
    count = int(layout.random.integers(4, 10))
    cup, bowl, beads = _cup_and_bowl(layout, count, layout.between(0.02, 0.15))
    return Problem(
        f"Pour all the beads from the {cup.name} into the {bowl.name}, and stand the cup on the table again.",
        [_poured(beads, cup, bowl, count, count)],
        layout.bystanders(),
    )


def pour_part(layout: Layout) -> Problem:
    cup, bowl, beads = _cup_and_bowl(layout, BEADS, BEADS * BEAD_MASS)
    count = round(layout.between(0.3, 0.7) * BEADS)
    return Problem(
        f"Pour {count * BEAD_MASS * 1000:.0f} g of beads, to within {BEADS_OFF * BEAD_MASS * 1000:.0f} g, from the "
        f"{cup.name} into the {bowl.name}. Spill none, and stand the cup on the table again.",
        [_poured(beads, cup, bowl, count - BEADS_OFF, count + BEADS_OFF)],
        layout.bystanders(),
    )


def open_lid(layout: Layout) -> Problem:
    lid, degrees = household.hinged(layout, "lid"), round(layout.between(40, 80))
    return Problem(
        f"Lift the {lid.name} by its {lid.handle} until it is {degrees} degrees open, to within 5, and let go.",
        [goals.swung(lid.name, np.radians(degrees - 5), np.radians(degrees + 5))],
        layout.bystanders(),
    )


def shut_door(layout: Layout) -> Problem:
    door = household.hinged(layout, "door", opened=layout.between(0.5, 1.0))
    return Problem(
        f"Shut the {door.name} by its {door.handle}, to within 3 degrees, and let go.",
        [goals.swung(door.name, -np.inf, np.radians(3))],
        layout.bystanders(),
    )


def stow_in_cupboard(layout: Layout) -> Problem:
    door = household.hinged(layout, "cupboard")
    layout.reserve(transform(door.front, (0, 0, 0.25))[:2], 0.06)
    tin = scanned(layout, TIN) or layout.loose(
        "cylinder", width=layout.between(0.04, 0.055), height=layout.between(0.09, 0.11)
    )

    def is_inside(model: mujoco.MjModel, data: mujoco.MjData) -> str | None:
        return None if "case" in touching(model, data, tin.name) else f"the {tin.name} is not in the cupboard"

    under_the_top = goals.lower_than(tin.name, door.front[2, 3])
    return Problem(
        f"Open the {door.name} of the cupboard by its {door.handle}, and stand the {tin.name} inside.",
        [goals.all_of(is_inside, under_the_top, goals.standing(tin.name, "case"))],
    )


@dataclass
class Stain:
    """A drop goes once the sponge's base has been over it while the board bore `SCRUBBING` newtons."""

    board: str
    sponge: str
    half_width: float
    left: set[str]
    began: float | None = None  # seconds

    def __call__(self, model: mujoco.MjModel, data: mujoco.MjData) -> None:
        if -data.body(self.board).cfrc_ext[3:] @ data.body(self.board).xmat[2::3] < SCRUBBING:
            return
        to_sponge = invert(pose_of(data, self.sponge))
        for drop in sorted(self.left):
            if (np.abs(transform(to_sponge, data.geom(drop).xpos)) < (self.half_width, self.half_width, 0.004)).all():
                model.geom(drop).rgba = model.geom_rgba[model.body(self.board).geomadr[0]]
                self.left.remove(drop)
                self.began = self.began or data.time

    def check(self, model: mujoco.MjModel, data: mujoco.MjData) -> str | None:
        return f"{len(self.left)} of {DROPS} drops are left" if self.left else None


def wipe_board(layout: Layout) -> Problem:
    board, face = household.board(layout, layout.between(0, 0.35))
    colour, reach, names = layout.colour(), layout.between(0.04, 0.065), [f"drop {index}" for index in range(DROPS)]
    way = rotation_about((0, 0, 1), layout.between(-0.6, 0.6))[:, 0]
    drops = [
        geom("cylinder", (0.009, 0.0003), along * way, name=name, rgba=COLOURS[colour], contype=0, conaffinity=0)
        for name, along in zip(names, np.linspace(-reach, reach, DROPS), strict=True)
    ]
    layout.bodies.append(household.placed("stain", drops, face))
    width = layout.between(0.045, 0.055)
    sponge = layout.loose(width=width, height=0.045, mass=0.03)
    stain = Stain(board, sponge.name, width / 2, set(names))
    return Problem(
        f"Wipe the {colour} stain off the {board} with the {sponge.name}, pressing with at least {SCRUBBING:.0f} N. "
        "Then stand the block on the table again.",
        [goals.all_of(stain.check, goals.standing(sponge.name))],
        layout.bystanders(),
        stain,
    )


def push_crate(layout: Layout) -> Problem:
    length, way = layout.between(0.12, 0.22), rotation_about((0, 0, 1), layout.random.uniform(-np.pi, np.pi))[:2, 0]
    middle = np.array([layout.between(0.48, 0.56), layout.between(-0.1, 0.1)])
    for along in np.linspace(-length / 2 - 0.08, length / 2, 5):
        layout.reserve(middle + along * way, 0.11)
    start = middle - way * length / 2
    crate = scanned(layout, CRATE, start) or _crate(layout, start)
    circle = layout.mark(0.03, at=middle + way * length / 2)
    return Problem(
        f"The {crate.name} is too wide to grip. Push it to within 1 cm of the middle of the {circle.name}.",
        [goals.standing_near(crate.name, circle.name, 0.01)],
        layout.bystanders(),
    )


def _crate(layout: Layout, at: Array) -> Item:
    colour = layout.colour()
    size = layout.between(0.05, 0.07), layout.between(0.046, 0.05), layout.between(0.02, 0.035)
    material = {"mass": layout.between(0.3, 1.2), "friction": layout.between(0.3, 1.0), "rgba": COLOURS[colour]}
    crate = geom("box", size, (0, 0, size[2]), **material)
    layout.bodies.append(body(f"{colour} crate", [crate], (*at, 0), layout.yaw()))
    return Item(f"{colour} crate", at, 2 * size[2])
