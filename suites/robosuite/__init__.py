"""robosuite's environments behind the ports, judged by robosuite's own success checks."""

from typing import TYPE_CHECKING

from bridge.lazy import exports

from .backend import RobosuiteBackend
from .suite import SUITE

if TYPE_CHECKING:
    from ..libero import LiberoBackend

__all__ = ["SUITE", "LiberoBackend", "RobosuiteBackend"]
__getattr__ = exports(__name__, LiberoBackend="..libero")  # released under this name; it builds on this package
