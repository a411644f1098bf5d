"""Family 5: a recipe for a small vision-language-action policy. The judge trains it, and then runs it."""

import contextlib
import json
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from bridge import Cell
from bridge.evaluation import Artifact, Attempt, Instance, Split, SubmissionError, Task, Verdict
from bridge.sim_backend.backend import SimBackend

from ..family import Family
from ..scoring import by_score
from ..shared import stream
from ..submissions import CALL_SECONDS, MEMORY, as_numbers, load_code
from ..workspace import BUDGET, NO_CELL, SEVERITY, as_npz, source_of
from . import reference, tabletop

TRAINING_SECONDS, TRAINING_WALL_SECONDS, ACTING_SECONDS = 45.0, 150.0, 90.0
CHECKPOINT_BYTES, SOURCE_BYTES = 900_000, 30_000
NEW_PHRASINGS = (
    "please set the {} {} the {}",
    "the {} belongs {} the {}",
    "i would like the {} to end up {} the {}",
    "take the {} and leave it {} the {}",
)
SETS = {
    "plates": "to put one of four blocks on one of three plates",
    "relations": "to put one of four blocks on top of another, or beside it on one of four sides",
}


def _draw_look(random: np.random.Generator, severity: float) -> tabletop.Look:
    spread = severity * random.uniform(-1, 1, (5, 3))
    return tabletop.Look(
        eye=tuple(0.04 * spread[0]),
        target=tuple(0.01 * spread[1] * (1, 1, 0)),
        light=tuple(0.9 + 0.3 * spread[2, 0] + 0.08 * spread[3]),
        mat=tuple(0.55 + 0.25 * spread[2, 1] + 0.06 * spread[4]),
        clutter=tuple(random.uniform(0.05, 0.95, random.integers(tabletop.CLUTTER + 1))),
        noise=random.uniform(0, 8 * severity),
        phrasing=str(random.choice(NEW_PHRASINGS)),
    )


@cache
def _public_files(task_set: str) -> dict[str, bytes]:
    random = stream(0, "public demonstrations", task_set)
    words = tabletop.draw_vocabulary(random)
    with contextlib.closing(tabletop.Table(task_set, words)) as table:
        shown = as_npz(tabletop.demonstrate(table, random))
    task = json.dumps({"set": task_set, "vocabulary": vars(words)}).encode()
    return {"tabletop.py": source_of(tabletop), "task.json": task, "demonstrations.npz": shown}


def build(task_set: str, seed: int, split: Split) -> Instance:
    return Instance(SimBackend("empty"), truth=(seed, split), files=_public_files(task_set))


def verify(task_set: str, shifted: bool, attempt: Attempt) -> Verdict:
    seed, split = attempt.truth
    random = stream(seed, "tabletop", task_set, shifted, split)
    with contextlib.closing(tabletop.Table(task_set, tabletop.draw_vocabulary(random))) as table:
        checkpoint = _train(attempt, table, random)
        policy = load_code(attempt, "policy.py", total_seconds=ACTING_SECONDS)
        policy("load", checkpoint)

        def act(observation: dict[str, Any]) -> Any:
            return as_numbers(policy("act", observation), 4, "an action")

        met = 0
        for scene in random.spawn(tabletop.EPISODES):
            met += tabletop.succeeds(
                table, act, scene, _draw_look(scene, SEVERITY[split]) if shifted else tabletop.Look()
            )
    return by_score(met / tabletop.EPISODES, f"{met} of {tabletop.EPISODES} instructions were carried out", "policy")


def _train(attempt: Attempt, table: tabletop.Table, random: np.random.Generator) -> Any:
    with contextlib.closing(load_code(attempt, "policy.py", None, *(TRAINING_WALL_SECONDS,) * 2)) as recipe:
        checkpoint = recipe("train", tabletop.demonstrate(table, random))
        if recipe.processor_seconds() > TRAINING_SECONDS:
            raise SubmissionError(f"training took over {TRAINING_SECONDS:g} s of processor time")
    if (size := len(json.dumps(checkpoint))) > CHECKPOINT_BYTES:
        raise SubmissionError(f"the checkpoint has {size:,} bytes as JSON, and may have {CHECKPOINT_BYTES:,}")
    return checkpoint


def solve(cell: Cell, instruction: str) -> None:
    Path("policy.py").write_bytes(source_of(reference))


def _instruction(task_set: str, shifted: bool) -> str:
    scenes = "like those of the demonstrations"
    if shifted:
        scenes = (
            "that depart from the demonstrations, as tabletop.Look allows: the camera up to 4 cm elsewhere along each "
            "axis and aimed up to 1 cm aside, the image 0.6 to 1.2 times as bright and each channel up to 0.08 more or "
            "less, a table of grey level 0.3 to 0.8 and each channel up to 0.06 more or less, up to "
            f"{tabletop.CLUTTER} blocks of grey level 0.05 to 0.95, image noise up to 8, and new English "
            "phrasings round the same made-up words in the same order"
        )
    return f"""Write a recipe that trains a small vision-language-action policy from demonstrations. A gripper is \
told in words {SETS[task_set]}. Blocks are cubes and cylinders, and two may have the same colour. {NO_CELL}

The words for colours, shapes and relations are made up. The judge makes {tabletop.DEMONSTRATIONS} new \
demonstrations with new words, and trains your recipe on those, so it has to learn what the words mean. \
All else, such as the scene's geometry or the motion, may be learnt or written into the recipe. \
demonstrations.npz is such a set. tabletop.py has the scene, the teacher and the test of success, and is what the \
judge runs. `python tabletop.py` trains policy.py and scores it on plain scenes.

policy.py has three functions:
- train(data) returns a checkpoint of dicts, lists, strings, numbers and arrays, of up to {CHECKPOINT_BYTES:,} bytes \
as JSON (about 40,000 numbers). `data` is a dict of arrays. A row for each step: `images` (96 x 96 x 3, uint8), \
`states` (the gripper's x, y, z and width in metres), `actions` and `episodes` (numbers). Beside those, \
`instructions` has a string for each episode, and `projection` (3 x 4) takes a point to its pixel. Importing and \
training may take {TRAINING_SECONDS:g} s of processor time, and {TRAINING_WALL_SECONDS:g} s on the wall.
- load(checkpoint) is then called in a new process, with arrays turned into lists. Nothing else may be carried over.
- act(observation) gets a dict of `image`, `state`, `instruction` and `step`, which is 0 at the start of an episode. \
It returns four numbers: a move along x, y and z from -1 to 1, in units of {tabletop.MAX_STEP:g} m, and over 0 to \
close the fingers. A call may take {CALL_SECONDS:g} s, and all calls {ACTING_SECONDS:g} s.

The score is the share of {tabletop.EPISODES} hidden scenes, {scenes}, in which the block is let go and at rest in \
its place within {tabletop.MAX_STEPS} steps, with no other block moved by {tabletop.DISTURBED:g} m.

policy.py runs alone in its folder, on one thread, and may import numpy, scipy, cv2 and numba. It scores 0 if it \
raises, exceeds a limit, or allocates over {MEMORY / 1e9:g} GB."""


POLICY = Artifact("policy.py", "It has train, load and act.", SOURCE_BYTES)
FAMILY = Family(
    5,
    "vision-language-action",
    "policy development",
    [
        Task(
            f"vla_{task_set}{'_robust' * shifted}",
            _instruction(task_set, shifted),
            partial(build, task_set),
            partial(verify, task_set, shifted),
            solve,
            BUDGET,
            [POLICY],
        )
        for task_set in SETS
        for shifted in (False, True)
    ],
)
