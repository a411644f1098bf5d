"""Shapes as real things have them, from one marked pixel with `field` sensors."""

import numpy as np
import pytest
import trimesh

from benchmarks.scanned import fits_the_hand, run_alone
from bridge.sim_backend.scenes.scanned.files import find_sources
from bridge.sim_backend.scenes.scanned.objects import load_object


def carton():
    corners, ball = trimesh.creation.box((0.143, 0.106, 0.056)).vertices, trimesh.creation.icosphere(1, 0.004).vertices
    return trimesh.convex.convex_hull((corners[:, None] + ball).reshape(-1, 3))


def pen():
    return trimesh.creation.capsule(0.13, 0.005)


def dish():
    section = [(0, 0), (0.045, 0), (0.08, 0.05), (0.077, 0.05), (0.042, 0.003), (0, 0.003)]
    return trimesh.creation.revolve(np.array(section), sections=32)


def loaded(shape, folder):
    shape().export(path := folder / f"{shape.__name__}.stl")
    return load_object(find_sources(path)[0])


@pytest.mark.parametrize(
    ("shape", "seed", "as_modelled", "detail"), [(carton, 4004, True, "tipped"), (pen, 3029, False, "")]
)
def test_it_is_picked_and_placed(tmp_path, shape, seed, as_modelled, detail):
    episode = run_alone(loaded(shape, tmp_path), seed, "field", as_modelled)
    assert (episode.failure, episode.detail) == (None, detail)


def test_a_thin_wall_counts_as_fitting_the_hand(tmp_path):
    assert fits_the_hand(loaded(dish, tmp_path), 0.085)
