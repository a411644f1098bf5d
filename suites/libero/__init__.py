"""LIBERO's tasks behind the ports, judged by LIBERO's own goal checks."""

from typing import TYPE_CHECKING

from bridge.lazy import exports

from .suite import SUITE

if TYPE_CHECKING:
    from .backend import LiberoBackend

__all__ = ["SUITE", "LiberoBackend"]
__getattr__ = exports(__name__, LiberoBackend=".backend")  # an agent's process needs no simulator
