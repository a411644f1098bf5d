"""Put one of the objects on the table into the blue tray, knowing only what the cameras show."""

import cv2
import numpy as np

from bridge import ArmbridgeError, Cell
from bridge.contract import Image, Observation
from bridge.demo.program import BLUE

RAISED, TALLEST = 0.012, 0.3  # metres above z = 0
TRAY_HEIGHT, TRAY_MARGIN = 0.03, 0.02
HAND_RADIUS = 0.12  # metres round the TCP
NEAREST, FURTHEST = 0.47, 1.6  # times the tray's distance from the base: nearer is the robot itself, further its reach
FEWEST_PIXELS, MAX_TRIES = 12, 5


def put_object_in_tray(cell: Cell) -> None:
    """The largest object that `grasp` does not refuse."""
    seen = cell.observe()
    low, high = find_tray(seen)
    held = None
    for attempt in range(MAX_TRIES):
        if attempt >= len(found := find_objects(seen, low, high)):
            break
        mark = cell.mark_point(seen.id, *found[attempt])
        held = cell.call("grasp", point=mark.id)
        if held.status == "ok":
            placed = cell.place(position=(*(low + high) / 2, TRAY_HEIGHT))
            cell.finish(answer="An object is in the tray.", based_on=[mark.id, held.id, placed.id])
            return
        seen = cell.observe()
    raise ArmbridgeError("no camera shows an object beside the tray" if held is None else held.message)


def find_tray(seen: Observation) -> tuple[np.ndarray, np.ndarray]:
    """The least and the greatest (x, y) of the largest low, blue patch."""
    patches = []
    for image in seen.images.values():
        points = positions(image)
        blue = cv2.inRange(cv2.cvtColor(image.rgb, cv2.COLOR_RGB2HSV), (BLUE[0], 150, 50), (BLUE[1], 255, 255))
        count, labels, stats, _ = cv2.connectedComponentsWithStats(blue * (np.abs(points[..., 2]) < TRAY_HEIGHT))
        if count > 1:
            patches.append(points[labels == 1 + np.argmax(stats[1:, cv2.CC_STAT_AREA])])
    if not patches:
        raise ArmbridgeError("no camera shows a blue tray")
    boxes = [np.quantile(patch[:, :2], (0.01, 0.99), axis=0) for patch in patches]
    low, high = max(boxes, key=lambda box: np.prod(box[1] - box[0]))
    return low, high


def find_objects(seen: Observation, low: np.ndarray, high: np.ndarray) -> list[tuple[str, tuple[int, int]]]:
    """A camera, and a pixel well inside each raised patch that is not in the tray. The largest come first."""
    assert seen.robot is not None
    views = []
    for camera, image in seen.images.items():
        points = positions(image)
        place, reach = points[..., :2], np.linalg.norm(points[..., :2], axis=-1) / np.linalg.norm((low + high) / 2)
        raised = (points[..., 2] > RAISED) & (points[..., 2] < TALLEST) & (reach > NEAREST) & (reach < FURTHEST)
        raised &= ~((place > low - TRAY_MARGIN) & (place < high + TRAY_MARGIN)).all(-1)
        raised &= np.linalg.norm(points - seen.robot.position, axis=-1) > HAND_RADIUS
        count, labels, stats, _ = cv2.connectedComponentsWithStats(raised.astype(np.uint8))
        inwards = cv2.distanceTransform(raised.astype(np.uint8), cv2.DIST_L2, 3)
        large = [label for label in range(1, count) if stats[label, cv2.CC_STAT_AREA] >= FEWEST_PIXELS]
        large.sort(key=lambda label: -stats[label, cv2.CC_STAT_AREA])
        middles = [np.unravel_index(np.argmax(inwards * (labels == label)), labels.shape) for label in large]
        views.append([(camera, (int(u), int(v))) for v, u in middles if inwards[v, u] > 1.5])
    return max(views, key=len)


def positions(image: Image) -> np.ndarray:
    """Each pixel's point in base_link; NaN where it has no depth."""
    pixels = np.moveaxis(np.indices(image.depth.shape)[::-1], 0, -1)
    depth = np.where(image.depth > 0, cv2.medianBlur(image.depth, 5), np.nan)
    return image.pose[:3, 3] + depth[..., None] * image.rays(pixels)
