"""The laboratory: experiments whose answers can be had only by working the apparatus. See docs/laboratory.md."""

from .backend import LabBackend
from .experiment import Experiment, Measurement, NotEnough, Quantity, require_different
from .hidden import Hidden
from .suite import FIELD_SUITE, SUITE, lab_task

__all__ = [
    "FIELD_SUITE",
    "SUITE",
    "Experiment",
    "Hidden",
    "LabBackend",
    "Measurement",
    "NotEnough",
    "Quantity",
    "lab_task",
    "require_different",
]
