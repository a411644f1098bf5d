"""The 2F-85's linkage."""

from bridge.robots.robotiq import LINKAGE, MODEL_OPEN_ANGLE, angle_at, width_at

__all__ = ["LINK_LENGTH", "MODEL_OPEN_ANGLE", "angle_at", "width_at"]
LINK_LENGTH = LINKAGE.length
