"""The physical cell: a UR3e, UR5e or UR10e over ur_rtde, a Robotiq 2F-85 and RealSense cameras."""

from typing import TYPE_CHECKING

from bridge.lazy import exports

if TYPE_CHECKING:
    from .backend import RobotBackend

__all__ = ["RobotBackend"]
__getattr__ = exports(__name__, RobotBackend=".backend")
