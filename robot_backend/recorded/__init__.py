"""A backend that shows recorded RGB-D frames, to try the tools on a real camera before any arm moves."""

from typing import TYPE_CHECKING

from bridge.lazy import exports

if TYPE_CHECKING:
    from .backend import RecordedBackend

__all__ = ["RecordedBackend"]
__getattr__ = exports(__name__, RecordedBackend=".backend")
