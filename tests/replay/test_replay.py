import json
import shutil

import pytest

import bridge
from bridge.record import open_record
from bridge.replay import replay
from bridge.sim_backend import SimBackend
from support.agents import example, paper_cell
from support.runs import (
    SIDEWAYS,
    Midway,
    copy_of_sample,
    in_background,
    one_camera_sim,
    record_eventful_run,
    rewrite,
    run_command,
    wait_until,
)


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    return record_eventful_run(tmp_path_factory.mktemp("replay"))


@pytest.fixture
def run(recorded, tmp_path):
    return shutil.copytree(recorded, tmp_path / "run")


def test_a_run_with_refusals_and_repeats_replays_exactly(run, capsys):
    status, printed = run_command(capsys, "replay", run)
    assert status == 0 and printed.startswith("exact: 6 calls replay exactly; 1 more never reached the cell")
    assert "the wording of 1 of those is not compared; 1 annotations" in printed


FORGERIES = {
    "result.status": lambda entries: entries[2]["result"].update(status="ok"),
    "result.code": lambda entries: entries[4]["result"].update(code="busy"),
    "result.message": lambda entries: entries[2]["result"].update(message="The arm is broken."),
    "result.holding": lambda entries: entries[4]["result"].update(holding="yes"),
    "result.status of a call passed off as refused": lambda entries: entries[6].update(phase="check"),
    "phase": lambda entries: entries[6].update(phase="aside"),
    "began": lambda entries: entries[5].update(time=7),
    "resources.calls": lambda entries: entries[-1]["resources"].update(calls=1),
    "config.limits.force": lambda entries: entries[0]["config"]["limits"].update(force=5),
}


@pytest.mark.parametrize("field", [None, *FORGERIES])
def test_what_the_gate_answered_and_counted_is_compared_too(tmp_path, field):
    with paper_cell(record=tmp_path, budget={"calls": 2}, quiet=True) as cell:
        calls = [("wait", {"seconds": -1}), ("grasp", {"point": "mark-9"}), ("wait", {"seconds": 0.1}), ("observe", {})]
        codes = [cell.call(name, **arguments).code for name, arguments in calls]
    assert codes == ["bad_request", "unknown_evidence", "ok", "budget_exhausted"]
    rewrite(tmp_path, FORGERIES.get(field, lambda entries: None))
    outcome = replay(tmp_path, example("backend.py:PaperCell")())
    assert (outcome.exact, outcome.difference and outcome.difference.field) == (not field, field and field.split()[0])


def test_the_first_difference_is_named(run, capsys):
    rewrite(run, lambda entries: entries[5]["arguments"].update(offset=[0, 0, 0.21]))
    status, printed = run_command(capsys, "replay", run, "--json")
    difference = json.loads(printed)["difference"]
    assert (status, difference["id"], difference["entry"], difference["field"]) == (1, "move_to-3", 6, "result.message")


def test_a_different_image_scene_or_verdict_is_named(run):
    recoloured = one_camera_sim()
    recoloured.model.geom_rgba[recoloured.model.body("sponge").geomadr[0]] = (1, 0, 0, 1)
    assert "obs-1 (entry 2) differs in result.images.left.rgb" in replay(run, recoloured).message
    assert "The scene has changed" in replay(run, one_camera_sim("empty")).message
    rewrite(run, lambda entries: entries[-1]["verdict"].update(success=True))
    assert replay(run).difference.field == "verdict.success"


def test_stops_approvals_other_clients_and_watchers_replay_exactly(tmp_path, patient_gate):
    midway = Midway()

    def approver(call):
        call.stop.wait(0.001)
        if call.number == 2:
            call.stop.set()
        return call.number != 1

    sim = one_camera_sim("empty", sensors="realistic", on_step=midway)
    with bridge.connect(sim, record=tmp_path, approver=approver) as cell:
        gate = cell.transport
        assert [cell.call("move_to", **SIDEWAYS).code for _ in range(2)] == ["forbidden", "stopped"]
        move = in_background(cell.call, "move_to", **SIDEWAYS)
        assert midway.reached.wait(60)
        gate.peek()
        aside = gate.call("observe", {}, client="other")
        stop = in_background(gate.call, "stop", {}, client="other")
        wait_until(lambda: gate.activity.stop.raised)
        midway.resume.set()
        assert (move.result(60).code, stop.result(60).code) == ("stopped", "ok")
        cell.note("Stopped.", based_on=[aside.id])
        cell.move_to(**SIDEWAYS)
    outcome = replay(tmp_path)
    assert (outcome.exact, outcome.calls) == (True, 6), outcome.message


def test_a_run_that_was_cut_short_replays_as_far_as_it_got(run):
    rewrite(run, lambda entries: entries.__delitem__(slice(6, None)))
    assert replay(run).message == "2 calls replay exactly; then the run was cut short"


def test_replay_ends_at_ctrl_c(tmp_path):
    def press():
        raise KeyboardInterrupt

    sim = one_camera_sim("empty", on_step=Midway(press))
    with pytest.raises(KeyboardInterrupt), bridge.connect(sim, record=tmp_path) as cell:
        cell.wait(1)
    assert not (outcome := replay(tmp_path)).exact and "wait-1 was interrupted" in outcome.message


def test_an_edited_record_is_not_exact(run):
    journal = run / "journal.jsonl"
    journal.write_text(journal.read_text().replace('"client":"local"', '"client":"other"', 1))
    assert not (outcome := replay(run)).exact and "entry 1" in outcome.message


def test_a_scene_file_is_needed_as_it_was(tmp_path):
    scene = tmp_path / "scene.xml"
    scene.write_text("<mujoco/>")
    bridge.connect(SimBackend(scene), record=tmp_path / "run").close()
    assert open_record(tmp_path / "run").end and replay(tmp_path / "run").exact
    scene.unlink()
    with pytest.raises(bridge.ArmbridgeError, match=r"cannot be built again.*scene\.xml"):
        replay(tmp_path / "run")


@pytest.mark.parametrize(
    ("backend", "cause"), [({"name": "robot"}, "ran on 'robot'"), ({"options": {"realtime": True}}, "real time")]
)
def test_physical_and_real_time_runs_are_refused(tmp_path, backend, cause):
    run = copy_of_sample(tmp_path)
    rewrite(run, lambda entries: entries[0]["backend"].update(backend))
    with pytest.raises(bridge.ArmbridgeError, match=cause):
        replay(run)
