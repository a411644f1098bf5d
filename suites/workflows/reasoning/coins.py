"""The odd coin. The pans of the balance stay level, as Roberval's do, so it is no matter where a coin lies on one."""

from dataclasses import dataclass, field
from functools import partial
from itertools import product
from typing import Literal

import numpy as np
from pydantic import Field

from bridge.codes import Code
from bridge.contract import ActionResult, Request, ToolSpec
from bridge.errors import CannotDo
from bridge.evaluation import Attempt, Instance, Split, Task, Verdict
from bridge.gate.context import Tool, ToolContext
from bridge.geometry import UP, norm
from bridge.sim_backend.backend import SimBackend
from bridge.sim_backend.scenes.mjcf import body, element, geom, open_box
from bridge.sim_backend.scenes.scene import Scene
from bridge.sim_backend.truth import ROBOT, touching

from ...manipulation import goals
from ..allowance import Allowance
from . import reference
from .bench import add_cuboid, cell_of, layout_for

SIDE, MASS, EXTRA = 0.026, 0.03, 0.003  # of a coin, in metres and kilograms
FEWEST = 2  # weighings that always find one heavy coin among nine
PANS = {"left pan": (0.62, 0.11), "right pan": (0.62, -0.11)}
PAN_HALF, PAN_HEIGHT, CIRCLE = 0.065, 0.03, 0.03
TRAVEL, LEVEL = 0.006, 0.001  # metres that a pan can sink, and within which it reads level
ARRESTED, FREE = (20_000, 3000), (2.0, 1.5)  # each pan's stiffness and damping
SWINGING, ARRESTING = 1.2, 0.6  # seconds
ALLOWANCE = Allowance(100, 120, weight=0.2)
TERMS = (
    f"The coins are cubes of {SIDE * 1000:g} mm and {MASS * 1000:g} g, and one is {EXTRA * 1000:g} g heavier. The pans "
    f"are {2 * PAN_HALF:g} m square, with their floors at z = {PAN_HEIGHT:g} and their middles at "
    f"{' and '.join(f'{at} ({name})' for name, at in PANS.items())}. Where a coin lies on a pan makes no "
    "difference. The balance is arrested until you call weigh. "
    f"Stand the heavy coin, and no other, on the table within {CIRCLE * 100:g} cm of the circle's middle, let go, and "
    "call finish. It counts only if your weighings rule out every other coin: a lucky guess scores 0. "
    f"The score is 1 for up to {FEWEST} weighings, and {FEWEST}/n for n. {ALLOWANCE}"
)


class Weigh(Request):
    """Free the balance, read which pan sinks, and arrest it again. Each reading counts as a weighing."""


class WeighResult(ActionResult):
    heavier: Literal["left", "right", "neither"] | None = Field(None, description="The pan that sank. Left is at +y.")


@dataclass
class Weighings:
    coins: list[str]
    heavy: str
    circle: str
    made: list[tuple[set[str], set[str], int]] = field(default_factory=list)  # left, right, and 1 if the left sank

    def suspects(self) -> list[str]:
        """The coins that would have given these readings, had they been the heavy one."""

        def explains(coin: str, left: set[str], right: set[str], reading: int) -> bool:
            return np.sign(MASS * (len(left) - len(right)) + EXTRA * ((coin in left) - (coin in right))) == reading

        return [coin for coin in self.coins if all(explains(coin, *weighing) for weighing in self.made)]


def build(seed: int, split: Split) -> Instance:
    layout = layout_for("coins", seed, split)
    colour, heavy, coins = layout.colour(), int(layout.random.integers(9)), []
    for number, place in enumerate(product((0.33, 0.405, 0.48), (-0.08, 0, 0.08))):
        at, mass = place + layout.random.uniform(-0.004, 0.004, 2), MASS + EXTRA * (number == heavy)
        coins.append(add_cuboid(layout, f"{colour} coin {number + 1}", [SIDE] * 3, mass, at, layout.yaw()))
    circle = layout.mark(CIRCLE, np.array([layout.between(0.4, 0.48), layout.random.choice((0.22, -0.22))]))
    linkage = element("joint", joint1="left pan", joint2="right pan", polycoef=(0, -1, 0, 0, 0), solref=(0.004, 1))
    world = element("worldbody", *layout.bodies, *_balance())
    xml = element("mujoco", element("compiler", angle="radian"), world, element("equality", linkage))
    backend, weighings = cell_of(layout, Scene("coins", xml)), Weighings(coins, coins[heavy], circle.name)
    tool = Tool(ToolSpec("weigh", "T0", "acts", Weigh, WeighResult), partial(_weigh, backend, weighings))
    instruction = (
        f"Find the heavy one of the nine {colour} coins with the balance, and put it on the {circle.name}. {TERMS}"
    )
    return Instance(backend, instruction, weighings, tools=[tool])


