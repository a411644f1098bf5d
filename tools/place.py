from functools import partial

import numpy as np

from bridge.codes import Code
from bridge.contract.skills import PLACE, Place, PlaceResult
from bridge.errors import CannotDo
from bridge.gate.context import Tool, ToolContext
from bridge.geometry import UP, Array, describe, triple, unit
from bridge.grasping.orienting import Stance
from bridge.parameters import ORIENTING, PLACING
from bridge.steps.carrying import require_holding
from bridge.steps.dropping import Fallen, can_land, drop_at, is_half_seen, look_from_above
from bridge.steps.placing import surface_below
from bridge.steps.regrasping import Placer
from bridge.steps.shelving import has_roof, shelve

from .grasp import pick_up

ON_THE_TABLE = 0.01  # metres: a mark this low is on the table, whatever noise makes of its normal


def place(context: ToolContext, request: Place) -> PlaceResult:
    executor, scene = context.executor, context.scene
    scene.refresh()
    spot = _spot(context, request)
    require_holding(executor, scene, "Grasp something first.")
    stance = Stance(unit(request.up or UP), request.yaw, None if request.approach is None else unit(request.approach))
    if request.drop is not None:
        if not has_roof(scene, spot) and (is_half_seen(scene, spot) or not can_land(scene, spot, stance)):
            look_from_above(executor, scene, spot, stance)
            spot = spot if request.position is None else _spot(context, request)
        if has_roof(scene, spot):
            return _dropped(shelve(executor, scene, spot, stance))
        if not can_land(scene, spot, stance):
            return _dropped(drop_at(executor, scene, spot, stance, request.drop))
    placer = Placer(executor, scene, context.observations, partial(pick_up, context))
    rested = placer.place(spot, stance)
    fields = {"position": triple(rested.position), "contact": True, "regrasps": placer.regrasps}
    down = f"Set down with the middle of its base at {describe(rested.position)}"
    if abs(off := rested.yaw_error(stance)) > ORIENTING.tolerance:
        raise CannotDo(
            Code.DISPLACED, f"{down}, but it turned {np.degrees(off):.0f} degrees as it was let go.", **fields
        )
    top = rested.cloud.points[:, 2].max()
    message = f"{down} and its top at z = {top:.3f}. The wrist felt it land, and the cameras see it there."
    message += " It slipped in the fingers on the way, and was measured again." * placer.slipped
    return PlaceResult.model_validate({**fields, "message": message})


def _dropped(fallen: Fallen) -> PlaceResult:
    message = (
        f"Let go {fallen.fall * 1000:.0f} mm above the spot{', where the wrist felt it touch' * fallen.touched}. The "
        f"cameras see it at {describe(fallen.position)}, with its top at z = {fallen.top:.3f}. It may have tipped."
    )
    return PlaceResult(position=triple(fallen.position), contact=fallen.touched, regrasps=0, message=message)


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
