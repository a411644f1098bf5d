"""Tasks that need sustained or exact contact: insertion, pushing and a drawer."""

from dataclasses import dataclass

import numpy as np

from bridge.geometry import Array
from bridge.sim_backend.scenes.mjcf import body, element, geom, open_box

from . import goals
from .layout import COLOURS, Layout, Problem

SOCKET_HALF, SOCKET_HEIGHT = 0.035, 0.03
DRAWER_HALF, DRAWER_HEIGHT, DRAWER_TRAVEL = 0.078, 0.04, 0.14
DRAWER_PLAY = 0.002  # sideways, as on wooden runners
SHUT = 0.005


def insert_peg(layout: Layout) -> Problem:
    colour, at = layout.colour(), layout.spot(0.06)
    radius, play = layout.between(0.011, 0.016), 0.001 if layout.hidden else 0.002
    hole, socket = radius + play, f"{colour} socket"
    wall, middle, z = (SOCKET_HALF - hole) / 2, (SOCKET_HALF + hole) / 2, SOCKET_HEIGHT / 2
    walls = [geom("box", (wall, SOCKET_HALF, z), (x, 0, z), rgba=COLOURS[colour]) for x in (middle, -middle)]
    walls += [geom("box", (hole, wall, z), (0, y, z), rgba=COLOURS[colour]) for y in (middle, -middle)]
    layout.bodies.append(body(socket, walls, (*at, 0), layout.yaw(), free=False))
    peg = layout.loose("peg", width=2 * radius, height=layout.between(0.07, 0.085))
    return Problem(
        f"Insert the {peg.name} into the hole in the middle of the {socket}, all the way down, and let go.",
        [goals.standing_near(peg.name, socket, 0.005)],
        layout.bystanders(),
    )


def push_disc(layout: Layout) -> Problem:
    length, heading = layout.between(0.12, 0.22), layout.random.uniform(-np.pi, np.pi)
    way = np.array([np.cos(heading), np.sin(heading)])
    middle = np.array([layout.between(0.48, 0.56), layout.between(-0.1, 0.1)])
    for along in np.linspace(-length / 2 - 0.05, length / 2, 5):
        layout.reserve(middle + along * way, 0.075)
    disc = layout.loose(
        "disc",
        at=middle - way * length / 2,
        width=layout.between(0.1, 0.125),
        height=layout.between(0.025, 0.035),
        mass=layout.between(0.15, 0.6),
    )
    circle = layout.mark(0.08, at=middle + way * length / 2)
    return Problem(
        f"The {disc.name} is too wide to grip. Push it to within 1.5 cm of the middle of the {circle.name}.",
        [goals.standing_near(disc.name, circle.name, 0.015)],
        layout.bystanders(),
    )


@dataclass(frozen=True)
class Drawer:
    name: str
    handle: str


def _cabinet(layout: Layout) -> Drawer:
    """A grey cabinet at one side of the table. Its drawer slides along its own x axis, towards the middle."""
    colour, handle, side = layout.colour(), layout.colour(), layout.random.choice((1, -1))
    at = np.array([layout.between(0.44, 0.58), side * layout.between(0.25, 0.3)])
    yaw = -side * np.pi / 2 + layout.between(-0.4, 0.4)
    for along, radius in ((0, 0.125), (0.14, 0.11), (0.25, 0.04)):
        layout.reserve(at + along * np.array([np.cos(yaw), np.sin(yaw)]), radius)
    tab = geom("box", (0.03, 0.009, 0.011), (DRAWER_HALF + 0.034, 0, DRAWER_HEIGHT - 0.011), rgba=COLOURS[handle])
    return Drawer(add_drawer(layout, colour, at, yaw, tab), f"{handle} handle")


def add_drawer(layout: Layout, colour: str, at: Array, yaw: float, handle: str, case_name: str = "cabinet") -> str:
    """A shut drawer in its case, and its name. `handle` is MJCF in its frame, whose x axis it slides out along."""
    name, half, z, grey = f"{colour} drawer", DRAWER_HALF + 0.012, (DRAWER_HEIGHT + 0.012) / 2, (0.35, 0.35, 0.37, 1)
    case = [geom("box", (half - 0.008, 0.004, z), (0, y, z), rgba=grey) for y in (half, -half)]
    case.append(geom("box", (0.004, half + 0.004, z), (-half, 0, z), rgba=grey))
    case.append(geom("box", (half - 0.002, half + 0.004, 0.004), (-0.006, 0, 2 * z + 0.004), rgba=grey))
    runner = {"type": "slide", "armature": 0.5, "damping": 5}
    friction = layout.between(2, 8)
    parts = [
        element("joint", name=name, axis=(1, 0, 0), range=(0, DRAWER_TRAVEL), frictionloss=friction, **runner),
        element("joint", axis=(0, 1, 0), range=(-DRAWER_PLAY, DRAWER_PLAY), stiffness=500, **runner),
        *open_box(DRAWER_HALF, DRAWER_HALF, DRAWER_HEIGHT, rgba=COLOURS[colour]),
        handle,
    ]
    layout.bodies.append(body(case_name, case, (*at, 0), yaw, free=False))
    layout.bodies.append(body(name, parts, (*at, 0.004), yaw, free=False))
    return name


def open_drawer(layout: Layout) -> Problem:
    drawer = _cabinet(layout)
    return Problem(
        f"Pull the {drawer.name} at least 10 cm open by its {drawer.handle}, and let go.",
        [goals.slid(drawer.name, 0.1, np.inf)],
        layout.bystanders(),
    )


def stow_in_drawer(layout: Layout) -> Problem:
    drawer = _cabinet(layout)
    block, cylinder = (
        layout.loose(shape, width=layout.between(0.028, 0.038), height=layout.between(0.028, 0.036))
        for shape in ("block", "cylinder")
    )
    stowed = [goals.inside(thing.name, drawer.name) for thing in (block, cylinder)]
    return Problem(
        f"Open the {drawer.name} by its {drawer.handle}, put the {block.name} and the {cylinder.name} in it, and "
        "shut it to within 5 mm.",
        [*stowed, goals.all_of(*stowed, goals.slid(drawer.name, -np.inf, SHUT))],
        layout.bystanders(),
    )
