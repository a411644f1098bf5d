"""The backend and its commands against one virtual cell, whose console tells the truth."""

import contextlib
import json
import re
import signal
import socket
import statistics
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import numpy as np
import psutil
import pytest
from rtde_io import RTDEIOInterface

import bridge
from bridge.calibration.payload import with_tool
from bridge.calibration_file import Calibration, Payload
from bridge.cli import main
from bridge.errors import ArmbridgeError, DeviceFault
from bridge.motion.follower import ForceGuard
from bridge.motion.kinematics import Kinematics
from bridge.motion.timing import time_path
from bridge.ports import STREAM_PERIOD
from bridge.robot_backend import RobotBackend
from bridge.robot_backend.cell_file import load_cell_file
from bridge.sim_backend.model import HOME
from support.ros_files import camera_info, kinematics_file
from support.virtual import eventually, virtual_cell

pytestmark = pytest.mark.xdist_group("robot-backend")
SERVO = "bridge.robot_backend.ur.servo"


@pytest.fixture(scope="module")
def virtual(tmp_path_factory):
    with virtual_cell(tmp_path_factory.mktemp("virtual")) as virtual:
        yield virtual


@pytest.fixture
def backend(virtual):
    with contextlib.closing(RobotBackend(virtual.file)) as backend:
        yield backend


def swing(backend, speed=0.2):
    """Turn the base to the other side of its home."""
    start = backend.arm.state().joints
    goal = HOME + np.eye(6)[0] * (0.15 if start[0] < HOME[0] else -0.15)
    trajectory = time_path(np.linspace(start, goal, 30), Kinematics(), backend.config.limits, speed, np.inf)
    return backend.arm.follow(trajectory, ForceGuard(backend.arm.state().wrench[:3], 30), threading.Event())


def once_moving(virtual, action):
    def wait_and_act():
        assert eventually(lambda: virtual.console.status()["joint_speed"] > 0.02)
        action()

    return ThreadPoolExecutor(1).submit(wait_and_act)


def run(capsys, *arguments):
    with pytest.raises(SystemExit) as ended:
        main([*map(str, arguments), "--json"])
    printed = capsys.readouterr()
    return ended.value.code, json.loads(printed.out) if printed.out else printed.err


def test_connecting_and_observing_start_nothing_and_see_truly(virtual, backend):
    before = virtual.console.status()
    with bridge.connect(backend) as cell:
        seen = cell.observe()
        assert virtual.console.status()["program"] == "STOPPED"
    np.testing.assert_allclose(virtual.console.status()["joints"], before["joints"], atol=1e-6)
    true_tool = Kinematics().pose(HOME)[:3, 3]
    assert np.linalg.norm(Kinematics().pose(seen.robot.joints)[:3, 3] - true_tool) > 1e-3
    np.testing.assert_allclose(seen.robot.position, true_tool, atol=2e-5, err_msg="the factory calibration counts")
    for name, image in seen.images.items():  # the two models' depth units differ tenfold
        v, u = np.nonzero(image.depth)
        heights = (image.pose[:3, 3] + image.rays(np.column_stack([u, v])) * image.depth[v, u, None])[:, 2]
        assert abs(np.median(heights[np.abs(heights) < 0.02])) < 2e-4, name


def test_control_sets_tool_and_payload_and_the_wrench_stays_continuous(virtual, backend):
    backend.check_ready()
    empty = virtual.console.status()
    assert empty["tcp"] == [0, 0, 0.155, 0, 0, 0] and 0.9 < empty["payload"] < 1.3
    assert np.abs(backend.arm.state().wrench).max() < 0.1
    backend.arm.carry(1.5)
    assert swing(backend, 1.0).ending == "finished"
    assert virtual.console.status()["payload"] == pytest.approx(empty["payload"] + 1.5)
    assert eventually(lambda: np.abs(backend.arm.state().wrench[:3]).max() < 0.1), "nothing is truly held"


