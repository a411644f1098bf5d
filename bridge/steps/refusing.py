"""Saying why there is no grasp. An agent acts on the cause, so it must be the true one."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from bridge.codes import Code
from bridge.core.evidence import Mark
from bridge.core.scene import PlanningScene
from bridge.errors import CannotDo
from bridge.geometry import Array, describe, norm
from bridge.grasping.attached import upright_box
from bridge.grasping.flat_boxes import flat_box
from bridge.grasping.room import GraspCandidate, hand_at, own_points, with_room
from bridge.grasping.sampling import WIDTH_MARGIN, GraspSamples
from bridge.motion import distance
from bridge.motion.collision import Collision, CollisionChecker, CollisionKind
from bridge.motion.shapes import fixed_shape, pack
from bridge.motion.straight import cause_of
from bridge.perception.colour_patches import on_silhouette
from bridge.perception.parting import convex_body, is_printed
from bridge.perception.segmentation import FEWEST_POINTS, Part
from bridge.perception.world import World

SNUG = 0.008  # metres within which of the hand's opening an object's own width is what leaves no room
FAINT = 0.002  # metres above the table from which a mark may be on something that a closer look would show
HEADROOM, OVERHEAD = 0.14, 0.04  # metres above a mark, and beside it, at which a surface is a shelf over it
ADVICE = {
    CollisionKind.WORKSPACE: "Bring the object into the workspace, or have the cell's workspace widened.",
    CollisionKind.TABLE: "Check the table's height in the cell's configuration, or bring the object nearer.",
    CollisionKind.SEEN: "Move that first, or push the object clear of it.",
}


class NoGrasp(CannotDo):
    def __init__(self, code: str, message: str, worth_a_look: bool, **fields: object) -> None:
        super().__init__(code, message, holding="no", **fields)
        self.worth_a_look = worth_a_look


@dataclass
class Search:
    """How far the search on one hypothesis of the object got."""

    part: Part
    samples: list[GraspSamples] = field(default_factory=list)
    roomy: list[GraspCandidate] = field(default_factory=list)  # the hand alone is clear at these
    untried: list[GraspCandidate] = field(default_factory=list)  # of those, with the whole arm
    checked: dict[int, float] = field(default_factory=dict)  # for each batch, the cost up to which room was checked
    at_the_grasp: Collision | None = None  # what the arm met at the best of them
    on_the_way: Collision | None = None
    unplanned: CannotDo | None = None
    plans: int = 0  # searches for a path, which are slow when they fail

    def hindered(self, checker: CollisionChecker, rows: Array, is_on_the_way: bool = True) -> None:
        if is_on_the_way:
            self.on_the_way = self.on_the_way or checker.first_collision(rows)
        else:
            self.at_the_grasp = self.at_the_grasp or checker.first_collision(rows)


def explain(scene: PlanningScene, mark: Mark, searches: Sequence[Search]) -> NoGrasp:
    """The cause that stopped the search which got furthest."""
    if not searches:
        height = mark.position[2] - scene.config.table.height_at(*mark.position[:2])
        message = f"Nothing stands out from the table at {_where(mark)}. Mark a pixel on the object itself."
        is_patch = on_silhouette(scene.world, mark.position, mark.colour) is not None
        return NoGrasp(Code.NO_OBJECT, message, worth_a_look=is_patch or height > max(FAINT, mark.uncertainty))
    for search in searches:
        if search.roomy:
            return _out_of_reach(scene, mark, search)
    largest = max(searches, key=lambda search: len(search.part.cloud))
    for search in searches:
        if (crowded := _crowded(scene, mark, search, largest.part)) is not None:
            return crowded
    return _ill_shaped(scene, mark, largest)


def may_be_two(mark: Mark, seam: Array) -> NoGrasp:
    message = (
        f"What lies at {_where(mark)} looks like two objects that touch at {describe(seam)}, and that jaw would take "
        "both. Leave out jaw, or push them apart."
    )
    return NoGrasp(Code.COLLISION, message, worth_a_look=False)


def _where(mark: Mark) -> str:
    return f"{mark.id} at {describe(mark.position)}"


def _out_of_reach(scene: PlanningScene, mark: Mark, search: Search) -> NoGrasp:
    fits = f"The object at {_where(mark)} fits the gripper, but"
    if search.unplanned is not None:
        code, why = search.unplanned.code, f". {search.unplanned}"
        if code == Code.UNREACHABLE:  # on the line along the fingers, which the caller did not choose
            why = f": {cause_of(search.unplanned)}. Give another approach, or move the object."
        message = f"{fits} the arm finds no way to it{why}"
    elif (collision := search.on_the_way or search.at_the_grasp) is not None:
        when = "on the way in" if collision is search.on_the_way else "at the best grasp"
        advice = ADVICE.get(collision.kind, "Push the object to a more open spot.")
        code, message = collision.code, f"{fits} {when} {collision.cause}. {advice}"
        if collision.kind is CollisionKind.SEEN and _is_under_a_shelf(scene.world, mark):
            return NoGrasp(code, message, worth_a_look=True)
    else:
        nearest, furthest = scene.kinematics.reach
        code, message = (
            Code.UNREACHABLE,
            (
                f"{fits} no grasp on it is within reach. It lies {norm(mark.position):.2f} m from the base, and "
                f"the arm works from about {nearest:.2f} to {furthest:.2f} m."
            ),
        )
    return NoGrasp(code, message, worth_a_look=False)


def _is_under_a_shelf(world: World, mark: Mark) -> bool:
    """What the fixed cameras do not see under one counts as solid, and a look from its open side may show it free."""
    offsets = world.cloud.points - mark.position
    return int(np.sum((offsets[:, 2] > HEADROOM) & (np.linalg.norm(offsets[:, :2], axis=1) < OVERHEAD))) > FEWEST_POINTS


def _crowded(scene: PlanningScene, mark: Mark, search: Search, whole: Part) -> NoGrasp | None:
    """What is in the way of the best grasp that the object would have if it stood alone."""
    part, world, config = search.part, scene.world, scene.config
    grips = [
        grip for each in search.samples for grip in with_room(each, each.costs < np.inf, part, world, config, True)
    ]
    if not grips:
        return None
    best = min(grips, key=lambda grip: grip.cost)
    hand = hand_at(best.pose, best.width, scene.gripper)
    lacking = f"The object at {_where(mark)} fits the gripper, but there is no room for the fingers beside it"
    for box in (*config.fixtures, *config.keep_out):
        shape, is_zone = pack([fixed_shape(box)])[0], box in config.keep_out
        if min(distance.shape_gap(each, shape, SNUG) for each in hand) < WIDTH_MARGIN / 2:
            message = f"{lacking}: the {'keep-out zone' if is_zone else 'fixture'} {box.name!r} is in the way."
            return NoGrasp(Code.OUT_OF_BOUNDS if is_zone else Code.COLLISION, f"{message} Push it clear.", False)
    others = world.obstacles(part.floor).points
    others = others[~np.logical_or(*own_points(others, part))]
    gaps = distance.point_gaps(hand, others, 2 * SNUG)
    if len(others) == 0 or gaps.min() >= 2 * SNUG:
        return None
    neighbour = others[np.argmin(gaps)]
    body = whole.cloud[convex_body(whole.cloud, mark.position)]
    if np.linalg.norm(body.points[:, :2] - neighbour[:2], axis=1).min() < SNUG / 2 and is_printed(body):
        return None  # it is the rest of the same object, in another colour
    message = (
        f"{lacking}: something at {describe(neighbour)} is in the way. Move that neighbour first, or push it clear."
    )
    return NoGrasp(Code.COLLISION, message, worth_a_look=True)


def _ill_shaped(scene: PlanningScene, mark: Mark, search: Search) -> NoGrasp:
    points, opening = search.part.cloud.points, scene.gripper.max_width
    across = float(2 * upright_box(points)[1][:2].min())
    found = [each.narrowest for each in search.samples if each.narrowest is not None]
    width = min((each for each in found if each > opening - SNUG), default=across)
    if width > opening - SNUG:
        message = (
            f"The object at {_where(mark)} is {width * 1000:.0f} mm wide at its narrowest, and the fingers open to "
            f"{opening * 1000:.0f} mm and need room beside it. No rim or handle is in their reach as it lies. "
        )
        is_box = flat_box(search.part, scene.gripper) is not None
        message += "With tip=true it is stood on its side first." if is_box else "Mark a narrower part, or push it."
        doubt = width < opening - WIDTH_MARGIN + 2 * mark.uncertainty or any(len(each.costs) for each in search.samples)
        return NoGrasp(Code.TOO_WIDE, message, worth_a_look=doubt, width=width)
    height = points[:, 2].max() - search.part.floor
    message = (
        f"The object at {_where(mark)}, {across * 1000:.0f} mm wide and {height * 1000:.0f} mm high, shows no two "
        "opposite faces that the fingers could hold: it is too flat, or its sides slope. Push it, or turn it over."
    )
    return NoGrasp(Code.NO_GRASP, message, worth_a_look=True)
