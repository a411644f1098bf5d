"""Solutions that set an object down in another pose."""

import re

import numpy as np

from bridge import Cell
from bridge.contract import SceneObject
from bridge.geometry import UP, Array, unit

from .seeing import DOWN, axes_of, colours_in, find, mark_nearest, middle_along, points_of

CARTON_PITCH = 0.062
HANDLE_MIDDLE = 0.017, 0.038  # metres out from a mug's wall, and down from its rim
ONTO_THE_PEG = 0.03  # metres


def measure(cell: Cell, colour: str) -> SceneObject:
    found = cell.segment(find(cell.observe(), colour).mark(cell)).object
    assert found is not None
    return found


def stand_bottle(cell: Cell, instruction: str) -> None:
    colour, circle = colours_in(instruction)
    seen, bottle = cell.observe(), measure(cell, colour)
    along = np.array(bottle.axes[0])
    to_neck = along * np.sign(along @ (bottle.centre - find(seen, colour).top))  # its highest part is the belly
    cell.grasp(bottle.id)
    cell.place(position=find(seen, circle).top, up=to_neck)


def turn_over(cell: Cell, instruction: str) -> None:
    on_top, _, circle = colours_in(instruction)
    seen = cell.observe()
    cell.grasp(find(seen, on_top).mark(cell))
    cell.place(position=find(seen, circle).top, up=DOWN)


def pack_box(cell: Cell, instruction: str) -> None:
    *cartons, colour = colours_in(instruction)
    box = measure(cell, colour)
    along, across = np.array(box.axes[:2])
    for slot, carton in enumerate([measure(cell, colour) for colour in cartons], -1):
        yaw = (_turn_between(np.array(carton.axes[0]), across) + np.pi / 2) % np.pi - np.pi / 2
        cell.grasp(carton.id, approach=DOWN)
        cell.place(position=box.top + slot * CARTON_PITCH * along, yaw=yaw)


def hang_mug(cell: Cell, instruction: str) -> None:
    """Grip the rim across from the handle, thread the handle onto the peg, and lower it until the peg bears it."""
    mug, peg = colours_in(instruction)
    seen = cell.observe()
    rod = points_of(seen, peg)
    axes = axes_of(rod)
    out = axes[0] * np.sign(axes[0, 2])  # a peg rises towards its tip
    middle = middle_along(rod, axes)
    tip, level = middle + out * ((rod - middle) @ out).max(), unit(out * (1, 1, 0))
    rim, radius, to_handle = _mug(points_of(seen, mug))
    grip = rim - radius * to_handle
    cell.grasp(mark_nearest(cell, seen, mug, grip), approach=DOWN, jaw=to_handle, at_mark=True)
    cell.move_to(delta=(0, 0, 0.1))
    robot = cell.observe([]).robot
    assert robot is not None
    below_the_tool = robot.position[2] - points_of(cell.observe(), mug)[:, 2].min() - rim[2] + HANDLE_MIDDLE[1]
    across = np.cross(UP, level) * np.sign(np.cross(UP, level)[0])  # so that the hand is on the base's side
    cell.move_to(rotate=_turn_between(to_handle, across) * UP)
    to_tool = below_the_tool * UP - (2 * radius + HANDLE_MIDDLE[0]) * across
    cell.move_to(position=tip + 0.06 * level + to_tool)
    cell.move_to(position=tip - ONTO_THE_PEG * out + to_tool, until_contact=10)
    cell.move_to(delta=(0, 0, -0.035), until_contact=3)
    cell.gripper(0.03)
    cell.wait(1)
    cell.move_to(delta=(0, 0, 0.08), until_contact=20)


def plug_in(cell: Cell, instruction: str) -> None:
    plug, faceplate = colours_in(instruction)
    [millimetres] = re.findall(r"(\d+) mm", instruction)
    mouth, out = _face(points_of(cell.observe(), faceplate))
    slant = unit(-out - UP)
    cell.move_to(position=mouth - 0.12 * slant, approach=slant, jaw=np.cross(UP, out))
    mouth, out = _face(points_of(cell.observe(["wrist"]), faceplate))
    cell.move_to(home=True)
    cell.grasp(measure(cell, plug).id, approach=DOWN)
    cell.insert(position=mouth, depth=int(millimetres) / 1000, approach=-out)
    cell.wait(1)  # it droops a little


def _face(points: Array) -> tuple[Array, Array]:
    """The middle of a square with level edges, and its normal on the side of the table's middle."""
    out = axes_of(points)[2]
    out = out * -np.sign(out[1] * points[0, 1])
    level = unit(np.cross(UP, out))
    return middle_along(points, np.array([level, np.cross(out, level), out])), out


def _mug(points: Array) -> tuple[Array, float, Array]:
    """The middle of its rim, its radius, and the direction of its handle."""
    height = np.quantile(points[:, 2], 0.99)
    rim = points[points[:, 2] > height - 0.006, :2]
    x, y, rest = np.linalg.lstsq(np.column_stack([2 * rim, np.ones(len(rim))]), (rim**2).sum(1))[0]
    middle, radius = np.array([x, y, height]), float(np.sqrt(rest + x**2 + y**2))
    outward = (points - middle) * (1, 1, 0)
    return middle, radius, unit(outward[np.linalg.norm(outward, axis=1) > radius + 0.012].mean(0))


def _turn_between(start: Array, end: Array) -> float:
    """Radians about the vertical."""
    return float(np.arctan2(np.cross(start, end)[2], start @ end))