def _balance() -> list[str]:
    steel, dark = (0.8, 0.8, 0.82, 1), (0.25, 0.25, 0.27, 1)
    guide = {"type": "slide", "range": (-TRAVEL, TRAVEL), "stiffness": ARRESTED[0], "damping": ARRESTED[1]}
    parts = [body("balance", [geom("box", (0.04, 0.16, 0.007), (0, 0, 0.007), rgba=dark)], (0.62, 0, 0), free=False)]
    for name, at in PANS.items():
        pan = open_box(PAN_HALF, PAN_HALF, 0.007, rgba=steel, mass=0.03)
        joint = element("joint", name=name, axis=UP, armature=0.1, **guide)
        parts.append(body(name, [joint, *pan], (*at, PAN_HEIGHT - 0.004), free=False))
    return parts


def _weigh(backend: SimBackend, weighings: Weighings, context: ToolContext, request: Weigh) -> WeighResult:
    model, data = backend.model, backend.data
    left, right = (
        {coin for coin in weighings.coins if (np.abs(data.body(coin).xipos[:2] - at) < PAN_HALF + 0.004).all()}
        for at in PANS.values()
    )
    if any(ROBOT in touching(model, data, name) for name in (*PANS, *left, *right)):
        raise CannotDo(Code.BLOCKED, "The robot touches a pan, or a coin on one. Let go and move away first.")
    try:
        _set_bearings(backend, *FREE)
        context.sleep(SWINGING)
    finally:  # a weighing that is stopped has shown its result too
        sunk = -float(data.joint("left pan").qpos[0])
        weighings.made.append((left, right, reading := int(np.sign(sunk)) * (abs(sunk) > LEVEL)))
        _set_bearings(backend, *ARRESTED)
    context.sleep(ARRESTING)
    heavier = ("neither", "left", "right")[reading]
    message = f"Weighing {len(weighings.made)}: {'the ' * abs(reading)}{heavier} pan sank."
    return WeighResult.model_validate({"heavier": heavier, "message": message})


def _set_bearings(backend: SimBackend, stiffness: float, damping: float) -> None:
    for joint in map(backend.model.joint, PANS):
        backend.model.jnt_stiffness[joint.id], backend.model.dof_damping[joint.dofadr] = stiffness, damping


def verify(attempt: Attempt) -> Verdict:
    model, data, weighings = attempt.backend.model, attempt.backend.data, attempt.truth
    middle, count = data.body(weighings.circle).xpos[:2], len(weighings.made)
    chosen = [coin for coin in weighings.coins if norm(data.body(coin).xipos[:2] - middle) < CIRCLE]
    if len(chosen) != 1:
        problem: str | None = f"{len(chosen)} coins are on the circle"
    elif chosen != [weighings.heavy]:
        problem = "the coin on the circle is not the heavy one"
    elif weighings.suspects() != chosen:
        problem = f"the weighings leave {len(weighings.suspects())} coins that could be the heavy one"
    else:
        problem = goals.standing(weighings.heavy)(model, data)
    score = 0.0 if problem else min(1.0, FEWEST / count)
    reason = problem or f"{count} weighings found the heavy coin"
    verdict = Verdict(success=not problem, reason=reason, score=score, details={"weighings": count})
    return ALLOWANCE.charge(verdict, *ALLOWANCE.spent(attempt))


TASK = Task(
    "odd_coin",
    f"Find the heavy one of nine coins with a balance, and put it on a circle. {TERMS}",
    build,
    verify,
    reference.find_odd_coin,
    ALLOWANCE.budget,
)
