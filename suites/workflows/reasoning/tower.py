"""The highest tower. The optimum stands each block on end, and has the ball on top."""

from dataclasses import dataclass

import numpy as np

from bridge.evaluation import Attempt, Instance, Split, Task, Verdict
from bridge.sim_backend.scenes.mjcf import body, document, geom
from bridge.sim_backend.scenes.scene import Scene
from bridge.sim_backend.truth import corners

from ...manipulation.layout import COLOURS
from ..allowance import Allowance
from ..scoring import by_score, ramp
from . import reference
from .bench import STANDS, add_cuboid, cell_of, layout_for, standing_groups

BLOCKS, ON_END = 5, 2
PLACES = [(x, side * y) for x, y in ((0.4, 0.17), (0.53, 0.28), (0.66, 0.19)) for side in (1, -1)]
ALLOWANCE = Allowance(150, 300, weight=0)
TERMS = (
    f"It may stand anywhere on the table, and the pieces may be any way up. {STANDS} The score runs from 0 at the "
    "height of the longest single piece to 1 at the sum of each piece's longest side. Measure the pieces yourself. "
    f"{ALLOWANCE}"
)


@dataclass(frozen=True)
class Pieces:
    longest: dict[str, float]  # metres, by name
    ball: str


def build(seed: int, split: Split) -> Instance:
    layout, longest = layout_for("tower", seed, split), {}
    *places, last = layout.random.permutation(PLACES) + layout.random.uniform(-0.015, 0.015, (len(PLACES), 2))
    for number, at in enumerate(places):
        sides = [layout.between(0.06, 0.085), layout.between(0.042, 0.05), layout.between(0.034, 0.042)]
        size, mass = sides[::-1] if number < ON_END else sides, float(np.prod(sides)) * layout.between(600, 1400)
        longest[add_cuboid(layout, f"{layout.colour()} block", size, mass, at, layout.yaw())] = sides[0]
    colour, radius = layout.colour(), layout.between(0.02, 0.025)
    felt = {"condim": 6, "friction": (0.8, 0.005, 0.001), "priority": 2, "solref": (0.004, 1)}
    sphere = geom("sphere", (radius,), (0, 0, 0), rgba=COLOURS[colour], mass=0.04, **felt)
    layout.bodies.append(body(ball := f"{colour} ball", [sphere], (*last, radius)))
    circle = layout.mark(0.03, np.array([layout.between(0.52, 0.58), layout.between(-0.02, 0.02)]))
    instruction = (
        f"Build the highest tower that you can from the {', the '.join(sorted(longest))} and the {ball}. There is room "
        f"for it on the {circle.name}. {TERMS}"
    )
    backend = cell_of(layout, Scene("tower", document(layout.bodies)))
    return Instance(backend, instruction, Pieces({**longest, ball: 2 * radius}, ball))


def verify(attempt: Attempt) -> Verdict:
    backend, pieces, spent = attempt.backend, attempt.truth, ALLOWANCE.spent(attempt)

    def top(name: str) -> float:
        if name == pieces.ball:  # the box round it would grow as it turns
            return float(backend.data.body(name).xpos[2]) + pieces.longest[name] / 2
        return float(corners(backend.model, backend.data, name)[:, 2].max())

    standing = set().union(*standing_groups(backend, list(pieces.longest))) & pieces.longest.keys()
    height, optimum = max(map(top, standing), default=0.0), sum(pieces.longest.values())
    reason = f"{height * 1000:.0f} mm stand free, and {optimum * 1000:.0f} mm could"
    details = {"height": round(height, 4), "optimum": round(optimum, 4)}
    score = ramp(height, max(pieces.longest.values()), optimum)
    return ALLOWANCE.charge(by_score(score, reason, "decision", details), *spent)


TASK = Task(
    "highest_tower",
    f"Build the highest tower that you can from {BLOCKS} blocks and a ball. {TERMS}",
    build,
    verify,
    reference.build_tower,
    ALLOWANCE.budget,
)
