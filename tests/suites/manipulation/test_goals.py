"""The verifiers against near misses, which are made by setting the true state."""

import mujoco
import numpy as np
import pytest

from bridge.sim_backend.scenes.mjcf import document, geom
from bridge.suites.manipulation import SUITE, arranging, contact
from bridge.suites.manipulation.reference.seeing import colours_in
from bridge.suites.manipulation.variants import judge, lay_out

TABLE = geom("box", (1, 1, 0.05), (0, 0, -0.05), name="table", solref=(0.008, 1))


class Bench:
    """A task's things on a table, with no robot."""

    def __init__(self, draw, seed=0, split="hidden"):
        layout, self.problem = lay_out(draw, seed, split)
        self.model = mujoco.MjModel.from_xml_string(document([TABLE, *layout.bodies]))
        self.data = mujoco.MjData(self.model)
        mujoco.mj_step(self.model, self.data, 100)
        self.names = [self.model.body(index).name for index in range(1, self.model.nbody)]
        self.named = [name for colour in colours_in(self.problem.instruction) for name in self.names if colour in name]

    def drop(self, name, over, offset=(0, 0, 0.06), steps=500):
        self.data.joint(name).qpos[:] = (*self.data.body(over).xpos + offset, *self.data.body(over).xquat)
        mujoco.mj_step(self.model, self.data, steps)

    def verdict(self):
        return judge(self.problem, self.model, self.data)


@pytest.mark.parametrize("split", ["development", "hidden"])
@pytest.mark.parametrize("task", SUITE.tasks, ids=lambda task: task.name)
def test_no_goal_and_every_rule_holds_at_the_start(task, split):
    for seed in range(20):
        bench = Bench(task.build.args[0], seed, split)
        assert all(goal(bench.model, bench.data) for goal in bench.problem.goals), seed
        assert not any(rule(bench.model, bench.data) for rule in bench.problem.rules), seed


def test_only_the_named_tray_counts_and_only_at_rest():
    bench = Bench(arranging.put_in_tray)
    thing, tray = bench.named
    other = next(name for name in bench.names if "tray" in name and name != tray)
    bench.drop(thing, other)
    assert bench.verdict().reason == f"the {thing} is not in the {tray}"
    bench.drop(thing, tray, steps=5)
    assert not bench.verdict().success
    bench.drop(thing, tray, (0, 0, 0.01))
    assert bench.verdict().success


def test_moving_a_bystander_forfeits_the_score():
    bench = Bench(arranging.put_in_tray)
    bench.drop(*bench.named, (0, 0, 0.01))
    bench.drop(bench.names[-1], bench.names[-1], (0.02, 0, 0))
    assert bench.verdict().score == 0
    assert bench.verdict().reason == f"the {bench.names[-1]} was to stay where it stood"


def test_one_side_alone_satisfies_a_relation():
    for seed in range(4):
        bench = Bench(arranging.put_beside, seed)
        words = bench.problem.instruction
        distance = int(words.split(" cm")[0].split()[-1]) / 100
        for side, way in {"left of": (0, 1), "right of": (0, -1), "cm beyond": (1, 0), "near side": (-1, 0)}.items():
            bench.drop(*bench.named, np.array([*way, 0]) * distance, 200)
            assert (bench.problem.goals[0](bench.model, bench.data) is None) == (side in words)


def test_a_tower_counts_from_the_bottom():
    bench = Bench(arranging.stack_three)
    bottom, middle, top = bench.named
    bench.drop(top, middle)
    assert bench.verdict().score == 0
    bench.drop(top, top, (0, 0.6, 0))
    bench.drop(middle, bottom)
    assert bench.verdict().score == 0.5
    bench.drop(top, middle)
    assert bench.verdict().success


def test_tipping_every_block_into_the_tray_is_not_weighing():
    bench = Bench(arranging.pick_by_weight)
    heavy, light, _, tray = bench.named
    bench.drop(heavy, tray, (0, 0, 0.01))
    assert bench.verdict().success
    bench.drop(light, heavy)
    assert bench.verdict().reason == f"the {light} does not belong in the {tray}"


def test_a_peg_on_the_rim_is_not_inserted():
    bench = Bench(contact.insert_peg)
    bench.drop(*bench.named, (0.022, 0, 0.031))
    assert not bench.verdict().success
    bench.drop(*bench.named, (0, 0, 0.031))
    assert bench.verdict().success


def test_stowed_things_need_the_drawer_shut():
    bench = Bench(contact.stow_in_drawer)
    drawer, *things = bench.named
    bench.data.joint(drawer).qpos = 0.02
    mujoco.mj_forward(bench.model, bench.data)
    for thing, x in zip(things, (0.03, -0.03), strict=True):
        bench.drop(thing, drawer, (x, 0, 0.005))
    assert bench.verdict().score == pytest.approx(2 / 3)
    assert bench.verdict().reason == f"the {drawer} is 20 mm open"
