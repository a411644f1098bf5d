"""The MuJoCo cell: an arm with its gripper, a table and three RGB-D cameras."""

from typing import TYPE_CHECKING

from bridge.lazy import exports
from bridge.moved import keep_importable

if TYPE_CHECKING:
    from .backend import SimBackend
    from .scenes.scene import Scene

__all__ = ["Scene", "SimBackend"]
__getattr__ = exports(__name__, Scene=".scenes.scene", SimBackend=".backend")

keep_importable(
    {
        "bridge.sim_backend.lab": "bridge.suites.lab",
        "bridge.sim_backend.robosuite": "bridge.suites.robosuite",
        "bridge.sim_backend.robosuite.libero": "bridge.suites.libero.backend",
        "bridge.sim_backend.tasks": "bridge.suites.manipulation",
        "bridge.sim_backend.workflows": "bridge.suites.workflows",
    }
)
