import numpy as np

from bridge.codes import Code
from bridge.contract.chores import WIPE, Wipe, WipeResult
from bridge.core.motions import FINGERTIP_CONTACT
from bridge.errors import CannotDo
from bridge.gate.context import Tool, ToolContext
from bridge.geometry import unit
from bridge.parameters import WIPING
from bridge.steps.carrying import require_still_held
from bridge.steps.guiding import require_stream
from bridge.steps.moving import require_allowed
from bridge.steps.wiping import Wiping, go_to_start, lift_off, plan_wipe, surface_normal


def wipe(context: ToolContext, request: Wipe) -> WipeResult:
    executor, scene = context.executor, context.scene
    require_stream(executor, "wipe")
    require_allowed(scene, request.force)
    scene.refresh()
    require_still_held(executor, scene)
    path = np.array(request.path)
    plan = plan_wipe(scene, path, surface_normal(scene, path) if request.approach is None else -unit(request.approach))
    go_to_start(executor, scene, plan)
    wiping = Wiping(plan, path, request.force, executor.feel(WIPING.zeroing).mean(0))
    try:
        executor.enter("wipe")
        try:
            executor.stream(wiping, FINGERTIP_CONTACT, allowance=WIPING.friction * request.force)
        except CannotDo as error:
            if error.code != Code.STOPPED:
                lift_off(executor, scene, plan.normal)
            raise
        lift_off(executor, scene, plan.normal)
        measured = _measured(wiping, request.force)
        done = f"Wiped {wiping.distance * 1000:.0f} mm at {measured['force']:.1f} N"
        if measured["force_error"] > WIPING.tolerance:
            message = f"{done}, but the force strayed by {measured['force_error']:.1f} N: the surface is uneven, or"
            raise CannotDo(Code.NOT_REACHED, f"{message} the hand stuck and slipped. Try less force, or a sponge.")
    except CannotDo as error:
        error.fields.update(_measured(wiping, request.force))
        raise
    return WipeResult.model_validate({**measured, "message": f"{done}, within {measured['force_error']:.1f} N."})


def _measured(wiping: Wiping, force: float) -> dict[str, float]:
    if not wiping.forces:
        return {"distance": 0.0}
    forces = np.array(wiping.forces)
    return {"distance": wiping.distance, "force": forces.mean(), "force_error": np.abs(forces - force).max()}


tool = Tool(WIPE, wipe)
