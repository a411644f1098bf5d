"""Objects for everyday chores, drawn at random: doors, lids, vessels, boards and sockets. Metres in base_link."""

from dataclasses import dataclass
from itertools import pairwise

import mujoco
import numpy as np
from scipy.spatial.transform import Rotation

from bridge.geometry import UP, Array, invert, make_pose, rotation_about, transform
from bridge.sim_backend.scenes.mjcf import body, element, geom, open_box
from bridge.sim_backend.truth import pose_of

from .layout import COLOURS, Item, Layout

CASE = (0.5, 0.5, 0.52, 1)
BOARD = 0.004  # half the thickness of a case's boards
BEAD = 0.006  # radius
HANDLE_INSET, HANDLE_SIZE = 0.014, (0.034, 0.048)  # of a mug: below its rim; out from its wall, and high


def placed(name: str, parts: list[str], pose: Array) -> str:
    """A fixed body at any pose."""
    return element("body", *parts, name=name, pos=pose[:3, 3], quat=_quaternion(pose[:3, :3]))


def _quaternion(rotation: Array) -> Array:
    return np.roll(Rotation.from_matrix(rotation).as_quat(), 1)


@dataclass(frozen=True)
class Door:
    name: str  # of its body and its joint
    handle: str  # of its body
    front: Array  # the pose of the opening's middle, with z out of it and x towards the hinge
    size: Array  # of the case, along those axes


def hinged(layout: Layout, kind: str, opened: float = 0.0, friction: float | None = None) -> Door:
    """A case with a "door" in its side, a "lid" on top, a "flap" that drops, or a "slanted" lid like a desk's.

    A "cupboard" is a larger case with a door, which stands where the arm can reach into it.
    """
    colour, handle, side = layout.colour(), layout.colour(), layout.random.choice((1, -1))
    width, breadth = layout.between(0.14, 0.22), layout.between(0.16, 0.22)
    at = np.array([layout.between(0.5, 0.6), side * layout.between(0.22, 0.3)])
    out = rotation_about(UP, -side * (np.pi / 2 + layout.between(-0.5, 0.3))) @ (1, 0, 0)
    if kind == "cupboard":
        kind, width, breadth, at = "door", width + 0.04, breadth + 0.04, at + np.array([0.12, 0])
        out = rotation_about(UP, -side * (np.pi / 2 + layout.between(0.45, 0.75))) @ (1, 0, 0)
        depth, hinge, height = 0.15, side * np.cross(UP, out), breadth / 2 + 0.012
    elif kind in ("lid", "slanted"):
        depth, at = layout.between(0.06, 0.1), at * (0.95, layout.between(0.2, 0.7))
        hinge = rotation_about(UP, layout.yaw() + np.pi / 2) @ (1, 0, 0)
        slant = rotation_about(layout.random.normal(size=3) * (1, 1, 0), layout.between(0.2, 0.5) * (kind != "lid"))
        out, hinge, height = slant @ UP, slant @ hinge, depth + 0.06 * (kind != "lid")
    elif kind == "door":
        depth, hinge, height = 0.15, layout.random.choice((1, -1)) * np.cross(UP, out), breadth / 2 + 0.012
    else:
        depth, hinge, height = 0.15, -UP, width / 2 + 0.13
    front = make_pose(np.column_stack([hinge, np.cross(out, hinge), out]), (*at, height))
    for along in (-depth / 2, width / 2):
        layout.reserve(transform(front, (0, 0, along))[:2], 0.14)
    name, proud = f"{colour} {'door' if kind == 'door' else 'lid'}", layout.between(0.022, 0.035)
    grip = _handle(layout, proud, COLOURS[handle])
    mass = layout.between(0.1, 0.5)
    holding = 0.02 if kind == "door" else 1.3 * (mass / 2 + 0.01) * 9.81 * width  # as a friction hinge does
    friction = holding + layout.between(0, 0.5) if friction is None else friction
    seat = 0.025 - width, layout.between(0, 0.04) * (np.sign(front[2, 1]) or 1), 2 * BOARD + proud / 2
    door = Door(name, f"{handle} handle", front, np.array([width, breadth, depth]))
    fitted = element("body", *grip, name=door.handle, pos=seat)
    layout.bodies += [case_of(door), leaf_of(door, fitted, COLOURS[colour], mass, friction, opened)]
    return door


