from collections.abc import Sequence
from functools import partial

import numpy as np

from bridge.codes import Code
from bridge.contract.chores import POUR, Pour, PourResult
from bridge.errors import CannotDo
from bridge.gate.context import Tool, ToolContext
from bridge.geometry import UP, Array, describe, rotation_about, unit
from bridge.grasping.attached import AttachedObject
from bridge.grasping.orienting import present_up
from bridge.parameters import ORIENTING, POURING
from bridge.perception.vessels import Mouth, find_mouth
from bridge.steps.carrying import require_holding, require_still_held
from bridge.steps.gripping import firm_up
from bridge.steps.guiding import require_stream
from bridge.steps.moving import travel
from bridge.steps.pouring import Pouring, look_for_contents
from bridge.steps.regrasping import Placer
from bridge.steps.tipping import (
    AwkwardGrip,
    Tipping,
    greatest_twist,
    is_clear,
    is_oblique,
    may_creep,
    plan_tipping,
)

from .grasp import pick_up

CARRYING = 0.4  # of the cell's speed, with an open vessel


def pour(context: ToolContext, request: Pour) -> PourResult:
    executor, scene = context.executor, context.scene
    require_stream(executor, "pour")
    mark = context.mark(request.point)
    held = require_holding(executor, scene, "Grasp the vessel to pour from first.").mass
    if request.mass is not None and held is not None and request.mass > held + POURING.weighing_error:
        message = f"mass is {request.mass:g} kg, and the held vessel weighs only {held:.2f} kg with its contents."
        raise CannotDo(Code.BAD_REQUEST, message)
    if (mouth := find_mouth(scene.world, mark.on_surface)) is None:
        message = f"No open vessel with room in it is seen at {describe(mark.position)}. Mark the one to fill."
        raise CannotDo(Code.NO_OBJECT, message)
    tipping = _carry_over(context, mouth, lingers=request.mass is not None)
    _grip_for(context, tipping)
    before, pouring = scene.views, Pouring(executor, scene, tipping)
    try:
        pouring.run(request.mass)
        grip = _check_grip(context)
        message = f"{_judge(pouring, request.mass, *look_for_contents(scene, before, mouth))} {grip}"
    except CannotDo as error:
        error.fields.update(tilt=pouring.tilt)
        if pouring.uncertainty and error.code != Code.DROPPED:  # then the vessel's own weight has gone too
            error.fields.update(mass=pouring.mass, uncertainty=pouring.uncertainty)
        raise
    return PourResult(mass=pouring.mass, uncertainty=pouring.uncertainty, tilt=pouring.tilt, message=message)


def _carry_over(context: ToolContext, mouth: Mouth, lingers: bool) -> Tipping:
    """The look from where the pour begins may show something new in its way."""
    executor, scene = context.executor, context.scene
    for attempt in range(POURING.plans):
        there, tipping = _plan(context, mouth, lingers, is_first=attempt == 0)
        executor.enter("carry")
        travel(executor, scene, there, speed=CARRYING)
        scene.look()
        if is_clear(scene, tipping, scene.state.joints()):
            return tipping
    message = f"Each look shows something new in the way of a pour at {describe(mouth.centre)}. Nothing was poured."
    raise CannotDo(Code.COLLISION, message)


def _grip_for(context: ToolContext, tipping: Tipping) -> None:
    """A full vessel that hung straight would turn between the pads once it is tipped. A soft one is not squeezed."""
    scene = context.scene
    if (held := scene.attached) is not None and not held.squeezed:
        scene.revise(twist=max(held.twist, POURING.rim_grip * greatest_twist(held, tipping)))
        firm_up(context.executor, scene)
        scene.revise(twist=held.twist)


def _plan(context: ToolContext, mouth: Mouth, lingers: bool, is_first: bool) -> tuple[Array, Tipping]:
    scene = context.scene
    assert scene.attached is not None
    try:
        there, tipping = plan_tipping(scene, scene.attached, mouth, lingers)
    except AwkwardGrip as problem:
        return plan_tipping(scene, _take_again(context, problem, ORIENTING.leans[1::-1]), mouth, lingers)
    if lingers and is_first and may_creep(scene.attached, tipping):
        why = CannotDo(Code.COLLISION, "With this grip the vessel would turn in the fingers instead of tipping.")
        _take_again(context, why, (ORIENTING.leans[1], 0.0))
        there, tipping = _plan(context, mouth, lingers, is_first=False)
        if may_creep(scene.attached, tipping) and is_oblique(scene.attached):  # then it turns least from above
            _take_again(context, why, (0.0,))
            return _plan(context, mouth, lingers, is_first=False)
    return there, tipping


def _take_again(context: ToolContext, why: CannotDo, leans: Sequence[float]) -> AttachedObject:
    """With the fingers at one of these radians from the vertical."""
    assert context.scene.attached is not None
    placer = Placer(context.executor, context.scene, context.observations, partial(pick_up, context))
    rested = placer.rest([present_up(context.scene.attached)], [], why)
    outward = unit(rested.position * (1, 1, 0))
    headings = [rotation_about(UP, turn) @ outward for turn in np.radians([0, 60, -60, 120, -120, 180])]
    sides = [(np.sin(lean) * way - np.cos(lean) * UP, np.cross(UP, way)) for lean in leans if lean for way in headings]
    return placer.take_again(rested, [*sides, *[(-UP, None)] * (0.0 in leans)])


def _check_grip(context: ToolContext) -> str:
    """A slip undoes no pour."""
    try:
        require_still_held(context.executor, context.scene)
    except CannotDo as problem:
        if problem.code != Code.SLIPPED:
            raise
        return "It is still held, but the fingers have closed a little, so it may hang askew."
    return "It is upright again, and still held."


def _judge(pouring: Pouring, wanted: float | None, arrived: bool, spilled: Array | None) -> str:
    difference = f"is {pouring.mass * 1000:.0f} g lighter" if pouring.mass > 0 else "is no lighter"
    lighter = f"The held vessel {difference}, give or take {pouring.uncertainty * 1000:.0f} g"
    if (not arrived or spilled is not None) and pouring.mass < pouring.uncertainty:
        # A vessel that has turned in the fingers changes the pictures too, so a change alone proves no spill.
        change = "" if spilled is None else f" The pictures differ at {describe(spilled)}: look there for a spill."
        causes = "It may have been empty, or have turned in the fingers instead of tipping."
        raise CannotDo(Code.UNCONFIRMED, f"{lighter}, so nothing is known to have left it. {causes}{change}")
    if spilled is not None:
        raise CannotDo(Code.SPILLED, f"{lighter}, but something new lies outside the other, at {describe(spilled)}.")
    if wanted is not None and abs(pouring.mass - wanted) > pouring.tolerance(wanted):
        too_little = "It is empty, or has turned in the fingers instead of tipping."
        cause = too_little if pouring.mass < wanted else "The contents came in a rush."
        raise CannotDo(Code.NOT_REACHED, f"{lighter}, where {wanted * 1000:.0f} g were asked for. {cause}")
    seen = "the cameras see it in the other, and no spill" if arrived else "the cameras see no spill"
    return f"{lighter}; {seen}."


tool = Tool(POUR, pour)
