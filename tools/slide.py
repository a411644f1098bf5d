from contextlib import AbstractContextManager

import numpy as np

from bridge.codes import Code
from bridge.contract.bench import SLIDE, Slide, SlideResult
from bridge.core.executor import Executor
from bridge.core.scene import PlanningScene
from bridge.errors import CannotDo
from bridge.gate.context import Tool, ToolContext
from bridge.geometry import unit
from bridge.parameters import PINCHING, SLIDING
from bridge.steps.controls import Spot, locate
from bridge.steps.drawers import Touch, facing_of, holding_drawer
from bridge.steps.moving import require_allowed
from bridge.steps.pinching import Pinch, pinching, plan_pinch
from bridge.steps.sliding import Sliding, jaw_choices, require_handle_moved


def slide(context: ToolContext, request: Slide) -> SlideResult:
    executor, scene = context.executor, context.scene
    spot = locate(scene, context.mark(request.point) if request.point else request.position, request.approach)
    require_allowed(scene, request.force)
    delta, earlier, before = np.array(request.delta), scene.views, scene.world.cloud
    sliding = Sliding(request.force, request.speed)
    try:
        with _holding(executor, scene, spot, request) as pinch:
            sliding.speed *= Touch.pace if isinstance(pinch, Touch) else 1.0
            sliding.by(pinch, delta)
        if sliding.at_stop and sliding.distance > SLIDING.visible:
            sliding.require_true_stop(scene, before)
        if sliding.by_friction and sliding.distance > SLIDING.visible:
            require_handle_moved(scene, pinch.plan.face, sliding.shift, earlier)
        message = _judge(sliding, request)
    except CannotDo as error:
        if context.call.moved:
            error.fields.update(distance=sliding.distance, at_stop=sliding.at_stop)
        raise
    return SlideResult(distance=sliding.distance, at_stop=sliding.at_stop, message=message)


def _holding(executor: Executor, scene: PlanningScene, spot: Spot, request: Slide) -> AbstractContextManager[Pinch]:
    """A plain pinch if there is room for one. A drawer is else taken from aslant, or pushed shut."""
    delta, grip = np.array(request.delta), max(PINCHING.force, SLIDING.grip_per_newton * request.force)
    jaws = jaw_choices(scene.state.tcp_pose(), spot.approach, unit(delta), request.jaw)
    try:
        return pinching(executor, scene, plan_pinch(scene, spot, jaws, anywhere=True), grip)
    except CannotDo:
        facing = facing_of(scene, spot.position, unit(delta))
        if facing is None or request.jaw is not None or not executor.can_stream:
            raise
    return holding_drawer(executor, scene, spot.position, facing, delta, grip)


def _judge(sliding: Sliding, request: Slide) -> str:
    unseen = sliding.by_friction and sliding.distance <= SLIDING.visible  # a slip would not have been noticed
    done = f"The {'fingers' if unseen else 'handle'} moved {sliding.distance * 1000:.1f} mm"
    if sliding.at_stop and not request.until_stop:
        advice = "It is at an end stop, its guide runs another way, or it needs more force."
        raise CannotDo(Code.BLOCKED, f"{done} and met {request.force:g} N. {advice}")
    if request.until_stop and not sliding.at_stop:
        raise CannotDo(Code.NO_CONTACT, f"{done} and met no end stop. Slide it further.")
    return f"{done}{', to an end stop' if sliding.at_stop else ''}, and the handle was let go."


tool = Tool(SLIDE, slide)
