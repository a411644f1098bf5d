import contextlib
import signal
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import psutil
import pytest

import bridge
from bridge.config import Box, CellConfig, Table, Workspace
from bridge.demo.program import put_sponge_in_tray
from bridge.geometry import invert, transform
from bridge.motion.collision import CollisionChecker
from bridge.motion.robot import RobotVolume
from bridge.record import open_record, verify
from bridge.ros import planning_scene
from bridge.ros.moveit import MoveItPlanner, corners
from bridge.sim_backend.model import HOME
from support.ros import ARMBRIDGE, interrupt, new_namespace, require_moveit, started

WALL = Box(name="wall", centre=(0.5, -0.3, 0.1), size=(0.3, 0.02, 0.2))
CONFIG = CellConfig(cameras={}, table=Table(height=0.01, slope=(0.02, 0)), fixtures=(WALL,))
POST = np.random.default_rng(0).uniform((0.6, 0.2, 0), (0.64, 0.24, 0.2), (2000, 3))


def inside(shapes, points):
    within = [(np.abs(transform(invert(shape.pose), points)) <= shape.half_size).all(1) for shape in shapes]
    return np.any(within, axis=0)


def test_the_scene_holds_the_table_the_fixtures_and_every_seen_point():
    checker = CollisionChecker(CONFIG, RobotVolume(CONFIG, [0.02, 0.06]), POST, HOME)
    scene = planning_scene.obstacles(checker)
    assert list(inside(scene["table"], [(0.5, 0, 0.019), (0.5, 0, 0.021)])) == [True, False]
    assert inside(scene["fixtures"], [WALL.centre]).all()
    assert inside(scene["seen"], POST).all() and len(scene["seen"]) < 100
    assert not inside(scene["seen"], POST + np.array([0.042, 0, 0])).any()
    assert planning_scene.finger_width(checker) == pytest.approx(0.06)


def test_only_links_that_the_gate_lets_touch_may_touch():
    pairs = ElementTree.fromstring(planning_scene.srdf(CONFIG)).iter("disable_collisions")
    allowed = {(pair.get("link1"), pair.get("link2")) for pair in pairs}
    assert {("upper_arm_link", "forearm_link"), ("left_finger", "right_finger")} <= allowed
    assert not {("base_link", "forearm_link"), ("forearm_link", "left_finger")} & allowed


def test_a_filled_path_comes_down_to_its_corners():
    start, turn, end = np.zeros(6), np.arange(6.0), np.ones(6)
    filled = np.concatenate([np.linspace(start, turn, 20), np.linspace(turn, end, 7)])
    assert corners(filled) == pytest.approx(np.array([start, turn, end]))
    assert corners(np.array([end, end])) == pytest.approx(np.array([end, end]))


def test_asking_for_moveit_where_it_is_missing_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "moveit.planning", None)
    with pytest.raises(bridge.ArmbridgeError, match="apt-get install ros-jazzy-moveit-py"):
        MoveItPlanner()


def test_the_tcps_bounds_are_the_workspace_and_hold_a_start_outside_it():
    config = CONFIG.model_copy(update={"workspace": Workspace(low=(0.2, -0.4, 0), high=(0.8, 0.4, 0.1))})
    checker = CollisionChecker(config, RobotVolume(config, [0.02]), POST, HOME)
    here = checker.kinematics.pose(HOME)[:3, 3]
    assert here[2] > 0.2
    points = [here, (0.79, -0.39, 0.01), (0.81, 0, 0.05), here + np.array([0, 0, 0.01])]
    assert list(inside([planning_scene.tcp_bounds(checker)], points)) == [True, True, False, False]


@pytest.fixture
def planned(ros, tmp_path):
    """Opens a simulated cell whose free motion MoveIt plans."""
    require_moveit()
    with contextlib.ExitStack() as stack:

        def open_cell(**options):
            planner = stack.enter_context(contextlib.closing(MoveItPlanner()))
            cell = stack.enter_context(bridge.connect("sim", record=tmp_path / "record", planner=planner, **options))
            planner.start(cell.config)
            return cell

        yield open_cell


@pytest.mark.parametrize("robot", ["ur5e", "panda"])
def test_the_sponge_task_succeeds_on_moveits_paths(planned, tmp_path, robot):
    put_sponge_in_tray(planned(seed=1, robot=robot))
    assert open_record(tmp_path / "record").end["verdict"]["success"]


def test_a_path_round_a_wall_is_short_and_stays_in_the_workspace(planned):
    wall = Box(name="wall", centre=(0.5, 0, 0.075), size=(0.3, 0.02, 0.15))
    space = Workspace(low=(0.3, -0.4, 0), high=(0.7, 0.4, 0.5))
    cell = planned(scene="empty", config={"fixtures": (wall,), "workspace": space})
    cell.move_to(position=(0.5, -0.2, 0.08))
    for _ in range(5):  # each is another path
        path = np.array(cell.move_to(position=(0.5, 0.2, 0.08), preview=True).waypoints)
        assert path[:, 2].max() > 0.15
        assert np.linalg.norm(np.diff(path, axis=0), axis=1).sum() < 1.5


def test_the_arm_leaves_a_surface_that_it_touches(planned):
    cell = planned(scene="empty")
    cell.move_to(position=(0.5, 0, 0.06))
    assert cell.move_to(delta=(0, 0, -0.08), until_contact=10).contact
    assert cell.move_to(position=(0.45, 0.1, 0.3)).status == "ok"


def test_a_process_that_has_closed_two_planners_leaves_no_node_behind(ros):
    require_moveit()
    program = """
from bridge.config import CellConfig
from bridge.ros.moveit import MoveItPlanner
for planner in (MoveItPlanner(), MoveItPlanner()):
    planner.start(CellConfig(cameras={}))
    planner.close()
"""
    ended = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=False)
    assert ended.returncode == 0 and "active nodes" not in ended.stderr, ended.stderr


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_moveit_listens_on_loopback_and_a_signal_still_closes_the_record(ros, tmp_path, number):
    require_moveit()
    namespace, record = new_namespace(), tmp_path / "record"
    command = [*ARMBRIDGE, "serve", "--planner", "moveit", "--namespace", namespace, "--record", record]
    with started(command, "Ready") as node, bridge.connect("ros", namespace=namespace) as cell:
        assert cell.move_to(position=(0.5, 0.1, 0.3)).status == "ok"
        assert {each.laddr.ip for each in psutil.Process(node.pid).net_connections("inet")} == {"127.0.0.1"}
        interrupt(node, number)
    assert verify(record).ok and open_record(record).end["reason"] == "interrupted"
