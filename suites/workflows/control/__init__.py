"""Agentic control: five kitchen chores, each with raw control, with skills, and with true poses."""

from dataclasses import dataclass
from functools import partial

from bridge.contract import Tier
from bridge.evaluation import Attempt, Instance, Split, Task, Verdict
from bridge.evaluation.task import Solver

from ...manipulation import variants
from ..allowance import Allowance
from ..family import Family
from ..shared import stream
from . import reference, steps
from .kitchen import Kitchen
from .steps import Recipe, Step
from .true_poses import true_poses_tool

RAW = (
    "Only the tools of tier T0 are open. The cameras give depth, intrinsics and pose, from which you locate things. "
    "solve_ik turns a pose into joint angles, and move_joints goes there. A move in which the fingers or what they "
    "hold are to touch, push or pull something needs until_contact. Where a message advises move_to, use those two. "
    "The fingertips end 5 mm beyond the tool point when open, and 18 mm when closed."
)


@dataclass(frozen=True)
class Level:
    name: str
    tier: Tier
    text: str
    reference: Solver


SKILLS = "All tools are open, among them mark_point, move_to, grasp, place, swing, slide and turn."
TRUTH = f"{SKILLS} The tool true_poses gives the exact pose of everything, with each hinge's and drawer's axis."
LEVELS = (
    Level("raw", "T0", RAW, reference.with_raw_control),
    Level("skills", "T2", SKILLS, reference.with_skills),
    Level("poses", "T2", TRUTH, reference.with_true_poses),
)


def open_fridge(kitchen: Kitchen) -> list[Step]:
    return [steps.open_door(kitchen.appliance("fridge"))]


def close_cabinet(kitchen: Kitchen) -> list[Step]:
    return [steps.shut_door(kitchen.appliance("cabinet", opened=kitchen.between(0.6, 1.5)))]


def turn_on_stove(kitchen: Kitchen) -> list[Step]:
    return [steps.turn_on(kitchen.add_stove())]


def counter_to_drawer(kitchen: Kitchen) -> list[Step]:
    drawer = kitchen.drawer()
    return [steps.open_drawer(drawer), steps.put_in(kitchen.grocery(), drawer)]


def microwave_to_counter(kitchen: Kitchen) -> list[Step]:
    microwave = kitchen.appliance("microwave", opened=kitchen.between(1.6, 1.95), stocked=True)
    return [steps.take_out(kitchen.can_in(microwave), microwave, kitchen.plate())]


CHORES: dict[Recipe, tuple[str, Allowance]] = {
    open_fridge: ("Open a fridge", Allowance(60, 60)),
    close_cabinet: ("Close a cabinet", Allowance(60, 60)),
    turn_on_stove: ("Turn on the burner under a pot", Allowance(40, 30)),
    counter_to_drawer: ("Open a drawer, and put a thing from the counter in it", Allowance(80, 60)),
    microwave_to_counter: ("Take a can from a microwave to a plate on the counter", Allowance(60, 45)),
}


def _terms(level: Level, allowance: Allowance) -> str:
    return f"{steps.RULES} {level.text} The score is 1 if every step holds at the end, and otherwise 0. {allowance}"


def _build(recipe: Recipe, level: Level, seed: int, split: Split) -> Instance:
    """A seed draws the same kitchen at every level."""
    chore = steps.prepare(recipe, stream(seed, recipe.__name__, split), split)
    instruction = f"You control a robot arm in a kitchen.\n\n{chore.problem.instruction}\n\n"
    tools = [true_poses_tool(chore.backend)] if level.name == "poses" else []
    return Instance(chore.backend, instruction + _terms(level, CHORES[recipe][1]), chore.problem, tools=tools)


def _verify(allowance: Allowance, attempt: Attempt) -> Verdict:
    found = variants.verify(attempt)
    return allowance.charge(Verdict(success=found.success, reason=found.reason), *allowance.spent(attempt))


FAMILY = Family(
    1,
    "agentic control",
    "interactive control",
    [
        Task(
            f"{recipe.__name__}_{level.name}",
            f"{summary}. Each episode's instruction names the colours. {_terms(level, allowance)}",
            partial(_build, recipe, level),
            partial(_verify, allowance),
            level.reference,
            allowance.budget,
            tier=level.tier,
        )
        for level in LEVELS
        for recipe, (summary, allowance) in CHORES.items()
    ],
)
