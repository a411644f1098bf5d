"""The objects in the world model, kept for as long as new looks show the same scene."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from bridge.geometry import Array, norm
from bridge.perception import recognition
from bridge.perception.flat import with_blades, with_flat
from bridge.perception.objects import SeenObject
from bridge.perception.segmentation import Part
from bridge.perception.separation import MIN_POINTS, pieces, separate
from bridge.perception.silhouettes import Silhouettes
from bridge.perception.vision import VisionModels
from bridge.perception.world import World


class Inventory:
    """What the vision models make of it takes seconds, so that is done when first asked for, and once."""

    def __init__(self, world: World) -> None:
        self._cloud, self._views = world.cloud, world.views
        self._silhouettes = Silhouettes(world.cloud, world.views, world.table)
        parts = with_flat(separate(world, self._silhouettes), self._silhouettes.flat(), world)
        self.objects = self._listed(with_blades(parts, self._silhouettes))
        self._finer: list[SeenObject] | None = None
        self._embeddings: list[Array] | None = None

    @cached_property
    def wholes(self) -> list[SeenObject]:
        """Each group of objects that only colour parts, taken as one."""
        parts = [each.part for each in self.objects]
        wholes = {id(part.larger): part.larger for part in parts if part.larger is not None}.values()
        return [
            SeenObject(whole, self._views, [part for part in parts if part.larger is not whole], self._silhouettes)
            for whole in wholes
        ]

    def finer(self, models: VisionModels) -> list[SeenObject]:
        """The objects, with those that touch told apart."""
        if self._finer is None:
            self._finer = self._listed(recognition.parted(models, [each.part for each in self.objects], self._views))
        return self._finer

    def likeness(self, models: VisionModels, phrase: str) -> Array:
        """For each of the `finer` objects, 0 to 1. Nought is no match."""
        if self._embeddings is None:
            self._embeddings = recognition.embedded(models, self.finer(models))
        return recognition.likeness(models, phrase, self._embeddings)

    def is_up_to_date(self, world: World) -> bool:
        """Only models' work is worth this check: parting the cloud again costs little more."""
        if world.cloud is self._cloud:
            return True
        if self._finer is None or any(each.witnessed.sign_of_change(world.views) for each in self._finer):
            return False
        gaps = self._tree.query(world.cloud.points)[0]
        return not pieces(world.cloud[gaps > world.cloud.tolerances + 0.002], MIN_POINTS)

    @cached_property
    def _tree(self) -> KDTree:
        return KDTree(self._cloud.points)

    def _listed(self, parts: Sequence[Part]) -> list[SeenObject]:
        objects = [SeenObject(part, self._views, parts, self._silhouettes) for part in parts]
        return sorted(objects, key=lambda each: norm(np.mean(each.part.cloud.points[:, :2], axis=0)))
