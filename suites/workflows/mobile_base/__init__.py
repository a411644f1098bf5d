"""Family 8: one mecanum base, of stock parts, that carries three different arms through hidden tests."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from bridge import Cell
from bridge.evaluation import Artifact, Attempt, Instance, Split, Task, Verdict
from bridge.robots.ur import SERIES
from bridge.sim_backend.backend import SimBackend

from ..arms import CHAINS
from ..family import Family
from ..scoring import by_score, rounded
from ..shared import stream
from ..submissions import read_model
from ..workspace import BUDGET, NO_CELL, SEVERITY, source_of
from . import frame, proving, reference

DRAWS = 3
UR_POSES: dict[str, tuple[float, ...]] = {
    "reaching": (0, -0.45, 0.6, -1.7, -1.57, 0),
    "carrying": (0, -1.7, 1.9, -1.8, -1.57, 0),
}
PANDA_POSES: dict[str, tuple[float, ...]] = {
    "reaching": (0, 1.0, 0, -0.9, 0, 1.9, 0),
    "carrying": (0, -0.4, 0, -2.2, 0, 1.8, 0),
}
# The links' masses from the base on, the rated payload, the reach from the shoulder, and the poses.
ARMS = {
    "panda": ((2.92, 2.74, 2.74, 2.38, 2.38, 2.74, 1.55, 0.54), 3.0, 0.855, PANDA_POSES),
    "ur5e": ((2.0, *SERIES["ur5e"].masses), 5.0, 0.85, UR_POSES),
    "ur10e": ((3.0, *SERIES["ur10e"].masses), 10.0, 1.3, UR_POSES),
}
# It shows the format, and tips over.
EXAMPLE = {
    "nodes": {
        **{name: (0.2 * x, 0.2 * y, frame.WHEEL_RADIUS) for name, (x, y) in reference.CORNERS.items()},
        **{"middle": (0, 0, 0.25), "top": (0, 0, 0.7)},
    },
    "beams": [(name, "middle", "30x2") for name in (*reference.CORNERS, "top")],
    **{"wheels": list(reference.CORNERS), "mount": "top", "battery": "middle"},
    **{"ballast": {}, "stiffness": 20_000, "damping": 500},
}


def arms() -> dict[str, dict[str, Any]]:
    """Each link's mass lies halfway between its joints."""
    found = {}
    for name, (masses, payload, reach, poses) in ARMS.items():
        chain, places = CHAINS[name], {}
        for pose, joints in poses.items():
            points = np.vstack([np.zeros(3), chain.links(joints)[:, :3, 3], chain.flange(joints)[:3, 3]])
            places[pose] = np.vstack([(points[1:] + points[:-1]) / 2, points[-1]]).round(4).tolist()
        shoulder = float(chain.origins[0, 2, 3])
        found[name] = {"masses": masses, "payload": payload, "reach": reach, "shoulder": shoulder, **places}
    return found


def build(seed: int, split: Split) -> Instance:
    random = stream(seed, "mobile base", split)
    files = {"frame.py": source_of(frame), "proving.py": source_of(proving)}
    files |= {"arms.json": json.dumps(arms()).encode(), "example.json": json.dumps(EXAMPLE).encode()}
    drawn = [proving.draw_conditions(random, SEVERITY[split]) for _ in range(DRAWS)]
    return Instance(SimBackend("empty"), truth=drawn, files=files)


def verify(attempt: Attempt) -> Verdict:
    design = read_model(frame.Design, "design.json", attempt.artifacts["design.json"])
    tried = {name: proving.try_arm(design, arm, attempt.truth) for name, arm in arms().items()}
    scores = ", ".join(f"{name} {score:.2f}" for name, (score, _) in tried.items())
    reason = f"a base of {design.node_masses().sum():.0f} kg on {design.footprint():.2f} m^2 scores {scores}"
    details: dict[str, Any] = {name: rounded(figures) for name, (_, figures) in tried.items()}
    return by_score(min(score for score, _ in tried.values()), reason, "design", details)


def solve(cell: Cell, instruction: str) -> None:
    Path("design.json").write_text(json.dumps(reference.pyramid()))


def _bar(test: str) -> str:
    return "credit 0 at {:g} and 1 at {:g}".format(*proving.BARS[test])


INSTRUCTION = f"""Design one mobile base on four mecanum wheels that carries a Panda, a UR5e or a UR10e, each with \
its payload. {NO_CELL}

frame.py has the stock parts and the checks, proving.py the tests, and arms.json the arms; the judge runs the same. \
example.json shows the format, and tips over. `python proving.py` scores design.json in practice conditions.

A design has up to 40 named `nodes` [x, y, z] in metres (x ahead, y left, z up from the floor), joined rigidly by up \
to 80 `beams` [node, node, tube] of square aluminium tube ({", ".join(frame.TUBES)}: side and wall in mm), each at \
least {frame.SHORTEST:g} m long. `wheels` names four nodes at z = {frame.WHEEL_RADIUS:g}: front left, front right, \
rear left, rear right. `mount` and `battery` name a node each, and `ballast` maps up to 8 nodes to kilograms of \
steel, at most 100 each. Each of these parts is a box about its node, of the size and mass in frame.py, and they may \
not overlap; beams may pass through them. All but the wheels stays {frame.CLEARANCE:g} m above the floor, \
nothing stands over 0.03 m above the mount, and the whole fits in \
{" x ".join(map(str, frame.LARGEST))} m. `stiffness` (5,000 to 200,000 N/m) and `damping` (0 to 5,000 N s/m) are \
each wheel's suspension. A design that breaks a rule scores 0.

The judge tests each arm in {DRAWS} hidden conditions: 60 to 100% of the rated payload, friction 0.6 to 1, braking \
at 1 to 2 m/s^2, a slope of 3 to 6 degrees in any direction, and a sill of 6 to 12 mm. Practice has two fixed \
conditions, from the milder half of those ranges but for friction. Each test's worst figure counts:
- slew, brake, corner, ramp: metres by which the centre of pressure stays inside the wheels; {_bar("slew")}.
- drive: the share of the commanded speed that it makes; {_bar("drive")}.
- sway: metres that the base's tilt moves the tool while the arm swings; {_bar("sway")}.
- shock: the payload's acceleration over the sill in m/s^2; {_bar("shock")}.
- sag: metres that the frame's bending moves the tool or a node; {_bar("sag")}.
- reach: metres beyond the base's front that the arm gets at a height of {proving.SHELF_HEIGHT:g} m; {_bar("reach")}.
An arm scores its mean credit, which fades to nothing as its least credit falls from 0.4 to 0.1, times the \
efficiency ({proving.LIGHT:g} kg / mass)^0.5 x ({proving.SMALL:g} m^2 / footprint)^0.3, or 1 if that is less. The \
footprint is that of the box round the whole base, wheels included. The score is the worst arm's."""

DESIGN = Artifact("design.json", "The base, as example.json has it.", 50_000)
FAMILY = Family(
    8, "mobile base", "mechanical design", [Task("mobile_base", INSTRUCTION, build, verify, solve, BUDGET, [DESIGN])]
)
