from bridge.contract.spatial import MARK_POINT, MarkPoint, MarkPointResult
from bridge.core.evidence import Mark
from bridge.gate.context import Tool, ToolContext
from bridge.geometry import describe, triple
from bridge.perception.overlay import draw_mark
from bridge.perception.surface import locate_on_surface, require_in_image, triangulate


def mark_point(context: ToolContext, request: MarkPoint) -> MarkPointResult:
    view = context.observations.view(request.observation, request.camera)
    if request.second_camera is None or request.second_pixel is None:
        found = locate_on_surface(view, request.pixel)
    else:
        second = context.observations.view(request.observation, request.second_camera)
        found = triangulate([view, second], [request.pixel, request.second_pixel])
    colour = view.image.rgb[require_in_image(view, request.pixel)].copy()
    mark_id = context.call.id
    context.observations.evidence.marks[mark_id] = Mark(
        mark_id, request.observation, request.camera, found.position, found.normal, colour, found.uncertainty
    )
    height = found.position[2] - context.scene.config.table.height_at(*found.position[:2])
    where = "at table height" if abs(height) <= found.uncertainty + 0.001 else f"{height * 1000:.0f} mm above the table"
    return MarkPointResult(
        position=triple(found.position),
        normal=None if found.normal is None else triple(found.normal),
        uncertainty=found.uncertainty,
        overlay=draw_mark(view.image.rgb, request.pixel, mark_id),
        message=f"Marked {describe(found.position)}, {where}, within {found.uncertainty * 1000:.1f} mm.",
    )


tool = Tool(MARK_POINT, mark_point)
