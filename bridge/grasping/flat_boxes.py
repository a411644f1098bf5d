"""Boxes that are too wide for the fingers as they lie, and would fit if they stood on a side."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from bridge.geometry import UP, Array, invert, make_pose, rotation_about, transform
from bridge.grasping.attached import upright_box
from bridge.motion.gripper import GripperModel
from bridge.parameters import UPENDING
from bridge.perception.cloud import COLUMN, column_tops
from bridge.perception.segmentation import Part

SQUARE = 0.87  # the share of its rectangle that a box's outline fills; a round one's is 0.79
LEVEL, BULGE = 0.6, 0.006  # the share of its top that is within so many metres of one height
SIDE = 0.03  # the share of the points along an edge that noise may put beyond it


@dataclass(frozen=True)
class FlatBox:
    """Metres in base_link."""

    part: Part
    pose: Array  # of the middle of its base, with x along its width and y along its length
    width: float
    length: float
    height: float

    def contains(self, points: Array, margins: Array) -> Array:
        local = np.abs(transform(invert(self.pose), points))
        return (local - (self.width / 2, self.length / 2, self.height)).max(1) < margins

    def pivots(self) -> Iterator[Array]:
        """The poses of the middles of its long bottom edges, with x outwards and z up."""
        for turn in (0, np.pi):
            pose = self.pose @ make_pose(rotation_about(UP, turn))
            x, y, _ = transform(invert(pose), self.part.cloud.points).T
            edge = x[(np.abs(y) < UPENDING.opening) & (x > self.width / 2 - 2 * COLUMN)]
            yield pose @ make_pose(None, (np.quantile(edge, 1 - SIDE) if len(edge) else self.width / 2, 0, 0))


def flat_box(part: Part, gripper: GripperModel) -> FlatBox | None:
    """None unless the part is a closed box that two fingertips could tip, and then hold."""
    tops = part.cloud.points[column_tops(part.cloud.points)]
    top = float(np.median(tops[:, 2]))
    pose, (width, length, _) = upright_box(tops)
    if width > length:
        pose, width, length = pose @ make_pose(rotation_about(UP, np.pi / 2)), length, width
    box = FlatBox(part, make_pose(pose[:3, :3], (*pose[:2, 3], part.floor)), 2 * width, 2 * length, top - part.floor)
    outline = cv2.contourArea(cv2.convexHull((tops[:, :2] * 1000).astype(np.float32))) / 1e6
    is_box = outline > SQUARE * box.width * box.length and np.mean(np.abs(tops[:, 2] - top) < BULGE) > LEVEL
    is_closed = np.quantile(tops[:, 2], 0.97) < top + 2 * BULGE and len(tops) * COLUMN**2 > LEVEL * outline
    spare = gripper.max_width - UPENDING.spare
    fits = box.width / UPENDING.flattest < box.height < spare < box.width
    return box if is_box and is_closed and fits and not part.is_fixture_sized else None
