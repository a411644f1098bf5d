"""Which points belong to the object that a mark lies on, and what that object stands on."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Protocol

import cv2
import numpy as np
from scipy.spatial import KDTree

from bridge import plugins
from bridge.config import CellConfig
from bridge.geometry import UP, Array
from bridge.perception.cloud import COLUMN, Cloud, column_tops, voxel_keys
from bridge.perception.colour_patches import on_silhouette
from bridge.perception.neighbours import connected
from bridge.perception.parting import convex_body, is_printed, parting_plane
from bridge.perception.persistence import chromaticity
from bridge.perception.thin_parts import TableColours
from bridge.perception.world import TALL, THIN, World

SEARCH_RADIUS = 0.25
LINK = 0.0065  # metres: points this close are on one object
TIGHT_LINK = 0.0046
NUDGE = 0.035
SAME_COLOUR = 0.07
# The share of a patch that adjoins other colours, from which it is print. A 25 mm cube in a tight row has up to 0.4.
PRINTED, PRINTED_IF_SMALL = 0.45, 0.2
ADJOINING = 0.03  # and from which it is asked whether its neighbours are print
MOTTLED = 0.14  # the share of a body's points beside another hue, from which it is printed. Plain objects have 0.01.
LARGEST_OBJECT = 0.33  # metres across; anything larger is furniture
LARGE_SUPPORT = 0.015  # square metres of level surface that are no part of a graspable object
HEAP = 0.013  # square metres of table that other objects must cover for an object to count as lying in a heap
WALL_HEIGHT = 0.012
LEAST_SUPPORT, FLYING = 0.004, 2.0  # metres, and tolerances, by which a support must stand above the ground
FEWEST_POINTS = 12
LOW = 0.045  # metres above the table, up to which an object may have parts that are too thin for depth
SLENDER, ONE_COLOUR = 2.5, 0.85  # a tool's length over its width; or the share of its points that have one colour
SLIVER = 0.0045  # metres
OVERHANG = 0.025  # metres of a neck that the knob on it may hide


@dataclass(frozen=True)
class Part:
    """One hypothesis of an object: some of the world's points, in base_link."""

    cloud: Cloud
    floor: float  # the height that it stands on
    larger: "Part | None" = None  # with the pieces that may or may not belong to it
    parted_at: Array | None = None  # a point on a seam at which it may be two objects

    @property
    def is_fixture_sized(self) -> bool:
        return bool(np.ptp(self.cloud.points[:, :2], axis=0).max() > LARGEST_OBJECT)

    @property
    def centre_of_mass(self) -> Array:
        """Taking it to be uniform, and solid below what is seen."""
        tops = self.cloud.points[column_tops(self.cloud.points)]
        heights = np.maximum(tops[:, 2] - self.floor, 1e-3)
        return np.average(np.column_stack([tops[:, :2], self.floor + heights / 2]), axis=0, weights=heights)


class Segmenter(Protocol):
    """The entry point group `armbridge.segmenters` holds these; `CellConfig.segmenter` names the one in use."""

    def __call__(self, world: World, point: Array, colour: Array, others: Sequence[Array]) -> Iterable[Part]:
        """Answers to what the object at a point is, the likeliest first; none if nothing stands there.

        `point` is in metres in base_link, and `colour` its RGB. `others` are points known to be on other objects.
        """


def segmenter_of(config: CellConfig) -> Segmenter:
    return plugins.load("segmenters", config.segmenter)


def clusters(points: Array, link: float = LINK) -> Array:
    """A label for each point; -1 for strays."""
    if len(points) == 0:
        return np.empty(0, int)
    labels = connected(points, link)
    is_cluster = np.bincount(labels) >= 3
    return np.where(is_cluster, np.cumsum(is_cluster) - 1, -1)[labels]


def local_planes(points: Array, places: Array, neighbours: int) -> tuple[Array, Array]:
    """The normal of the points nearest to each place, and their three variances (m^2), the one along it first."""
    patches = points[KDTree(points).query(places, neighbours)[1]]
    patches -= patches.mean(1, keepdims=True)
    variances, axes = np.linalg.eigh(patches.transpose(0, 2, 1) @ patches / neighbours)
    return axes[:, :, 0], variances


