from bridge.codes import Code
from bridge.contract.skills import GRASP, Grasp, GraspResult, InHand
from bridge.errors import CannotDo
from bridge.gate.context import Tool, ToolContext
from bridge.geometry import triple
from bridge.grasping.attached import AttachedObject
from bridge.grasping.load import first_force, force_after_slip
from bridge.grasping.signals import describe_signals, holding
from bridge.steps.approaching import make_approach
from bridge.steps.carrying import require_empty_hand, require_still_held
from bridge.steps.confirming import Lifted, sense_before
from bridge.steps.gripping import close_on, firm_up
from bridge.steps.lifting import lift
from bridge.steps.previewing import preview
from bridge.steps.reaching import Reach, Target, choose_grasp
from bridge.steps.retrying import judge_lift, next_grasp
from bridge.steps.targeting import aim_at
from bridge.steps.upending import reach_unless_flat, upend


def grasp(context: ToolContext, request: Grasp) -> GraspResult:
    executor, scene = context.executor, context.scene
    target = aim_at(context.mark(request.point), request, scene.config)
    require_empty_hand(scene, "Place it, or open the gripper.")
    if request.preview:
        return preview(context.observations, executor, scene, target)
    reach = reach_unless_flat(executor, scene, target) if request.tip else choose_grasp(executor, scene, target)
    if tipped := reach is None:
        target = upend(executor, scene, context.observations, target)
    reach = reach or choose_grasp(executor, scene, target)
    lifted = pick_up(context, target, reach, request.force)
    assert scene.attached is not None
    return _report(lifted, scene.attached, len(target.tried), tipped)


def pick_up(context: ToolContext, target: Target, reach: Reach, wanted_force: float | None = None) -> Lifted:
    """`place` and `pour` take their new grips with this too. With no force in newtons, the grip suits the weight."""
    executor, scene, known_force = context.executor, context.scene, wanted_force
    while True:
        target.tried.append(reach.grip)
        force = known_force or first_force(reach.part, reach.grip.overlap)
        try:
            make_approach(executor, scene, reach.approach, force)
            before = sense_before(executor, scene, reach.part)
            attached = close_on(executor, scene, reach.part, force)
            lifted = judge_lift(executor, scene, target, before, attached, lift(executor, scene, attached))
            context.observations.outdate_marks(lifted.source)
            if wanted_force is None:
                firm_up(executor, scene)
            require_still_held(executor, scene)
            return lifted
        except CannotDo as miss:
            if miss.code == Code.SLIPPED and wanted_force is None and scene.attached:
                known_force = force_after_slip(scene.attached)
            reach = next_grasp(executor, scene, target, reach, miss)


def _report(lifted: Lifted, held: AttachedObject, attempts: int, tipped: bool) -> GraspResult:
    signals, verdict, evidence = lifted.signals, holding(lifted.signals), describe_signals(lifted.signals)
    if verdict != "yes":
        message = f"Something may be held, but the sensors do not agree: {evidence}. Look before going on."
        fields = {"signals": signals, "width": signals.width, "attempts": attempts, "tipped": tipped}
        raise CannotDo(Code.UNCONFIRMED, message, holding=verdict, **fields)
    caution = " The fingers go on closing, so it is soft or slipping: set it down soon." if lifted.slipping else ""
    message = f"Holding the object{', which was stood on its side first' * tipped}: {evidence}.{caution}"
    *axes, centre = map(triple, held.shape.pose[:3].T)
    in_hand = InHand(centre=centre, size=triple(2 * held.shape.half_size), axes=axes)
    return GraspResult(
        holding=verdict,
        signals=signals,
        width=signals.width,
        attempts=attempts,
        in_hand=in_hand,
        tipped=tipped,
        message=message,
    )


tool = Tool(GRASP, grasp)