def test_the_speed_slider_slows_a_move_that_still_arrives(virtual, backend):
    backend.check_ready()
    slider = RTDEIOInterface(virtual.console.address)
    steps = []
    for fraction in (0.5, 1.0):
        slider.setSpeedSlider(fraction)
        assert eventually(lambda fraction=fraction: backend.arm.status().sample.speed_slider == fraction)
        virtual.console.trace()
        assert swing(backend, 0.1).ending == "finished"
        assert abs(backend.arm.state().joints[0] - HOME[0]) == pytest.approx(0.15, abs=1e-3)
        # The commonest step is the cruising one, however many cycles a busy machine makes the bridge miss.
        steps.append(statistics.mode(np.diff(np.unique(np.array(virtual.console.trace())[:, 1])).round(6)))
    slider.disconnect()
    assert steps[0] / steps[1] == pytest.approx(0.5, abs=0.02)


def test_the_cell_files_zones_and_slow_default_reach_the_gate(virtual):
    def restrict(content):
        del content["limits"]
        content["keep_out"] = [{"name": "operator", "centre": [0.45, 0.4, 0.3], "size": [0.2, 0.2, 0.6]}]

    with bridge.connect("robot", cell=virtual.edited("restricted", restrict)) as cell:
        refused = cell.call("move_to", position=(0.45, 0.4, 0.3))
        assert cell.config.limits.speed == 0.2
    assert refused.status == "refused" and "operator" in refused.message


def test_a_frame_is_never_from_before_the_motion_ended(backend):
    backend.check_ready()
    before = backend.cameras.capture(["wrist"])["wrist"].rgb
    swing(backend, 1.0)
    first = backend.cameras.capture_colour(["wrist"])["wrist"].astype(int)
    after = backend.cameras.capture(["wrist"])["wrist"]
    second = after.rgb.astype(int)
    assert after.depth.any()
    assert np.abs(first - second).mean() < 0.2 and np.abs(first - before).mean() > 2


def test_the_gripper_is_moving_from_the_command_until_it_arrives(virtual, backend):
    for width in (0.03, 0.0, 0.085):
        backend.gripper.command(width, 60.0, 0.15)
        first = backend.gripper.state()
        assert first.moving or first.width == pytest.approx(width, abs=6e-4), "it is never still at the old width"
        assert eventually(lambda: not backend.gripper.state().moving)
        assert not backend.gripper.state().contact
        found = backend.gripper.state().width, virtual.console.status()["gripper_width"]
        assert found == pytest.approx((width, width), abs=6e-4)


def test_fingers_that_meet_each_other_hold_nothing(virtual, backend):
    backend.gripper.command(0.0, 60.0, 0.15)
    assert eventually(lambda: not backend.gripper.state().moving)
    with socket.create_connection((virtual.console.address, 63352), 10) as link:
        link.sendall(b"GET OBJ\n")
        assert link.makefile("rb").readline() == b"OBJ 2\n"
    assert not backend.gripper.state().contact


def test_a_blocked_gripper_port_names_the_pendants_setting(virtual, backend):
    virtual.console.inject("ports_restricted")
    with pytest.raises(DeviceFault, match="Security > General, leave 63352 out"):
        backend.gripper.state()
    virtual.console.clear()
    backend.gripper.state()


def test_depth_streams_in_its_native_mode_unless_usb_2_forbids(virtual, backend):
    assert backend.cameras.open("left").depth_size == (848, 480)
    wide = backend.cameras.capture(["left"])["left"].depth
    virtual.console.inject("usb_2", camera="left")
    with contextlib.closing(RobotBackend(virtual.file)) as slow:
        assert slow.cameras.open("left").depth_size == (640, 480)
        np.testing.assert_allclose(slow.cameras.capture(["left"])["left"].depth, wide, atol=1e-3)
    virtual.console.clear()


