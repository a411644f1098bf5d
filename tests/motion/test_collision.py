import numpy as np

from bridge.config import CellConfig
from bridge.motion.collision import CollisionChecker
from bridge.motion.kinematics import Kinematics
from bridge.motion.robot import RobotVolume
from bridge.motion.shapes import FINGER
from bridge.sim_backend.model import HOME

CONFIG = CellConfig(cameras={})


def test_a_new_hand_is_checked_in_full_whatever_was_relaxed_before():
    turned, hand = HOME + np.array([0.6, 0, 0, 0, 0, 0]), RobotVolume(CONFIG, [0.0])
    at_the_pads = Kinematics().pose(turned)[None, :3, 3]
    relaxed = CollisionChecker(CONFIG, hand, at_the_pads, HOME).touching((FINGER,)).padded(0.005)
    assert relaxed.is_clear(turned)
    assert not relaxed.with_hand(hand).is_clear(turned)
