import numpy as np
import pytest

from bridge.geometry import make_pose, rotation_about, transform
from bridge.perception.registration import icp

HALF = np.array([0.02, 0.04, 0.03])


def on_a_box(random, count):
    points = random.uniform(-1, 1, (count, 3))
    return points / np.abs(points).max(1, keepdims=True) * HALF


def test_a_small_motion_is_found_from_a_noisy_part():
    random = np.random.default_rng(0)
    motion = make_pose(rotation_about(np.array([1.0, 0.5, 1]), 0.08), (0.003, -0.002, -0.004))
    seen = on_a_box(random, 3000)
    seen = transform(motion, seen[seen[:, 2] > -0.01])
    found = icp(on_a_box(random, 4000), seen + random.normal(0, 5e-4, seen.shape))
    assert transform(found, HALF) == pytest.approx(transform(motion, HALF), abs=0.001)


@pytest.mark.parametrize("seen", [np.empty((0, 3)), np.ones((100, 3))])
def test_with_nothing_near_there_is_no_motion(seen):
    assert icp(on_a_box(np.random.default_rng(0), 500), seen) == pytest.approx(np.eye(4))
