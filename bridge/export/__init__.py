"""A record in other tools' formats: a ROS 2 bag, video, and a LeRobot data set."""

from bridge.export.bag import write_mcap
from bridge.export.lerobot import Exported, write_lerobot
from bridge.export.video import write_video

__all__ = ["Exported", "write_lerobot", "write_mcap", "write_video"]
