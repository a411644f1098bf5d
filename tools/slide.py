import numpy as np

from bridge.codes import Code
from bridge.contract.bench import SLIDE, Slide, SlideResult
from bridge.errors import CannotDo
from bridge.gate.context import Tool, ToolContext
from bridge.geometry import unit
from bridge.parameters import PINCHING, SLIDING
from bridge.steps.controls import locate
from bridge.steps.moving import require_allowed
from bridge.steps.pinching import pinching, plan_pinch
from bridge.steps.sliding import Sliding, jaw_choices, require_handle_moved


def slide(context: ToolContext, request: Slide) -> SlideResult:
    executor, scene = context.executor, context.scene
    spot = locate(scene, context.mark(request.point) if request.point else request.position, request.approach)
    require_allowed(scene, request.force)
    delta, earlier, before = np.array(request.delta), scene.views, scene.world.cloud
    plan = plan_pinch(
        scene, spot, jaw_choices(scene.state.tcp_pose(), spot.approach, unit(delta), request.jaw), anywhere=True
    )
    sliding = Sliding(request.force, request.speed)
    try:
        with pinching(executor, scene, plan, max(PINCHING.force, SLIDING.grip_per_newton * request.force)) as pinch:
            sliding.by(pinch, delta)
        if sliding.at_stop and sliding.distance > SLIDING.visible:
            sliding.require_true_stop(scene, before)
        if sliding.by_friction and sliding.distance > SLIDING.visible:
            require_handle_moved(scene, plan.face, sliding.shift, earlier)
        message = _judge(sliding, request)
    except CannotDo as error:
        if context.call.moved:
            error.fields.update(distance=sliding.distance, at_stop=sliding.at_stop)
        raise
    return SlideResult(distance=sliding.distance, at_stop=sliding.at_stop, message=message)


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
