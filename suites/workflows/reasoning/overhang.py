"""The longest overhang of four unequal planks."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import permutations

import numpy as np

from bridge.evaluation import Attempt, Instance, Split, Task, Verdict
from bridge.sim_backend.scenes.mjcf import body, document, geom
from bridge.sim_backend.scenes.scene import Scene
from bridge.sim_backend.truth import corners

from ..allowance import Allowance
from ..scoring import by_score
from . import reference
from .bench import STANDS, add_cuboid, cell_of, layout_for, standing_groups

PLANKS, WIDTH, THICKNESS = 4, 0.045, 0.024
PLATFORM = (0.14, 0.16, 0.06)
ALLOWANCE = Allowance(150, 300, weight=0)
TERMS = (
    f"The planks are uniform, {WIDTH * 1000:g} mm wide and {THICKNESS * 1000:g} mm thick. Only a structure that the "
    f"platform alone bears counts: none of it may touch the table. {STANDS} The score is its overhang over the longest "
    f"that these planks can have with one plank to a level, counterweights included, and at most 1. {ALLOWANCE}"
)


@dataclass(frozen=True)
class Ledge:
    planks: list[str]
    edge: float  # its y
    side: int  # the sign of y in which to build
    optimum: float  # metres


def longest_overhang(lengths: Sequence[float], masses: Sequence[float]) -> float:
    """Metres, over every order from the top down, and every choice of the plank that reaches furthest.

    Those above that one weigh its back end down, and each below has the weight of all above it on its front end.
    """
    best = 0.0
    for order in map(list, permutations(range(len(lengths)))):
        halves, own = np.divide(lengths, 2)[order], np.array(masses)[order]
        gains = halves * own / np.cumsum(own)
        below = gains.sum() - np.cumsum(gains)
        best = max(best, float((2 * halves - gains + below).max()))
    return best


def build(seed: int, split: Split) -> Instance:
    layout = layout_for("overhang", seed, split)
    side, x, edge = int(layout.random.choice((1, -1))), round(layout.between(0.6, 0.63), 3), layout.between(-0.03, 0.03)
    lengths = [round(layout.between(0.11, 0.15), 3) for _ in range(PLANKS)]
    masses, names, edge = [round(layout.between(0.08, 0.2), 3) for _ in range(PLANKS)], [], round(edge, 3)
    for length, mass, y in zip(lengths, masses, np.linspace(-0.21, 0.21, PLANKS), strict=True):
        at, yaw = np.array([layout.between(0.38, 0.42), y]), layout.between(-0.4, 0.4)
        names.append(add_cuboid(layout, f"{layout.colour()} plank", (length, WIDTH, THICKNESS), mass, at, yaw))
    half = np.divide(PLATFORM, 2)
    block = geom("box", tuple(half), (0, 0, half[2]), rgba=(0.35, 0.35, 0.37, 1))
    layout.bodies.append(body("platform", [block], (x, edge - side * half[1], 0), free=False))
    listed = [
        f"the {n} is {a * 1000:.0f} mm and {m * 1000:.0f} g" for n, a, m in zip(names, lengths, masses, strict=True)
    ]
    instruction = (
        f"Stack the planks on the grey platform so that they reach as far as possible past its edge at y = {edge:.3f}, "
        f"towards {'+' if side > 0 else '-'}y. The platform is {PLATFORM[2]:g} m high, and its middle is at "
        f"x = {x:.3f}. In length and mass, {', '.join(listed)}. {TERMS}"
    )
    ledge = Ledge(names, edge, side, longest_overhang(lengths, masses))
    return Instance(cell_of(layout, Scene("overhang", document(layout.bodies))), instruction, ledge)


def verify(attempt: Attempt) -> Verdict:
    backend, ledge, spent = attempt.backend, attempt.truth, ALLOWANCE.spent(attempt)
    borne = [group for group in standing_groups(backend, ledge.planks) if group - set(ledge.planks) == {"platform"}]
    ends = (corners(backend.model, backend.data, name)[:, 1] for name in set().union(*borne) - {"platform"})
    reach = max([0.0, *(float((ledge.side * (each - ledge.edge)).max()) for each in ends)])
    reason = f"the platform alone bears an overhang of {reach * 1000:.0f} mm, and could {ledge.optimum * 1000:.0f} mm"
    details = {"overhang": round(reach, 4), "optimum": round(ledge.optimum, 4)}
    return ALLOWANCE.charge(by_score(reach / ledge.optimum, reason, "decision", details), *spent)


TASK = Task(
    "longest_overhang",
    f"Stack {PLANKS} planks of stated lengths and masses as far as possible past a platform's edge. {TERMS}",
    build,
    verify,
    reference.build_overhang,
    ALLOWANCE.budget,
)
