from bridge.codes import Code
from bridge.contract.bench import PRESS, Press, PressResult
from bridge.core.motions import FINGERTIP_CONTACT, ContactSearch
from bridge.errors import CannotDo
from bridge.gate.context import Tool, ToolContext
from bridge.geometry import describe, shifted
from bridge.parameters import PINCHING
from bridge.steps.approaching import make_approach
from bridge.steps.controls import first_approach, locate, retreat, rotations_towards, tips_at
from bridge.steps.moving import clear_line, contact_speed, execute, require_allowed


def press(context: ToolContext, request: Press) -> PressResult:
    executor, scene = context.executor, context.scene
    spot = locate(scene, context.mark(request.point) if request.point else request.position, request.approach)
    require_allowed(scene, request.force)
    rotations = rotations_towards(scene.state.tcp_pose(), spot.approach)
    starts = [spot.position - (gap + spot.uncertainty) * spot.approach for gap in PINCHING.press_gaps]
    ways = [(tips_at(scene.gripper, start, rotation, 0.0), 0.0) for start in starts for rotation in rotations]
    approach = first_approach(scene, ways)
    make_approach(executor, scene, approach, PINCHING.force)
    touching = tips_at(scene.gripper, spot.position, rotations[0], 0.0)
    gap = float((touching - scene.kinematics.pose(approach.straight[-1]))[:3, 3] @ spot.approach)
    executor.enter("press")
    start, search = scene.state.tcp_pose(), ContactSearch(spot.approach, request.force)
    push = clear_line(scene, shifted(start, (gap + PINCHING.press_stroke) * spot.approach))
    end = execute(
        executor, scene, scene.motion(push, FINGERTIP_CONTACT, search, tool_speed=contact_speed(request.force))
    )
    travel = float((scene.state.tcp_pose() - start)[:3, 3] @ spot.approach) - gap
    if end.ending == "contact":
        executor.sleep(request.seconds)
    retreat(executor, scene)
    past = f"{travel * 1000:.1f} mm past {describe(spot.position)}"
    if end.ending != "contact":
        message = f"The fingertips went {past} without meeting {request.force:g} N. Mark the key's top again."
        raise CannotDo(Code.NO_CONTACT, message, travel=travel)
    message = f"Pressed with {end.force:.1f} N, {past}, and let go. Look at the instrument to see what it did."
    return PressResult(force=end.force, travel=travel, message=message)


tool = Tool(PRESS, press)
