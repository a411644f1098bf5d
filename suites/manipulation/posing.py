"""Tasks in which an object must end in another pose than the one it lay in."""

import mujoco
import numpy as np

from bridge.geometry import UP, make_pose, rotation_about
from bridge.sim_backend.scenes.mjcf import body, element, geom, open_box

from . import goals, household
from .layout import COLOURS, LOOSE_RADIUS, Layout, Problem
from .scans import BOTTLE, scanned

PEG_LENGTH, PEG_RISE = 0.09, np.radians(15)
PLUG_PLAY, FACEPLATE = 0.0015, 0.016  # metres on each side


def stand_bottle(layout: Layout) -> Problem:
    circle = layout.mark(0.05, at=layout.spot(0.1))
    bottle = scanned(layout, BOTTLE, lying=True) or household.lying(
        layout, "bottle", layout.between(0.04, 0.06), layout.between(0.11, 0.17)
    )
    return Problem(
        f"Stand the {bottle.name} up, neck upwards, within 1.5 cm of the middle of the {circle.name}.",
        [goals.standing_near(bottle.name, circle.name, 0.015)],
        layout.bystanders(),
    )


def turn_over(layout: Layout) -> Problem:
    circle = layout.mark(0.05, at=layout.spot(0.1))
    upper, lower, at = layout.colour(), layout.colour(), layout.spot(2 * LOOSE_RADIUS)
    half, height = layout.between(0.02, 0.027), layout.between(0.045, 0.07)
    halves = [
        geom("box", (half, half, height / 4), (0, 0, z * height / 4), rgba=COLOURS[colour], mass=0.04)
        for colour, z in ((upper, 1), (lower, 3))
    ]
    name = f"{upper} and {lower} block"
    upside_down = make_pose(rotation_about(UP, layout.yaw()) @ rotation_about((1, 0, 0), np.pi), (*at, height))
    layout.bodies.append(household.placed(name, [element("freejoint", name=name), *halves], upside_down))
    return Problem(
        f"Turn the {name} over, and stand it within 1.5 cm of the middle of the {circle.name}.",
        [goals.standing_near(name, circle.name, 0.015)],
        layout.bystanders(),
    )


def pack_box(layout: Layout) -> Problem:
    """The cartons fit only across the box, side by side."""
    colour, at, length = layout.colour(), layout.spot(0.13), layout.between(0.085, 0.1)
    name = f"{colour} box"
    walls = open_box(0.1, length / 2 + 0.009, layout.between(0.018, 0.024), rgba=COLOURS[colour], density=4000)
    layout.bodies.append(body(name, walls, (*at, 0), layout.yaw()))
    first, second, third = (household.lying(layout, "carton", layout.between(0.034, 0.04), length) for _ in range(3))
    return Problem(
        f"Lay the {first.name}, the {second.name} and the {third.name} flat on the floor of the {name}.",
        [goals.all_of(goals.inside(each.name, name), _lies_flat(each.name)) for each in (first, second, third)],
    )


def _lies_flat(name: str) -> goals.Check:
    def check(model: mujoco.MjModel, data: mujoco.MjData) -> str | None:
        return None if abs(data.body(name).xmat[8]) < np.sin(np.radians(3)) else f"the {name} does not lie flat"

    return check


def hang_mug(layout: Layout) -> Problem:
    colour, side = layout.colour(), layout.random.choice((1, -1))
    at = np.array([layout.between(0.46, 0.58), side * layout.between(0.24, 0.3)])
    yaw, height = -side * np.pi / 2 + layout.between(-0.4, 0.4), layout.between(0.16, 0.2)
    layout.reserve(at + PEG_LENGTH * np.array([np.cos(yaw), np.sin(yaw)]), 0.13)
    ends = (0, 0, height), (PEG_LENGTH * np.cos(PEG_RISE), 0, height + PEG_LENGTH * np.sin(PEG_RISE))
    rough = {"condim": 6, "friction": (0.8, 0.01, 0.004), "priority": 1}  # so that a mug soon stops swinging
    peg = element("geom", type="capsule", size=0.005, fromto=ends, rgba=COLOURS[colour], **rough)
    post = geom("cylinder", (0.01, height / 2 + 0.005), (0, 0, height / 2 + 0.005), rgba=household.CASE)
    layout.bodies.append(body(f"{colour} peg", [peg, post], (*at, 0), yaw, free=False))
    radius, tall, mass = layout.between(0.032, 0.04), layout.between(0.08, 0.095), layout.between(0.06, 0.2)
    mug = household.vessel(layout, "mug", radius, tall, layout.spot(0.09), mass)
    return Problem(
        f"Hang the {mug.name} by its handle on the {colour} peg, and let go.",
        [goals.hanging(mug.name, f"{colour} peg")],
        layout.bystanders(),
    )


def plug_in(layout: Layout) -> Problem:
    width, length, depth = layout.between(0.018, 0.026), layout.between(0.085, 0.1), layout.between(0.018, 0.024)
    hole = width / 2 + PLUG_PLAY
    _, mouth = household.wall_socket(layout, 2 * hole, depth)
    colour, middle, half = layout.colour(), hole + FACEPLATE / 2, FACEPLATE / 2
    paint = {"rgba": COLOURS[colour], "contype": 0, "conaffinity": 0}
    plate = [geom("box", (half, hole + FACEPLATE, 0.0003), (x, 0, 0), **paint) for x in (middle, -middle)]
    plate += [geom("box", (hole, half, 0.0003), (0, y, 0), **paint) for y in (middle, -middle)]
    layout.bodies.append(household.placed("faceplate", plate, mouth))
    plug = household.lying(layout, "plug", width, length)
    return Problem(
        f"Push the {plug.name}, either end first, {depth * 1000:.0f} mm into the hole in the {colour} faceplate, "
        "and let go.",
        [goals.seated(plug.name, "faceplate", depth)],
        layout.bystanders(),
    )
