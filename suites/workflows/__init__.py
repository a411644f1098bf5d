"""The suite `workflows`: one task for each of the four kinds of work that RLE-Bench asks of a robotics engineer."""

from bridge.evaluation import Suite

from . import bin_clearing, fingertips, imitation, pose_estimation

SUITE = Suite(
    "workflows",
    [bin_clearing.TASK, pose_estimation.TASK, imitation.TASK, fingertips.TASK],
    "Interactive control, perception, policy development and mechanical design.",
)

__all__ = ["SUITE"]
