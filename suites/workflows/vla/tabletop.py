"""A gripper over a table, told in words what to put where; its teacher; and its score. The judge runs this code.

    python tabletop.py     trains policy.py on demonstrations.npz, and scores it on plain scenes, as task.json sets them

x is to the right in the image, y away from the camera, and z up from the table. Metres.
"""

import contextlib
import json
import runpy
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import mujoco
import numpy as np

from bridge.geometry import Array
from bridge.sim_backend.scenes.mjcf import element, geom
from bridge.sim_backend.studio import Studio

IMAGE_SIZE, FOVY, EYE = (96, 96), 33.0, np.array([0, -0.3, 0.62])
PERIOD, MAX_STEP, MAX_STEPS, HOME = 0.2, 0.05, 32, (0, 0.2, 0.16)
LOW, HIGH = (-0.2, -0.2, 0.012), (0.2, 0.22, 0.2)  # where the gripper can be sent
SIDE, PLATE_RADIUS, OPEN, AREA, APART = 0.034, 0.036, 0.066, 0.13, 0.082
DEMONSTRATIONS, EPISODES, TWINS, DISTURBED = 100, 40, 0.35, 0.02
COLOURS = np.array([(8, 1, 1), (1, 7, 1), (1, 2, 9), (9, 8, 1), (8, 1, 8), (1, 8, 8), (9, 4.5, 0.5)]) / 10
# Where an object goes from another, and how near it has to be.
RELATIONS: list[tuple[Sequence[float], float]] = [
    ((0, 0, SIDE), 0.012),
    *(((x, y, 0), 0.015) for x, y in ((-0.07, 0), (0.07, 0), (0, -0.07), (0, 0.07))),
]
ON_PLATE: tuple[Sequence[float], float] = ((0, 0, SIDE / 2), 0.018)
PHRASINGS = ("put the {} {} the {}", "move the {} {} the {}", "pick up the {} and place it {} the {}")
_NO_CONTACT: dict[str, Any] = {"contype": 0, "conaffinity": 0}
_CORNERS = [(x, y) for x in (-0.165, 0.165) for y in (-0.165, 0.165)]
BLOCKS, PLATES, CLUTTER = 4, 3, 3  # blocks are cubes and cylinders by turns


@dataclass(frozen=True)
class Vocabulary:
    """Made-up words. Each set of demonstrations has its own."""

    colours: Sequence[str]
    shapes: Sequence[str]
    relations: Sequence[str]


def draw_vocabulary(random: np.random.Generator) -> Vocabulary:
    words = random.permutation([a + b + c for a in "dfgkmvz" for b in "aiou" for c in ("b", "k", "x", "z")]).tolist()
    return Vocabulary(words[:7], words[7:9], words[9:14])


@dataclass(frozen=True)
class Look:
    """How a scene departs from those of the demonstrations."""

    eye: Sequence[float] = (0, 0, 0)  # added to the camera's position
    target: Sequence[float] = (0, 0, 0)  # what it looks at
    light: Sequence[float] = (1, 1, 1)  # a factor for red, green and blue
    mat: Sequence[float] = (0.55, 0.55, 0.55)
    clutter: Sequence[float] = ()  # the grey level of each further block, which is only to be seen
    noise: float = 0.0  # of 255
    phrasing: str | None = None


@dataclass(frozen=True)
class Goal:
    instruction: str
    block: int  # bodies' numbers
    anchor: int
    offset: Sequence[float]
    tolerance: float


def _mjcf() -> str:
    half = SIDE / 2
    shapes = (geom("box", (half,) * 3, mass=0.05), geom("cylinder", (half, half), mass=0.05))
    blocks = [element("body", element("freejoint"), shapes[number % 2]) for number in range(BLOCKS)]
    plates = [element("body", geom("cylinder", (PLATE_RADIUS, 0.001), **_NO_CONTACT), mocap="true")] * PLATES
    clutter = [element("body", geom("box", (0.022, 0.012, 0.012), **_NO_CONTACT), mocap="true")] * CLUTTER
    dark = {"rgba": (0.15, 0.15, 0.15, 1), "contype": 0}
    fingers = [
        element(
            "body",
            element("joint", name=f"finger{side}", type="slide", axis=(side, 0, 0), range=(0, OPEN / 2)),
            geom("box", (0.003, 0.011, 0.03), (side * 0.003, 0, 0.02), mass=0.1, friction=1.2, **dark),
        )
        for side in (-1, 1)
    ]
    slides = [element("joint", name=name, type="slide", axis=axis) for name, axis in zip("xyz", np.eye(3), strict=True)]
    hand = element("body", *slides, geom("box", (0.04, 0.012, 0.008), (0, 0, 0.058), mass=0.3, **dark), *fingers)
    servos = [element("position", joint=name, kp=2000, kv=60, forcerange=(-25, 25)) for name in "xyz"]
    servos += [element("position", joint=f"finger{side}", kp=400, kv=12) for side in (-1, 1)]
    marks = [geom("box", (0.008, 0.008, 0.0005), (x, y, 0), rgba=(0, 0, 0, 1), **_NO_CONTACT) for x, y in _CORNERS]
    light = element("light", directional="true", castshadow="false", dir=(0.3, 0.4, -1), specular=(0, 0, 0))
    return element(
        "mujoco",
        element("option", timestep=0.005, integrator="implicitfast", cone="elliptic", impratio=10),
        element("default", element("geom", solref=(0.01, 1))),
        element("worldbody", light, geom("plane", (1, 1, 1)), *marks, *blocks, *plates, *clutter, hand),
        element("equality", element("joint", joint1="finger1", joint2="finger-1")),
        element("actuator", *servos),
    )


