from bridge.codes import Code
from bridge.contract.base import Pixel
from bridge.contract.spatial import MARK_POINT, MarkedPoint, MarkPoint, MarkPointResult
from bridge.core.evidence import Mark
from bridge.core.observations import Observations
from bridge.errors import CannotDo
from bridge.gate.context import Tool, ToolContext
from bridge.geometry import Array, describe, triple
from bridge.perception.overlay import draw_mark, number_marks
from bridge.perception.surface import locate_on_surface, require_in_image, triangulate


def mark_point(context: ToolContext, request: MarkPoint) -> MarkPointResult:
    pixels = [request.pixel, *(request.more_pixels or ())]
    ids = [context.call.id, *(f"{context.call.id}-{number}" for number in range(2, len(pixels) + 1))]
    is_orthographic = context.observations.evidence.is_orthographic(request.observation)
    locate = _in_orthographic if is_orthographic else _in_image
    marks, rgb = locate(context.observations, request, dict(zip(ids, pixels, strict=True)))
    for mark in marks:
        context.observations.evidence.add_mark(mark)
    first, *others = described = [_described(mark) for mark in marks]
    height = first.position[2] - context.scene.config.table.height_at(*first.position[:2])
    where = "at table height" if abs(height) <= first.uncertainty + 0.001 else f"{height * 1000:.0f} mm above the table"
    overlay = draw_mark(rgb, request.pixel, first.id)
    return MarkPointResult(
        position=first.position,
        normal=first.normal,
        uncertainty=first.uncertainty,
        overlay=number_marks(overlay, pixels) if others else overlay,
        marks=described if others else None,
        message=f"Marked {describe(first.position)}, {where}, within {first.uncertainty * 1000:.1f} mm."
        + f" `marks` has all {len(marks)}, each with an id of its own." * bool(others),
    )


def _in_image(observations: Observations, request: MarkPoint, pixels: dict[str, Pixel]) -> tuple[list[Mark], Array]:
    view, marks = observations.view(request.observation, request.camera), []
    for mark_id, pixel in pixels.items():
        if request.second_camera is None or request.second_pixel is None:
            found = locate_on_surface(view, pixel)
        else:
            second = observations.view(request.observation, request.second_camera)
            found = triangulate([view, second], [pixel, request.second_pixel])
        colour = view.image.rgb[require_in_image(view, pixel)].copy()
        marks.append(
            Mark(mark_id, request.observation, view.name, found.position, found.normal, colour, found.uncertainty)
        )
    return marks, view.image.rgb


def _in_orthographic(
    observations: Observations, request: MarkPoint, pixels: dict[str, Pixel]
) -> tuple[list[Mark], Array]:
    observation, view = observations.orthographic(request.observation)
    if request.camera != view.side or request.second_camera is not None:
        raise CannotDo(Code.BAD_REQUEST, f"{request.observation} has one image. Give only the camera {view.side!r}.")
    marks = []
    for mark_id, pixel in pixels.items():
        found, camera, colour = view.locate(pixel)
        marks.append(Mark(mark_id, observation, camera, found.position, found.normal, colour, found.uncertainty))
    return marks, view.image


def _described(mark: Mark) -> MarkedPoint:
    normal = None if mark.normal is None else triple(mark.normal)
    return MarkedPoint(id=mark.id, position=triple(mark.position), normal=normal, uncertainty=mark.uncertainty)


tool = Tool(MARK_POINT, mark_point)
