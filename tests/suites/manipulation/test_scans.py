"""The tasks that take a user's scanned objects."""

from contextlib import closing

import pytest
import trimesh

from bridge import ArmbridgeError
from bridge.evaluation import run_episode
from bridge.sim_backend import truth
from bridge.suites.manipulation import scanned_suite
from bridge.suites.manipulation.variants import judge


@pytest.fixture
def folder(tmp_path):
    trimesh.creation.box((0.05, 0.06, 0.04)).export(tmp_path / "soap.stl")
    trimesh.creation.box((0.1, 0.13, 0.05)).export(tmp_path / "carton.stl")
    (tmp_path / "broken.stl").write_text("no mesh")
    return tmp_path


def test_a_task_takes_the_object_that_suits_it(folder):
    instance = scanned_suite(folder).task("push_crate").instance(0, "hidden")
    with closing(instance.backend) as sim:
        name = " ".join(instance.instruction.split()[1:3])
        assert truth.corners(sim.model, sim.data, name)[:, 2].max() == pytest.approx(0.05, abs=0.003)
        assert judge(instance.truth, sim.model, sim.data).score == 0


def test_the_reference_puts_a_scanned_object_in_the_tray(folder):
    task = scanned_suite(folder).task("put_in_tray")
    result = run_episode(task, 1, "development", task.reference)
    assert result.success, result.reason


def test_a_folder_with_nothing_suitable_says_what_is_needed(folder):
    with pytest.raises(ArmbridgeError, match=r"100 to 200 high, with a neck.*1 could not be read"):
        scanned_suite(folder).task("stand_bottle").instance(0, "hidden")