class Table:
    """`task_set` is "plates" or "relations"."""

    def __init__(self, task_set: str, vocabulary: Vocabulary) -> None:
        self.task_set, self.words, self.studio = task_set, vocabulary, Studio(_mjcf(), IMAGE_SIZE, FOVY)
        self.model, self.data = self.studio.model, self.studio.data
        self.studio.aim(EYE, (0, 0, 0))
        self.projection = self.studio.intrinsics @ np.linalg.inv(self.studio.pose)[:3]
        self.hand = self.data.qpos[7 * BLOCKS :]

    def close(self) -> None:
        self.studio.close()

    def reset(self, random: np.random.Generator, look: Look) -> Goal:
        model, data, words = self.model, self.data, self.words
        block, colours = int(random.integers(BLOCKS)), random.permutation(len(COLOURS))
        others = random.permutation([each for each in range(BLOCKS) if each != block]).tolist()
        twin = next(each for each in others if (each - block) % 2)
        if random.uniform() < TWINS:  # then only the word for its shape tells the block
            colours[twin] = colours[block]
        if self.task_set == "plates":
            anchor, (offset, tolerance), relation = BLOCKS + int(random.integers(PLATES)), ON_PLATE, "on"
            count, kind = BLOCKS + PLATES, "plate"
        else:
            anchor, number = next(each for each in others if each != twin), int(random.integers(len(RELATIONS)))
            (offset, tolerance), relation = RELATIONS[number], words.relations[number]
            count, kind = BLOCKS, words.shapes[anchor % 2]
        spots = _spread_out(random, count, anchor, offset)
        mujoco.mj_resetData(model, data)
        data.mocap_pos = 3
        data.mocap_pos[: count - BLOCKS] = np.pad(spots[BLOCKS:], ((0, 0), (0, 1)))
        for number, (spot, turn) in enumerate(zip(spots, random.uniform(-0.15, 0.15, BLOCKS), strict=False)):
            data.qpos[7 * number :][:7] = (*spot, SIDE / 2, np.cos(turn), 0, 0, np.sin(turn))
        model.geom_rgba[model.body_geomadr[1 : 1 + len(colours)], :3] = COLOURS[colours]
        self._dress(random, look, spots)
        self.hand[:], data.ctrl = ((*HOME, OPEN / 2, OPEN / 2),) * 2
        mujoco.mj_forward(model, data)
        self.began = data.xpos[: 1 + BLOCKS].copy()
        named = f"{words.colours[colours[block]]} {words.shapes[block % 2]}", f"{words.colours[colours[anchor]]} {kind}"
        instruction = (look.phrasing or str(random.choice(PHRASINGS))).format(named[0], relation, named[1])
        return Goal(instruction, 1 + block, 1 + anchor, offset, tolerance)

    def _dress(self, random: np.random.Generator, look: Look, spots: Array) -> None:
        self.studio.aim(EYE + look.eye, look.target)
        self.model.geom_rgba[0, :3], self.model.light_diffuse[0] = look.mat, 0.45
        self.look, self.random = look, random
        for number, grey in enumerate(look.clutter):
            places = random.uniform(-0.15, 0.15, (30, 2))
            furthest = np.linalg.norm(places[:, None] - spots, axis=2).min(axis=1).argmax()
            self.data.mocap_pos[PLATES + number] = (*places[furthest], 0.012)
            self.model.geom_rgba[self.model.body_geomadr[1 + BLOCKS + PLATES + number], :3] = grey

    def observe(self) -> tuple[Array, Array]:
        """The image, and the state: the x, y and z between the fingertips, and the fingers' width."""
        image = self.studio.colour() * np.array(self.look.light)
        image += self.random.normal(0, self.look.noise, image.shape) if self.look.noise else 0
        return np.clip(image, 0, 255).astype(np.uint8), np.array([*self.hand[:3], self.hand[3:].sum()])

    def step(self, action: Array) -> None:
        """Each of the first three, from -1 to 1, moves by up to MAX_STEP. The fingers close if the last is over 0."""
        start = self.data.ctrl[:3].copy()
        end = np.clip(start + MAX_STEP * np.clip(action[:3], -1, 1), LOW, HIGH)
        self.data.ctrl[3:] = 0 if action[3] > 0 else OPEN / 2
        for share in (0.2, 0.5, 0.8, 1, 1, 1, 1, 1):
            self.data.ctrl[:3] = start + share * (end - start)
            mujoco.mj_step(self.model, self.data, round(PERIOD / 8 / self.model.opt.timestep))

    def is_met(self, goal: Goal) -> bool:
        """The block is let go and at rest in its place, and no other has been moved."""
        where, moved = self.data.xpos, np.linalg.norm(self.data.xpos[: 1 + BLOCKS] - self.began, axis=1)
        off = where[goal.block] - where[goal.anchor] - goal.offset
        placed = np.linalg.norm(off[:2]) <= goal.tolerance and abs(off[2]) < 0.004
        resting = np.linalg.norm(self.data.cvel[goal.block, 3:]) < 0.02 and self.hand[3:].sum() > 0.9 * OPEN
        return bool(placed and resting and np.delete(moved, goal.block).max() < DISTURBED)

    def teach(self, goal: Goal) -> Array:
        """The teacher's action. It knows where objects are."""
        here, holding = self.hand[:3], self.hand[3:].sum() < 0.75 * OPEN
        way = (self.data.xpos[goal.anchor] + goal.offset if holding else self.data.xpos[goal.block]) - here
        aside = np.linalg.norm(way[:2])
        if aside < 0.008 and way[2] > -0.006:
            return np.array([0, 0, 0, -1 if holding else 1])
        rise = way[2] if aside < 0.008 else 0.1 - here[2]
        across = way[:2] * (aside < 0.008 or here[2] > 0.06)
        return np.array([*np.clip(np.r_[across, rise] / MAX_STEP, -1, 1), 1 if holding else -1])


