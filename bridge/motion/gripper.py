"""Which gripper a cell has."""

from bridge.config import CellConfig
from bridge.robots.gripper import GripperModel
from bridge.robots.robotiq import ROBOTIQ_2F85

__all__ = ["GripperModel", "gripper_of"]


def gripper_of(config: CellConfig) -> GripperModel:
    """It is hashable, so it may key a cache."""
    return config.gripper_model or ROBOTIQ_2F85
