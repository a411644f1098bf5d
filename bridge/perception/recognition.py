"""What vision models add to geometry: parting objects that touch, and matching names."""

from collections.abc import Sequence

import cv2
import numpy as np
from scipy.special import expit

from bridge.geometry import Array
from bridge.perception.objects import SeenObject, mask_in
from bridge.perception.segmentation import Part, cluster_sizes, clusters
from bridge.perception.separation import MIN_POINTS, divided
from bridge.perception.view import View
from bridge.perception.vision import VisionModels

LOST_PIXELS = 12  # round an object, that depth may have missed
MARGIN = 0.25  # of a crop's side, round what it shows
MAX_VIEWS, ALL_CLICKS = 3, 22  # images that SAM is shown, and clicks in each
INSIDE = 8  # pixels from an outline, at which a click is safe
UNANIMOUS = 0.9  # the share of one camera's mask that must lie in another's, for them to show one object
SCRAP = 0.2  # of the largest piece under a mask
GOOD_MASK = 0.85  # SAM's estimate of its own overlap with the truth
MIN_SHARE = 0.05  # of a part, that a mask must hold
MAX_SPILL, MAX_OVERLAP = 0.3, 0.25  # the shares of a mask that may lie off the part, and on a larger mask
VIEWS, MAX_CROPS = 2, 16  # of each object, and in all unless there are more objects
PROMPT = "a photo of a {}."
NO_MATCH, WELL_BEHIND = -11.5, 5.0  # log odds: under which nothing matches, and by which a match may trail the best
EVEN_ODDS = -7.0  # SigLIP was trained on one match among thousands, so its own odds are far too long


def parted(models: VisionModels, parts: Sequence[Part], views: Sequence[View]) -> list[Part]:
    """The parts, each divided where SAM sees several objects."""
    opinions = [_labels_in(view, models, parts) for view in views[:MAX_VIEWS]]
    result = []
    for index, part in enumerate(parts):
        labels = _agreed(part, [each[index] for each in opinions])
        result += [part] if labels is None else divided(part, labels)
    return result


def _labels_in(view: View, models: VisionModels, parts: Sequence[Part]) -> list[Array]:
    """For each part's points, the mask of this image that they lie in, or -1."""
    labels = [np.full(len(part.cloud), -1) for part in parts]
    masks = {index: mask for index, part in enumerate(parts) if (mask := mask_in(view, part.cloud)) is not None}
    if not masks:
        return labels
    areas = np.sqrt([np.count_nonzero(mask) for mask in masks.values()])
    clicks = [_clicks(*each) for each in zip(masks.values(), ALL_CLICKS * areas / areas.sum(), strict=True)]
    window = rows, columns = _square_round(np.any(list(masks.values()), axis=0))
    found, qualities = models.masks(view.image.rgb[window], np.vstack(clicks) - (columns.start, rows.start))
    owners = np.repeat(list(masks), [len(each) for each in clicks])
    for index, mask in masks.items():
        points = parts[index].cloud.points
        seen = np.flatnonzero(view.sees_surface_at(points))
        v, u, _, _ = view.locate(points[seen])
        chosen = _disjoint(found[owners == index][qualities[owners == index] > GOOD_MASK], mask[window])
        for label, each in reversed(list(enumerate(chosen))):
            # Colour and depth disagree at an outline, so the points there are left to their neighbours.
            inner = cv2.erode(each.view(np.uint8), np.ones((3, 3), np.uint8)) > 0
            labels[index][seen[inner[v - rows.start, u - columns.start]]] = label
        labels[index][np.bincount(labels[index] + 1)[labels[index] + 1] < MIN_POINTS] = -1
    return labels


def _agreed(part: Part, opinions: Sequence[Array]) -> Array | None:
    """The labels of the camera that sees the most objects, since SAM joins two more often than it parts one."""
    counts = [len(set(each[each >= 0])) for each in opinions]
    if max(counts, default=0) < 2:
        return None
    best = max(range(len(opinions)), key=lambda at: (counts[at], np.mean(opinions[at] >= 0)))
    labels = opinions[best].copy()
    # What that camera does not see goes as another camera groups it.
    for other in opinions:
        for label in set(other[other >= 0]):
            votes = np.bincount(opinions[best][other == label] + 1, minlength=2)[1:]
            if votes.max() > max(UNANIMOUS * votes.sum(), MIN_POINTS):
                labels[(other == label) & (labels < 0)] = votes.argmax()
    # A mask that spills onto a neighbour leaves scraps there, which would stretch the box.
    for label in set(labels[labels >= 0]):
        rows = np.flatnonzero(labels == label)
        sizes = cluster_sizes(clusters(part.cloud.points[rows]))
        labels[rows[sizes < SCRAP * sizes.max()]] = -1
    return labels


