"""Embodied reasoning: what to build or measure is for the agent to work out, and the optimum is known."""

from ..family import Family
from . import ballast, coins, overhang, tower

FAMILY = Family(3, "embodied reasoning", "interactive control", [tower.TASK, overhang.TASK, coins.TASK, ballast.TASK])