def cluster_sizes(labels: Array) -> Array:
    """For each point, how many its cluster has; 0 for strays."""
    return np.bincount(labels + 1)[labels + 1] * (labels >= 0)


def segment(world: World, point: Array, colour: Array | None = None, others: Sequence[Array] = ()) -> Part | None:
    """The connected surface at a point, less what it stands on. None if nothing stands there.

    With a colour, surfaces of other colours are left out: that tells apart objects which touch.
    `others` are points known to be on other objects.
    """
    nearby = world.cloud[np.linalg.norm(world.cloud.points[:, :2] - point[:2], axis=1) < SEARCH_RADIUS]
    chosen = np.ones(len(nearby), bool)
    if colour is not None:
        chosen = has_colour(nearby, colour)
    for known in others:
        chosen &= KDTree(known).query(nearby.points)[0] > 0.004
    # Its colour finds an object again whose marked side is now hidden, or that a failed attempt has nudged.
    raised = colour is not None and point[2] > world.table.height_at(*point[:2]) + 0.005
    chosen = _connected(nearby.points, chosen, point, within=NUDGE if raised else 2 * LINK)
    if chosen.sum() < FEWEST_POINTS:
        return None
    support = _support_level(nearby[chosen], point)
    if support is not None:
        above = _connected(nearby.points, chosen & (nearby.points[:, 2] > support + 0.7 * nearby.tolerances), point)
        if above.sum() >= FEWEST_POINTS:
            return _without_loose_pieces(nearby[above], point, support)
    own = nearby.points[chosen]
    (x, y), (width, depth) = own[:, :2].min(0) - 0.01, np.ptp(own[:, :2], axis=0) + 0.02
    around = [
        (x + width * u, y + depth * v) for t in np.linspace(0, 1, 20) for u, v in ((t, 0), (t, 1), (0, t), (1, t))
    ]
    ground, beneath = world.ground_height(np.array(around)), _height_beneath(own, nearby.points[~chosen])
    # Pixels that fly off the object's foot, in the table's colour, are no support.
    least = max(LEAST_SUPPORT, FLYING * float(np.median(nearby.tolerances[chosen])))
    return _without_loose_pieces(nearby[chosen], point, beneath if beneath > ground + least else ground)


def hypotheses(world: World, point: Array, colour: Array, others: Sequence[Array]) -> Iterator[Part]:
    """The built-in `Segmenter`. Each answer is followed by itself with the pieces that may belong to it."""
    sizes = set()
    for part in _slivers_last(_answers(world, point, colour, others)):
        part = part and _parted(world, part, point)
        while part is not None:
            if len(part.cloud) not in sizes:
                sizes.add(len(part.cloud))
                yield part
            part = part.larger


def _slivers_last(parts: Iterable[Part | None]) -> Iterator[Part | None]:
    """What barely stands out from its floor is more likely a bump on something flat, such as a pan, than an object."""
    slivers = []
    for part in parts:
        if part is not None and part.cloud.points[:, 2].max() - part.floor < SLIVER:
            slivers.append(part)
        else:
            yield part
    yield from slivers


def _answers(world: World, point: Array, colour: Array, others: Sequence[Array]) -> Iterator[Part | None]:
    """The patch of one colour; in a heap, the convex body; all that is joined; the vessel whose floor it is.

    A patch with other colours all round it is print on something larger, so it comes after those, if at all.
    """
    patch = segment(world, point, colour, others)
    if (point if patch is None else patch.cloud.points)[..., 2].max() < world.table.height_at(*point[:2]) + 2 * THIN:
        yield _low_whole(world, point, colour, others)
    all_joined = cache(partial(segment, world, point, None, others))
    is_print = patch is not None and _is_print(world, patch, point, all_joined)
    if not is_print:
        yield patch
    if (whole := all_joined()) is not None:
        yield (body := _one_of_a_heap(world, whole, point))
        # The rest of a heap has grips too, but on other objects. A flat body may be a pan's floor, though.
        if body is None or np.ptp(body.cloud.points[:, 2]) < 2 * WALL_HEIGHT:
            yield whole
            yield _with_overhangs(world, whole, point, others)
    # Among plain objects it may be one in a tight row. A label's patch has grips only in the noise of its relief.
    if is_print and not (whole and _is_mottled(whole.cloud[_is_near(whole.cloud.points, point)])):
        yield patch
    yield _vessel_round(world, point, colour, patch)
    yield _raised_part(world, point, colour)
    yield _vessel_over(world, point, colour, others)


