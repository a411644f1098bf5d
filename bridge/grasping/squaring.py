"""Pads that close askew on flat faces turn the object square to themselves, by too little for depth to show."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy.spatial.transform import Rotation

from bridge.geometry import Array, norm, rotation_about
from bridge.parameters import ORIENTING
from bridge.perception.edges import edge_heading, heading_of
from bridge.perception.view import View


@dataclass(frozen=True, eq=False)
class Squaring:
    """What was seen before the fingers closed, in base_link. Only a `place` with a yaw needs it worked out."""

    points: Array  # the object's
    views: Sequence[View] = field(repr=False)
    tcp: Array
    seen_turn: Array  # the rotation in the tool frame by which depth says that it has turned since

    @cached_property
    def yaw(self) -> float | None:
        """Radians about the vertical from its edges to the jaw. None if it has none, or has turned out of the level."""
        if not self._is_level:
            return None
        jaw = heading_of(self.tcp[:3, 0])
        edges = edge_heading(self.points, self.views, jaw, ORIENTING.askew)
        return None if edges is None else jaw - edges

    def correction(self) -> Array:
        """The rotation in the tool frame from where depth puts the object to where the pads must have turned it.

        On the table it turns about the vertical, and in the air about the jaw. A small turn about the third is noise.
        """
        if not self._is_level:
            return np.eye(3)
        seen, up = Rotation.from_matrix(self.seen_turn).as_rotvec(), self.tcp[2, :3]
        yaw = float(seen @ up) if self.yaw is None else self.yaw
        return rotation_about((1, 0, 0), seen[0]) @ rotation_about(up, yaw) @ self.seen_turn.T

    @property
    def _is_level(self) -> bool:
        up = self.tcp[2, :3]
        return max(norm(self.seen_turn @ up - up), abs(up[0])) < np.sin(ORIENTING.noise)


def about_the_jaw(turn: Array) -> Array:
    """Of a rotation in the tool frame that noise could feign, only the part that flat pads allow."""
    vector = Rotation.from_matrix(turn).as_rotvec()
    return turn if norm(vector) > ORIENTING.noise else rotation_about((1, 0, 0), vector[0])
