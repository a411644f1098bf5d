"""What an operator relies on: a stop that holds, and an approval that is not outrun by the world."""

import mujoco
import numpy as np
import pytest

import bridge
from bridge.errors import DeviceFault, RecordError
from bridge.record import open_record, verify
from bridge.record.journal import Journal
from bridge.replay import replay
from bridge.sim_backend import Scene
from support.agents import annotations, example, paper_cell
from support.runs import SIDEWAYS, Midway, mark_sponge, one_camera_sim

POST = Scene(
    "post",
    """<mujoco><worldbody><body name="post" mocap="true" pos="0.4 -0.55 0.2">
    <geom type="box" size="0.02 0.02 0.2" rgba="1 0 0 1"/></body></worldbody></mujoco>""",
)
ACROSS = {"delta": (0, 0.25, -0.1), "path": "straight"}


def test_the_operators_stop_holds_until_it_is_released(tmp_path):
    midway = Midway()
    sim = one_camera_sim("empty", on_step=midway)
    with bridge.connect(sim, record=tmp_path) as cell:
        gate = cell.transport
        midway.action = lambda: gate.latch("operator")
        assert (cell.call("move_to", **SIDEWAYS).code, midway.answer.status) == ("stopped", "ok")
        stopped_at = sim.data.time
        for name, arguments in [("move_to", {**SIDEWAYS, "request_id": "again"}), ("gripper", {"width": 0})]:
            refused = cell.call(name, **arguments)
            assert (refused.status, refused.code, sim.data.time) == ("refused", "forbidden", stopped_at)
            assert "operator" in refused.message
        assert cell.observe().status == cell.wait(0.01).status == cell.stop().status == "ok"
        gate.unlatch(gate.latched, "operator")
        cell.move_to(**SIDEWAYS, request_id="again")
    assert [each["engaged"] for each in annotations(tmp_path, "latch")] == [True, False]
    assert verify(tmp_path).ok and replay(tmp_path).exact


def test_the_stop_tool_does_not_latch():
    with paper_cell() as cell:
        cell.stop()
        assert cell.move_to(**SIDEWAYS).status == "ok"


def test_releasing_an_earlier_stop_leaves_a_later_one():
    with paper_cell() as cell:
        gate = cell.transport
        gate.latch("operator")
        first = gate.latched
        gate.latch("watcher")
        with pytest.raises(bridge.ArmbridgeError, match="newer stop"):
            gate.unlatch(first, "operator")
        gate.subscribe(lambda entry: entry.get("data", {}).get("engaged") is False and gate.latch("watcher"))
        gate.unlatch(gate.latched, "operator")  # and the button is pressed while that is being written
        assert cell.call("move_to", **SIDEWAYS).code == "forbidden"


def test_without_a_record_a_stop_latches_and_cannot_be_released(monkeypatch):
    def fail(*entry, **fields):
        raise RecordError("the disk is full")

    with paper_cell() as cell:
        gate = cell.transport
        with monkeypatch.context() as broken:
            broken.setattr(Journal, "append", fail)
            assert gate.latch("operator").status == "ok"
            with pytest.raises(RecordError):
                gate.unlatch(gate.latched, "operator")
        assert cell.call("move_to", **SIDEWAYS).code == "forbidden"


def approving_after(change):
    return lambda call: change() or True


@pytest.mark.parametrize("sensors", ["ideal", "realistic"])
def test_only_a_change_near_the_way_undoes_an_approval(sensors, tmp_path):
    sim, places = one_camera_sim(POST, sensors=sensors), []

    def move_post():
        sim.data.mocap_pos[0, :2] = places.pop()
        sim.clock.sleep(0.01)  # new noise

    with bridge.connect(sim, record=tmp_path, approver=approving_after(move_post)) as cell:
        start = np.array(cell.observe().robot.position)
        places.append(start[:2] + np.array([0, 0.2]))
        refused = cell.call("move_to", **ACROSS)
        assert (refused.status, refused.code) == ("refused", "stale_evidence")
        assert cell.observe().robot.position == pytest.approx(start, abs=1e-3)
        assert cell.call("move_to", **ACROSS).code == "collision"
        sim.data.mocap_pos[0, :2] = (0.4, -0.55)
        cell.observe()
        places.append((0.6, -0.55))
        cell.move_to(**ACROSS)
    assert open_record(tmp_path).calls[1].outcome["issued"] == ["obs-2-look1"]


def test_a_thing_with_no_depth_behind_it_is_noticed(monkeypatch):
    backend = example("backend.py:PaperCell")()
    frames = backend.cameras.capture(["top"])
    frames["top"].depth[20:] = 0  # as where the background is out of range
    monkeypatch.setattr(backend.cameras, "capture", lambda names: frames)

    def reach_in():
        frames["top"].depth[110:130, 60:110] = 0.8

    with bridge.connect(backend, approver=approving_after(reach_in)) as cell:
        assert cell.call("move_to", **ACROSS).code == "stale_evidence"


def test_an_approved_grasp_does_not_close_where_the_object_was():
    sim, shifts = one_camera_sim(sensors="realistic"), [0.0, 0.03]

    def push_sponge():
        sim.data.joint(sim.model.body("sponge").jntadr[0]).qpos[0] += shifts.pop()
        mujoco.mj_forward(sim.model, sim.data)
        sim.clock.sleep(0.01)

    with bridge.connect(sim, approver=approving_after(push_sponge)) as cell:
        refused = cell.call("grasp", point=mark_sponge(cell, sim).id)
        assert (refused.status, refused.code) == ("refused", "stale_evidence")
        held = cell.grasp(mark_sponge(cell, sim).id)
        assert (held.holding, held.id, held.observation.id) == ("yes", "grasp-6", "obs-6")


def test_an_arm_that_was_moved_or_has_faulted_meanwhile_is_left_alone():
    def guide_by_hand():
        backend.arm.joints = backend.arm.joints + 0.05

    def fault():
        raise DeviceFault("protective_stop", "The arm is in a protective stop.")

    changes = [lambda: setattr(backend, "check_ready", fault), guide_by_hand]
    backend = example("backend.py:PaperCell")()
    with bridge.connect(backend, approver=approving_after(lambda: changes.pop()())) as cell:
        results = [cell.call("gripper", width=0) for _ in range(2)]
    assert [(each.status, each.code) for each in results] == [
        ("refused", "stale_evidence"),
        ("refused", "protective_stop"),
    ]
    assert backend.gripper.width == 0.085
