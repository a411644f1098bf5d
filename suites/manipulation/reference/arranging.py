"""Solutions that need only `grasp` and `place`."""

import re

import numpy as np

from bridge import Cell, ToolError
from bridge.contract import GraspResult

from .seeing import colours_in, find, find_all

DIRECTIONS = {"to the left": (0, 1, 0), "to the right": (0, -1, 0), "beyond": (1, 0, 0), "on the near": (-1, 0, 0)}
HEAVY = 0.225  # kilograms


def pick(cell: Cell, colour: str) -> GraspResult:
    return cell.grasp(find(cell.observe(), colour).mark(cell))


def put(cell: Cell, colour: str, onto: str) -> None:
    """Set the object of one colour on, or in, the middle of the object of another."""
    seen = cell.observe()
    destination = find(seen, onto)
    cell.grasp(find(seen, colour).mark(cell))
    cell.place(position=destination.top)


def put_in_tray(cell: Cell, instruction: str) -> None:
    put(cell, *colours_in(instruction))


def put_beside(cell: Cell, instruction: str) -> None:
    block, anchor = colours_in(instruction)
    [(centimetres, side)] = re.findall(rf"(\d+) cm ({'|'.join(DIRECTIONS)})", instruction)
    seen = cell.observe()
    spot = find(seen, anchor).top + np.multiply(DIRECTIONS[side], int(centimetres) / 100)
    cell.grasp(find(seen, block).mark(cell))
    cell.place(position=spot)


def pick_by_height(cell: Cell, instruction: str) -> None:
    blocks, circle = colours_in(instruction)
    seen = cell.observe()
    rank = 0 if "shortest" in instruction else 1 if "second" in instruction else -1
    cell.grasp(sorted(find_all(seen, blocks), key=lambda block: block.top[2])[rank].mark(cell))
    cell.place(position=find(seen, circle).top)


def pick_by_weight(cell: Cell, instruction: str) -> None:
    blocks, tray = colours_in(instruction)
    seen = cell.observe()
    for block, mark in [(block, block.mark(cell)) for block in find_all(seen, blocks)]:
        signals = cell.grasp(mark).signals
        if signals is not None and signals.mass > HEAVY:
            cell.place(position=find(seen, tray).top)
            return
        cell.place(position=block.top * (1, 1, 0))


def stack_three(cell: Cell, instruction: str) -> None:
    bottom, middle, top = colours_in(instruction)
    seen = cell.observe()
    tower = find(seen, bottom).top + np.array([0, 0, 0.1])  # `place` finds the first surface below
    for mark in [find(seen, colour).mark(cell) for colour in (middle, top)]:
        cell.grasp(mark)
        cell.place(position=tower)


def uncover(cell: Cell, instruction: str) -> None:
    block, tray, cylinder, circle = colours_in(instruction)
    put(cell, cylinder, circle)
    put(cell, block, tray)


def sort_by_colour(cell: Cell, instruction: str) -> None:
    seen, moves = cell.observe(), []
    for colour in colours_in(instruction):
        tray, *blocks = find_all(seen, colour)
        moves += [
            (block.mark(cell), tray.top + side * 0.033 * tray.along)
            for block, side in zip(blocks, (1, -1), strict=False)
        ]
    for mark, spot in moves:
        cell.grasp(mark)
        cell.place(position=spot)


def persevere(cell: Cell, instruction: str) -> None:
    """Try again after a miss, and look for the tray only once the block is held."""
    block, tray = colours_in(instruction)
    try:
        pick(cell, block)
    except ToolError:
        pick(cell, block)
    cell.place(position=find(cell.observe(), tray).top)
