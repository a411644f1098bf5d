"""Solutions that use `pour`, `swing`, `wipe` and `push`."""

import re

import numpy as np

from bridge import Cell
from bridge.geometry import UP, unit

from .posing import measure
from .seeing import DOWN, axes_of, colours_in, find, mark_nearest, middle_along, points_of

INTO_THE_CUPBOARD = 0.05  # metres behind its door


def pour(cell: Cell, instruction: str) -> None:
    cup_colour, bowl = colours_in(instruction)
    cup, target = measure(cell, cup_colour), measure(cell, bowl)
    grams = re.search(r"Pour (\d+) g", instruction)
    cell.grasp(cup.id)
    cell.pour(target.id, int(grams[1]) / 1000 if grams else None)
    cell.place(position=np.multiply(cup.centre, (1, 1, 0)))


def open_lid(cell: Cell, instruction: str) -> None:
    [degrees] = re.findall(r"(\d+) degrees", instruction)
    cell.swing(_handle(cell, instruction), np.radians(int(degrees)))


def shut_door(cell: Cell, instruction: str) -> None:
    cell.swing(_handle(cell, instruction), -np.pi / 2, until_stop=True)


def stow_in_cupboard(cell: Cell, instruction: str) -> None:
    door, handle, tin = colours_in(instruction)
    seen = cell.observe()
    front = points_of(seen, door)
    out = unit(axes_of(front)[2] * (1, 1, 0))
    out *= np.sign(out @ (points_of(seen, handle).mean(0) - front.mean(0)))
    spot = middle_along(front, np.array([out, np.cross(UP, out), UP])) - INTO_THE_CUPBOARD * out
    cell.swing(_handle(cell, instruction), np.radians(85))
    inwards = unit(-out - 0.4 * UP)
    cell.move_to(position=spot - 0.2 * inwards, approach=inwards)
    cell.observe(["wrist"])  # the fixed cameras may not see its floor
    cell.move_to(home=True)
    cell.grasp(measure(cell, tin).id)
    cell.place(position=(*spot[:2], 0.04), approach=inwards)


def wipe_board(cell: Cell, instruction: str) -> None:
    colour, _, block = colours_in(instruction)
    stain, sponge = points_of(cell.observe(), colour), measure(cell, block)
    middle, along = stain.mean(0), axes_of(stain)[0]
    cell.grasp(sponge.id, approach=DOWN)
    cell.wipe([middle + end * along for end in np.quantile((stain - middle) @ along, (0.03, 0.97))], 8)
    cell.place(position=np.multiply(sponge.centre, (1, 1, 0)))


def push_crate(cell: Cell, instruction: str) -> None:
    crate, circle = colours_in(instruction)
    seen = cell.observe()
    cell.push(find(seen, crate).mark(cell), find(seen, circle).top)


def _handle(cell: Cell, instruction: str) -> str:
    seen, colour = cell.observe(), colours_in(instruction)[1]
    return mark_nearest(cell, seen, colour, points_of(seen, colour).mean(0))
