"""Reusable apparatus. Each piece adds itself to a `Bench`, and describes itself for the task card."""

from .bench import Apparatus, Bench
from .controls import Key, Knob, Slider, Switch
from .instruments import Dial, Display, Instrument, Logger, Ruler, Scale, Screen
from .parts import Holder, Part, Plug, Weight

__all__ = [
    "Apparatus",
    "Bench",
    "Dial",
    "Display",
    "Holder",
    "Instrument",
    "Key",
    "Knob",
    "Logger",
    "Part",
    "Plug",
    "Ruler",
    "Scale",
    "Screen",
    "Slider",
    "Switch",
    "Weight",
]
