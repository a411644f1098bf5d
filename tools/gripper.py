from bridge.codes import Code
from bridge.contract.basic import GRIPPER, Gripper, GripperResult
from bridge.core.state import FingerCommand
from bridge.errors import CannotDo
from bridge.gate.context import Tool, ToolContext
from bridge.parameters import HOLDING
from bridge.steps.carrying import fall_of
from bridge.steps.gripping import within_stroke


def gripper(context: ToolContext, request: Gripper) -> GripperResult:
    executor, scene = context.executor, context.scene
    width = within_stroke(scene, request.width)
    scene.refresh()
    executor.enter("move")
    held = scene.attached
    fall = 0.0 if held is None or not executor.tare.is_free else fall_of(scene, held)
    try:
        fingers = executor.move_fingers(FingerCommand(width, request.force, request.speed))
    except CannotDo as error:
        if context.call.moved:
            error.fields.update(width=context.state.fingers().width, contact=error.code == Code.CONTACT)
        raise
    gap = f"{fingers.width * 1000:.1f} mm"
    if context.state.is_gripping(fingers):
        message = f"The fingers stopped on something at {gap}. Lift a little and look, to confirm that it is held."
    elif abs(fingers.width - width) > HOLDING.tolerance:
        message = f"The fingers stopped at {gap}: something is in their way."
        raise CannotDo(Code.BLOCKED, message, width=fingers.width, contact=fingers.contact)
    elif scene.attached is not None:
        message = f"The fingers are at {gap}. They press on nothing, but may still hold what is between them."
    else:
        message = f"The fingers are at {gap}, with nothing pressed between them."
        if held is not None and fall > HOLDING.stands_within:
            what = "The object" if held.confirmed else "Unless it is fixed, as a handle is, the object"
            message += f" {what} was let go {fall * 1000:.0f} mm up, and fell. Look at it, and at what it may have hit."
    return GripperResult(width=fingers.width, contact=fingers.contact, message=message)


tool = Tool(GRIPPER, gripper)