def _spread_out(random: np.random.Generator, count: int, anchor: int, offset: Sequence[float]) -> Array:
    """Spots that are APART, and as far from where the block is to go."""
    taken = [first := random.uniform(-AREA, AREA, 2) * 0.75, first + offset[:2]]
    for spot in random.uniform(-AREA, AREA, (1000, 2)):
        if np.linalg.norm(spot - taken, axis=1).min() >= APART and len(taken := [*taken, spot]) > count:
            return np.insert(taken[2:], anchor, first, axis=0)
    return _spread_out(random, count, anchor, offset)


def demonstrate(table: Table, random: np.random.Generator) -> dict[str, Array]:
    """The teacher's successful runs. Its hand is jogged as it travels, so that they also show corrections."""
    columns: dict[str, list[Any]] = defaultdict(list)
    instructions: list[str] = []
    while len(instructions) < DEMONSTRATIONS:
        goal, rows = table.reset(random, Look()), []
        for _ in range(MAX_STEPS):
            rows.append((*table.observe(), action := table.teach(goal), len(instructions)))
            table.step(action + np.r_[random.normal(0, 0.12, 3) * (np.abs(action[:2]).max() > 0.3), 0])
            if table.is_met(goal):
                instructions.append(goal.instruction)
                for name, column in zip(
                    ("images", "states", "actions", "episodes"), zip(*rows, strict=True), strict=True
                ):
                    columns[name] += column
                break
    arrays = {name: np.array(column) for name, column in columns.items()}
    return {**arrays, "instructions": np.array(instructions), "projection": table.projection}


def succeeds(table: Table, act: Callable[[dict[str, Any]], Any], random: np.random.Generator, look: Look) -> bool:
    goal = table.reset(random, look)
    for step in range(MAX_STEPS):
        image, state = table.observe()
        table.step(np.array(act({"image": image, "state": state, "instruction": goal.instruction, "step": step})))
        if table.is_met(goal):
            return True
    return False


def practise() -> None:
    task, began = json.loads(Path("task.json").read_text()), time.process_time()
    learnt = runpy.run_path("policy.py")["train"](dict(np.load("demonstrations.npz")))
    text = json.dumps(learnt, default=lambda array: array.tolist())
    print(f"trained in {time.process_time() - began:.1f} s; the checkpoint has {len(text):,} bytes")
    policy = runpy.run_path("policy.py")
    policy["load"](json.loads(text))
    with contextlib.closing(Table(task["set"], Vocabulary(**task["vocabulary"]))) as table:
        met = [succeeds(table, policy["act"], np.random.default_rng(number), Look()) for number in range(EPISODES)]
    print(f"{sum(met)} of {EPISODES} plain scenes succeeded")


if __name__ == "__main__":
    practise()
