"""Pads that close askew on flat faces turn the object square to themselves, by too little for depth to show."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.spatial.transform import Rotation

from bridge.geometry import UP, Array, norm, rotation_about
from bridge.parameters import ORIENTING
from bridge.perception.edges import edge_heading
from bridge.perception.view import View


@dataclass(frozen=True, eq=False)
class Squaring:
    """What was seen before the fingers closed, in base_link. Only a `place` with a yaw needs it worked out."""

    points: Array  # the object's
    views: Sequence[View] = field(repr=False)
    tcp: Array
    seen_turn: Array  # the rotation in the tool frame by which depth says that it has turned since

    def correction(self) -> Array:
        """The rotation in the tool frame from where depth puts the object to where the pads must have turned it.

        On the table it turns about the vertical, and in the air about the jaw. A small turn about the third is noise.
        """
        seen, up = Rotation.from_matrix(self.seen_turn).as_rotvec(), UP @ self.tcp[:3, :3]
        if norm(np.cross(seen, up)) > ORIENTING.noise or abs(up[0]) > np.sin(ORIENTING.noise):
            return np.eye(3)
        jaw = float(np.arctan2(self.tcp[1, 0], self.tcp[0, 0]))
        faces = edge_heading(self.points, self.views, jaw, ORIENTING.askew)
        yaw = float(seen @ up) if faces is None else jaw - faces
        return rotation_about((1, 0, 0), seen[0]) @ rotation_about(up, yaw) @ self.seen_turn.T


def about_the_jaw(turn: Array) -> Array:
    """Of a rotation in the tool frame that noise could feign, only the part that flat pads allow."""
    vector = Rotation.from_matrix(turn).as_rotvec()
    return turn if norm(vector) > ORIENTING.noise else rotation_about((1, 0, 0), vector[0])
