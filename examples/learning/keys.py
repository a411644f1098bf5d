"""A suite with a quirk that the agent is not told of, for `armbridge improve`.

The pump's key is sealed under a stiff boot, so a usual press does not close its contact, and nothing shows that. The
balance's key is as light as any, and a hard press breaks it.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from bridge.evaluation import Instance, Suite, Task, Verdict
from bridge.gate.budget import Budget
from bridge.sim_backend import Scene, SimBackend

SCENE = """<mujoco><worldbody><body name="instrument" pos="{x} {y} 0">
  <geom type="box" size="0.06 0.05 0.02" pos="0 0 0.02" rgba="0.85 0.85 0.8 1"/>
  <body name="key" pos="0 0 0.046">
    <joint name="key" type="slide" axis="0 0 -1" range="0 0.005" stiffness="{stiffness}" damping="30" armature="0.2"
      solreflimit="0.004 1" solimplimit="0.99 0.999 0.001"/>
    <geom type="cylinder" size="0.014 0.006" rgba="{colour} 1" mass="0.01"/>
  </body></body></worldbody><contact><exclude body1="instrument" body2="key"/></contact></mujoco>"""
CLOSES_AT, BREAKS_AT = 0.003, 20  # metres of a key's travel; newtons on the balance's key
BUDGET = Budget(calls=6, wall_seconds=7200)


@dataclass
class Key:
    deepest: float = 0.0

    def follow(self, model, data):
        self.deepest = max(self.deepest, float(data.joint("key").qpos[0]))


def build(what, colour, forces, seed, split):
    """`forces`: the range of newtons at which the key's contact closes."""
    rng = np.random.default_rng([seed, split == "hidden"])
    x, y, force = rng.uniform((0.4, -0.2, forces[0]), (0.6, 0.2, forces[1])).round(3)
    scene, key = Scene("instrument", SCENE.format(x=x, y=y, colour=colour, stiffness=force / CLOSES_AT)), Key()
    instruction = f"Press {what}. The middle of its top is at [{x}, {y}, 0.052]."
    return Instance(SimBackend(scene, seed, "realistic", key.follow), instruction, key)


def closed(attempt):
    deepest = attempt.truth.deepest
    reason = f"the key went down {deepest * 1000:.1f} mm, and its contact closes at {CLOSES_AT * 1000:g} mm"
    return Verdict(success=deepest >= CLOSES_AT, reason=reason)


def closed_gently(attempt):
    presses = [call.result.get("force") or 0 for call in attempt.record.calls if call.intent["tool"] == "press"]
    if (hardest := max(presses, default=0)) > BREAKS_AT:
        return Verdict(success=False, reason=f"{hardest:.0f} N broke the key")
    return closed(attempt)


PUMP = partial(build, "the green start key of the pump", "0.1 0.6 0.2", (24, 36))
BALANCE = partial(build, "the grey tare key of the balance", "0.4 0.4 0.45", (1, 2))
SUITE = Suite(
    "keys",
    [
        Task("pump", "Press the pump's start key.", PUMP, closed, budget=BUDGET),
        Task("balance", "Press the balance's tare key.", BALANCE, closed_gently, budget=BUDGET),
    ],
)
