"""The MuJoCo cell in real time, behind the devices' own wire protocols on a loopback address."""

from typing import TYPE_CHECKING

from bridge.lazy import exports

if TYPE_CHECKING:
    from .remote import Console, running_cell

__all__ = ["Console", "running_cell"]
__getattr__ = exports(__name__, Console=".remote", running_cell=".remote")
