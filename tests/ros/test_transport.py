"""`connect("ros")` against a node: the same run as an embedded one, and what several clients do to each other."""

import contextlib
import subprocess
import sys
import threading
import time
from functools import partial

import numpy as np
import psutil
import pytest

import bridge
from bridge.contract import Request, Result, ToolSpec
from bridge.demo.program import put_sponge_in_tray
from bridge.gate.context import Tool
from bridge.record import open_record, verify
from bridge.ros.process import node_process
from support.agents import example
from support.ros import Peer, held_midway, new_namespace, served
from support.runs import in_background, one_camera_sim, wait_until

pytestmark = pytest.mark.xdist_group("ros-transport")

LOOP = []
LOOP.append(LOOP)
MISTAKES = [
    ("fly", {"to": "the moon"}),
    ("move_to", {"position": np.array([0.4, np.nan, 0.2])}),
    ("move_to", {"position": (0.4, 0, -0.2)}),
    ("move_to", {"position": np.zeros((50, 50))}),
    ("move_to", {"position": LOOP}),
    ("wait", {"seconds": 10**5000}),
    ("wait", {"seconds": True}),
    ("wait", {"secnods": 1}),
    ("note", {"text": object()}),
    ("note", {"text": "\ud800"}),
    ("note", {"text": "x" * 5_000_000}),
    ("grasp", {"point": "mark-99"}),
]


class Double(Request):
    """Twice a number."""

    number: float


class DoubleResult(Result):
    twice: float | None = None


DOUBLE = Tool(
    ToolSpec("double", "T0", "plans", Double, DoubleResult), lambda _, request: DoubleResult(twice=2 * request.number)
)


@pytest.fixture(scope="module")
def node(ros, tmp_path_factory):
    with served(one_camera_sim(), tmp_path_factory.mktemp("transport") / "record", tools=[DOUBLE], tier="T1") as node:
        yield node


def run_with_mistakes(cell):
    results = [cell.call(name, **arguments) for name, arguments in MISTAKES]
    assert {result.status for result in results} == {"refused"}
    put_sponge_in_tray(cell)
    return results


def calls_in(folder):
    kept = ("id", "tool", "arguments", "time", "result", "looks", "issued", "phase")
    entries = (entry for entry in open_record(folder).entries if entry["kind"] in ("intent", "result"))
    return [{key: entry.get(key) for key in kept} for entry in entries]


def test_a_run_over_ros_records_what_the_embedded_run_does_even_while_watched(ros, tmp_path):
    from sensor_msgs.msg import Image, JointState

    options = {"scene": "sponge", "seed": 2, "sensors": "realistic"}
    with bridge.connect("sim", record=tmp_path / "embedded", **options) as cell:
        embedded = run_with_mistakes(cell)
    with (
        node_process("sim", options, tmp_path / "ros") as address,
        bridge.connect("ros", **address) as cell,
        contextlib.closing(Peer(**address)) as peer,
        peer.listening("joint_states", JointState) as states,
        peer.listening("bridge/cameras/wrist/depth/image_raw", Image) as frames,
    ):
        wait_until(lambda: states and frames)
        assert run_with_mistakes(cell) == embedded
    assert calls_in(tmp_path / "ros") == calls_in(tmp_path / "embedded")  # images too: a blob's name is its hash
    assert len({tuple(state.position) for state in states}) > 2
    assert verify(tmp_path / "ros").ok and open_record(tmp_path / "ros").end["verdict"]["success"]


def test_the_client_learns_the_cell_and_a_tool_that_only_the_node_has(node):
    with node.connect() as cell:
        assert cell.config.model_dump_json() == node.gate.config.model_dump_json()
        assert list(cell.tools) == list(node.gate.tools)
        assert cell.tools["double"].description == "Twice a number."
        assert cell.tools["double"].request.model_json_schema() == Double.model_json_schema()
        assert cell.call("double", number=np.float32(2)).twice == 4
        assert cell.call("stop\0, or not").code == "bad_request"
        above_the_tier = cell.call("grasp", point="mark-1")
        assert (above_the_tier.code, above_the_tier.holding) == ("forbidden", None)
        cell.observe().images["left"].rgb[0, 0] = 0  # a caller may draw on what it is given


