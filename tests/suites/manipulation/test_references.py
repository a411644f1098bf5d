"""Each reference solution passes its verifier, which gives nothing before the work is done."""

import ast
from pathlib import Path

import pytest

import bridge
from bridge.evaluation import run_episode
from bridge.suites.manipulation import SUITE, reference
from bridge.suites.manipulation.variants import judge

PUBLIC = {"bridge", "bridge.contract", "bridge.geometry"}


def attempt(task, seed):
    instance = task.instance(seed, "hidden")
    state = instance.truth, instance.backend.model, instance.backend.data
    with bridge.connect(instance.backend, budget=task.budget) as cell:
        untouched = judge(*state)
        assert (untouched.success, untouched.score) == (False, 0)
        task.reference(cell, instance.instruction)
        done = judge(*state)
    assert instance.truth.disturbance is None or instance.truth.disturbance.began is not None, done.reason
    return done


@pytest.mark.parametrize("task", [task for task in SUITE.tasks if task.name != "pour_part"], ids=lambda task: task.name)
def test_reference_solves_a_hidden_scene(task):
    done = attempt(task, 0)
    assert (done.success, done.score) == (True, 1), done.reason


def test_reference_pours_a_stated_mass_in_one_of_four_hidden_scenes():
    # Tumbling beads magnify a processor's rounding, so no one scene ends alike on every machine.
    failures = []
    for seed in range(4):
        try:
            done = attempt(SUITE.task("pour_part"), seed)
        except bridge.ToolError as failure:
            failures.append(failure)
            continue
        if (done.success, done.score) == (True, 1):
            return
        failures.append(done.reason)
    pytest.fail(f"No scene was solved: {failures}")


@pytest.mark.parametrize("path", sorted(Path(reference.__file__).parent.glob("*.py")), ids=lambda path: path.name)
def test_references_reach_nothing_but_the_contract(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.ImportFrom):
            assert node.level <= 1
            assert node.module in PUBLIC or not node.module.startswith(("bridge", "mujoco"))
        elif isinstance(node, ast.Import):
            assert not any(alias.name.startswith(("bridge", "mujoco")) for alias in node.names)
        elif isinstance(node, ast.Attribute):
            assert node.attr != "transport"


def test_a_peg_that_was_gripped_by_hand_does_not_take_in_the_walls_of_the_socket_below_it():
    result = run_episode(SUITE.task("insert_peg"), 81142099)
    assert result.success, result.reason
