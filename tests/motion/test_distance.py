import numpy as np
import pytest
from scipy.optimize import lsq_linear
from scipy.spatial.transform import Rotation

from bridge.geometry import make_pose
from bridge.motion import distance
from bridge.motion.octree import make_octree, subset
from bridge.motion.shapes import Shape, pack


def random_shape(random):
    pose = make_pose(Rotation.from_rotvec(random.normal(size=3)).as_matrix(), random.uniform(-0.15, 0.15, 3))
    return Shape("", 0, pose, random.uniform(0.001, 0.08, 3), random.uniform(0, 0.02))


def test_the_gap_between_shapes_is_a_close_lower_bound():
    random = np.random.default_rng(0)
    for _ in range(100):
        first, second = random_shape(random), random_shape(random)
        axes, half = np.hstack([first.pose[:3, :3], -second.pose[:3, :3]]), np.append(first.half_size, second.half_size)
        nearest = lsq_linear(axes, second.pose[:3, 3] - first.pose[:3, 3], (-half, half), method="bvls")
        true = np.linalg.norm(nearest.fun) - first.radius - second.radius
        found = distance.shape_gap(*pack([first, second]), 1.0)
        assert found <= true + 1e-9
        assert true <= 0 or found > true - 0.004


def gaps_to(shape, points):
    local = np.abs((points - shape.pose[:3, 3]) @ shape.pose[:3, :3]) - shape.half_size
    return np.linalg.norm(np.maximum(local, 0), axis=1) + np.minimum(local.max(1), 0) - shape.radius


def test_the_octree_finds_what_checking_every_point_finds():
    random = np.random.default_rng(1)
    points = random.uniform(-0.3, 0.3, (100, 1, 3)) + random.normal(0, 0.01, (100, 20, 3))
    points, kept = points.reshape(-1, 3), random.random(2000) < 0.5
    tree, order = make_octree(points)
    here, first, no_boxes = np.eye(4)[None, :3].reshape(1, 12), np.zeros((1, 1), np.int64), pack([])
    clear = 0
    for _ in range(100):
        shape = random_shape(random)
        gaps = np.minimum(gaps_to(shape, points), 0.05)
        assert distance.point_gaps(pack([shape]), points, 0.05) == pytest.approx(gaps)
        for some, least in ((tree, gaps.min()), (subset(tree, kept[order]), gaps[kept].min())):
            found = distance.room_for(here, pack([shape])[None], first, some, no_boxes, -1.0, 0.05).item()
            assert max(found, 0) == pytest.approx(max(least, 0))
            clear += least > 0
    assert clear > 30
