"""What vision models add to geometry: parting things that touch, and matching names."""

from collections.abc import Sequence

import cv2
import numpy as np
from scipy.special import expit

from bridge.geometry import Array
from bridge.perception.objects import SeenObject, mask_in
from bridge.perception.segmentation import Part
from bridge.perception.separation import MIN_POINTS, divided
from bridge.perception.view import View
from bridge.perception.vision import VisionModels

LOST_PIXELS = 12  # round an object, that depth may have missed
MARGIN = 0.25  # of a crop's side, round what it shows
POINTS_PER_CLICK, MAX_CLICKS, ALL_CLICKS = 400, 10, 48
GOOD_MASK = 0.75  # SAM's estimate of its own overlap with the truth
MIN_SHARE = 0.08  # of a part, that a mask must hold
MAX_SPILL, MAX_OVERLAP = 0.3, 0.25  # the shares of a mask that may lie off the part, and on a larger mask
VIEWS, MAX_CROPS = 2, 16  # of each object, and in all unless there are more objects
PROMPT = "a photo of a {}."
NO_MATCH, WELL_BEHIND = -12.0, 5.0  # log odds: under which nothing matches, and by which a match may trail the best
EVEN_ODDS = -7.0  # SigLIP was trained on one match among thousands, so its own odds are far too long


def parted(models: VisionModels, parts: Sequence[Part], views: Sequence[View]) -> list[Part]:
    """The parts, each divided where SAM sees several objects. It is shown one image, that of most of them."""
    if not parts or not views:
        return list(parts)
    shown = {view: [view.sees_surface_at(part.cloud.points) for part in parts] for view in views}
    view = max(views, key=lambda view: sum(np.sqrt(each.mean()) for each in shown[view]))
    masks = [mask_in(view, part.cloud) for part in parts]
    clicks = [
        _clicks(mask, seen.sum(), ALL_CLICKS // len(parts)) for mask, seen in zip(masks, shown[view], strict=True)
    ]
    clicked = [mask for mask, its in zip(masks, clicks, strict=True) if mask is not None and len(its)]
    if not clicked:
        return list(parts)
    rows, columns = _square_round(np.any(clicked, axis=0))
    found, qualities = models.masks(view.image.rgb[rows, columns], np.vstack(clicks) - (columns.start, rows.start))
    owners, result = np.repeat(np.arange(len(parts)), [len(each) for each in clicks]), []
    for index, (part, mask, seen) in enumerate(zip(parts, masks, shown[view], strict=True)):
        candidates = found[owners == index][qualities[owners == index] > GOOD_MASK]
        chosen = [] if mask is None else _disjoint(candidates, mask[rows, columns])
        v, u, _, _ = view.locate(part.cloud.points[seen])
        labels = np.full(len(part.cloud), -1)
        for label, each in reversed(list(enumerate(chosen))):
            # Colour and depth disagree at an outline, so the points there are left to their neighbours.
            inner = cv2.erode(each.view(np.uint8), np.ones((3, 3), np.uint8)) > 0
            labels[np.flatnonzero(seen)[inner[v - rows.start, u - columns.start]]] = label
        sizes = np.bincount(labels + 1)
        labels[sizes[labels + 1] < MIN_POINTS] = -1
        result += divided(part, labels) if len(set(labels[labels >= 0])) > 1 else [part]
    return result


def _clicks(mask: Array | None, points: int, allowed: int) -> Array:
    """Pixels (u, v) spread over a mask, off its outline."""
    if mask is None or points < 4 * MIN_POINTS:
        return np.empty((0, 2))
    inside = np.argwhere(cv2.erode(mask.view(np.uint8), np.ones((7, 7), np.uint8)))[:, ::-1]
    if len(inside) == 0:
        return np.empty((0, 2))
    chosen = [inside[np.argmin(np.linalg.norm(inside - inside.mean(0), axis=1))]]
    for _ in range(min(2 + points // POINTS_PER_CLICK, MAX_CLICKS - 1, max(allowed - 1, 2))):
        chosen.append(inside[np.argmax(np.linalg.norm(inside[:, None] - chosen, axis=2).min(1))])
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
            if not own.all():
                rgb[~own] = np.median(rgb[~own], axis=0)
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
