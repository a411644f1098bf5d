"""Time that passes between calls, as it does on a physical cell and never in lockstep."""

from types import SimpleNamespace

import pytest

from bridge.gate import control
from bridge.parameters import EXECUTION
from bridge.record import open_record
from support.scenes import block, cell_with, mark_top

ABOVE = {"offset": (0, 0, 0.2)}


@pytest.mark.parametrize("pause", [0, EXECUTION.fresh_for + 0.1])
def test_a_pause_brings_a_new_look_and_leaves_the_chain_of_evidence_alone(pause):
    with cell_with(block("cube", 0.5, 0)) as (cell, sim):
        top = mark_top(cell, sim, "cube")
        sim.clock.sleep(pause)
        first = cell.move_to(point=top.id, **ABOVE)
        sim.clock.sleep(pause)
        second = cell.move_to(point=top.id, offset=(0, 0, 0.22))
        looks = [len(call.observations) for call in open_record(cell.transport.record).calls[-2:]]
    assert (first.based_on, second.based_on) == ([top.id], [top.id, first.observation.id])
    assert looks == ([2, 2] if pause else [1, 1])


def test_a_thing_that_moved_during_a_pause_outdates_its_mark():
    with cell_with(block("cube", 0.5, 0)) as (cell, sim):
        top = mark_top(cell, sim, "cube")
        sim.data.qpos[sim.model.jnt_qposadr[sim.model.body("cube").jntadr[0]] + 1] += 0.15
        sim.clock.sleep(EXECUTION.fresh_for + 0.1)
        assert cell.call("move_to", point=top.id, **ABOVE).code == "stale_evidence"


def test_a_stall_of_the_gates_own_is_not_taken_for_a_clients_silence(monkeypatch):
    now = 0.0
    monkeypatch.setattr(control, "time", SimpleNamespace(monotonic=lambda: now))
    clients = control.Control(lease=10)
    for name in ("alive", "dead"):
        clients.heartbeat(name)
    now = 2 * control.HEARTBEAT_TIMEOUT
    assert clients.lost_clients() == []
    clients.heartbeat("alive")
    for _ in range(3):
        now += control.STALL / 2
        lost = clients.lost_clients()
    assert lost == ["dead"]
