import numpy as np

from bridge.codes import Code
from bridge.config import Workspace
from bridge.contract.objects import FIND, Find, FindResult, SceneObject
from bridge.errors import ArmbridgeError, CannotDo
from bridge.gate.context import Tool, ToolContext
from bridge.geometry import Array
from bridge.perception import vision
from bridge.perception.inventory import Inventory
from bridge.perception.objects import SeenObject
from bridge.perception.overlay import draw_masks
from bridge.perception.words import Wording, plain_scores, ranked, read_words
from bridge.steps.finding import AS_ONE, in_brief, issue_object, patches_of, take_inventory

MAX_LISTED = 40
WEAK = 0.35  # a name's score, under which absent objects' names often come
IN_PART = 0.5  # what is left of a score when a name could not be matched


def find(context: ToolContext, request: Find) -> FindResult:
    observations, call, wording = context.observations, context.call, read_words(request.text)
    call.based_on.append(seen_in := observations.markable())
    inventory = take_inventory(observations, context.scene)
    objects, scores, missing_extra = _scored(inventory, wording)
    scores = ranked(wording, objects, scores)
    # A room's walls and furniture come in dozens of pieces. What is asked for in words is listed wherever it is.
    is_outside = np.array(
        [not request.text.strip() and _is_outside(context.scene.config.workspace, each) for each in objects], bool
    )
    scores = scores * ~is_outside
    order = np.argsort(-scores, kind="stable")[: np.count_nonzero(scores)]
    issued = [
        issue_object(observations, f"{call.id}-{rank}", objects[index], seen_in, float(scores[index]))
        for rank, index in enumerate(order[:MAX_LISTED], 1)
    ]
    found, overlay = [each for each, _ in issued], None
    total = sum(each not in inventory.wholes for each in objects) - (outside := int(is_outside.sum()))
    message = _summary(found, len(order), total, wording, missing_extra)
    message += f" Outside the workspace, and not listed: {outside}." * bool(outside)
    if len(wording.colours) == 1:
        others = [each for each, score in zip(objects, scores, strict=True) if not score]
        message += patches_of(wording.colours[0], others, observations.views)
    if parted := [str(rank) for rank, index in enumerate(order[:MAX_LISTED], 1) if objects[index].part.larger]:
        message += f" Only colour parts number {', '.join(parted)} from what it touches. {AS_ONE}"
    if any(masks for _, masks in issued):
        view = max(observations.views, key=lambda view: [view.name in masks for _, masks in issued].count(True))
        labelled = {str(rank): masks[view.name] for rank, (_, masks) in enumerate(issued, 1) if view.name in masks}
        overlay = draw_masks(view.image.rgb, labelled)
        message = f"The overlay is camera {view.name} of {seen_in}. {message}"
    unmatched = wording.names * bool(missing_extra) + wording.unusable
    return FindResult(objects=found, unmatched=unmatched, seen_in=seen_in, overlay=overlay, message=message)


def _is_outside(workspace: Workspace, seen: SeenObject) -> bool:
    points = seen.part.cloud.points
    return not ((points >= workspace.low) & (points <= workspace.high)).all(1).any()


def _scored(inventory: Inventory, wording: Wording) -> tuple[list[SeenObject], Array, str]:
    """The objects, how well each fits, and how to install the extra if the words needed it."""
    objects = inventory.objects + (inventory.wholes if len(set(wording.colours)) > 1 else [])
    if not wording.names:
        return objects, plain_scores(wording, objects) * (wording.is_plain or not wording.unusable), ""
    try:
        models = vision.load_models()
    except ArmbridgeError as error:
        return objects, plain_scores(wording, objects) * IN_PART * wording.is_plain, str(error)
    try:
        return inventory.finer(models), inventory.likeness(models, wording.phrase), ""
    except ArmbridgeError as error:
        raise CannotDo(Code.NO_MODEL, f"{error}.") from error


def _summary(found: list[SceneObject], matches: int, total: int, wording: Wording, missing_extra: str) -> str:
    if not (wording.is_plain or wording.names or wording.unusable):
        parts = [f"Objects in view: {total}."]
    elif found:
        parts = [f"Matches: {matches} of {total} objects. The best, {in_brief(found[0])}."]
    else:
        parts = [f"Nothing matches. With no text, find lists all {total} objects in view."]
    if found and wording.names and not missing_extra and (found[0].score or 0) < WEAK:
        parts.append("It is a weak match, so the object may not be there: check the overlay.")
    if matches > len(found):
        parts.append(f"The first {len(found)} are listed.")
    if wording.unusable:
        parts.append(f"'{' '.join(wording.unusable)}' played no part: compare the objects' centres for that.")
    if missing_extra:
        names = " ".join(wording.names)
        parts.append(f"'{names}' played no part: only colours, sizes and plain shapes match without the vision extra.")
        parts.append(missing_extra)
    return " ".join(parts)


tool = Tool(FIND, find)
