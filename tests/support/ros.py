"""ROS for tests: on this machine alone, in a domain that a robot is unlikely to be in."""

import contextlib
import os
import secrets
import signal
import subprocess
import sys
import threading
import time
from types import SimpleNamespace

import psutil
import pytest

import bridge
from bridge.errors import ArmbridgeError
from bridge.ros.network import DISCOVERY_RANGE
from bridge.ros.serving import Stopping, serve
from bridge.ros.session import Session, require_ros
from bridge.ros.settings import Settings
from support.runs import wait_until

ARMBRIDGE = [sys.executable, "-m", "bridge.cli"]


@contextlib.contextmanager
def private_ros():
    """Skips without ROS. `make test` fails earlier in that case."""
    try:
        require_ros()
    except ArmbridgeError as error:
        pytest.skip(str(error))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(DISCOVERY_RANGE, "LOCALHOST")
        patch.setenv("ROS_DOMAIN_ID", str(60 + os.getpid() % 40))
        patch.delenv("ROS_STATIC_PEERS", raising=False)
        yield


def require_moveit():
    pytest.importorskip("moveit.planning", reason="MoveIt is not on PyPI: this runs on a stock ROS 2 Jazzy")


@contextlib.contextmanager
def started(command, ready):
    """A command in a process group of its own, as in a terminal, once it has printed `ready`."""
    process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, process_group=0)
    try:
        printed = ""
        while ready not in printed:
            printed += (line := process.stdout.readline())
            assert line, printed
        yield process
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.communicate()


def interrupt(process, number=signal.SIGINT):
    family = psutil.Process(process.pid).children(recursive=True)
    os.killpg(process.pid, number)
    printed = process.communicate(timeout=60)[0]
    assert process.returncode == 0 and "Traceback" not in printed, printed
    assert not psutil.wait_procs(family, timeout=10)[1]


def new_namespace():
    return f"test_{secrets.token_hex(4)}"


@contextlib.contextmanager
def served(backend, record, ros_arguments=(), **options):
    """A node in this process, so that a test can reach its backend, and a plain rclpy peer."""
    namespace = new_namespace()
    run = (backend, {"record": record, **options})
    with (
        serve(Settings(), Stopping(), namespace=namespace, ros_arguments=ros_arguments, run=run) as node,
        contextlib.closing(Peer(namespace)) as peer,
    ):
        yield SimpleNamespace(
            gate=node.gate,
            sim=backend,
            peer=peer,
            namespace=namespace,
            connect=lambda **options: bridge.connect("ros", namespace=namespace, **options),
        )


@contextlib.contextmanager
def held_midway(node):
    """Lockstep runs as fast as it can. This holds it once the base has turned a little, until a stop is asked for."""
    start = node.sim.physics.joints[0]

    def hold(model, data):
        if node.sim.physics.joints[0] > start + 0.01:
            node.sim.physics.on_step = None
            wait_until(lambda: node.gate.activity.stop.raised)

    node.sim.physics.on_step = hold
    try:
        yield
    finally:
        node.sim.physics.on_step = None


def outcome(future, seconds=120):
    done = threading.Event()
    future.add_done_callback(lambda _: done.set())
    assert done.wait(seconds), "no answer came"
    return future.result()


class Peer:
    """What any ROS program is to the node: it knows the interfaces and nothing else."""

    def __init__(self, namespace):
        self._session = Session("peer", namespace)
        self._session.start()
        self.node = self._session.node
        self._meet()

    def _meet(self):
        """DDS may drop the first replies to a program that it has only just met."""
        from bridge_interfaces.srv import Describe

        service = self.node.create_client(Describe, "bridge/describe")
        answers = []

        def answered():
            answers.append(service.call_async(Describe.Request()))
            time.sleep(0.05)
            return any(answer.done() for answer in answers)

        assert service.wait_for_service(60)
        wait_until(answered)

    def ask(self, name, interface, **fields):
        service = self.node.create_client(interface, f"bridge/{name}")
        assert service.wait_for_service(60)
        return outcome(service.call_async(interface.Request(**fields)))

    def send_goal(self, name, interface, on_feedback=None, **fields):
        from rclpy.action import ActionClient

        server = ActionClient(self.node, interface, f"bridge/{name}")
        assert server.wait_for_server(60)
        return outcome(server.send_goal_async(interface.Goal(**fields), on_feedback))

    @contextlib.contextmanager
    def listening(self, topic, interface, qos=10):
        heard = []
        subscription = self.node.create_subscription(interface, topic, heard.append, qos)
        try:
            yield heard
        finally:
            self.node.destroy_subscription(subscription)

    def close(self):
        self._session.close()