def test_the_force_sensor_stays_zeroed_while_it_drifts(virtual, backend):
    virtual.console.inject("force_drift")
    first = backend.arm.status()

    def drifted_and_mended():
        now = backend.arm.status()
        drift = np.linalg.norm(now.sample.reading[0] - first.sample.reading[0])
        return np.linalg.norm(now.wrench[:3]) < drift - 0.05

    assert eventually(drifted_and_mended, 60)
    virtual.console.clear()


def test_a_search_for_contact_ends_near_its_force_and_gives_the_true_peak(virtual):
    with bridge.connect("robot", cell=virtual.file) as cell:
        cell.gripper(width=0)
        cell.move_to(position=(0.3, 0.0, 0.035), approach=(0, 0, -1))
        virtual.console.trace()
        met = cell.move_to(delta=(0, 0, -0.04), until_contact=50)
        truth = virtual.console.status()
        cell.move_to(position=(0.3, 0.0, 0.06), path="straight")
        cell.move_joints(HOME)
    assert 45 < truth["force"][2] < 1.3 * 50 + 2
    assert float(re.search(r"([\d.]+) N", met.message)[1]) == pytest.approx(truth["peak_force"], rel=0.1)


def open_stream(backend, stop):
    backend.check_ready()
    start = backend.arm.state()
    return start.joints, backend.arm.stream(ForceGuard(start.wrench[:3], 30), stop, speed=0.5)


def test_a_stream_is_followed_and_rests_on_its_last_set_point_while_the_next_is_late(virtual, backend):
    start, stream = open_stream(backend, threading.Event())
    began = backend.arm.status().sample.uptime
    targets = start + np.outer(np.arange(1, 41), np.eye(6)[0]) * 0.002
    states = [stream.send(target) for target in targets]
    assert backend.arm.status().sample.uptime - began >= 39 * STREAM_PERIOD
    assert start[0] + 0.04 < states[-1].joints[0] <= targets[-1, 0] + 1e-3
    assert eventually(lambda: np.allclose(virtual.console.status()["joints"], targets[-1], atol=1e-4))
    assert stream.send(start) is not None
    end = stream.close()
    np.testing.assert_allclose(backend.arm.state().joints, start, atol=2e-4)
    assert end.ending == "finished" and end.trace.shape[1] == 19 and np.isfinite(end.trace).all()


def test_a_stop_ends_a_stream_and_a_fault_or_a_bad_set_point_is_raised(virtual, backend):
    start, stream = open_stream(backend, stop := threading.Event())
    stream.send(start + np.eye(6)[0] * 0.002)
    stop.set()
    assert eventually(lambda: stream.send(start + np.eye(6)[0]) is None)
    assert stream.close().ending == "stopped" and abs(backend.arm.state().joints[0] - start[0]) < 0.01
    start, stream = open_stream(backend, threading.Event())
    virtual.console.inject("local_mode")
    assert eventually(lambda: stream.send(start) is None)
    with pytest.raises(DeviceFault, match="local mode"):
        stream.close()
    virtual.console.clear()
    assert virtual.reaches(program="STOPPED")
    start, stream = open_stream(backend, threading.Event())
    with pytest.raises(DeviceFault, match="not six numbers"):
        stream.send(start * np.nan)
    assert virtual.reaches(program="STOPPED", safety="NORMAL") and not backend.arm.moving


def test_connecting_leaves_the_fingers_as_they_are(virtual, backend):
    backend.gripper.command(0.05, 60.0, 0.15)
    assert eventually(lambda: not backend.gripper.state().moving)
    with contextlib.closing(RobotBackend(virtual.file)) as second:
        second.check_ready()
        assert not second.gripper.state().moving
    assert virtual.console.status()["gripper_width"] == pytest.approx(0.05, abs=6e-4)


def test_a_second_bridge_can_watch_but_not_take_over(virtual, backend):
    backend.check_ready()
    with bridge.connect("robot", cell=virtual.file) as second:
        assert second.observe(cameras=[]).robot is not None
        assert second.call("move_to", delta=(0, 0, 0.01)).code == "program_running"
    assert swing(backend, 1.0).ending == "finished"


