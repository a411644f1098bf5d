"""ur_rtde's own clients, with their default settings, against the virtual cell."""

import contextlib
import socket
import struct

import numpy as np
import pytest
from dashboard_client import DashboardClient
from rtde_control import RTDEControlInterface
from rtde_io import RTDEIOInterface
from rtde_receive import RTDEReceiveInterface

from bridge.errors import ArmbridgeError
from bridge.sim_backend.virtual_cell import Console, cell_file
from bridge.sim_backend.virtual_cell.protocol import require_loopback
from support.virtual import eventually, virtual_cell

pytestmark = pytest.mark.xdist_group("virtual-cell")


@pytest.fixture(scope="module")
def virtual(tmp_path_factory):
    with virtual_cell(tmp_path_factory.mktemp("virtual"), "--scene", "empty") as virtual:
        yield virtual


@contextlib.contextmanager
def client(kind, virtual, *arguments):
    made = kind(virtual.console.address, *arguments)
    try:
        yield made
    finally:
        made.disconnect()


def test_a_users_own_program_moves_the_arm_and_reads_it(virtual):
    with client(RTDEReceiveInterface, virtual) as receive, client(RTDEControlInterface, virtual) as control:
        assert receive.getActualTCPPose()[0] == pytest.approx(-0.45, abs=1e-3), "UR's base is base_link turned round"
        assert receive.getActualTCPForce()[2] < -9, "with no payload set, the gripper's weight shows"
        assert control.setPayload(1.1, [0, 0, 0.05]) and control.setTcp([0, 0, 0.1, 0, 0, 0])
        assert eventually(lambda: abs(receive.getActualTCPForce()[2]) < 0.1), "setting the payload zeroes the sensor"
        assert control.getTCPOffset() == [0, 0, 0.1, 0, 0, 0]
        goal = np.add(receive.getActualQ(), 0.1).tolist()
        assert control.moveJ(goal, 1.0, 4.0)
        assert eventually(lambda: np.allclose(receive.getActualQ(), goal, atol=2e-5))
        pose = control.getForwardKinematics(goal, [0, 0, 0.1, 0, 0, 0])
        np.testing.assert_allclose(receive.getActualTCPPose()[:3], pose[:3], atol=1e-4)
        with pytest.raises(RuntimeError, match="already in use"):
            RTDEControlInterface(virtual.console.address)
        with client(RTDEIOInterface, virtual) as outputs:
            outputs.setSpeedSlider(0.4)
            assert eventually(lambda: receive.getSpeedScalingCombined() == 0.4)
        assert not control.moveL(pose), "what is not simulated halts the script, and is never taken as done"


def test_an_input_register_can_be_read_back_beside_the_safety_status(virtual):
    """As Universal Robots' own example clients do, in the frames of its RTDE guide."""
    with socket.create_connection((virtual.console.address, 30004), 60) as link, link.makefile("rb") as stream:

        def exchange(kind, payload=b""):
            link.sendall(struct.pack(">Hc", len(payload) + 3, kind) + payload)
            return stream.read(struct.unpack(">Hc", stream.read(3))[0] - 3)

        assert exchange(b"V", b"\0\2") == b"\1"
        assert exchange(b"I", b"input_bit_register_63") == b"\0NOT_FOUND"
        assert exchange(b"I", b"input_bit_register_127") == b"\1BOOL"
        assert exchange(b"O", struct.pack(">d", 125) + b"safety_status,input_bit_register_127") == b"\1INT32,BOOL"
        assert exchange(b"S") == b"\1"
        assert eventually(lambda: exchange(b"U", b"\1\1") == struct.pack(">Bi?", 1, 1, True))


def test_local_mode_and_unknown_outputs_are_refused(virtual):
    with pytest.raises(RuntimeError, match="actual_qdd"):
        RTDEReceiveInterface(virtual.console.address, 500, ["timestamp", "actual_qdd"])
    virtual.console.inject("local_mode")
    with pytest.raises(RuntimeError, match="enable remote control"):
        RTDEControlInterface(virtual.console.address)
    virtual.console.clear()


def test_a_leap_of_the_servo_target_is_a_protective_stop_that_cannot_be_unlocked_at_once(virtual):
    before = virtual.console.status()["joints"]
    with client(RTDEControlInterface, virtual) as control, client(DashboardClient, virtual) as dashboard:
        dashboard.connect()
        control.servoJ(np.add(before, 0.2).tolist(), 0, 0, 0.002, 0.03, 2000)
        assert virtual.reaches(safety="PROTECTIVE_STOP", stop_cause="the servo target jumped")
        with pytest.raises(RuntimeError, match="until 5s after"):
            dashboard.unlockProtectiveStop()
    np.testing.assert_allclose(virtual.console.status()["joints"], before, atol=1e-3)


def test_the_gripper_reports_its_old_status_until_it_echoes_a_request_and_has_none_without_power(virtual):
    with socket.create_connection((virtual.console.address, 63352), 10) as link:

        def ask(text, size):
            link.sendall(text)
            return link.makefile("rb").read(size)

        assert ask(b"SET POS 255 GTO 1\nGET PRE\n", 9) == b"ackPRE 0\n"
        assert eventually(lambda: virtual.console.status()["gripper_width"] < 0.001)
        virtual.console.inject("emergency_stop")
        assert eventually(lambda: ask(b"GET STA\n", 6) == b"STA ?\n")


def test_mistakes_are_named(virtual, tmp_path):
    with pytest.raises(ArmbridgeError, match="not among the faults: protective_stop"):
        virtual.console.inject("fire")
    with pytest.raises(ArmbridgeError, match="no camera is called 'top'"):
        virtual.console.inject("camera_frozen", camera="top")
    with pytest.raises(ArmbridgeError, match=r"127\.x\.y\.z"):
        require_loopback("0.0.0.0")
    (own := tmp_path / "my_cell.yaml").write_text("robot: {address: 127.0.0.2}")
    with pytest.raises(ArmbridgeError, match="no virtual cell wrote it"):
        cell_file.make_way_for(own)
    with pytest.raises(ArmbridgeError, match="does not describe a virtual cell"):
        Console(own)
