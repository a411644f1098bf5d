import numpy as np

from bridge.codes import Code
from bridge.contract.basic import MOVE_JOINTS, MoveJoints, MoveJointsResult
from bridge.errors import CannotDo
from bridge.gate.context import Tool, ToolContext
from bridge.geometry import Array, describe
from bridge.motion.collision import densify
from bridge.motion.kinematics import Kinematics
from bridge.motion.planner import FINE_STEP
from bridge.steps.moving import Plan, carry_out, plan_contact_along


def move_joints(context: ToolContext, request: MoveJoints) -> MoveJointsResult:
    scene, goal = context.scene, np.array(request.joints)
    _require_within_limits(scene.kinematics, goal)
    scene.refresh()
    path = densify(np.array([scene.state.joints(), goal]), FINE_STEP, scene.kinematics.levers)
    if request.until_contact is None:
        checker = scene.checker()
        checker.require_clear(goal, "At the target")
        checker.require_clear(path, "On the way")
        plan = Plan(scene.motion(path, speed=request.speed))
    else:
        plan = plan_contact_along(scene, path, request.until_contact, request.speed)
    end = carry_out(context.executor, scene, plan)
    outcome = f"Met {end.force:.1f} N" if end.ending == "contact" else "The joints arrived"
    message = f"{outcome}. The tool is at {describe(scene.state.tcp_pose()[:3, 3])}."
    return MoveJointsResult(contact=end.ending == "contact", message=message)


def _require_within_limits(kinematics: Kinematics, goal: Array) -> None:
    if len(goal) != (count := len(kinematics.joint_names)):
        raise CannotDo(
            Code.BAD_REQUEST, f"move_joints: joints has {len(goal)} angles, and this arm has {count} joints."
        )
    for name, angle, (low, high) in zip(kinematics.joint_names, goal, kinematics.joint_limits, strict=True):
        if not low <= angle <= high:
            message = f"{name} cannot go to {angle:g}: its limits are {low:.3f} and {high:.3f}. Angles are in radians."
            raise CannotDo(Code.OUT_OF_BOUNDS, message)


tool = Tool(MOVE_JOINTS, move_joints)
