import numpy as np

from bridge.contract.bench import INSERT, Insert, InsertResult
from bridge.errors import CannotDo
from bridge.gate.context import Tool, ToolContext
from bridge.geometry import UP, describe, unit
from bridge.grasping.orienting import stood
from bridge.parameters import INSERTING
from bridge.steps.carrying import require_holding
from bridge.steps.inserting import base_of, carry_over, find_socket, leading_end, require_still_in, seat
from bridge.steps.moving import require_allowed
from bridge.steps.releasing import release, require_stayed


def insert(context: ToolContext, request: Insert) -> InsertResult:
    executor, scene = context.executor, context.scene
    scene.refresh()
    spot = np.array(request.position) if request.point is None else context.mark(request.point).position
    require_allowed(scene, request.force)
    held, way_in = require_holding(executor, scene, "Grasp the plug first."), unit(request.approach or -UP)
    attached = stood(held, -(unit(request.tip) if request.tip else leading_end(held, scene.state.tcp_pose(), way_in)))
    socket = find_socket(scene, attached, spot, request.depth, way_in)
    carry_over(executor, scene, attached, socket)
    attached, attempts, depth = seat(executor, scene, attached, socket, request.force)
    base = base_of(scene, attached)
    left = release(executor, scene, attached, attached.width + INSERTING.release)
    try:
        if way_in[2] < INSERTING.downward:
            _, base = require_stayed(executor, scene, left, base, base)
        else:
            require_still_in(executor, scene, left, socket)
    except CannotDo as error:
        raise CannotDo(error.code, str(error), attempts=attempts) from error
    message = f"Pushed {depth * 1000:.0f} mm in, to {describe(base)}. The wrist felt it seat, and the cameras see it."
    return InsertResult(depth=depth, attempts=attempts, message=message)


tool = Tool(INSERT, insert)
