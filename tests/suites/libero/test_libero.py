"""LIBERO behind the ports. It needs a clone of LIBERO, named by LIBERO_CHECKOUT."""

import os
from contextlib import closing

import numpy as np
import pytest

import bridge
from bridge.evaluation import run_episode
from bridge.suites.libero import SUITE, LiberoBackend
from bridge.suites.libero.checkout import Checkout
from bridge.suites.libero.starts import read_starts


def test_a_folder_that_is_not_libero_is_refused(tmp_path):
    with pytest.raises(bridge.ArmbridgeError, match="to a clone of"):
        LiberoBackend("libero_goal/turn_on_the_stove", checkout=tmp_path)


@pytest.mark.parametrize("task", ["", "turn_on_the_stove", "libero_goal/../../envs/bddl_base_domain", None])
def test_an_unknown_task_is_refused_before_anything_is_imported(tmp_path, task):
    envs = tmp_path / "libero" / "libero" / "envs"
    envs.mkdir(parents=True)
    (envs / "bddl_base_domain.py").write_text("raise SystemExit")
    with pytest.raises(bridge.ArmbridgeError, match="it must be SUITE/NAME"):
        LiberoBackend(task, checkout=tmp_path)


@pytest.mark.skipif("LIBERO_CHECKOUT" not in os.environ, reason="LIBERO_CHECKOUT is not set")
def test_the_verdict_is_liberos_goal():
    with closing(LiberoBackend("libero_object/pick_up_the_milk_and_place_it_in_the_basket")) as backend:
        assert not backend.verdict()["success"]
        backend.data.joint("milk_1_joint0").qpos[:3] = backend.data.body("basket_1_main").xpos + np.array([0, 0, 0.1])
        backend.clock.sleep(0.5)
        assert backend.verdict()["success"]


@pytest.mark.skipif("LIBERO_CHECKOUT" not in os.environ, reason="LIBERO_CHECKOUT is not set")
def test_the_panda_starts_in_a_stored_state_and_a_goal_counts_once_it_was_met():
    task = "libero_goal/turn_on_the_stove"
    stored = read_starts(Checkout().problem(task).starts)[47]
    with closing(LiberoBackend(task, 97, robot="panda")) as backend:
        assert backend.arm.state().joints == pytest.approx(stored[1:8], abs=0.002)
        assert backend.data.joint("akita_black_bowl_1_joint0").qpos[:2] == pytest.approx(stored[10:12], abs=0.003)
        for angle in (1.0, 0.0):
            backend.data.joint("flat_stove_1_button").qpos = angle
            backend.clock.sleep(0.1)
        assert (backend.verdict()["success"], backend.verdict()["holds"]) == (True, False)


@pytest.mark.skipif("LIBERO_CHECKOUT" not in os.environ, reason="LIBERO_CHECKOUT is not set")
def test_the_pointer_agent_solves_a_task_and_another_agent_is_told_nothing():
    def ask(cell, instruction):
        assert instruction == "put the bowl on the plate"
        assert "point_out" not in cell.tools and cell.call("check_task").success is False

    task = SUITE.task("libero_goal-8")
    assert run_episode(task, 0, "development").success
    assert not run_episode(task, 0, "development", ask).success
