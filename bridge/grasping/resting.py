"""Whether something else lies across an object, so that lifting the object would tip it."""

import cv2
import numpy as np
from scipy.spatial import KDTree

from bridge.geometry import Array
from bridge.perception.cloud import Cloud
from bridge.perception.segmentation import FEWEST_POINTS, Part, clusters

INSET = 0.002  # metres inside an outline, beyond a point's tolerance: a neighbour that only touches stays outside
THICKEST = 0.04  # metres above the object within which a surface may be the top of what lies on it
SAME = 1e-4
SEARCH_RADIUS = 0.2
OVERHANG = 0.015  # metres by which a load's middle lies beyond the object, so that it must rest elsewhere too


def load_on(part: Part, cloud: Cloud) -> Array | None:
    """Where in base_link a surface of `cloud` lies across the part; None if none does.

    What stands wholly on the part does not count: it looks just like a cap or a lid, and comes along.
    """
    while part.larger is not None:  # what shows of it under the load may hang on by a gap
        part = part.larger
    own = part.cloud.points
    top, middle = float(np.quantile(own[:, 2], 0.95)), own[:, :2].mean(0)
    heights = cloud.points[:, 2] - top
    nearby = np.linalg.norm(cloud.points[:, :2] - middle, axis=1) < SEARCH_RADIUS
    above = cloud[nearby & (heights > cloud.tolerances / 2) & (heights < THICKEST)]
    above = above[KDTree(own).query(above.points, distance_upper_bound=2 * SAME)[0] > SAME]
    outline = cv2.convexHull((own[:, :2] * 1000).astype(np.float32))

    def depth_inside(place: Array) -> float:
        return cv2.pointPolygonTest(outline, (place[0] * 1000, place[1] * 1000), True) / 1000

    boxed = np.flatnonzero(((above.points > own.min(0)) & (above.points < own.max(0)))[:, :2].all(1))
    over = np.array([i for i in boxed if depth_inside(above.points[i]) > INSET + above.tolerances[i] / 2], int)
    if len(over) < FEWEST_POINTS:
        return None
    labels = clusters(above.points)
    for label in np.unique(labels[over]):
        lying = above.points[over[labels[over] == label]]
        if (
            label >= 0
            and len(lying) >= FEWEST_POINTS
            and depth_inside(above.points[labels == label].mean(0)) < -OVERHANG
        ):
            return lying.mean(0)
    return None