def test_a_second_client_may_look_but_not_act_until_the_first_leaves(node):
    with node.connect() as second:
        with node.connect(client="first") as first:
            first.wait(0)
            before = node.sim.data.qpos.copy()
            refused = second.call("move_to", delta=(0, 0, 0.01))
            assert (refused.status, refused.code) == ("refused", "forbidden") and "'first'" in refused.message
            assert np.array_equal(node.sim.data.qpos, before)
            second.observe()
        second.wait(0)
    assert first.call("observe").code == "forbidden"


def test_a_repeated_request_id_moves_nothing(node):
    with node.connect() as cell:
        first = cell.move_to(delta=(0, 0, -0.01), request_id="down")
        before = node.sim.data.qpos.copy()
        again = cell.move_to(delta=(0, 0, -0.01), request_id="down")
    assert again.model_dump_json() == first.model_dump_json()
    assert np.array_equal(node.sim.data.qpos, before)


def test_stop_overtakes_a_motion_on_the_same_connection(node):
    start = node.gate.robot_state().joints
    with node.connect() as cell, held_midway(node):
        moving = in_background(cell.call, "move_joints", joints=(start[0] + 1, *start[1:]), speed=0.1)
        wait_until(lambda: node.gate.robot_state().joints[0] > start[0] + 0.002)
        cell.stop()
        assert moving.result(60).code == "stopped"
    assert node.gate.robot_state().joints[0] < start[0] + 0.99


def test_a_killed_clients_motion_stops_and_another_takes_over(ros, tmp_path):
    with served(one_camera_sim(realtime=True), tmp_path / "record") as node:
        start = node.gate.robot_state().joints
        program = "import bridge, sys; bridge.connect('ros', namespace=sys.argv[1]).move_joints(%r, speed=0.01)"
        doomed = subprocess.Popen([sys.executable, "-c", program % [start[0] + 2, *start[1:]], node.namespace])
        try:
            wait_until(lambda: node.gate.robot_state().joints[0] > start[0] + 0.002)
        finally:
            doomed.kill()
            doomed.wait()
        wait_until(lambda: node.gate.activity is None)
        assert open_record(node.gate.record).calls[-1].outcome["result"]["code"] == "stopped"
        with node.connect() as heir:
            heir.wait(0)


def test_a_lost_node_gives_unknown_and_then_nothing_acts(ros, tmp_path):
    with node_process("sim", {"scene": "empty", "realtime": True}, tmp_path / "record") as address:
        (process,) = (child for child in psutil.Process().children() if address["namespace"] in str(child.cmdline()))
        with bridge.connect("ros", timeout=60, **address) as cell:
            waiting = in_background(cell.call, "wait", seconds=600)
            wait_until(lambda: open_record(tmp_path / "record").calls)
            process.kill()
            cell.transport._timeout = 1  # only now, so that a slow start cannot pass for a lost node
            assert (waiting.result(60).status, waiting.result().code) == ("unknown", "link_lost")
            assert cell.call("wait", seconds=0).code == "state_unknown"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"namespace": new_namespace(), "timeout": 0.2}, "no node /test_.*armbridge serve"),
        ({"namespace": "not a name"}, "ROS cannot start"),
        ({"record": "here"}, "record cannot be set by a ROS client"),
        ({"timeout": float("nan")}, "timeout is nan"),
    ],
    ids=["absent", "namespace", "record", "timeout"],
)
def test_a_connection_that_cannot_be_made_says_why_in_one_line(ros, options, cause):
    with pytest.raises(bridge.ArmbridgeError, match=cause) as raised:
        bridge.connect("ros", **options)
    assert "\n" not in str(raised.value)


def test_a_node_that_cannot_start_says_why(ros, tmp_path):
    missing = tmp_path / "missing.xml"
    with (
        pytest.raises(bridge.ArmbridgeError, match=r"missing\.xml"),
        node_process("sim", {"scene": missing}, tmp_path / "record"),
    ):
        pass


def test_observe_and_stop_get_past_a_burst_of_resends(ros, tmp_path, patient_gate):
    backend = example("backend.py:PaperCell")()
    backend.clock.sleep = time.sleep
    with served(backend, tmp_path / "record") as node, node.connect() as cell:
        send = partial(in_background, cell.call, "wait", seconds=600, request_id="once")
        waits = [send() for _ in range(30)]
        wait_until(
            lambda: node.gate.activity and sum(each.name == "armbridge-call" for each in threading.enumerate()) >= 30
        )
        assert cell.observe().images and cell.stop().status == "ok"
        assert {each.result(60).code for each in waits} <= {"stopped", "busy"}
