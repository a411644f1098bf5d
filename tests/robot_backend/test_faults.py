"""One case of each fault, one after another in the same cell. The whole matrix is benchmarks/robot_faults.py."""

import pytest

from benchmarks.robot_faults import FAULTS, open_trial
from support.virtual import PATIENT

pytestmark = pytest.mark.xdist_group("robot-faults")


@pytest.fixture(scope="module")
def trial(tmp_path_factory):
    with open_trial(tmp_path_factory.mktemp("faults"), *PATIENT) as trial:
        yield trial


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_in_mid_move_is_named_and_work_can_resume(trial, fault):
    answer, _ = trial.suffer(fault, "moving")
    lost = FAULTS[fault].code in ("link_lost", "gripper_silent")
    assert answer.status == ("none" if fault == "bridge_killed" else "unknown" if lost else "failed")
