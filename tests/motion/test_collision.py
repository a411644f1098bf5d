import numpy as np
import pytest

from bridge.config import Box, CellConfig
from bridge.geometry import shifted
from bridge.motion.collision import CollisionChecker, CollisionError, line
from bridge.motion.kinematics import Kinematics
from bridge.motion.robot import RobotVolume
from bridge.motion.shapes import FINGER
from bridge.motion.straight import straight_path
from bridge.sim_backend.model import HOME

CONFIG = CellConfig(cameras={})


def test_a_new_hand_is_checked_in_full_whatever_was_relaxed_before():
    turned, hand = HOME + np.array([0.6, 0, 0, 0, 0, 0]), RobotVolume(CONFIG, [0.0])
    at_the_pads = Kinematics().pose(turned)[None, :3, 3]
    relaxed = CollisionChecker(CONFIG, hand, at_the_pads, HOME).touching((FINGER,)).padded(0.005)
    assert relaxed.is_clear(turned)
    assert not relaxed.with_hand(hand).is_clear(turned)


def test_a_collision_says_which_part_meets_what_and_where():
    x, y, z = Kinematics().pose(HOME)[:3, 3]
    config = CellConfig(cameras={}, fixtures=[Box(name="post", centre=(x, y, z - 0.15), size=(0.2, 0.2, 0.1))])
    kinematics = Kinematics.of(config)
    down = straight_path(kinematics, HOME, shifted(kinematics.pose(HOME), (0, 0, -0.15)))
    checker = CollisionChecker(config, RobotVolume(config, [0.0]), np.zeros((0, 3)), HOME)
    collision = checker.first_collision(down)
    assert (collision.part, collision.kind, collision.obstacle) == (FINGER, "fixture", "post")
    assert collision.position == pytest.approx((x, y, z - 0.1), abs=0.012)
    assert checker.first_collision(down[: collision.row]) is None
    with pytest.raises(CollisionError, match=r"On the way the finger would hit the fixture 'post' at \(0.4"):
        checker.require_clear(down, "On the way")


def test_skipping_ahead_finds_the_row_that_checking_each_alone_finds():
    random, kinematics = np.random.default_rng(0), Kinematics()
    points = random.uniform((-0.7, -0.7, 0), (0.7, 0.7, 0.8), (15, 1, 3)) + random.normal(0, 0.005, (15, 10, 3))
    post = Box(name="post", centre=(0.3, -0.5, 0.2), size=(0.1, 0.2, 0.4), yaw=0.5)
    config = CellConfig(cameras={}, fixtures=[post], workspace={"high": (0.75, 0.75, 0.8)})
    close, kinds = CollisionChecker(config, RobotVolume(config, [0.05]), points.reshape(-1, 3), HOME), set()
    folded = np.array([0, -0.5, 1.5, 0, 0, 0])
    for goal in HOME + np.vstack([folded, random.uniform(-2.5, 2.5, (60, 6)) * (random.random((60, 6)) < 0.5)]):
        rows = line(HOME, goal, 0.01, kinematics.levers)
        for checker in (close, close.travelling(HOME, goal)):
            first = next((index for index, row in enumerate(rows) if not checker.is_clear(row)), len(rows))
            assert checker.clear_length(rows) == first
            assert checker.clear_share(rows[[0, -1]], 0.01) == (first - 1) / (len(rows) - 1)
            kinds.add(getattr(checker.first_collision(rows), "kind", None))
    assert kinds == {None, "table", "seen", "fixture", "self", "workspace"}


def test_a_row_that_is_not_a_number_is_not_clear():
    rows = np.tile(HOME, (9, 1))
    rows[5, 3] = np.nan
    assert CollisionChecker(CONFIG, RobotVolume(CONFIG, [0.0]), np.zeros((0, 3)), HOME).clear_length(rows) == 5
