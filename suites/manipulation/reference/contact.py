"""Solutions that steer the tool themselves, with `move_to` and `gripper`."""

import numpy as np

from bridge import Cell
from bridge.geometry import UP, Array, unit

from .seeing import DOWN, Thing, colours_in, find, look_closely

FINGER_GAP, PAD_HALF_BREADTH = 0.05, 0.011
PULL = 0.13


def insert_peg(cell: Cell, instruction: str) -> None:
    peg_colour, socket_colour = colours_in(instruction)
    seen = cell.observe()
    hole, bias = _survey(cell, find(seen, socket_colour), socket_colour)
    peg = look_closely(cell, find(seen, peg_colour), peg_colour)
    grip = peg.top - bias - 0.015 * UP
    cell.gripper(peg.width + 0.015)
    cell.move_to(position=grip, path="straight")
    cell.gripper(0, force=100)
    cell.move_to(delta=0.06 * UP, path="straight")
    cell.move_to(position=hole, offset=(grip[2] + 0.01) * UP)
    cell.move_to(delta=-(hole[2] + 0.015) * UP, until_contact=20)
    _let_go(cell, peg.width + 0.015)


def push_disc(cell: Cell, instruction: str) -> None:
    """The disc nests between the half-open fingers, which keeps it on course."""
    disc_colour, circle_colour = colours_in(instruction)
    seen = cell.observe()
    disc, circle = find(seen, disc_colour), find(seen, circle_colour)
    way = unit((circle.top - disc.top) * (1, 1, 0))
    cell.gripper(FINGER_GAP)
    radius = (disc.length + disc.width) / 4 - 0.003  # the noise of the fixed cameras widens an outline
    behind = (np.sqrt(radius**2 - FINGER_GAP**2 / 4) + PAD_HALF_BREADTH) * way
    start, end = (np.array([*(thing.top - behind)[:2], 0.022]) for thing in (disc, circle))
    cell.move_to(position=start - 0.03 * way, approach=DOWN, jaw=np.cross(UP, way))
    cell.move_to(position=end, until_contact=25)
    cell.move_to(delta=0.05 * UP - 0.03 * way, until_contact=25)  # the fingers may still touch the disc


def open_drawer(cell: Cell, instruction: str) -> None:
    _pull(cell, *colours_in(instruction))


def stow_in_drawer(cell: Cell, instruction: str) -> None:
    drawer, handle, *things = colours_in(instruction)
    grip, outward = _pull(cell, drawer, handle)
    for colour, side in zip(things, (1, -1), strict=True):
        cell.grasp(find(cell.observe(), colour).mark(cell))
        cell.place(position=grip - 0.106 * outward + side * 0.035 * np.cross(UP, outward))
    _take_handle(cell, grip, outward)
    cell.move_to(delta=-(PULL + 0.005) * outward, until_contact=25)
    _let_go(cell, 0.04)


def _survey(cell: Cell, thing: Thing, colour: str) -> tuple[Array, Array]:
    """An object's top, and the wrist camera's sideways calibration error as the wrist is left.

    The error turns with the wrist and the object does not, so two looks tell them apart.
    """
    tops, jaws = [], []
    for jaw in np.array([(1, 1, 0), (1, -1, 0)]):
        tops.append(look_closely(cell, thing, colour, jaw).top)
        robot = cell.observe([]).robot
        assert robot is not None
        jaws.append(complex(*robot.jaw[:2]))
    error = complex(*(tops[1] - tops[0])[:2]) / (1 - jaws[0] / jaws[1])
    bias = np.array([error.real, error.imag, 0])
    return tops[1] - bias, bias


def _pull(cell: Cell, drawer_colour: str, handle_colour: str) -> tuple[Array, Array]:
    """Open the drawer. Returns where the handle can be gripped now, and the way that it came out."""
    seen = cell.observe()
    front, handle = find(seen, drawer_colour), find(seen, handle_colour)
    handle = look_closely(cell, handle, handle_colour, np.cross(UP, handle.along))
    outward = handle.along * np.sign(handle.along @ (handle.top - front.top))
    grip = handle.top + 0.01 * outward - 0.008 * UP
    _take_handle(cell, grip, outward)
    cell.move_to(delta=PULL * outward, until_contact=25)
    _let_go(cell, 0.04)
    return grip + PULL * outward, outward


def _take_handle(cell: Cell, grip: Array, outward: Array) -> None:
    cell.gripper(0.04)
    cell.move_to(position=grip, approach=DOWN, jaw=np.cross(UP, outward))
    cell.gripper(0)


def _let_go(cell: Cell, width: float) -> None:
    cell.gripper(width)
    cell.move_to(delta=0.08 * UP, path="straight")
