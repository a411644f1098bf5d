"""Clearing the bin: take the highest part that can be gripped, and set it on a free spot of the tray."""

from collections.abc import Iterator
from itertools import product

import cv2
import numpy as np

from bridge import Cell
from bridge.contract import ActionResult, MarkPointResult, Observation
from bridge.contract.objects import FindResult
from bridge.geometry import Array, norm
from bridge.sim_backend.scenes.bins import BIN, TRAY  # both are in the instruction

# Those by the tray's walls come first, which keeps the roomy ones for the last and most awkward grips.
OFFSETS = sorted(product((-0.165, -0.055, 0.055, 0.165), (0.11, 0, -0.11)), key=lambda offset: -np.hypot(*offset))
SLOTS = [(TRAY.centre[0] + x, TRAY.centre[1] + y, 0.01) for x, y in OFFSETS]
FINGERS = 0.07  # metres round the tool point
SAME_PLACE, LONGEST_PART = 0.03, 0.13
MAX_PICKS, MAX_FAILURES = 24, 2


def clear_bin(cell: Cell, instruction: str = "", parts: int | None = None) -> None:
    """If it is told how many `parts` there are, it need not search the bin once it has moved that many."""
    seen: Observation = cell.observe()
    slots, looked_closer, failed = list(SLOTS), False, list[Array]()
    for _ in range(MAX_PICKS):
        if len(SLOTS) - len(slots) == parts:
            return
        if (after := _pick(cell, seen, failed)) is not None:
            holding = after.robot is not None and after.robot.gripping
            seen, looked_closer = _set_down(cell, slots) if holding else after, looked_closer and not holding
        elif looked_closer:
            return
        else:  # the wrist camera sees what lies behind the bin's walls
            above = cell.call("move_to", position=(*BIN.centre[:2], 0.22), approach=(0, 0, -1))
            seen, looked_closer = _after(cell, above), True


def _pick(cell: Cell, seen: Observation, failed: list[Array]) -> Observation | None:
    """`failed` gathers the places at which a grasp has failed. They wait until the others are gone."""
    waiting: list[tuple[str, Array]] = []

    def in_turn() -> Iterator[tuple[str, Array]]:
        for point, spot in _candidates(cell, seen):
            if (failures := sum(norm(spot - each) < SAME_PLACE for each in failed)) == 0:
                yield point, spot
            elif failures < MAX_FAILURES:
                waiting.append((point, spot))
        yield from waiting

    for point, spot in in_turn():
        if (result := cell.call("grasp", point=point)).status != "refused":
            failed += [spot] * (result.status != "ok")
            return _after(cell, result)
    return None


def _candidates(cell: Cell, seen: Observation) -> Iterator[tuple[str, Array]]:
    """The ids of marks or objects in the bin, and where they are. `find` takes longer, and sees flatter parts."""
    for camera, pixel in parts_in_bin(seen):
        mark = cell.call("mark_point", observation=seen.id, camera=camera, pixel=pixel)
        # A mark has the camera's depth error taken out, and may then prove to be on the bin itself.
        if isinstance(mark, MarkPointResult) and mark.position is not None and _is_in_bin(np.array(mark.position)):
            yield mark.id, np.array(mark.position)
    listed = cell.call("find")
    for found in listed.objects if isinstance(listed, FindResult) else ():
        if max(found.size) < LONGEST_PART and _is_in_bin(top := np.array(found.top)):
            yield found.id, top


def _is_in_bin(points: Array) -> Array:
    """Whether each is above the bin's floor and clear of its walls."""
    inside = (np.abs(points[..., :2] - BIN.centre[:2]) < np.divide(BIN.size[:2], 2) - 0.012).all(-1)
    return inside & (points[..., 2] > 0.0085) & (points[..., 2] < 0.09)


def _set_down(cell: Cell, slots: list[tuple[float, float, float]]) -> Observation:
    for slot in list(slots):
        if (result := cell.call("place", position=slot)).status != "refused":
            slots.remove(slot)
            seen = _after(cell, result)
            if seen.robot is None or not seen.robot.gripping:
                return seen
    return _after(cell, cell.call("gripper", width=0.085))


def _after(cell: Cell, result: object) -> Observation:
    return (result.observation if isinstance(result, ActionResult) else None) or cell.observe()


def parts_in_bin(seen: Observation) -> list[tuple[str, tuple[int, int]]]:
    """A camera and a pixel on each raised patch inside the bin, the highest first."""
    found = []
    for camera, image in seen.images.items():
        pixels = 2 * np.moveaxis(np.indices(image.depth[::2, ::2].shape)[::-1], 0, -1)
        points = image.pose[:3, 3] + cv2.medianBlur(image.depth, 5)[::2, ::2, None] * image.rays(pixels)
        raised = _is_in_bin(points) & (image.depth[::2, ::2] > 0)
        if seen.robot is not None:
            raised[raised] = np.linalg.norm(points[raised] - seen.robot.position, axis=1) > FINGERS
        count, labels = cv2.connectedComponents(cv2.erode(raised.astype(np.uint8), np.ones((3, 3))))
        for patch in (labels == label for label in range(1, count)):
            if patch.sum() >= 6:
                order = np.argsort(heights := points[patch][:, 2])
                chosen = order[3 * len(order) // 4]
                found.append((heights[chosen], camera, tuple(pixels[patch][chosen].tolist())))
    return [(camera, pixel) for _, camera, pixel in sorted(found, reverse=True)]