def _clicks(mask: Array, count: float) -> Array:
    """Pixels (u, v) spread over a mask, along the middles of its thin parts and its wide ones."""
    depth = _distance_to(~mask)
    inside = np.argwhere(mask & (depth >= np.minimum(cv2.dilate(depth, np.ones((5, 5))), INSIDE)))[:, ::-1]
    chosen = [inside[np.argmax(depth[inside[:, 1], inside[:, 0]])]]
    gaps = np.linalg.norm(inside - chosen[0], axis=1)
    while len(chosen) < count and gaps.max() > 2 * INSIDE:
        chosen.append(inside[np.argmax(gaps * np.sqrt(depth[inside[:, 1], inside[:, 0]].clip(0, INSIDE / 2)))])
        gaps = np.minimum(gaps, np.linalg.norm(inside - chosen[-1], axis=1))
    return np.array(chosen, float)


def _disjoint(candidates: Array, part: Array) -> list[Array]:
    """The largest masks that keep to a part and off each other. A label or a lid is within a larger one."""
    near = _grown(_grown(_hull_of(part)))
    chosen, taken = [], np.zeros_like(part)
    for mask in sorted(candidates, key=np.count_nonzero, reverse=True):
        area = np.count_nonzero(mask)
        is_on_it = (mask & part).sum() > MIN_SHARE * part.sum() and (mask & ~near).sum() < MAX_SPILL * area
        if is_on_it and (mask & taken).sum() < MAX_OVERLAP * area:
            chosen.append(mask)
            taken |= mask
    return chosen


def _square_round(mask: Array) -> tuple[slice, slice]:
    """Rows and columns, cut back to the image."""
    left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
    side = round(max(width, height) * (1 + MARGIN)) + 2

    def span(middle: int, limit: int) -> slice:
        start = max(0, min(middle - side // 2, limit - side))
        return slice(start, min(start + side, limit))

    return span(top + height // 2, mask.shape[0]), span(left + width // 2, mask.shape[1])


def crops_of(seen: SeenObject) -> list[Array]:
    """A picture of it from each camera, the best first, with the other objects painted out."""
    crops = []
    for view in seen.views:
        if (mask := mask_in(view, seen.part.cloud)) is not None:
            window = _square_round(mask)
            others = np.zeros_like(mask)
            for part in seen.others:
                if part is not seen.part:
                    others[view.locate(part.cloud.points[view.sees_surface_at(part.cloud.points)])[:2]] = True
            # Depth misses edges and dark faces, so its mask alone would cut pieces out of the picture.
            gap, other_gap = (_distance_to(each[window]) for each in (_hull_of(mask) & ~_grown(others), others))
            rgb, own = view.image.rgb[window].copy(), gap < np.minimum(other_gap, LOST_PIXELS)
            rgb[~own] = np.median(view.image.rgb[::16, ::16], axis=(0, 1))
            crops.append((view.sees_surface_at(seen.part.cloud.points).mean() * mask.sum() ** 0.25, rgb))
    return [rgb for _, rgb in sorted(crops, key=lambda crop: -crop[0])]


def _distance_to(mask: Array) -> Array:
    return cv2.distanceTransform((~mask).view(np.uint8), cv2.DIST_L2, 3)


def _grown(mask: Array) -> Array:
    return cv2.dilate(mask.view(np.uint8), np.ones((7, 7), np.uint8)) > 0


def _hull_of(mask: Array) -> Array:
    filled = np.zeros(mask.shape, np.uint8)
    return cv2.fillConvexPoly(filled, cv2.convexHull(cv2.findNonZero(mask.view(np.uint8))), 1) > 0


def embedded(models: VisionModels, objects: Sequence[SeenObject]) -> list[Array]:
    """For each object a vector for each of its best views. It has none if every camera has lost sight of it."""
    views = int(np.clip(MAX_CROPS // max(len(objects), 1), 1, VIEWS))
    crops = [crops_of(each)[:views] for each in objects]
    if not any(crops):
        return [np.empty((0, 0)) for _ in objects]
    vectors = models.embed_images([crop for its in crops for crop in its])
    return np.split(vectors, np.cumsum([len(its) for its in crops])[:-1])


def likeness(models: VisionModels, phrase: str, embeddings: Sequence[Array]) -> Array:
    """For each object, 0 to 1. Nought is no match."""
    counts = np.array([len(each) for each in embeddings], int)
    if not counts.any():
        return np.zeros(len(counts))
    each_view = np.split(models.logits(PROMPT.format(phrase), np.vstack(embeddings)), np.cumsum(counts)[:-1])
    logits = np.array([np.mean(its) if len(its) else -np.inf for its in each_view])
    return np.where(logits > max(NO_MATCH, logits.max() - WELL_BEHIND), expit((logits - EVEN_ODDS) / 2), 0)
