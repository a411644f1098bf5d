import numpy as np
import pytest

from bridge.config import Box, CellConfig
from bridge.geometry import shifted
from bridge.motion.collision import CollisionChecker, CollisionError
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
