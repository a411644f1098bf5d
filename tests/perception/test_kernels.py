"""The compiled passes over images and clouds, each against a plain way to get the same."""

import cv2
import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist

from bridge.config import CameraCalibration
from bridge.contract import Image
from bridge.perception.cloud import Cloud, column_tops, voxel_keys
from bridge.perception.depth_kernels import FILLED, NEAREST
from bridge.perception.neighbours import connected, nearest_within
from bridge.perception.view import STEEPEST, View

POINTS = np.random.default_rng(0).uniform(-0.05, 0.05, (600, 3))


@pytest.fixture
def view():
    """A noisy wall with a block before it, holes, and flying pixels."""
    random = np.random.default_rng(1)
    depth = np.full((60, 80), 0.8)
    depth[20:40, 30:50], depth[20:40, 50] = 0.5, 0.65
    depth = (depth + random.normal(0, 0.002, depth.shape)) * (random.random(depth.shape) > 0.03)
    intrinsics = np.array([[400, 0, 39.5], [0, 400, 29.5], [0, 0, 1]])
    image = Image(rgb=np.zeros((60, 80, 3), np.uint8), depth=np.float32(depth), intrinsics=intrinsics, pose=np.eye(4))
    view = View("test", image, CameraCalibration(mount="base", pose=np.eye(4), rotation_sigma=0.002))
    view.patch_noise = 0.002
    return view


def test_smoothing_lessens_noise_keeps_the_step_and_drops_flying_pixels(view):
    depth = kept = view.depth
    for radius in (1, 3):
        window = np.ones((2 * radius + 1,) * 2, np.uint8)
        behind, before = depth - cv2.erode(np.where(depth > 0, depth, 99), window), cv2.dilate(depth, window) - depth
        most = radius * depth * (STEEPEST / 400 + depth * view.fine_noise / 2)
        kept = kept * (np.minimum(behind, before) <= most) * (behind <= 4 * most)
    smooth = view.smooth_depth
    assert np.array_equal(smooth > 0, kept > 0) and not smooth[20:40, 50].any()
    errors = (smooth - np.where(depth < 0.6, 0.5, 0.8))[smooth > 0]
    assert np.std(errors) < 0.0007 and np.abs(errors).max() < 0.005


def test_a_pixel_is_read_as_the_whole_images_have_it(view):
    points = np.random.default_rng(2).uniform((-0.08, -0.06, 0.6), (0.08, 0.06, 0.9), (3000, 3))
    rows, columns, depth, inside = view.locate(points)
    assert 0.5 < inside.mean() < 0.95
    for reading, image in ((FILLED, view.filled_depth), (NEAREST, view.nearest_depth)):
        beyond, tolerance = view.depth_beyond(points, reading)
        measured = np.where(inside & (image[rows, columns] > 0), image[rows, columns], np.nan)
        assert beyond == pytest.approx(measured - depth, nan_ok=True)
        assert tolerance == pytest.approx(0.001 + 2 * view.noise(depth) + 2 * view.misalignment(depth))


def test_neighbours_are_those_that_comparing_every_pair_finds():
    apart, traits = cdist(POINTS, POINTS), POINTS[::-1, :2].copy()
    across = apart[:200, 200:]
    assert np.array_equal(
        nearest_within(POINTS[:200], POINTS[200:], 0.008), np.where(across.min(1) < 0.008, across.argmin(1), -1)
    )
    assert np.array_equal(connected(POINTS, 0.01), connected_components(apart <= 0.01)[1])
    flat = POINTS[:, :2]
    assert np.array_equal(connected(flat, 0.003), connected_components(cdist(flat, flat) <= 0.003)[1])
    links = (apart <= 0.015) & (cdist(traits, traits) < 0.04)
    assert np.array_equal(connected(POINTS, 0.015, traits, 0.04), connected_components(links)[1])


@pytest.mark.parametrize("stray", [0.0, 400.0])
def test_thinning_and_column_tops_group_points_as_their_keys_do(stray):
    points = np.vstack([POINTS, [stray] * 3])
    tolerances = np.linspace(0.001, 0.004, len(points))
    voxels, weights = np.unique(voxel_keys(points, 0.02), return_inverse=True)[1], tolerances**-2
    means = np.column_stack([np.bincount(voxels, weights * each) / np.bincount(voxels, weights) for each in points.T])
    assert Cloud(points, points, tolerances).thinned(0.02).points == pytest.approx(means)
    columns = voxel_keys(points[:, :2], 0.02)
    tops = [np.argmax(np.where(columns == column, points[:, 2], -1)) for column in np.unique(columns)]
    assert column_tops(points, 0.02).tolist() == tops
