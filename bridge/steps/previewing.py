"""Listing the grasps that `grasp` would try, each under an id by which it can be run."""

from dataclasses import replace

import numpy as np

from bridge.contract.skills import GraspOption, GraspResult
from bridge.core.executor import Executor
from bridge.core.observations import Observations
from bridge.core.scene import PlanningScene
from bridge.geometry import Array, describe, transform, triple
from bridge.perception.objects import SeenObject
from bridge.perception.overlay import draw_grips
from bridge.steps.reaching import Reach, Target, plan_grasp
from bridge.steps.refusing import NoGrasp

MAX_LISTED = 4
FINGER_LENGTH = 0.04  # metres, as drawn


def preview(observations: Observations, executor: Executor, scene: PlanningScene, target: Target) -> GraspResult:
    reaches, options = _ranked(executor, scene, target), []
    assert observations.newest is not None
    for rank, reach in enumerate(reaches, 1):
        (jaw, _, approach, position), grasp_id = reach.grip.pose[:3].T, f"{observations.call.id}-{rank}"
        # Unlike a mark, a grip is lost when any part of the object has moved.
        witnessed = SeenObject(reach.part, scene.world.views).witnessed
        mark = replace(target.mark, id=grasp_id, observation=observations.newest.id, position=position)
        mark = replace(mark, normal=-approach, colour=witnessed.colour, object=witnessed, grip=reach.grip)
        observations.evidence.add_mark(mark)
        if rank == 1:
            observations.evidence.add_mark(replace(mark, id=observations.call.id))
        axes = {"position": triple(position), "approach": triple(approach), "jaw": triple(jaw)}
        options.append(GraspOption(id=grasp_id, width=reach.grip.width, cost=reach.grip.cost, **axes))
    best = options[0]
    message = (
        f"Preview only: the fingers would close on {best.width * 1000:.0f} mm at {describe(best.position)}, with "
        f"approach {describe(best.approach, 2)} and jaw {describe(best.jaw, 2)}. The way there is clear. "
        "To run one of the grasps, give its id as point."
    )
    overlay = _drawn(scene, reaches)
    return GraspResult(holding="no", width=best.width, attempts=0, grasps=options, overlay=overlay, message=message)


def _ranked(executor: Executor, scene: PlanningScene, target: Target) -> list[Reach]:
    """Each is what `grasp` would choose if those before it were ruled out."""
    reaches = [plan_grasp(executor, scene, target)]
    while len(reaches) < MAX_LISTED:
        try:
            reaches.append(plan_grasp(executor, scene, replace(target, tried=[each.grip for each in reaches])))
        except NoGrasp:
            break
    return reaches


def _drawn(scene: PlanningScene, reaches: list[Reach]) -> Array | None:
    """In the camera that shows the object largest, of those that have all the grips in view."""
    outlines = []
    for reach in reaches:
        half, tip = reach.grip.width / 2 + scene.gripper.pad_thickness, scene.gripper.pad_tip
        corners = [(-half, 0, tip), (-half, 0, tip - FINGER_LENGTH), (half, 0, tip - FINGER_LENGTH), (half, 0, tip)]
        outlines.append(transform(reach.grip.pose, corners))
    points = reaches[0].part.cloud.points
    views = [view for view in scene.world.views if view.locate(np.vstack(outlines))[3].all()]
    view = max(views, key=lambda view: view.sees_surface_at(points).sum(), default=None)
    if view is None:
        return None
    return draw_grips(view.image.rgb, np.array([[view.image.project(corner) for corner in each] for each in outlines]))
