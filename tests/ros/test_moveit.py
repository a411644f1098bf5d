import sys
from xml.etree import ElementTree

import numpy as np
import pytest

import bridge
from bridge.config import Box, CellConfig, Table
from bridge.demo.program import put_sponge_in_tray
from bridge.geometry import invert, transform
from bridge.motion.collision import CollisionChecker
from bridge.motion.robot import RobotVolume
from bridge.record import open_record
from bridge.ros import planning_scene
from bridge.ros.moveit import MoveItPlanner, corners
from bridge.sim_backend.model import HOME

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


def test_the_sponge_task_succeeds_on_moveits_paths(ros, tmp_path):
    pytest.importorskip("moveit.planning", reason="MoveIt is not on PyPI: this runs on a stock ROS 2 Jazzy")
    planner = MoveItPlanner()
    with bridge.connect("sim", seed=1, record=tmp_path / "record", planner=planner) as cell:
        planner.start(cell.config)
        put_sponge_in_tray(cell)
    planner.close()
    assert open_record(tmp_path / "record").end["verdict"]["success"]
