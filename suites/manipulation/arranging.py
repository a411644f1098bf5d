"""Tasks that move loose objects: spatial relations, stacking, sorting and weighing."""

import numpy as np

from . import goals
from .layout import LOOSE_RADIUS, Layout, Problem
from .scans import SMALL, scanned

SIDES = {"to the left of": (0, 1), "to the right of": (0, -1), "beyond": (1, 0), "on the near side of": (-1, 0)}


def put_in_tray(layout: Layout) -> Problem:
    tray, other = layout.tray(), layout.tray()
    thing = scanned(layout, SMALL) or layout.loose(str(layout.random.choice(("block", "cylinder"))))
    return Problem(
        f"Put the {thing.name} in the {tray.name}.",
        [goals.inside(thing.name, tray.name)],
        [goals.undisturbed(other.name, other.position), *layout.bystanders()],
    )


def put_beside(layout: Layout) -> Problem:
    side, centimetres = str(layout.random.choice(list(SIDES))), int(layout.random.integers(8, 13))
    offset = np.multiply(SIDES[side], centimetres / 100)
    middle = layout.spot(LOOSE_RADIUS + centimetres / 200)
    anchor = layout.loose("cylinder", at=middle - offset / 2)
    block = layout.loose()
    return Problem(
        f"Stand the {block.name} on the table {centimetres} cm {side} the {anchor.name}, middle to middle, to within "
        "1.5 cm. Directions are as seen from the robot's base: left is +y, and beyond is +x.",
        [goals.standing_near(block.name, anchor.name, 0.015, offset)],
        [goals.undisturbed(anchor.name, anchor.position), *layout.bystanders()],
    )


def pick_by_height(layout: Layout) -> Problem:
    circle, colour = layout.mark(0.05), layout.colour()
    heights = layout.between(0.025, 0.04) + layout.between(0.012, 0.02) * np.arange(3)
    blocks = [layout.loose("block", colour, label=str(rank + 1), height=heights[rank]) for rank in range(3)]
    rank = int(layout.random.integers(3))
    chosen = blocks.pop(rank)
    return Problem(
        f"Stand the {('shortest', 'second tallest', 'tallest')[rank]} of the three {colour} blocks on the "
        f"{circle.name}, within 2 cm of its middle.",
        [goals.standing_near(chosen.name, circle.name, 0.02)],
        [*(goals.undisturbed(block.name, block.position) for block in blocks), *layout.bystanders()],
    )


def pick_by_weight(layout: Layout) -> Problem:
    tray, colour, size = layout.tray(), layout.colour(), layout.between(0.038, 0.05)
    masses = (layout.between(0.3, 0.6), layout.between(0.04, 0.15), layout.between(0.04, 0.15))
    heavy, *light = (
        layout.loose("block", colour, label=str(index + 1), width=size, height=size, mass=mass)
        for index, mass in enumerate(masses)
    )
    return Problem(
        f"One of the three {colour} blocks weighs over 300 g, and the others under 150 g. Put the heavy one, and no "
        f"other, in the {tray.name}.",
        [goals.inside(heavy.name, tray.name)],
        [*(goals.outside(block.name, tray.name) for block in light), *layout.bystanders()],
    )


def stack_three(layout: Layout) -> Problem:
    bottom, middle, top = (layout.loose(width=layout.between(0.038, 0.052)) for _ in range(3))
    first = goals.stacked(middle.name, bottom.name)
    return Problem(
        f"Build a tower: the {bottom.name} at the bottom, the {middle.name} on it, and the {top.name} on top.",
        [first, goals.all_of(first, goals.stacked(top.name, middle.name))],
        layout.bystanders(),
    )


def uncover(layout: Layout) -> Problem:
    tray, circle = layout.tray(), layout.mark(0.05)
    below = layout.loose(width=layout.between(0.045, 0.055))
    above = layout.loose("cylinder", at=below.position, floor=below.height, width=layout.between(0.03, 0.042))
    return Problem(
        f"Put the {below.name} in the {tray.name}. The {above.name} is to end up standing on the {circle.name}, "
        "within 2 cm of its middle.",
        [goals.standing_near(above.name, circle.name, 0.02), goals.inside(below.name, tray.name)],
        layout.bystanders(),
    )


def sort_by_colour(layout: Layout) -> Problem:
    colours = layout.colour(), layout.colour()
    trays = [layout.tray(colour) for colour in colours]
    sorted_into = []
    for index in (0, 1, 2, 3) if layout.hidden else (0, 1, 2):
        block = layout.loose("block", colours[index % 2], label=str(index // 2 + 1), width=layout.between(0.028, 0.04))
        sorted_into.append(goals.inside(block.name, trays[index % 2].name))
    return Problem(f"Put each {colours[0]} or {colours[1]} block in the tray of its own colour.", sorted_into)
