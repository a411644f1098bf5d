"""What a grasp sampler is asked, and what it answers. The bridge checks the room for the hand and the arm itself."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Protocol

from bridge import plugins
from bridge.config import CellConfig
from bridge.contract.base import Vector
from bridge.geometry import Array
from bridge.motion.gripper import GripperModel
from bridge.perception.segmentation import Part
from bridge.perception.world import World

WIDTH_MARGIN = 0.003  # metres by which an object must be narrower than the open fingers
GOOD_COST = 1.3  # a grasp that is this good, and within reach, ends the search
FAIR_COST = 2.2  # and so does this, from the second batch on


@dataclass(frozen=True)
class GraspQuery:
    """Geometry is in metres, in base_link."""

    part: Part
    world: World  # all that the cameras see, with their newest images in `views`
    gripper: GripperModel
    marked: Array
    approach: Vector | None = None  # the caller's, which every sample must keep
    jaw: Vector | None = None
    felt_centre: Array | None = None  # the (x, y) of its centre of mass, if an earlier attempt has weighed it


@dataclass(frozen=True)
class GraspSamples:
    """N grasps. Lengths are in metres."""

    poses: Array  # N x 4 x 4: the TCP in base_link, with x along the jaw and z along the approach
    widths: Array  # of the object between the pads
    overlaps: Array  # how far the fingertips reach past its near side
    costs: Array  # 0 is perfect; about 1 is doubtful
    narrowest: float | None = None  # the least width that was found across the object, whether or not it fits
    undercut: Array | None = None  # true where a finger may go under the object, although no camera has seen there


class GraspSampler(Protocol):
    """The entry point group `armbridge.grasp_samplers` holds these; `CellConfig.grasp_sampler` names the one in use."""

    def __call__(self, query: GraspQuery) -> Iterable[GraspSamples]:
        """Batches, the cheapest to find first. The next is asked for only if none so far is good and within reach."""


def sampler_of(config: CellConfig) -> GraspSampler:
    return plugins.load("grasp_samplers", config.grasp_sampler)
