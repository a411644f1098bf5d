from bridge.codes import Code
from bridge.contract.objects import SEGMENT, Segment, SegmentResult
from bridge.errors import ArmbridgeError, CannotDo
from bridge.gate.context import Tool, ToolContext
from bridge.perception import vision
from bridge.perception.overlay import draw_masks
from bridge.perception.segmentation import segmenter_of
from bridge.steps.finding import AS_ONE, in_brief, issue_object, object_at, take_inventory


def segment(context: ToolContext, request: Segment) -> SegmentResult:
    observations, mark = context.observations, context.mark(request.point)
    inventory = take_inventory(observations, context.scene)
    try:
        objects = inventory.finer(vision.load_models()) if request.touching else inventory.objects
    except ArmbridgeError as error:
        raise CannotDo(Code.NO_MODEL, f"touching needs the vision extra: {error}") from error
    wholes = [each for each in inventory.wholes if mark.object is not None and each.is_like(mark.object.part)]
    seen = object_at(mark, wholes or objects, context.scene.world, segmenter_of(context.config))
    found, masks = issue_object(observations, context.call.id, seen, observations.markable())
    camera = mark.camera if mark.camera in masks else next(iter(masks), None)
    image = next((view.image for view in observations.views if view.name == camera), None)
    doubt = f" Only colour parts it from what it touches. {AS_ONE}" if seen in objects and seen.part.larger else ""
    return SegmentResult(
        object=found,
        overlay=None if camera is None or image is None else draw_masks(image.rgb, {found.id: masks[camera]}),
        message=f"{in_brief(found)}. Check in the overlay that the mask is one whole object.{doubt}",
    )


tool = Tool(SEGMENT, segment)
