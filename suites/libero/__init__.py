"""LIBERO's scenes behind the ports, judged by LIBERO's own goal checks."""

from .backend import LiberoBackend

__all__ = ["LiberoBackend"]
