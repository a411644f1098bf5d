"""What the executor is asked to do: a timed path, what it may touch, and what it feels for."""

from dataclasses import dataclass

from bridge.geometry import Array
from bridge.motion.shapes import FINGER, HELD, Shape
from bridge.motion.trajectory import Trajectory

HAND = (FINGER, "gripper")


@dataclass(frozen=True)
class AllowedCollisions:
    """Keep-out zones and the arm's own links are never among them."""

    parts: tuple[str, ...] = ()  # may meet what is seen, the table and fixtures
    support: float | None = None  # the height in metres of a level surface that any part may come close to
    near: Array | None = None  # if given, all this holds only while the TCP is near this position in base_link
    attached: Shape | None = None  # stands for the attached object, where part of its box is a guess


NO_CONTACT = AllowedCollisions()
FINGERTIP_CONTACT = AllowedCollisions((FINGER, HELD))
HAND_CONTACT = AllowedCollisions((*HAND, HELD))


@dataclass(frozen=True)
class ContactSearch:
    """`force` newtons against a unit `direction` in base_link end the motion well."""

    direction: Array
    force: float
    any_direction: bool = False  # and so do as many from any side


@dataclass(frozen=True)
class Motion:
    """`PlanningScene.motion` makes one."""

    trajectory: Trajectory
    allowed: AllowedCollisions = NO_CONTACT
    search: ContactSearch | None = None
