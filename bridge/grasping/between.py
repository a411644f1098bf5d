"""What lies between the pads, by what the cameras saw before the fingers closed."""

from dataclasses import dataclass, replace

import numpy as np

from bridge.geometry import Array, invert, shifted, transform
from bridge.grasping.attached import AttachedObject
from bridge.grasping.carried import underside
from bridge.motion.gripper import GripperModel
from bridge.parameters import HOLDING
from bridge.perception.cloud import Cloud
from bridge.perception.segmentation import FEWEST_POINTS, Part, segment
from bridge.perception.view import sight
from bridge.perception.world import World

MARGIN = 0.002  # metres round the space between the pads
KNUCKLES = 0.02  # metres above the pads in which the fingers can hold too
HIDDEN = 0.015  # metres round the fingers in which an object that they already hold was taken for the robot
BITE = 0.01  # metres from the fingertips
STEP = 0.005  # metres between the points that stand for an unseen shape


@dataclass(frozen=True)
class Jaws:
    """The fingers at rest: the TCP's pose in base_link, and their width in metres."""

    gripper: GripperModel
    tcp: Array
    width: float

    @property
    def pads(self) -> Array:
        """The pose in base_link of the place between the pads at which an object is most often held."""
        depth = self.gripper.pad_tip + self.gripper.reach(self.width) - BITE
        return shifted(self.tcp, depth * self.tcp[:3, 2])

    def contain(self, points: Array, width: float | None = None, margin: float = MARGIN) -> Array:
        """Which points in base_link lie between the pads, or did at another width."""
        gripper, width = self.gripper, self.width if width is None else width
        x, y, z = transform(invert(self.tcp), points).T
        across = (np.abs(x) < width / 2 + margin) & (np.abs(y) < gripper.pad_breadth / 2 + margin)
        return across & (z > gripper.pad_root - KNUCKLES) & (z < gripper.pad_tip + gripper.reach(width) + margin)

    def offsets(self, points: Array, width: float | None = None) -> Array:
        """For those points: metres along the jaw from the TCP."""
        return (points[self.contain(points, width)] - self.tcp[:3, 3]) @ self.tcp[:3, 0]

    def seen_width(self, points: Array, width: float | None = None) -> float:
        """Metres that those points span along the jaw."""
        offsets = self.offsets(points, width)
        return float(np.ptp(offsets)) if len(offsets) else 0.0

    def seem_filled(self, points: Array) -> bool:
        """Whether a surface about as wide as the gap comes out of it. What is right at the pads is taken for them."""
        x = (points[self.contain(points, margin=HIDDEN)] - self.tcp[:3, 3]) @ self.tcp[:3, 0]
        return len(x) >= FEWEST_POINTS and self.width / 2 < np.ptp(x) < self.width + HOLDING.nearly_touching


def attached_object(jaws: Jaws, world: World, force: float, opening: float, part: Part | None) -> AttachedObject:
    """What the fingers have closed on from `opening`: this part, or else all that is joined to what lay there."""
    if (part := part or _part_between(jaws, world, opening)) is None:
        cloud = _unseen_shape(jaws, world)
        return AttachedObject.taken(cloud, float(cloud.points[:, 2].min()), jaws.tcp, jaws.width, force)
    cloud, offsets = part.cloud, jaws.offsets(part.cloud.points, opening)
    squeezed = float(np.ptp(offsets)) - jaws.width if len(offsets) else -np.inf
    # Closing slides the object along the jaw until it is centred between the pads.
    if squeezed > -HOLDING.squeezed:
        cloud = replace(cloud, points=cloud.points - (offsets.min() + offsets.max()) / 2 * jaws.tcp[:3, 0])
    attached = AttachedObject.taken(cloud, part.floor, jaws.tcp, jaws.width, force)
    return replace(attached, squeezed=squeezed if squeezed > HOLDING.squeezed else 0.0)


def _part_between(jaws: Jaws, world: World, opening: float) -> Part | None:
    """Whatever its colours, since to take too much is the safer mistake here. None for furniture.

    An object on a shelf is joined to the furniture, and only its colour tells it apart.
    """
    cloud = world.cloud
    between = cloud[jaws.contain(cloud.points, opening)]
    if len(between) == 0:
        between = cloud[jaws.contain(cloud.points, opening, HIDDEN)]
    if len(between) == 0:
        return None
    highest = between.points[np.argmax(between.points[:, 2])]
    for colour in (None, np.median(between.colours, axis=0)):
        if (part := segment(world, highest, colour)) is None:
            break
        part = part.larger or part
        outline = AttachedObject.taken(part.cloud, part.floor, jaws.tcp, jaws.width, 0.0).shape.half_size[:2]
        if not (part.is_fixture_sized and 2 * outline.min() > HOLDING.stick_width):
            return Part(part.cloud, underside(part.cloud, part.floor, world.views))
    return None


def _unseen_shape(jaws: Jaws, world: World) -> Cloud:
    """The space between the pads, drawn out beyond their tips and edges until air or a surface is seen."""
    steps = np.arange(STEP, HOLDING.unseen_reach, STEP)[:, None]
    edge, tip = jaws.gripper.pad_breadth / 2, jaws.gripper.pad_tip + jaws.gripper.reach(jaws.width)
    ends = []
    for origin, way in (((0, 0, tip), (0, 0, 1)), ((0, edge, 0), (0, 1, 0)), ((0, -edge, 0), (0, -1, 0))):
        ray = np.add(origin, steps * way)
        points = transform(jaws.tcp, ray)
        known = np.logical_or(*sight(world.views, points)) | (points[:, 2] < world.table.height_at(*points[:, :2].T))
        ends.append(np.vstack([origin, ray[: np.argmax(known) if known.any() else None]]))
    sides = np.vstack([np.vstack(ends) + np.array([side * jaws.width / 2, 0, 0]) for side in (-1, 1)])
    return Cloud(transform(jaws.tcp, sides), np.zeros((len(sides), 3)), np.full(len(sides), STEP))