def _low_whole(world: World, point: Array, colour: Array, others: Sequence[Array]) -> Part | None:
    """Depth shows a low object, such as a spoon, in pieces. Its silhouette joins them, if it looks like one object."""
    cloud, floor = _without(world.cloud, others), float(world.table.height_at(*point[:2]))
    cloud = cloud[np.linalg.norm(cloud.points[:, :2] - point[:2], axis=1) < LARGEST_OBJECT]
    both = Cloud.join([cloud, TableColours(world.recent_views(), world.table, point).low_shapes()])
    joined = _connected(both.points, np.ones(len(both), bool), point, within=2 * LINK)
    own = cloud[joined[: len(cloud)]]
    if len(own) < FEWEST_POINTS or own.points[:, 2].max() > floor + LOW:
        return None
    width, length = sorted(cv2.minAreaRect(both.points[joined, :2].astype(np.float32))[1])
    is_plain = np.mean(has_colour(own, colour)) > ONE_COLOUR and _footprint(both.points[joined]) < HEAP
    return Part(own, floor) if length < LARGEST_OBJECT and (length > SLENDER * width or is_plain) else None


def _with_overhangs(world: World, whole: Part, point: Array, others: Sequence[Array]) -> Part | None:
    """With what stands close over it and hides its own foot, as a lid's knob does."""
    own, cloud = whole.cloud.points, _without(world.cloud, others)
    cloud = cloud[((cloud.points > own.min(0)) & (cloud.points < own.max(0) + TALL * UP)).all(1)]
    cloud = cloud[KDTree(own).query(cloud.points, distance_upper_bound=LINK)[0] > LINK]
    labels, over = clusters(cloud.points), np.zeros(len(cloud), bool)
    for label in np.unique(labels[cluster_sizes(labels) >= FEWEST_POINTS]):
        piece = cloud.points[labels == label]
        is_near = KDTree(own).query(piece, distance_upper_bound=OVERHANG)[0].min() < OVERHANG
        over[labels == label] = is_near and piece[:, 2].min() > point[2] and _surrounds(own, piece.mean(0))
    return Part(Cloud.join([whole.cloud, cloud[over]]), whole.floor) if over.any() else None


def _without(cloud: Cloud, others: Sequence[Array]) -> Cloud:
    for known in others:
        cloud = cloud[KDTree(known).query(cloud.points)[0] > 0.004]
    return cloud


def has_colour(cloud: Cloud, colour: Array) -> Array:
    return np.linalg.norm(chromaticity(cloud.colours) - chromaticity(colour), axis=1) < SAME_COLOUR


def _parted(world: World, part: Part, point: Array) -> Part:
    """The marked side of a seam or a waist, if there is one."""
    if part.is_fixture_sized or (plane := parting_plane(part.cloud, world.views)) is None:
        return part
    offsets = (part.cloud.points - plane[0]) @ plane[1]
    own = offsets * np.sign((point - plane[0]) @ plane[1]) > 0
    if own.sum() < FEWEST_POINTS:
        return part
    return _parted(world, Part(part.cloud[own], part.floor, replace(part, parted_at=plane[0])), point)


