"""Budgets, approval, device faults and tools that misbehave."""

from typing import Any

import numpy as np
import pytest

import bridge
from bridge.contract import Request, Result, ToolSpec
from bridge.errors import DeviceFault
from bridge.gate.context import Tool
from bridge.record import open_record, verify
from support.runs import SIDEWAYS, Midway, one_camera_sim


@pytest.mark.parametrize("budget", [{"calls": 1}, {"seconds": 0.01}])
def test_a_spent_budget_leaves_only_stop_and_finish(budget):
    sim = one_camera_sim("empty")
    with bridge.connect(sim, budget=bridge.Budget(**budget)) as cell:
        cell.wait(0.02)
        joints = sim.physics.joints.copy()
        assert cell.call("move_to", **SIDEWAYS).code == "budget_exhausted"
        assert np.array_equal(sim.physics.joints, joints)
        assert cell.stop().status == cell.finish().status == "ok"


def test_bad_options_name_the_cause_and_leave_no_folder(tmp_path):
    sim = one_camera_sim("empty")
    for options, cause in [
        ({"budget": {"calls": -1}}, "budget.calls"),
        ({"tier": "T9"}, "T0, T1, T2"),
        ({"metadata": {"what": object()}}, "cannot be recorded"),
    ]:
        with pytest.raises(bridge.ArmbridgeError, match=cause):
            bridge.connect(sim, record=tmp_path / "run", **options)
    assert not (tmp_path / "run").exists()
    sim.close()


def test_a_motion_needs_approval_and_the_answer_is_recorded(tmp_path):
    sim, answers = one_camera_sim("empty"), [False, True]
    with bridge.connect(sim, record=tmp_path, approver=lambda call: answers.pop(0)) as cell:
        assert (cell.call("move_to", **SIDEWAYS).code, sim.data.time) == ("forbidden", 0)
        cell.move_to(**SIDEWAYS)
    recorded = [entry["data"] for entry in open_record(tmp_path).entries if entry["kind"] == "annotation"]
    assert recorded == [{"id": "move_to-1", "approved": False}, {"id": "move_to-2", "approved": True}]


def test_after_a_lost_link_nothing_acts_until_an_observation():
    def lose_link():
        raise DeviceFault("link_lost", "The arm does not answer.", state_known=False)

    sim = one_camera_sim("empty", on_step=Midway(lose_link))
    with bridge.connect(sim) as cell:
        lost = cell.call("move_to", **SIDEWAYS)
        assert (lost.status, lost.code) == ("unknown", "link_lost")
        joints = sim.physics.joints.copy()
        assert cell.call("gripper", width=0).code == cell.call("move_to", **SIDEWAYS).code == "state_unknown"
        assert np.array_equal(sim.physics.joints, joints)
        cell.observe()
        cell.wait(0.01)


def test_a_camera_that_breaks_cannot_confirm_an_action_or_refuse_a_stop(monkeypatch):
    sim = one_camera_sim("empty")
    with bridge.connect(sim) as cell:
        monkeypatch.setattr(sim.cameras, "capture", lambda names: 1 / 0)
        result = cell.call("wait", seconds=0.01)
        assert (result.status, result.code) == ("failed", "internal_error")
        assert cell.call("stop").status == "ok"


def test_a_backend_can_bring_a_tool():
    sim = one_camera_sim("empty")
    sim.tools = [Tool(ToolSpec("hum", "T0", "reads", Request, Result), lambda context, request: Result(message="Hm."))]
    with bridge.connect(sim) as cell:
        assert cell.call("hum").message == "Hm."


class Reading(Result):
    value: Any


def test_tools_that_misbehave_do_not_end_the_run(tmp_path):
    runs = {
        "raises": lambda context, request: 1 / 0,
        "returns_nothing": lambda context, request: None,
        "returns_nan": lambda context, request: Reading(value=float("nan")),
        "returns_an_object": lambda context, request: Reading(value=object()),
    }
    tools = [Tool(ToolSpec(name, "T0", "reads", Request, Reading), run) for name, run in runs.items()]
    with bridge.connect(one_camera_sim("empty"), record=tmp_path, tools=tools) as cell:
        cell.transport.subscribe(lambda entry: 1 / 0)
        assert [cell.call(name).code for name in runs] == ["internal_error", "internal_error", "ok", "ok"]
        cell.transport.annotate("usage", {2: np.float32(0.5), 10: float("inf")})
    assert verify(tmp_path).ok
