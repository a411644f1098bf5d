import numpy as np

from bridge.codes import Code
from bridge.contract.spatial import MOVE_TO, MoveTo, MoveToResult
from bridge.errors import CannotDo
from bridge.gate.context import Tool, ToolContext
from bridge.geometry import Array, describe, norm, triple
from bridge.motion.goals import rotation_error, target_pose
from bridge.motion.kinematics import Kinematics
from bridge.motion.trajectory import Trajectory
from bridge.steps.moving import carry_out, plan_contact, plan_line, plan_travel


def move_to(context: ToolContext, request: MoveTo) -> MoveToResult:
    scene = context.scene
    scene.refresh()
    target = target_pose(context.state.tcp_pose(), _target_position(context, request), request.approach, request.jaw)
    if request.until_contact is not None:
        plan = plan_contact(scene, target, request.until_contact, request.speed)
    elif request.path == "straight":
        plan = plan_line(scene, target, request.speed)
    else:
        plan = plan_travel(scene, target, request.speed)
    if request.preview:
        return _preview(scene.kinematics, plan.motion.trajectory, target)
    try:
        end = carry_out(context.executor, scene, plan)
    except CannotDo as error:
        if context.call.moved:
            error.fields = {**_errors(context, target), "contact": error.code == Code.CONTACT, **error.fields}
        raise
    errors = _errors(context, target)
    here = describe(context.state.tcp_pose()[:3, 3])
    if end.ending == "contact":
        message = f"Met {end.force:.1f} N at {here}, {errors['position_error'] * 1000:.1f} mm short of the target."
    elif request.until_contact is not None:
        message = (
            f"Arrived at {here} without meeting {request.until_contact:g} N. The most force on the way was "
            f"{end.force:.1f} N, so look whether something light was pushed."
        )
    else:
        message = f"Arrived at {here}."
    return MoveToResult(
        **errors, contact=end.ending == "contact", duration=plan.motion.trajectory.duration, message=message
    )


def _target_position(context: ToolContext, request: MoveTo) -> Array:
    if request.point is not None:
        position = context.mark(request.point).position
    elif request.delta is not None:
        position = context.state.tcp_pose()[:3, 3] + request.delta
    else:
        position = np.array(request.position)
    return position + np.array(request.offset or (0, 0, 0))


def _errors(context: ToolContext, target: Array) -> dict[str, float]:
    pose = context.state.tcp_pose()
    return {"position_error": norm(pose[:3, 3] - target[:3, 3]), "rotation_error": rotation_error(pose, target)}


def _preview(kinematics: Kinematics, trajectory: Trajectory, target: Array) -> MoveToResult:
    duration = trajectory.duration
    return MoveToResult(
        duration=duration,
        waypoints=[triple(pose[:3, 3]) for pose in kinematics.pose(trajectory.thinned(20))],
        message=f"Preview only: the way to {describe(target[:3, 3])} is clear and takes {duration:.2f} s.",
    )


tool = Tool(MOVE_TO, move_to)