def case_of(door: Door, name: str = "case", rgba: tuple[float, ...] = CASE) -> str:
    """The fixed, open box behind a door."""
    width, breadth, depth = door.size
    walls = open_box(width / 2 - 2 * BOARD, breadth / 2 - 2 * BOARD, depth, 2 * BOARD, rgba=rgba)
    return placed(name, walls, door.front @ make_pose(None, (0, 0, -depth)))


def leaf_of(door: Door, handle: str, rgba: tuple[float, ...], mass: float, friction: float, opened: float) -> str:
    """The door itself, `opened` radians open, on a hinge with `friction` newton metres.

    `handle` is a body in its frame, which has the hinge on its y axis, the door along -x, and z out of it.
    """
    name, (width, breadth, _) = door.name, door.size
    bearing = {"damping": 0.05, "armature": 0.002, "solreflimit": (0.005, 1), "solimpfriction": (0.999, 0.999, 0.001)}
    parts = [
        element("joint", name=name, axis=(0, 1, 0), range=(0, 2.0), ref=opened, frictionloss=friction, **bearing),
        geom("box", (width / 2, breadth / 2, BOARD), (-width / 2, 0, BOARD), rgba=rgba, mass=mass),
        handle,
    ]
    return placed(name, parts, door.front @ make_pose(rotation_about((0, 1, 0), opened), (width / 2 + 0.002, 0, 0.002)))


def _handle(layout: Layout, proud: float, colour: tuple[float, ...]) -> list[str]:
    """A peg, a rib, a ball on a stem or a bar on two posts, with its middle at the origin and z out of its door."""
    look, half, top = {"rgba": colour, "mass": 0.005}, layout.between(0.015, 0.04), proud / 2
    match layout.random.integers(4):
        case 0:
            return [geom("cylinder", (layout.between(0.008, 0.014), top), (0, 0, 0), **look)]
        case 1:
            return [geom("box", (0.006, half, top), (0, 0, 0), **look)]
        case 2:
            ball = geom("sphere", (layout.between(0.011, 0.015),), (0, 0, top - 0.006), **look)
            return [ball, geom("cylinder", (0.005, top), (0, 0, 0), **look)]
    posts = [geom("cylinder", (0.004, top), (0, y, 0), **look) for y in (half, -half)]
    return [geom("capsule", (0.006, half + 0.004), (0, 0, top), euler=(np.pi / 2, 0, 0), **look), *posts]


@dataclass(frozen=True)
class Vessel(Item):
    radius: float
    foot: float  # its floor's radius


def vessel(
    layout: Layout, kind: str, radius: float, height: float, at: Array, mass: float, flare: float = 0.0
) -> Vessel:
    """`radius` is at its rim, and its wall leans out by `flare` radians. A "mug" has a handle along its x axis."""
    colour, staves, foot = layout.colour(), 14, radius - height * np.tan(flare)
    look = {"rgba": COLOURS[colour], "friction": (0.4, 0.005, 0.0001)}
    parts = [geom("cylinder", (foot + 0.002, 0.003), (0, 0, 0.003), mass=mass / 3, **look)]
    for angle in np.arange(staves) * 2 * np.pi / staves:
        size = 0.002, (radius + 0.002) * np.tan(np.pi / staves), height / 2 / np.cos(flare) - 0.002 * np.tan(flare)
        turn = rotation_about(UP, angle)
        middle, lean = turn @ ((radius + foot) / 2, 0, height / 2), turn @ rotation_about((0, 1, 0), flare)
        parts.append(geom("box", size, middle, quat=_quaternion(lean), mass=mass / staves / 1.5, **look))
    if kind == "mug":
        top, bottom, out = height - HANDLE_INSET, height - HANDLE_INSET - HANDLE_SIZE[1], radius + HANDLE_SIZE[0]
        corners = (radius, 0, top), (out, 0, top), (out, 0, bottom), (radius, 0, bottom)
        parts += [
            element("geom", type="capsule", size=0.004, fromto=ends, mass=0.003, **look) for ends in pairwise(corners)
        ]
    layout.bodies.append(body(f"{colour} {kind}", parts, (*at, 0), layout.yaw()))
    return Vessel(f"{colour} {kind}", at, height, radius, foot)


def holds(data: mujoco.MjData, container: Vessel, name: str) -> bool:
    x, y, z = transform(invert(pose_of(data, container.name)), data.body(name).xpos)
    return bool(np.hypot(x, y) < container.radius and 0 < z < container.height)


