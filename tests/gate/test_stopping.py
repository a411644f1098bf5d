"""Calls that overlap: stops, Ctrl-C, closing, and a second call while one runs."""

import threading

import numpy as np
import pytest

from bridge.gate import control, queue
from bridge.gate.opening import open_gate
from bridge.record import open_record, verify
from support.runs import SIDEWAYS, Midway, in_background, one_camera_sim, wait_until


@pytest.fixture
def midway():
    return Midway()


@pytest.fixture
def sim(midway):
    return one_camera_sim("empty", on_step=midway)


@pytest.fixture
def gate(sim, midway, tmp_path, patient_gate):
    gate = open_gate(sim, record=tmp_path)
    yield gate
    midway.resume.set()
    gate.close()
    assert verify(tmp_path).ok


def start_move(gate, midway, arguments=SIDEWAYS, **options):
    move = in_background(gate.call, "move_to", arguments, **options)
    assert midway.reached.wait(120)
    return move


def resume_once_stopped(gate, midway):
    wait_until(lambda: gate.activity.stop.raised)
    midway.resume.set()


def assert_stopped_short(result, sim):
    assert (result.status, result.code) == ("failed", "stopped")
    assert result.position_error > 0.02
    assert np.abs(sim.physics.velocities).max() < 0.01


def test_stop_from_another_client_in_mid_motion(gate, sim, midway):
    move = start_move(gate, midway)
    assert gate.call("move_to", SIDEWAYS).code == "busy"
    stop = in_background(gate.call, "stop", {"nonsense": float("nan")}, client="other")
    resume_once_stopped(gate, midway)
    assert_stopped_short(move.result(60), sim)
    assert gate.call("wait", {"seconds": 0}).status == "ok"  # while the stop may still be taking its picture
    assert stop.result(60).status == "ok"


def test_stop_from_inside_the_motion(gate, sim, midway):
    midway.action = lambda: (gate.call("observe", {}), gate.call("stop", {}))
    assert_stopped_short(gate.call("move_to", SIDEWAYS), sim)
    assert [(result.id, result.code) for result in midway.answer] == [("obs-2", "busy"), ("stop-3", "ok")]


def test_stop_reaches_a_call_that_is_still_at_the_door(gate, sim):
    stops = []

    def stop_on_intent(entry):
        if entry["kind"] == "intent" and entry["tool"] == "move_to":
            stops.append(gate.call("stop", {}))

    gate.subscribe(stop_on_intent)
    result = gate.call("move_to", SIDEWAYS)
    assert (result.status, result.code, sim.data.time, stops[0].status) == ("refused", "stopped", 0, "ok")


def test_a_stop_that_is_not_confirmed_is_unknown(gate, midway, monkeypatch):
    monkeypatch.setattr(queue, "PATIENCE", 0.05)
    start_move(gate, midway)
    result = gate.call("stop", {})
    monkeypatch.undo()
    assert (result.status, result.code) == ("unknown", "timeout")


def test_cancel_stops_its_own_call(gate, sim, midway):
    cancel = threading.Event()
    midway.action = cancel.set
    assert_stopped_short(gate.call("move_to", SIDEWAYS, cancel=cancel), sim)


def test_ctrl_c_leaves_the_arm_at_rest_and_the_run_open(gate, sim, midway):
    def press():
        raise KeyboardInterrupt

    midway.action = press
    with pytest.raises(KeyboardInterrupt):
        gate.call("move_to", SIDEWAYS)
    assert np.abs(sim.physics.velocities).max() < 0.3  # the set point is still; the joints have yet to settle
    assert open_record(gate.record).calls[0].result["code"] == "stopped"
    assert gate.call("move_to", SIDEWAYS).status == "ok"


def test_close_from_another_thread_waits_for_the_result(gate, sim, midway):
    move = start_move(gate, midway)
    closing = in_background(gate.close, "shutdown")
    resume_once_stopped(gate, midway)
    closing.result(60)
    assert_stopped_short(move.result(60), sim)
    assert (gate.call("observe", {}).code, gate.call("stop", {}).status) == ("forbidden", "ok")


def test_close_from_inside_the_motion(gate, sim, midway):
    midway.action = lambda: gate.close("signal")
    assert_stopped_short(gate.call("move_to", SIDEWAYS), sim)
    assert open_record(gate.record).end["reason"] == "signal"


def test_a_request_sent_again_while_it_runs_moves_once(gate, midway):
    request = {**SIDEWAYS, "request_id": "once"}
    start = gate.robot_state().position[1]
    first = start_move(gate, midway, request)
    again = in_background(gate.call, "move_to", request)
    wait_until(lambda: len(gate._queue.present) == 2)
    midway.resume.set()
    assert again.result(60).id == first.result(60).id
    assert gate.robot_state().position[1] - start == pytest.approx(0.1, abs=0.002)


def test_a_client_that_dies_is_stopped_and_loses_control(gate, sim, midway, monkeypatch):
    monkeypatch.setattr(control, "HEARTBEAT_TIMEOUT", 0.01)
    move = start_move(gate, midway, client="doomed")
    gate.heartbeat("doomed")
    resume_once_stopped(gate, midway)
    assert_stopped_short(move.result(60), sim)
    assert gate.call("wait", {"seconds": 0}, client="next").status == "ok"


def test_calls_that_race_with_finish_leave_a_whole_record(gate):
    def chatter(client):
        codes = set()
        while gate.stop_reason is None:
            codes |= {gate.call(name, {"text": "x"}, client=client).code for name in ("note", "nonsense")}
        return codes

    others = [in_background(chatter, f"client {number}") for number in range(3)]
    wait_until(lambda: len(open_record(gate.record).calls) > 30)
    finish = gate.call("finish", {"request_id": "last"})
    assert finish.status == "ok"
    assert set().union(*(other.result(60) for other in others)) <= {"ok", "bad_request", "forbidden"}
    assert gate.call("finish", {"request_id": "last"}) == finish
