import numpy as np

from bridge.codes import Code
from bridge.contract.skills import PLACE, Place, PlaceResult
from bridge.errors import CannotDo
from bridge.gate.context import Tool, ToolContext
from bridge.geometry import Array, describe, triple
from bridge.parameters import PLACING
from bridge.steps.carrying import require_holding
from bridge.steps.landing import land
from bridge.steps.placing import aim, surface_below
from bridge.steps.releasing import release, require_stayed

ON_THE_TABLE = 0.01  # metres: a mark this low is on the table, whatever noise makes of its normal


def place(context: ToolContext, request: Place) -> PlaceResult:
    executor, scene = context.executor, context.scene
    scene.refresh()
    spot = _spot(context, request)
    attached = require_holding(executor, scene, "Grasp something first.")
    attached, landing = aim(executor, scene, attached, spot)
    land(executor, scene, attached, landing)
    base = (scene.state.tcp_pose() @ attached.base)[:3, 3]
    base[2] = np.clip(spot[2], base[2], base[2] + attached.unseen_height)
    left = release(executor, scene, attached, landing.opening)
    left, position = require_stayed(executor, scene, left, base, spot)
    message = (
        f"Set down with the middle of its base at {describe(position)} and its top at z = "
        f"{left.points[:, 2].max():.3f}. The wrist felt it land, and the cameras see it there."
    )
    return PlaceResult(position=triple(position), contact=True, message=message)


def _spot(context: ToolContext, request: Place) -> Array:
    scene = context.scene
    if request.point is None:
        return surface_below(scene, np.array(request.position))
    mark = context.mark(request.point)
    if mark.normal is None or mark.object is not None:  # the middle of a vessel's top is in the air
        return surface_below(scene, mark.position)
    height = mark.position[2] - scene.config.table.height_at(*mark.position[:2])
    if scene.attached is not None and mark.normal[2] < PLACING.steepest and height > ON_THE_TABLE:
        message = f"{mark.id} is on a side or an edge. Mark a level surface to set the object on."
        raise CannotDo(Code.BAD_REQUEST, message)
    return mark.position


tool = Tool(PLACE, place)
