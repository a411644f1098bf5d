"""Reusable apparatus. Each piece adds itself to a `Bench`, and describes itself for the task card."""

from .bench import Apparatus, Bench
from .controls import Key, Knob, Selector, Slider, Switch
from .instruments import Dial, Display, Instrument, Logger, Pointer, Ruler, Scale, Screen
from .oscillators import Damper, LightGate, Post, SprungPan
from .parts import Holder, Part, Plug, Weight
from .vessels import Beaker, Dispenser, Vessel

__all__ = [
    "Apparatus",
    "Beaker",
    "Bench",
    "Damper",
    "Dial",
    "Dispenser",
    "Display",
    "Holder",
    "Instrument",
    "Key",
    "Knob",
    "LightGate",
    "Logger",
    "Part",
    "Plug",
    "Pointer",
    "Post",
    "Ruler",
    "Scale",
    "Screen",
    "Selector",
    "Slider",
    "SprungPan",
    "Switch",
    "Vessel",
    "Weight",
]