def _one_of_a_heap(world: World, whole: Part, point: Array) -> Part | None:
    """None if the rest is so little that it may well be the same object's handle or neck."""
    cloud = whole.cloud
    if _footprint(cloud.points) < HEAP:
        return None
    own = _connected(cloud.points, convex_body(cloud, point), point)
    if own.sum() < 5 * FEWEST_POINTS or _footprint(cloud.points[~own]) < HEAP:
        return None
    return Part(cloud[own], max(whole.floor, _height_beneath(cloud.points[own], cloud.points[~own])))


def _footprint(points: Array) -> float:
    return len(np.unique(voxel_keys(points[:, :2], COLUMN))) * COLUMN**2


def _vessel_round(world: World, point: Array, colour: Array, patch: Part | None) -> Part | None:
    """A vessel's floor may be lost in the table's noise, or hidden where it meets the wall. The wall has its colour."""
    if patch is not None and np.ptp(patch.cloud.points[:, 2]) > WALL_HEIGHT:
        return None
    cloud = world.cloud
    offsets = cloud.points - point
    wall = (np.linalg.norm(offsets[:, :2], axis=1) < LARGEST_OBJECT / 2) & (offsets[:, 2] > WALL_HEIGHT / 2)
    wall[wall] = np.linalg.norm(chromaticity(cloud.colours[wall]) - chromaticity(colour), axis=1) < SAME_COLOUR
    points = cloud.points[wall]
    points = points[_connected(points, np.ones(len(points), bool), point, within=LARGEST_OBJECT / 2)]
    if not _surrounds(points, point):
        return None
    return segment(world, points[np.argmin(np.linalg.norm(points - point, axis=1))])


def _vessel_over(world: World, point: Array, colour: Array, others: Sequence[Array]) -> Part | None:
    """The mark is inside a cup that lies on its side, whose upper wall hides where the two join."""
    offsets = world.cloud.points - point
    is_over = (np.linalg.norm(offsets[:, :2], axis=1) < OVERHANG) & (offsets[:, 2] > OVERHANG) & (offsets[:, 2] < TALL)
    over = world.cloud[is_over]
    if len(wall := over.points[has_colour(over, colour)]) < FEWEST_POINTS:
        return None
    part = segment(world, wall[np.argmax(wall[:, 2])], colour, others)
    return None if part is None or part.is_fixture_sized else part


def _raised_part(world: World, point: Array, colour: Array) -> Part | None:
    """The mark is on a part that depth loses in the table, as a blade is. The rest of the object adjoins its colour."""
    if (on_it := on_silhouette(world, point, colour)) is None or on_it.sum() < FEWEST_POINTS:
        return None
    labels = clusters(world.cloud.points)
    joined = np.isin(labels, np.flatnonzero(np.bincount(labels[on_it] + 1)[1:] >= FEWEST_POINTS / 2))
    joined &= ~np.isin(labels, labels[world.cloud.points[:, 2] > point[2] + TALL])  # furniture that it lies against
    if joined.sum() < FEWEST_POINTS:
        return None
    part = Part(world.cloud[joined], float(world.table.height_at(*point[:2])))
    return None if part.is_fixture_sized else part


