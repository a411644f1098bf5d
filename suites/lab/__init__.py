"""The laboratory: experiments whose answers can be had only by working the apparatus. See docs/laboratory.md."""

from .backend import LabBackend
from .suite import SUITE

__all__ = ["SUITE", "LabBackend"]
