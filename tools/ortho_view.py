from bridge.contract.objects import ORTHO_VIEW, OrthoView, OrthoViewResult
from bridge.gate.context import Tool, ToolContext
from bridge.geometry import triple
from bridge.perception.orthographic import Orthographic


def ortho_view(context: ToolContext, request: OrthoView) -> OrthoViewResult:
    observations, call, around = context.observations, context.call, None
    if request.point is not None:
        mark = context.mark(request.point)
        around = mark.position[None] if mark.object is None else mark.object.part.cloud.points
    if (observation := observations.markable()) not in call.based_on:
        call.based_on.append(observation)
    view = Orthographic(context.scene.world, request.side, around)
    image = view.image
    observations.evidence.add_orthographic(call.id, observation, view)
    return OrthoViewResult(
        image=image,
        origin=triple(view.origin),
        right=triple(view.right),
        down=triple(view.down),
        message=f"{image.shape[1]} x {image.shape[0]} pixels of {view.scale * 1000:.1f} mm, without the robot. Until "
        f"the next action it can be marked, with observation {call.id} and camera {request.side}.",
    )


tool = Tool(ORTHO_VIEW, ortho_view)
