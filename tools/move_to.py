import numpy as np

from bridge.codes import Code
from bridge.contract.spatial import MOVE_TO, MoveTo, MoveToResult
from bridge.errors import CannotDo
from bridge.gate.context import Tool, ToolContext
from bridge.geometry import Array, describe, norm, triple
from bridge.motion.goals import rotation_error, target_pose
from bridge.motion.kinematics import Kinematics
from bridge.motion.trajectory import Trajectory
from bridge.steps.moving import Plan, carry_out, plan_contact, plan_contact_along, plan_line, plan_travel
from bridge.steps.routing import Route, plan_route


def move_to(context: ToolContext, request: MoveTo) -> MoveToResult:
    scene = context.scene
    scene.refresh()
    route = _route(context, request)
    target, plan = route.target, _plan(context, request, route)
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


def _route(context: ToolContext, request: MoveTo) -> Route:
    now, via, level = context.state.tcp_pose(), np.reshape(request.via or (), (-1, 3)), bool(request.keep_level)
    if request.home:
        return Route.between(now, context.scene.kinematics.pose(_home(context)), via, level)
    position = _target_position(context, request)
    if request.rotate is not None:
        return Route(now, position, np.array(request.rotate), via, level, exact=True)
    return Route.between(now, target_pose(now, position, request.approach, request.jaw), via, level)


def _home(context: ToolContext) -> Array:
    return context.state.joints() if context.executor.home is None else context.executor.home


def _plan(context: ToolContext, request: MoveTo, route: Route) -> Plan:
    scene, touch, speed = context.scene, request.until_contact, request.speed
    if route.is_constrained:
        if touch is None:
            return Plan(scene.motion(plan_route(scene, route, request.path == "free"), speed=speed))
        path, problem = route.followed(scene.kinematics, scene.state.joints())
        return plan_contact_along(scene, path, touch, speed, problem)
    if touch is not None:
        return plan_contact(scene, route.target, touch, speed)
    if request.path == "straight":
        return plan_line(scene, route.target, speed)
    if request.home:  # the very joints, which also unwinds the wrist
        checker = scene.checker()
        checker.require_clear(_home(context), "At the viewing pose")
        return Plan(scene.motion(scene.plan(checker, [_home(context)]), speed=speed))
    return plan_travel(scene, route.target, speed)


def _target_position(context: ToolContext, request: MoveTo) -> Array:
    if request.point is not None:
        position = context.mark(request.point).position
    elif request.position is not None:
        position = np.array(request.position)
    else:
        position = context.state.tcp_pose()[:3, 3] + (request.delta or 0.0)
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
