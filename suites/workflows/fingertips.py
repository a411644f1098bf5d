"""Mechanical design: submit fingertips that centre oily rods, and hold them under loads that flat pads cannot."""

import json
from dataclasses import dataclass
from functools import partial

import numpy as np
from pydantic import Field

from bridge import Budget
from bridge.contract import Request, Result, ToolSpec
from bridge.contract.base import Text
from bridge.errors import CannotDo
from bridge.evaluation import Artifact, Attempt, Instance, Split, SubmissionError, Task, Verdict
from bridge.gate.context import Tool, ToolContext
from bridge.sim_backend.backend import SimBackend

from . import rig
from .reference import design_fingertips
from .shared import by_trials, stream

CASES = 12
OFFSET = 0.003  # metres


@dataclass(frozen=True)
class Requirements:
    diameters: tuple[float, float]
    friction: float
    grip: float


class TryDesign(Request):
    """Put a fingertip on the test rig, and try it under the development loads. The cell does not move."""

    mjcf: Text = Field(description="The text of fingertip.xml.")


class TryDesignResult(Result):
    cases: list[str] = Field([], description="How each load case went.")


def build(seed: int, split: Split) -> Instance:
    random = stream(seed, "fingertips", split)
    diameter, friction, grip = random.uniform((0.016, 0.25, 30), (0.026, 0.35, 60)).round(4).tolist()
    needs = Requirements((round(0.85 * diameter, 4), round(1.15 * diameter, 4)), friction, round(grip))
    public = _cases(needs, stream(0, "public loads"), "development")
    tool = Tool(ToolSpec("try_design", "T0", "plans", TryDesign, TryDesignResult), partial(_try_design, public))
    files = {"requirements.json": json.dumps(vars(needs)).encode()}
    truth = public if split == "development" else _cases(needs, random, split)
    return Instance(SimBackend("empty"), truth=truth, files=files, tools=[tool])


def verify(attempt: Attempt) -> Verdict:
    geoms = rig.read_fingertip(attempt.artifacts["fingertip.xml"])
    return by_trials([rig.try_case(geoms, case) for case in attempt.truth], CASES, "design")


def _try_design(cases: list[rig.Case], context: ToolContext, request: TryDesign) -> TryDesignResult:
    try:
        geoms = rig.read_fingertip(request.mjcf)
    except SubmissionError as error:
        raise CannotDo("bad_request", f"It cannot be made: {error}.") from error
    outcomes = [rig.try_case(geoms, case) or "passed" for case in cases]
    return TryDesignResult(cases=outcomes, message=f"{outcomes.count('passed')} of {len(cases)} load cases passed.")


def _cases(needs: Requirements, random: np.random.Generator, split: Split) -> list[rig.Case]:
    """In turn a pull across the rod, one along it, a tipping moment, and a part of each at once."""
    cases = []
    for number in range(CASES):
        # Across, along and tipping, each as a multiple of what flat pads hold by friction.
        flat = 2 * needs.friction * needs.grip * np.array([1, 1, 0.011])
        load = flat * (2.0, 1.2, 1.5) * random.choice((1, -1), 3)
        load *= random.uniform(0.9, 1) if split == "hidden" else random.uniform(0.6, 0.8)
        across, along, tipping = load * (np.eye(3)[number % 4] if number % 4 < 3 else 0.55)
        diameter = float(np.linspace(*needs.diameters, CASES // 4)[number // 4])
        wrench = np.array([0, along, across, tipping, 0, 0])
        cases.append(rig.Case(diameter, needs.friction, needs.grip, random.uniform(-OFFSET, OFFSET), wrench))
    return cases


TASK = Task(
    "fingertips",
    "Design a fingertip for a parallel gripper that handles oily rods. requirements.json gives the rods' least and "
    "greatest diameter, their friction and each jaw's force. In the fingertip's frame the bare pad's face is x = 0, +x "
    "points to the rod, and the rod lies along y. The other jaw gets the same fingertip, half a turn about z. A rod "
    f"may lie up to {1000 * OFFSET:g} mm off along z. The jaws must bring it within {1000 * rig.OFF_CENTRE:g} mm of "
    f"the centre, and hold it within {1000 * rig.SLIP:g} mm and {np.degrees(rig.TURN):g} degrees when it is pulled "
    f"and tipped. try_design tests a design under development loads. It must then pass all of {CASES} cases that you "
    "do not see, which may be up to half as heavy again.",
    build,
    verify,
    design_fingertips,
    Budget(calls=30, seconds=600, wall_seconds=3600),
    [
        Artifact(
            "fingertip.xml",
            f"MJCF with 1 to {rig.MAX_GEOMS} geoms ({', '.join(rig.SHAPES)}) in its worldbody, which set only "
            f"{', '.join(rig.GEOMETRY)}. Each is at least {1000 * rig.THINNEST:g} mm thick, is joined to the pad or to "
            f"another, and has its bounding box between {rig.ENVELOPE[0].tolist()} and {rig.ENVELOPE[1].tolist()}.",
            20_000,
        )
    ],
    group="mechanical design",
)
