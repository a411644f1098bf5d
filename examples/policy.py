"""A learned policy as one guarded action: hover above the yellow object, steering by the wrist camera alone.

It is a linear map, cloned from demonstrations. Put a network in `steer`, and nothing else changes.

    python examples/policy.py                       # learns again, and writes policy.json
    armbridge mcp --tool examples/policy.py:hover
"""

import json
from pathlib import Path

import numpy as np

import bridge
from bridge.agent import PolicyAction, PolicyLimits, policy_tool
from bridge.contract import Observation
from bridge.demo.program import YELLOW, find_patch, mark_colour

WEIGHTS = Path(__file__).with_suffix(".json")
ABOVE = np.array([0, 0, 0.15])


def features(seen: Observation) -> np.ndarray:
    image = seen.images["wrist"]
    area, (u, v) = find_patch(image.rgb, image.depth, YELLOW)
    if area == 0:
        raise LookupError("the wrist camera sees nothing yellow")
    depth = float(image.depth[v, u])
    return np.array([u / 640 * depth, v / 480 * depth, depth, 1])


def steer(seen: Observation, instruction: str) -> PolicyAction:
    delta = features(seen) @ np.array(json.loads(WEIGHTS.read_text()))
    return PolicyAction(delta=tuple(delta), done=bool(np.linalg.norm(delta) < 0.005))


hover = policy_tool(
    "hover",
    "Move to 0.15 m above the yellow thing that the wrist camera sees. Start with approach [0,0,-1] and jaw [0,1,0].",
    steer,
    limits=PolicyLimits(steps=12, step=0.08, reach=0.5),
)


def learn(demonstrations: int = 16) -> np.ndarray:
    """A teacher who can mark the sponge shows the way from random starts. The policy never sees a mark."""
    random, inputs, actions = np.random.default_rng(0), [], []
    with bridge.connect("sim", scene="sponge", seed=0) as cell:
        goal = mark_colour(cell, cell.observe(), YELLOW).position + ABOVE
        for start in goal + random.uniform((-0.04, -0.05, 0), (0.04, 0.05, 0.2), (demonstrations, 3)):
            inputs.append(features(cell.move_to(position=start).observation))
            actions.append(goal - start)
    return np.linalg.lstsq(np.array(inputs), np.array(actions), rcond=None)[0]


if __name__ == "__main__":
    WEIGHTS.write_text(json.dumps(learn().round(5).tolist()) + "\n")
    print(f"wrote {WEIGHTS}")
