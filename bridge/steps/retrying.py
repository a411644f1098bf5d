"""Judging a lift, and what to do after a grasp has missed."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from bridge.codes import Code
from bridge.core.executor import Executor
from bridge.core.scene import PlanningScene
from bridge.errors import CannotDo
from bridge.geometry import Array, norm
from bridge.grasping.attached import AttachedObject
from bridge.grasping.sampling import FAIR_COST
from bridge.grasping.signals import holding
from bridge.parameters import LIFTING
from bridge.perception.persistence import is_seen_there
from bridge.perception.segmentation import FEWEST_POINTS, has_colour
from bridge.perception.view import View, sight
from bridge.steps.confirming import Before, Lifted, confirm_lift
from bridge.steps.gripping import back_off
from bridge.steps.lifting import lift_clear, put_back
from bridge.steps.reaching import NUDGED, Reach, Target, choose_grasp, plan_grasp
from bridge.steps.refusing import NoGrasp

MISSES = (Code.MISSED, Code.DROPPED, Code.SLIPPED, Code.WRONG_OBJECT, Code.STUCK)
POORER = 0.6  # of a grasp's cost


def judge_lift(
    executor: Executor, scene: PlanningScene, target: Target, before: Before, attached: AttachedObject, way_up: Array
) -> Lifted:
    """Raises unless the marked object hangs from the fingers. One that is hidden or may be borne is raised more."""
    lifted = confirm_lift(executor, scene, before, attached)
    is_last = len(target.tried) == LIFTING.attempts
    in_doubt = (lifted.trailing and lifted.tilt < LIFTING.swung) or ((lifted.trailing or lifted.dragging) and is_last)
    in_doubt |= holding(lifted.signals) == "unknown"
    if in_doubt and lifted.signals.stall == "yes" and (higher := lift_clear(executor, scene, way_up)) is not None:
        lifted, way_up = confirm_lift(executor, scene, before, attached), higher
    _require_good_hold(executor, scene, target, before, lifted, way_up)
    return lifted


def _require_good_hold(
    executor: Executor, scene: PlanningScene, target: Target, before: Before, lifted: Lifted, way_up: Array
) -> None:
    """The wrong object goes back down the joint path `way_up`, and so does one that is slipping out."""
    if holding(lifted.signals) == "no":
        message = "The object slipped out of the fingers. Look where it lies now."
        raise CannotDo(Code.DROPPED, message, signals=lifted.signals)
    mark, stood = target.mark, before.part
    stayed = lifted.left(mark.position) and is_seen_there(scene.views, mark.position, mark.colour, stood.floor)
    if stayed or (lifted.lacks(mark.position) and not lifted.dragging):
        put_back(executor, scene, way_up, stood.cloud, stood.floor, lifted.tilt)
        target.neighbours.append(lifted.source)
        message = "The fingers took a neighbour of the marked object, and put it back."
        raise CannotDo(Code.WRONG_OBJECT, message, holding="no")
    assumed = target.centres[-1] if target.centres else before.part.centre_of_mass[:2]
    if is_misjudged := lifted.centre is not None and norm(lifted.centre - assumed) > LIFTING.misjudged:
        target.centres.append(np.array(lifted.centre))
    is_weak = lifted.slipping or (is_misjudged and lifted.tilt > LIFTING.swung)
    if lifted.dragging or (is_weak and len(target.tried) < LIFTING.attempts):
        assert scene.attached is not None
        target.bodies.append(before.tcp[:3, 3] + scene.attached.cloud.points @ scene.attached.lay)
        put_back(executor, scene, way_up, stood.cloud, stood.floor, lifted.tilt)
        raise CannotDo(Code.SLIPPED, "The object was slipping out of the fingers, so it was put back.", holding="no")


def next_grasp(executor: Executor, scene: PlanningScene, target: Target, reach: Reach, miss: CannotDo) -> Reach:
    """Let go, back off and choose again. Where that cannot help, it raises `miss`."""
    miss.fields = {"holding": "unknown" if scene.attached else "no", "attempts": len(target.tried)} | miss.fields
    if not _can_back_off(scene, reach, miss):
        raise miss
    if miss.code == Code.CONTACT and reach.grip.clearance < LIFTING.tight:
        target.jammed.append(reach.grip.width)
    back_off(executor, scene, reach.grip.opening, reach.approach.straight[0])
    miss.fields["holding"] = "no"
    if len(target.tried) == LIFTING.attempts or miss.code == Code.STUCK:
        raise miss
    earlier = scene.world.recent_views()
    scene.look()
    try:
        again = _choose_again(executor, scene, _followed(scene, target, earlier), miss)
    except NoGrasp:
        raise miss from None
    # The miss may have rolled the object away, and another into its place.
    had, has = (has_colour(each.part.cloud, target.mark.colour).sum() for each in (reach, again))
    if has < min(had, FEWEST_POINTS) / 2:
        raise miss
    return again


def _followed(scene: PlanningScene, target: Target, earlier: Sequence[View]) -> Target:
    """If the miss has moved the object off its mark, the mark goes to what has its colour and is newly there."""
    mark, seen = target.mark, scene.world.latest
    distances = np.linalg.norm(seen.points - mark.position, axis=1)
    alike = has_colour(seen, mark.colour)
    if (alike & (distances < NUDGED)).any() or not sight(scene.views, mark.position[None])[1][0]:
        return target
    seen = seen[alike & (distances < LIFTING.rolled)]
    moved = seen.points[sight(earlier, seen.points)[1]]
    if len(moved) < FEWEST_POINTS:
        return target
    middle = moved[np.argmin(np.linalg.norm(moved - np.median(moved, axis=0), axis=1))]
    return replace(target, mark=replace(mark, position=middle), centres=[], bodies=[])


def _choose_again(executor: Executor, scene: PlanningScene, target: Target, miss: CannotDo) -> Reach:
    """A grip that lifted the object, if only just, is better than a poor new one. The force is another now."""
    if miss.code != Code.SLIPPED:
        return choose_grasp(executor, scene, target)
    found: list[Reach] = []
    with suppress(NoGrasp):
        found.append(choose_grasp(executor, scene, target))
    if found and found[0].grip.cost < max(FAIR_COST, target.tried[-1].cost) + POORER:
        return found[0]
    try:
        found.append(plan_grasp(executor, scene, replace(target, tried=[], centres=[], bodies=[])))
    except NoGrasp:
        if not found:
            raise
    return min(found, key=lambda reach: reach.grip.cost)


def _can_back_off(scene: PlanningScene, reach: Reach, miss: CannotDo) -> bool:
    if (
        miss.code == Code.CONTACT
    ):  # brushing the object is a miss; hitting something on the way is the caller's to judge
        lifted = scene.attached is not None and scene.attached.confirmed
        return not lifted and norm(scene.state.tcp_pose()[:3, 3] - reach.grip.pose[:3, 3]) < LIFTING.at_the_object
    return miss.code in MISSES and miss.fields["holding"] == "no"
