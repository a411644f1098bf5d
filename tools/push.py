import numpy as np

from bridge.codes import Code
from bridge.contract.chores import PUSH, Push, PushResult
from bridge.errors import CannotDo
from bridge.gate.context import Tool, ToolContext
from bridge.geometry import Array, describe, make_pose, norm, triple
from bridge.parameters import PUSHING
from bridge.steps.carrying import require_empty_hand
from bridge.steps.moving import require_allowed
from bridge.steps.pushing import Puck, find_puck, look_down_on, make_stroke, plan_stroke, require_free_lane, see_again


def push(context: ToolContext, request: Push) -> PushResult:
    executor, scene = context.executor, context.scene
    mark = context.mark(request.point)
    require_empty_hand(scene, "Set it down first.")
    require_allowed(scene, request.force)
    first = puck = find_puck(scene, mark.on_surface, mark.colour)
    goal, strokes = np.array([*request.to[:2], puck.floor]), 0
    require_free_lane(scene, puck, goal)
    try:
        if puck.is_coarse and norm(goal - puck.middle) > PUSHING.tolerance:
            look_down_on(executor, scene, puck, puck.middle)
            scene.look()
            first = puck = find_puck(scene, mark.on_surface, mark.colour)
        while norm(goal - puck.middle) > PUSHING.tolerance and strokes < PUSHING.strokes:
            try:
                stroke = plan_stroke(scene, puck, goal)
            except CannotDo:
                if norm(goal - puck.middle) < PUSHING.accepted:
                    break
                raise
            strokes += 1
            share = make_stroke(executor, scene, puck, stroke, request.force)
            expected = Puck(puck.cloud.moved(make_pose(None, share * stroke.shift)), puck.floor)
            look_down_on(executor, scene, puck, expected.middle)
            puck = see_again(scene, first, expected)
            if (1 - share) * norm(stroke.shift) > PUSHING.tolerance:
                raise _resisted(first, puck, request.force)
        if (error := norm(goal - puck.middle)) > PUSHING.accepted:
            raise CannotDo(Code.NOT_REACHED, f"After {strokes} strokes it is still {error * 1000:.0f} mm off.")
    except CannotDo as problem:
        if context.call.moved:
            problem.fields.update(_measured(puck, goal, strokes))
        raise
    message = f"The cameras see its middle at {describe(puck.middle)}, {error * 1000:.0f} mm from the target."
    return PushResult.model_validate({**_measured(puck, goal, strokes), "message": message})


def _measured(puck: Puck, goal: Array, strokes: int) -> dict[str, object]:
    return {"position": triple(puck.middle), "position_error": norm(goal - puck.middle), "strokes": strokes}


def _resisted(first: Puck, puck: Puck, force: float) -> CannotDo:
    if norm(puck.middle - first.middle) < PUSHING.accepted:
        return CannotDo(Code.STUCK, f"The object does not move under {force:g} N: it is fixed, or needs more force.")
    return CannotDo(Code.BLOCKED, f"The object met {force:g} N at {describe(puck.middle)}. Look at what is in its way.")


tool = Tool(PUSH, push)
