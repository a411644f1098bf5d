"""`armbridge serve` and the launch files, as processes."""

import contextlib
import importlib.util
import shutil
import signal
import subprocess
import sys
import urllib.request
from pathlib import Path

import psutil
import pytest

import bridge
from bridge.record import open_record, verify
from bridge.ros.network import PROFILE_VARIABLE, wants_loopback
from bridge.ros.serving import Stopping, serve
from bridge.ros.settings import Settings
from support.agents import example
from support.ros import ARMBRIDGE, Peer, interrupt, new_namespace, served, started
from support.runs import in_background, one_camera_sim, wait_until

pytestmark = pytest.mark.xdist_group("ros-serve")

AGENT = Path(__file__).parents[2] / "examples" / "ros_agent.py"


def run_agent(namespace):
    subprocess.run([sys.executable, AGENT, "--ros-args", "-r", f"__ns:=/{namespace}"], check=True, timeout=240)


def test_two_cells_run_side_by_side_and_a_signal_closes_each_record(ros, tmp_path):
    from rcl_interfaces.srv import DescribeParameters

    left, right = new_namespace(), new_namespace()
    by_options = ["--namespace", left, "--seed", "3", "--record", tmp_path / "left"]
    by_parameters = ["--", "--ros-args", "-r", f"__ns:=/{right}", "-p", f"record:={tmp_path}/right", "-p", "lease:=5"]
    with (
        started([*ARMBRIDGE, "serve", *by_options], f"Ready: serving /{left}/bridge") as first,
        started([*ARMBRIDGE, "serve", "--realtime", *by_parameters], f"Ready: serving /{right}/bridge") as second,
        bridge.connect("ros", namespace=right) as cell,
        contextlib.closing(Peer(left)) as peer,
    ):
        waiting = in_background(cell.call, "wait", seconds=600)
        wait_until(lambda: open_record(tmp_path / "right").calls)
        assert open_record(tmp_path / "left").calls == []
        interrupt(second, signal.SIGTERM)
        assert waiting.result(60).code == "stopped"
        described = peer.ask("describe_parameters", DescribeParameters, names=list(Settings.model_fields)).descriptors
        assert [about.name for about in described if about.description] == list(Settings.model_fields)
        run_agent(left)
        interrupt(first)
    assert verify(tmp_path / "left").ok and verify(tmp_path / "right").ok
    assert open_record(tmp_path / "left").end["verdict"]["success"]
    assert open_record(tmp_path / "right").end["reason"] == "interrupted"


PAPER_NODE = """
import sys
from bridge.agent.loading import load_object
from bridge.ros.serving import Stopping, serve
from bridge.ros.settings import Settings
with serve(Settings(), Stopping(), namespace=sys.argv[1], run=(load_object(sys.argv[2])(), {})):
    print("ready", flush=True)
    Stopping().wait()
"""


def test_a_node_binds_only_to_loopback_and_is_found_from_this_machine(ros, monkeypatch):
    monkeypatch.setenv("ROS_AUTOMATIC_DISCOVERY_RANGE", "LOCALHOST")
    monkeypatch.delenv(PROFILE_VARIABLE, raising=False)
    namespace = new_namespace()
    command = [sys.executable, "-c", PAPER_NODE, namespace, f"{AGENT.with_name('backend.py')}:PaperCell"]
    with started(command, "ready") as node, bridge.connect("ros", namespace=namespace) as cell:
        assert cell.gripper(0.02).width == 0.02
        assert {each.laddr.ip for each in psutil.Process(node.pid).net_connections("inet")} == {"127.0.0.1"}


@pytest.mark.parametrize(
    ("network", "environment", "loopback"),
    [
        ("auto", {}, True),
        ("auto", {"ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET", "ROS_DISTRO": "jazzy"}, True),
        ("auto", {"ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET"}, False),
        ("auto", {"ROS_STATIC_PEERS": "127.0.0.2"}, False),
        ("auto", {"ROS_SECURITY_ENABLE": "true"}, False),
        ("loopback", {"ROS_STATIC_PEERS": "127.0.0.2"}, True),
        ("ros", {}, False),
    ],
)
def test_only_somebodys_choice_opens_the_node(network, environment, loopback):
    assert wants_loopback(network, environment) == loopback


@pytest.mark.parametrize("asked", [False, True])
def test_the_page_comes_with_a_node_only_if_asked(ros, asked):
    run = (example("backend.py:PaperCell")(), {})
    with serve(Settings(web=True, web_port=0), Stopping(), ros=asked, run=run) as serving:
        assert serving.page and serving.node == ("/bridge" if asked else None)


def test_a_second_node_of_the_same_name_is_refused(ros, tmp_path, monkeypatch):
    def once_discovered(settings, node):
        wait_until(lambda: node.count_services(f"{node.get_fully_qualified_name()}/call"))
        return settings

    with served(one_camera_sim("empty"), tmp_path / "first") as node:
        monkeypatch.setattr(Settings, "declared_on", once_discovered)  # or the test would race with DDS
        run = ("sim", {"scene": "empty", "record": tmp_path / "second"})
        with (
            pytest.raises(bridge.ArmbridgeError, match="already serving"),
            serve(Settings(), Stopping(), namespace=node.namespace, run=run),
        ):
            pass


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [(["-p", "seed:=-1"], "seed is -1"), (["-p", "tier:=T9"], "tier is 'T9'"), (["--nonsense"], "ROS cannot start")],
)
def test_a_bad_parameter_gives_one_line(ros, arguments, cause):
    with (
        pytest.raises(bridge.ArmbridgeError, match=cause),
        serve(Settings(), Stopping(), namespace=new_namespace(), ros_arguments=["--ros-args", *arguments]),
    ):
        pass


def test_without_ros_the_page_is_served_and_all_else_says_what_to_do(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "rclpy", None)
    run = (one_camera_sim("empty"), {"record": tmp_path / "record"})
    with serve(Settings(web=True, web_port=0), Stopping(), run=run) as node, urllib.request.urlopen(node.page) as page:
        assert (node.node, page.status) == (None, 200)
    assert verify(tmp_path / "record").ok
    with pytest.raises(bridge.ArmbridgeError, match="make ros"), serve(Settings(), Stopping()):
        pass
    with pytest.raises(bridge.ArmbridgeError, match="make ros"):
        bridge.connect("ros")


@pytest.mark.skipif(
    not (shutil.which("ros2") and importlib.util.find_spec("launch_ros")),
    reason="ros2 launch is not on PyPI: source a stock ROS 2 Jazzy and the built workspace",
)
@pytest.mark.parametrize("name", ["sim", "virtual", "robot"])
def test_the_example_agent_completes_its_task_under_each_launch_file(ros, tmp_path, name):
    namespace, record = new_namespace(), tmp_path / "record"
    command = ["ros2", "launch", "bridge", f"{name}.launch.py", f"namespace:={namespace}", f"record:={record}"]
    with contextlib.ExitStack() as stack:
        if name == "robot":
            command.append(f"cell:={tmp_path}/cell.yaml")
            stack.enter_context(started([*ARMBRIDGE, "virtual-cell", "--write-cell", tmp_path / "cell.yaml"], "ready"))
        launch = stack.enter_context(started(command, "Ready: serving"))
        run_agent(namespace)
        interrupt(launch)
    assert verify(record).ok and open_record(record).end["reason"] == "finished"