def test_ctrl_c_leaves_the_arm_at_rest_with_no_stop_to_unlock(virtual, backend):
    backend.check_ready()
    once_moving(virtual, lambda: signal.pthread_kill(threading.main_thread().ident, signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        swing(backend, 0.01)
    assert virtual.console.status()["joint_speed"] < 0.01
    assert virtual.reaches(program="STOPPED", safety="NORMAL")


def test_when_ur_rtde_crashes_the_watchdog_stops_the_arm_and_only_unlock_ends_that(virtual, backend, capsys):
    backend.check_ready()
    (servo,) = (child for child in psutil.Process().children() if child.cmdline()[-1:] == [SERVO])
    once_moving(virtual, servo.kill)
    with pytest.raises(DeviceFault) as raised:
        swing(backend, 0.01)
    assert (raised.value.code, raised.value.state_known) == ("driver_failed", False)
    assert virtual.reaches(safety="PROTECTIVE_STOP", stop_cause="the RTDE watchdog was not fed")
    with bridge.connect(backend) as cell:
        cell.observe()
        assert cell.call("move_to", delta=(0, 0, 0.01)).code == "protective_stop"
        assert run(capsys, "unlock", "--cell", virtual.file)[0] == 0
        cell.move_joints(HOME)


def test_doctor_passes_a_sound_cell_without_moving_it(virtual, capsys):
    before = virtual.console.status()
    virtual.console.trace()
    status, report = run(capsys, "doctor", "--cell", virtual.file)
    assert status == 0 and {finding["level"] for finding in report["findings"]} == {"ok"}, report
    assert virtual.console.trace() == []
    assert virtual.console.status()["gripper_width"] == pytest.approx(before["gripper_width"], abs=1e-5)


def test_doctor_says_what_to_write_for_a_wrong_tool_mass(virtual, capsys, tmp_path):
    config = load_cell_file(virtual.file).to_config()
    none = (0.0, 0.0, 0.0)
    measured = Payload(mass=0.5, mass_sigma=0.01, force_bias=none, torque_bias=none)
    payload = with_tool(measured, config.tool.model_copy(update={"mass": 1.0}), includes_board=False)
    Calibration(date=datetime.now(UTC), cameras=config.cameras, payload=payload).save(tmp_path / "calibration.json")
    changes = {"calibration": str(tmp_path / "calibration.json"), "tool": {"mass": 1.0}}
    status, report = run(capsys, "doctor", "--cell", virtual.edited("weighed", lambda cell: cell.update(changes)))
    assert status == 0 and "Set tool.mass to 1.50" in report["findings"][-1]["message"]


def test_doctor_names_every_problem_at_once(virtual, capsys):
    guessed = virtual.edited("guessed", lambda cell: cell["cameras"]["wrist"]["pose"].pop("position_sigma"))
    for fault in ("local_mode", "safeguard_stop", "camera_unplugged", "gripper_silent"):
        virtual.console.inject(fault)
    status, report = run(capsys, "doctor", "--cell", guessed)
    virtual.console.clear()
    problems = {found["check"]: found["message"] for found in report["findings"] if found["level"] == "problem"}
    assert status == 1 and set(problems) == {"remote control", "safety", "gripper", "camera left", "calibration"}
    assert "Remote Control" in problems["remote control"] and "armbridge calibrate" in problems["calibration"]


def test_connecting_names_a_missing_camera_or_link(virtual):
    swapped = virtual.edited("swapped", lambda cell: cell["cameras"]["right"].update(serial="999999999999"))
    with pytest.raises(ArmbridgeError, match=r"'right', serial 999999999999, is not connected \(found: 04"):
        RobotBackend(swapped)

    def move_to_wrist(content):
        content["cameras"] = {"wrist": {**content["cameras"]["wrist"], "serial": content["cameras"]["left"]["serial"]}}

    with pytest.raises(ArmbridgeError, match="is a Virtual D435, and only a D405's body"):
        RobotBackend(virtual.edited("larger", move_to_wrist))
    virtual.console.inject("link_cut")
    with pytest.raises(ArmbridgeError, match="no link to the controller at 127"):
        RobotBackend(virtual.file)
    virtual.console.clear()


def test_another_model_or_another_arms_kinematics_are_refused(virtual, tmp_path):
    with pytest.raises(ArmbridgeError, match="is a UR5e, and the cell file is for a UR3e"):
        RobotBackend(virtual.edited("smaller", lambda cell: cell["robot"].update(model="ur3e")))
    (nominal := tmp_path / "default_kinematics.yaml").write_text(kinematics_file())
    with pytest.raises(ArmbridgeError, match="It is another arm's, or a default"):
        RobotBackend(virtual.edited("nominal", lambda cell: cell["robot"].update(kinematics=str(nominal))))


def test_a_fixed_tool_needs_no_gripper_and_a_lens_file_replaces_the_devices(virtual, tmp_path):
    (lens := tmp_path / "left.yaml").write_text(camera_info([471.0, 0, 320, 0, 471, 240, 0, 0, 1], [0.0] * 5))

    def with_a_probe(content):
        content["gripper"] = {"model": "none"}
        content["cameras"] = {"left": {**content["cameras"]["left"], "camera_info": str(lens)}}
        content["tool"] |= {"point": [0, 0, 0.175], "radius": 0.075}  # it encloses the gripper that is truly there

    virtual.console.inject("ports_restricted")
    with bridge.connect("robot", cell=virtual.edited("probe", with_a_probe)) as cell:
        assert cell.observe().images["left"].intrinsics[0, 0] == 471
        cell.move_to(delta=(0, 0, -0.01))
        assert "no gripper" in cell.call("gripper", width=0).message
        assert "at most 50 N" in cell.call("move_to", delta=(0, 0, -0.01), until_contact=120).message
        cell.move_joints(HOME)
    virtual.console.clear()


def test_a_ur10e_on_a_wall_sees_the_table_and_feels_it_from_below(tmp_path):
    with virtual_cell(tmp_path, "--scene", "empty", "--robot", "ur10e", "--mounting", "wall") as virtual:
        unnamed = virtual.edited("unnamed", lambda cell: cell["robot"].pop("model"))
        with bridge.connect("robot", cell=unnamed) as cell:
            assert Kinematics.of(cell.config).model.name == "ur10e" and cell.config.limits.contact_force == 100
            table, (x, y, _) = cell.config.table.height, cell.observe().robot.position
            cell.move_to(position=(x, y, table + 0.02))
            met = cell.move_to(delta=(0, 0, -0.025), until_contact=20)
    robot = met.observation.robot
    assert table < -1 and met.contact and robot.position[2] == pytest.approx(table + 0.005, abs=0.002)
    assert robot.wrench[2] > 10 and np.abs(robot.wrench[:2]).max() < robot.wrench[2] / 2


def test_a_mirror_lends_its_gripper_and_cameras_to_another_controller(virtual, tmp_path):
    """The first virtual cell stands in for URSim."""
    with (
        virtual_cell(tmp_path, "--scene", "empty", "--mirror", virtual.console.address) as mirror,
        contextlib.closing(RobotBackend(mirror.file)) as backend,
    ):
        backend.check_ready()
        backend.gripper.command(0.04, 60.0, 0.15)
        swing(backend, 1.0)
        assert virtual.console.status()["program"] == "PLAYING"
        assert eventually(
            lambda: np.allclose(mirror.console.status()["joints"], backend.arm.state().joints, atol=0.003)
        )
        assert eventually(lambda: abs(mirror.console.status()["gripper_width"] - 0.04) < 0.001)