def _surrounds(points: Array, point: Array) -> bool:
    bearings = np.arctan2(*(points[:, :2] - point[:2]).T)
    return len(np.unique((bearings / (2 * np.pi) * 12 // 1) % 12)) >= 9


def _is_print(world: World, patch: Part, point: Array, all_joined: Callable[[], Part | None]) -> bool:
    """Only its upper points are asked, because lower ones may adjoin what it stands on."""
    own = (patch.larger or patch).cloud.points
    upper = own[own[:, 2] >= np.median(own[:, 2])]
    gaps = KDTree(own).query(world.cloud.points, distance_upper_bound=TIGHT_LINK)[0]
    adjoining = world.cloud.points[(gaps > 0) & (gaps < TIGHT_LINK)]
    share = np.mean(KDTree(adjoining).query(upper, distance_upper_bound=TIGHT_LINK)[0] < TIGHT_LINK)
    if share > (PRINTED if len(own) > 5 * FEWEST_POINTS else PRINTED_IF_SMALL):
        return True
    # A cap, or the ground of a label, is on one convex body with print.
    if share < ADJOINING or (whole := all_joined()) is None or whole.floor < patch.floor - WALL_HEIGHT:
        return False
    return _is_mottled(whole.cloud[convex_body(whole.cloud, point)])


def _is_near(points: Array, point: Array) -> Array:
    return np.linalg.norm(points - point, axis=1) < NUDGE


def _is_mottled(cloud: Cloud) -> bool:
    if len(cloud) < 5 * FEWEST_POINTS:
        return False
    hues = chromaticity(cloud.colours)
    around = hues[KDTree(cloud.points).query(cloud.points, 5)[1]]
    return np.mean(np.linalg.norm(around - hues[:, None], axis=2).max(1) > SAME_COLOUR) > MOTTLED and is_printed(cloud)


def _without_loose_pieces(cloud: Cloud, point: Array, floor: float) -> Part:
    """What hangs on by a gap may be a neighbour. Taking too little is the safer mistake: a lift corrects it."""
    core = _connected(cloud.points, np.ones(len(cloud), bool), point, TIGHT_LINK)
    whole = Part(cloud, floor)
    return whole if core.mean() > 0.85 or core.sum() < 5 * FEWEST_POINTS else Part(cloud[core], floor, whole)


def _connected(points: Array, allowed: Array, seed: Array, link: float = LINK, within: float = NUDGE) -> Array:
    """The cluster among the allowed points that is nearest to the seed, specks aside."""
    indices = np.flatnonzero(allowed)
    labels = clusters(points[indices], link)
    distances = np.where(cluster_sizes(labels) >= FEWEST_POINTS, np.linalg.norm(points[indices] - seed, axis=1), np.inf)
    found = np.zeros(len(points), bool)
    if len(indices) and distances.min() < within:
        found[indices[labels == labels[np.argmin(distances)]]] = True
    return found


def _support_level(cloud: Cloud, point: Array) -> float | None:
    """The height of a level surface below the point that surrounds it, or is too large to belong to it."""
    lower = cloud.points[cloud.points[:, 2] < point[2] - np.maximum(cloud.tolerances, 0.003)]
    if len(lower) < 3 * FEWEST_POINTS:
        return None
    tops = lower[column_tops(lower)]
    # Under an overhang or on a steep side, a column's lowest part would look level once its top is cut off.
    tops = tops[
        ~np.isin(
            voxel_keys(tops[:, :2], COLUMN),
            voxel_keys(cloud.points[cloud.points[:, 2] >= point[2] - 0.003, :2], COLUMN),
        )
    ]
    if len(tops) < 2 * FEWEST_POINTS:
        return None
    level = tops[np.abs(local_planes(tops, tops, 10)[0][:, 2]) > 0.95]
    labels = clusters(level * (1, 1, 3), 2.2 * COLUMN)
    heights = []
    for label in range(labels.max(initial=-1) + 1):
        patch = level[labels == label]
        if _surrounds(patch, point) or len(patch) * COLUMN**2 > LARGE_SUPPORT:
            heights.append(float(np.median(patch[:, 2])))
    return max(heights, default=None)


def _height_beneath(own: Array, others: Array) -> float:
    """The top of other objects right under the object's outline, or minus infinity."""
    low, high = own.min(0), own.max(0)
    others = others[((others[:, :2] > low[:2] - 0.012) & (others[:, :2] < high[:2] + 0.012)).all(1)]
    others = others[others[:, 2] < high[2] + OVERHANG]  # a cupboard's top would hide its floor
    others = others[cluster_sizes(clusters(others)) >= 4 * FEWEST_POINTS]  # specks of noise bear nothing
    if len(others) == 0:
        return -np.inf
    tops = others[column_tops(others)]
    tops = tops[(tops[:, 2] < low[2] + 0.003) & (KDTree(own[:, :2]).query(tops[:, :2])[0] < 0.01)]
    return float(np.median(tops[:, 2])) if len(tops) >= FEWEST_POINTS else -np.inf