def fill(layout: Layout, cup: Vessel, count: int, mass: float) -> list[str]:
    """With beads of `mass` kilograms in all."""
    colour, ring = layout.colour(), cup.foot - BEAD - 0.004
    per_layer, names = int(np.pi * ring / BEAD / 1.05), [f"bead {index}" for index in range(count)]
    for index, name in enumerate(names):
        layer, where = index // per_layer, ring * np.exp(2j * np.pi * index / (per_layer + 0.2))
        rolling = {"condim": 6, "friction": (0.3, 0.002, 0.0003), "priority": 1, "solref": (0.006, 1)}
        bead = geom("sphere", (BEAD,), (0, 0, 0), rgba=COLOURS[colour], mass=mass / count, **rolling)
        layout.bodies.append(
            body(name, [bead], (*np.add(cup.position, (where.real, where.imag)), 0.013 + 0.0125 * layer))
        )
    return names


@dataclass(frozen=True)
class Lying(Item):
    along: Array  # the unit direction from its foot to its head, which is its body's z
    length: float


def lying(layout: Layout, kind: str, width: float, length: float, at: Array | None = None) -> Lying:
    """A "bottle" with a neck, a "carton" or a round "plug", on its side."""
    colour, heading, half = layout.colour(), layout.random.uniform(-np.pi, np.pi), width / 2
    at = layout.spot(length / 2 + 0.03) if at is None else at
    look = {"rgba": COLOURS[colour], "condim": 6, "friction": (layout.between(0.6, 1.0), 0.005, 0.001)}
    mass = 0.03 if kind == "plug" else layout.between(0.05, 0.25)
    if kind == "carton":
        parts = [geom("box", (half, half * layout.between(0.8, 1.0), length / 2), (0, 0, 0), mass=mass, **look)]
    elif kind == "plug":
        parts = [geom("cylinder", (half, length / 2), (0, 0, 0), mass=mass, **look)]
    else:
        parts = [geom("cylinder", (half, 0.38 * length), (0, 0, -0.12 * length), mass=mass, **look)]
        parts.append(geom("cylinder", (half / 2, 0.12 * length), (0, 0, 0.38 * length), mass=0.005, **look))
    rotation = rotation_about(UP, heading) @ rotation_about((0, 1, 0), np.pi / 2)
    name = f"{colour} {kind}"
    layout.bodies.append(placed(name, [element("freejoint", name=name), *parts], make_pose(rotation, (*at, half))))
    return Lying(name, at, 2 * half, rotation[:, 2], length)


def board(layout: Layout, slope: float) -> tuple[str, Array]:
    """A fixed board that slopes by so many radians. Returns its name and the pose of its face's middle."""
    colour, at = layout.colour(), layout.spot(0.14)
    rotation = rotation_about(UP, layout.yaw()) @ rotation_about((1, 0, 0), slope)
    face = make_pose(rotation, (*at, 0.025 + 0.1 * np.sin(slope)))
    plate = geom("box", (0.12, 0.1, 0.01), (0, 0, -0.01), rgba=COLOURS[colour], friction=layout.between(0.2, 0.7))
    layout.bodies.append(placed(f"{colour} board", [plate], face))
    return f"{colour} board", face


def wall_socket(layout: Layout, hole: float, depth: float) -> tuple[str, Array]:
    """A block with a square hole, `hole` metres wide, in its side. Returns the pose of the mouth, with z out of it."""
    colour, side = layout.colour(), layout.random.choice((1, -1))
    at = layout.reserve(np.array([layout.between(0.45, 0.6), side * layout.between(0.2, 0.28)]), 0.1)
    out = rotation_about(UP, -side * (np.pi / 2 + layout.between(-0.6, 0.3))) @ (1, 0, layout.between(0, 0.5))
    out /= np.linalg.norm(out)
    level = np.cross(UP, out) / np.linalg.norm(out[:2])
    mouth = make_pose(np.column_stack([level, np.cross(out, level), out]), (*at, layout.between(0.09, 0.15)))
    walls = open_box(hole / 2, hole / 2, depth + 0.016, 0.016, rgba=COLOURS[colour], friction=0.6)
    layout.bodies.append(placed(f"{colour} socket", walls, mouth @ make_pose(None, (0, 0, -depth - 0.016))))
    return f"{colour} socket", mouth
