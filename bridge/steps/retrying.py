"""Judging a lift, and what to do after a grasp has missed."""

import numpy as np

from bridge.codes import Code
from bridge.core.executor import Executor
from bridge.core.scene import PlanningScene
from bridge.errors import CannotDo
from bridge.geometry import Array, norm
from bridge.grasping.signals import holding
from bridge.parameters import LIFTING
from bridge.perception.persistence import is_seen_there
from bridge.steps.confirming import Before, Lifted
from bridge.steps.gripping import back_off
from bridge.steps.lifting import put_back
from bridge.steps.reaching import Reach, Target, choose_grasp
from bridge.steps.refusing import NoGrasp

MISSES = (Code.MISSED, Code.DROPPED, Code.SLIPPED, Code.WRONG_OBJECT, Code.STUCK)


def require_good_hold(
    executor: Executor, scene: PlanningScene, target: Target, before: Before, lifted: Lifted, way_up: Array
) -> None:
    """The wrong object goes back down the joint path `way_up`, and so does one that is slipping out."""
    if holding(lifted.signals) == "no":
        message = "The object slipped out of the fingers. Look where it lies now."
        raise CannotDo(Code.DROPPED, message, signals=lifted.signals)
    mark = target.mark
    if lifted.left(mark.position) and is_seen_there(scene.views, mark.position, mark.colour, before.part.floor):
        put_back(executor, scene, way_up)
        target.neighbours.append(lifted.source)
        message = "The fingers took a neighbour of the marked object, and put it back."
        raise CannotDo(Code.WRONG_OBJECT, message, holding="no")
    assumed = target.centres[-1] if target.centres else before.part.centre_of_mass[:2]
    if is_misjudged := lifted.centre is not None and norm(lifted.centre - assumed) > LIFTING.misjudged:
        target.centres.append(np.array(lifted.centre))
    is_weak = lifted.slipping or (is_misjudged and lifted.tilt > LIFTING.swung)
    if lifted.dragging or (is_weak and len(target.tried) < LIFTING.attempts):
        put_back(executor, scene, way_up)
        raise CannotDo(Code.SLIPPED, "The object was slipping out of the fingers, so it was put back.", holding="no")


def next_grasp(executor: Executor, scene: PlanningScene, target: Target, reach: Reach, miss: CannotDo) -> Reach:
    """Let go, back off and choose again. Where that cannot help, it raises `miss`."""
    miss.fields = {"holding": "unknown" if scene.attached else "no", "attempts": len(target.tried)} | miss.fields
    if not _can_back_off(scene, reach, miss):
        raise miss
    back_off(executor, scene, reach.grip.opening, reach.approach.straight[0])
    miss.fields["holding"] = "no"
    if len(target.tried) == LIFTING.attempts or miss.code == Code.STUCK:
        raise miss
    scene.look()
    try:
        return choose_grasp(executor, scene, target)
    except NoGrasp:
        raise miss from None


def _can_back_off(scene: PlanningScene, reach: Reach, miss: CannotDo) -> bool:
    if (
        miss.code == Code.CONTACT
    ):  # brushing the object is a miss; hitting something on the way is the caller's to judge
        lifted = scene.attached is not None and scene.attached.confirmed
        return not lifted and norm(scene.state.tcp_pose()[:3, 3] - reach.grip.pose[:3, 3]) < LIFTING.at_the_object
    return miss.code in MISSES and miss.fields["holding"] == "no"
