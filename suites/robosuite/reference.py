"""Solutions to robosuite's tasks, with the manipulation suite's eyes and the same tools."""

import re

from bridge import Cell

from ..manipulation.reference.arranging import pick, put
from ..manipulation.reference.seeing import colours_in


def lift(cell: Cell, instruction: str) -> None:
    pick(cell, *colours_in(instruction))


def stack(cell: Cell, instruction: str) -> None:
    put(cell, *colours_in(instruction))


def pick_place_can(cell: Cell, instruction: str) -> None:
    x, y = map(float, re.findall(r"[xy] = (\d\.\d+)", instruction))
    pick(cell, *colours_in(instruction))
    cell.place(position=(x, y, cell.config.table.height))
