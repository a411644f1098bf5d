"""What can be asked in a kitchen: each step is a sentence and a check. A recipe draws a kitchen and its steps."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import mujoco
import numpy as np

from bridge.evaluation import Split
from bridge.motion.trajectory import TICK
from bridge.sim_backend.backend import SimBackend
from bridge.sim_backend.scenes.mjcf import document
from bridge.sim_backend.scenes.scene import Scene
from bridge.sim_backend.truth import ROBOT, touching

from ...manipulation import contact, goals, household
from ...manipulation.layout import Item, NoRoom, Problem
from ...manipulation.variants import hidden_cell
from .kitchen import CAMERAS, KNOB_SWEEP, LIT_FROM, Appliance, Kitchen, Stove

OPEN, SHUT, OUT = 75, 3, 0.1  # degrees of a door, and metres of a drawer
OFF = np.radians(15)
WATCH_EVERY = 50  # ticks

RULES = (
    "The counter is z = 0 in base_link. Doors and drawers have black bar handles, and stay where they are left. "
    f"A door is open from {OPEN} degrees and shut within {SHUT}; a drawer is open from {OUT * 100:g} cm and shut "
    f"within {contact.SHUT * 1000:g} mm. All knobs have one colour. Each burner has one in line with it, "
    "which lights it, with no flame to see, from "
    f"{np.degrees(LIT_FROM):g} degrees anticlockwise and stops at {np.degrees(KNOB_SWEEP):.0f}; the other knobs must "
    "stay off. A thing counts once it is at rest and you have let go of it. In a container it must lie on the floor. "
    "Loose things that no step names must stay upright and within 15 mm of where they stand, or the score is 0. "
    "Call finish when you are done."
)


@dataclass(frozen=True)
class Step:
    sentence: str
    check: goals.Check
    undoes: bool = False  # it shuts what the first step opened, and so counts only if all steps before it do


Recipe = Callable[[Kitchen], list[Step]]


def open_door(appliance: Appliance) -> Step:
    door = appliance.door.name
    return Step(f"Open the {door} of the {appliance.kind}.", goals.swung(door, np.radians(OPEN), np.inf))


def shut_door(appliance: Appliance, undoes: bool = False) -> Step:
    door = appliance.door.name
    return Step(f"Shut the {door} of the {appliance.kind}.", goals.swung(door, -np.inf, np.radians(SHUT)), undoes)


def open_drawer(drawer: str) -> Step:
    return Step(f"Open the {drawer}.", goals.slid(drawer, OUT, np.inf))


def shut_drawer(drawer: str) -> Step:
    return Step(f"Shut the {drawer}.", goals.slid(drawer, -np.inf, contact.SHUT), undoes=True)


def put_in(thing: Item, container: str) -> Step:
    """A tray or a drawer."""
    return Step(f"Put the {thing.name} in the {container}.", goals.inside(thing.name, container))


def put_in_pot(thing: Item, pot: household.Vessel) -> Step:
    def check(model: mujoco.MjModel, data: mujoco.MjData) -> str | None:
        is_in = household.holds(data, pot, thing.name) and touching(model, data, thing.name) == {pot.name}
        return None if is_in else f"the {thing.name} does not lie in the {pot.name}"

    return Step(f"Put the {thing.name} in the {pot.name}.", check)


def take_out(can: Item, appliance: Appliance, plate: Item) -> Step:
    sentence = f"Take the {can.name} out of the {appliance.kind}, and stand it on the {plate.name}."
    return Step(sentence, goals.standing(can.name, plate.name))


def turn_on(stove: Stove) -> Step:
    def check(model: mujoco.MjModel, data: mujoco.MjData) -> str | None:
        for number, knob in enumerate(stove.knobs):
            angle, wanted = data.joint(knob).qpos[0], number == stove.under_the_pot
            if (angle < LIT_FROM) if wanted else (angle > OFF):
                return f"{knob}, which is {'' if wanted else 'not '}the pot's, is at {np.degrees(angle):.0f} degrees"
            if ROBOT in touching(model, data, knob):
                return f"the robot still touches {knob}"
        return goals.undisturbed(stove.pot.name, stove.pot.position)(model, data)

    return Step(f"Turn on the burner under the {stove.pot.name} with its {stove.colour} knob.", check)


@dataclass
class Progress:
    """Runs after each physics step. It remembers the first step if the last is to undo it."""

    steps: Sequence[Step]
    stove: Stove | None
    was_met: bool = False

    def __call__(self, model: mujoco.MjModel, data: mujoco.MjData) -> None:
        if round(data.time / TICK) % WATCH_EVERY == 0:
            if self.stove is not None:
                self.stove(model, data)
            if not self.was_met and any(step.undoes for step in self.steps):
                self.was_met = self.steps[0].check(model, data) is None

    def checks(self) -> list[goals.Check]:
        checks: list[goals.Check] = [lambda model, data: None if self.was_met else self.steps[0].check(model, data)]
        for step in self.steps[1:]:
            checks.append(goals.all_of(*checks, step.check) if step.undoes else step.check)
        return checks


@dataclass(frozen=True)
class Chore:
    """One draw of a recipe."""

    backend: SimBackend
    problem: Problem  # its instruction is the numbered steps


def lay_out(recipe: Recipe, random: np.random.Generator, split: Split) -> tuple[Kitchen, list[Step], list[goals.Check]]:
    """The kitchen, the steps, and the rules about bystanders."""
    while True:
        kitchen = Kitchen(random, hidden=split == "hidden")
        try:
            steps = recipe(kitchen)
            kitchen.furnish()
        except NoRoom:
            continue
        return kitchen, steps, kitchen.clutter()


def prepare(recipe: Recipe, random: np.random.Generator, split: Split) -> Chore:
    kitchen, steps, rules = lay_out(recipe, random, split)
    scene, progress = Scene("kitchen", document(kitchen.bodies)), Progress(steps, kitchen.stove)
    if kitchen.hidden:
        backend = hidden_cell(scene, random, progress, CAMERAS)
    else:
        backend = SimBackend(scene, on_step=progress, mountings=CAMERAS)
    numbered = "\n".join(f"{number}. {step.sentence}" for number, step in enumerate(steps, 1))
    return Chore(backend, Problem(numbered, progress.checks(), rules))
