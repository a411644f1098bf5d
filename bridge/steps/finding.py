"""Giving ids to the objects in view."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial import KDTree

from bridge.codes import Code
from bridge.contract.objects import SceneObject
from bridge.core.evidence import Mark
from bridge.core.observations import Observations
from bridge.core.scene import PlanningScene
from bridge.errors import CannotDo
from bridge.geometry import UP, Array, describe, triple
from bridge.perception.cloud import Cloud
from bridge.perception.inventory import Inventory
from bridge.perception.objects import SeenObject, innermost, mask_in
from bridge.perception.segmentation import Segmenter, hypotheses
from bridge.perception.separation import pieces
from bridge.perception.view import View
from bridge.perception.words import COLOURS, MIN_SHARE, colour_indices, main_colour
from bridge.perception.world import THIN, VOXEL, World

MAX_PATCHES = 4
AS_ONE = "If they are one object, find it by both its colours."


def take_inventory(observations: Observations, scene: PlanningScene) -> Inventory:
    """Of the world model as it stands. What the hand holds is not in it."""
    evidence, world = observations.evidence, scene.world
    if not world.views:
        raise CannotDo(Code.NO_DEPTH, "No camera gives depth that can be relied on. observe says why.")
    if evidence.inventory is None or not evidence.inventory.is_up_to_date(world):
        evidence.inventory = Inventory(world)
    return evidence.inventory


def object_at(mark: Mark, objects: Sequence[SeenObject], world: World, segmenter: Segmenter) -> SeenObject:
    """The one that a mark lies on. Of furniture it is the piece there, such as a knob. A user's segmenter decides."""
    height = mark.on_surface[2] - world.table.height_at(*mark.on_surface[:2])
    # The table right beside an object is not the object. On something flat, a mark's height is mostly noise.
    is_raised, scale = height > min(mark.uncertainty, VOXEL), (1, 1, 1 if height > THIN else 0.25)
    gaps = [KDTree(each.part.cloud.points * scale).query(mark.on_surface * scale)[0] for each in objects]
    found = objects[int(np.argmin(gaps))] if min(gaps, default=np.inf) < mark.uncertainty + 2 * VOXEL else None
    is_ours = segmenter is hypotheses
    if not is_ours or (is_raised and (found is None or (found.part.is_fixture_sized and mark.object is None))):
        piece = next(iter(segmenter(world, mark.on_surface, mark.colour, ())), None)
        if piece is not None and not (is_ours and found is not None and piece.is_fixture_sized):
            return SeenObject(piece, world.views)
    if found is None or not (is_raised or min(gaps) < VOXEL):
        message = f"Nothing stands out from the table at {mark.id}, {describe(mark.position)}."
        raise CannotDo(Code.NO_OBJECT, f"{message} Mark a pixel on the object itself.")
    return found


def issue_object(
    observations: Observations, object_id: str, seen: SeenObject, observation: str, score: float | None = None
) -> tuple[SceneObject, dict[str, Array]]:
    """Make an id stand for an object. Also gives its mask in each camera that sees it."""
    cloud = seen.part.cloud
    views = observations.views
    masks, camera = _masks_of(cloud, views)
    uncertainty, witnessed = float(np.median(cloud.tolerances)), seen.witnessed
    observations.evidence.add_mark(
        Mark(object_id, observation, camera, seen.top, UP, witnessed.colour, uncertainty, witnessed)
    )
    with_depth = {view.name: masks[view.name] & (view.depth > 0) for view in views if view.name in masks}
    described = SceneObject(
        id=object_id,
        centre=triple(seen.pose[:3, 3]),
        size=triple(seen.size),
        axes=[triple(axis) for axis in seen.pose[:3, :3].T],
        top=triple(seen.top),
        colour=main_colour(cloud),
        pixel={name: innermost(mask) for name, mask in with_depth.items() if mask.any()},
        score=score,
    )
    return described, masks


def _masks_of(cloud: Cloud, views: Sequence[View]) -> tuple[dict[str, Array], str]:
    """Its mask in each sound camera that sees it, and the camera that shows most of it, if any."""
    masks = {view.name: mask for view in views if view.fault is None and (mask := mask_in(view, cloud)) is not None}
    return masks, max(masks, key=lambda name: masks[name].sum(), default="")


def patches_of(colour: str, objects: Sequence[SeenObject], views: Sequence[View]) -> str:
    """A sentence on where objects of other colours have patches of this one, which may be objects that touch them."""
    patches, places = [], []
    for cloud in (each.part.cloud for each in objects):
        if (has_it := colour_indices(cloud) == COLOURS.index(colour)).mean() < MIN_SHARE:
            patches += pieces(cloud[has_it])
    for patch in sorted(patches, key=len, reverse=True)[:MAX_PATCHES]:
        masks, camera = _masks_of(patch, views)
        if masks:
            u, v = innermost(masks[camera])
            places.append(f"{describe(patch.points.mean(0))}, pixel [{u:.0f}, {v:.0f}] of camera {camera}")
    if not places:
        return ""
    return f" Part of another object is {colour} at {'; and at '.join(places)}. If that is an object apart, mark it."


def in_brief(found: SceneObject) -> str:
    size = " x ".join(f"{side * 1000:.0f}" for side in found.size)
    return f"{found.id} is {found.colour}, {size} mm, with its top at {describe(found.top)}"
