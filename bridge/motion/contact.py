"""A predicted collision: which part meets what, and where."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from bridge.codes import Code
from bridge.contract.base import Vector
from bridge.errors import CannotDo
from bridge.geometry import Array, describe, norm
from bridge.motion.distance import PROJECTIONS
from bridge.motion.shapes import FINGER, HELD

SQUARE = 1e-3  # a cosine below which a face counts as square to a direction, so that its middle is named


class CollisionKind(StrEnum):
    TABLE = "table"
    SEEN = "seen"
    FIXTURE = "fixture"
    KEEP_OUT = "keep_out"
    SELF = "self"
    WORKSPACE = "workspace"


@dataclass(frozen=True)
class Collision:
    """Positions are in metres, in base_link."""

    part: str
    kind: CollisionKind
    obstacle: str  # the name of a fixture, zone or part of the robot; else words for it
    position: Vector  # where the two meet
    tcp: Vector
    row: int  # among the joint positions that were checked

    @property
    def code(self) -> Code:
        return Code.OUT_OF_BOUNDS if self.kind in (CollisionKind.WORKSPACE, CollisionKind.KEEP_OUT) else Code.COLLISION

    @property
    def cause(self) -> str:
        """A clause such as "the finger would hit the fixture 'post' at (0.400, 0.100, 0.050)"."""
        deed = {
            CollisionKind.FIXTURE: f"hit the fixture {self.obstacle!r}",
            CollisionKind.KEEP_OUT: f"enter the keep-out zone {self.obstacle!r}",
            CollisionKind.SELF: f"hit the arm itself, on its {self.obstacle},",
            CollisionKind.WORKSPACE: f"leave {self.obstacle},",
        }.get(self.kind, f"hit {self.obstacle}")
        return f"the {self.part} would {deed} at {describe(self.position)}"


class CollisionError(CannotDo):
    """The refusal of a motion that is not clear. `where` begins its sentence, as "On the way" does."""

    def __init__(self, collision: Collision, where: str) -> None:
        tool = f", with the tool at {describe(collision.tcp)}."
        may_touch = ", or move with until_contact to touch it" * (collision.part in (FINGER, HELD))
        ending = {
            CollisionKind.WORKSPACE: ". Choose a target inside it.",
            CollisionKind.KEEP_OUT: tool,
            CollisionKind.SELF: f"{tool} Try another pose.",
        }.get(collision.kind, f"{tool} Aim higher or further from it{may_touch}.")
        super().__init__(collision.code, f"{where} {collision.cause}{ending}")
        self.collision = collision


def furthest_point(shape: Array, direction: Array) -> Array:
    """The point of a placed shape that lies furthest along a unit direction, all in base_link."""
    pose = shape[:12].reshape(3, 4)
    along = direction @ pose[:, :3]
    return pose[:, 3] + pose[:, :3] @ (np.sign(along) * (np.abs(along) > SQUARE) * shape[12:15]) + shape[15] * direction


def nearest_point(shape: Array, other: Array) -> Array:
    """The point of one placed shape that is nearest to another, or one that lies in both, in base_link."""
    theirs = other[3:12:4]
    for _ in range(PROJECTIONS):
        ours = _nearest_in_core(shape, theirs)
        theirs = _nearest_in_core(other, ours)
    gap = norm(theirs - ours)
    return theirs if gap <= shape[15] else ours + (theirs - ours) * shape[15] / gap


def _nearest_in_core(shape: Array, point: Array) -> Array:
    pose = shape[:12].reshape(3, 4)
    return pose[:, 3] + pose[:, :3] @ np.clip((point - pose[:, 3]) @ pose[:, :3], -shape[12:15], shape[12:15])
