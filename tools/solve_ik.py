import numpy as np

from bridge.contract.basic import SOLVE_IK, SolveIk, SolveIkResult
from bridge.gate.context import Tool, ToolContext
from bridge.geometry import describe
from bridge.motion.goals import require_reachable, target_pose


def solve_ik(context: ToolContext, request: SolveIk) -> SolveIkResult:
    pose = target_pose(context.state.tcp_pose(), np.array(request.position), request.approach, request.jaw)
    joints = require_reachable(context.config, context.state.kinematics, pose, context.state.joints())[0]
    message = f"Joints {describe(joints)} put the tool at {describe(request.position)}. The way is not checked yet."
    return SolveIkResult(joints=tuple(joints), message=message)


tool = Tool(SOLVE_IK, solve_ik)
