"""LIBERO behind the ports. It needs a clone of LIBERO, named by LIBERO_CHECKOUT."""

import os
from contextlib import closing

import numpy as np
import pytest

import bridge
from bridge.suites.libero import LiberoBackend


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
