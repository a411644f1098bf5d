"""Where the pads take a handle, and when a vessel needs a new grip. No arm moves."""

from types import SimpleNamespace

import numpy as np
import pytest

from bridge.geometry import make_pose, rotation_about
from bridge.steps.handles import _fits, _holds
from bridge.steps.tipping import Tipping, may_creep

PAD = 0.022


def test_fingers_that_lean_along_a_bar_are_offered_the_end_that_they_come_from():
    bar = np.array([(x, y, 0.03) for x in (-0.006, 0, 0.006) for y in np.linspace(-0.02, 0.08, 50)])
    places = {along: [top[1] for top, _, _ in _holds(bar, along, PAD)] for along in (0, 1, -1)}
    assert places[0] == [0]
    assert places[1] == pytest.approx([0, -0.009], abs=0.003)
    assert places[-1] == pytest.approx([0, 0.069], abs=0.003)


@pytest.mark.parametrize(("proud", "depth"), [(0.04, 0.013), (0.016, 0.0072)])
def test_a_ball_is_taken_by_its_middle_if_the_door_leaves_room(proud, depth):
    assert min(_fits(proud, 0.026, 0.0, PAD), key=lambda fit: fit[3])[0] == pytest.approx(depth)


@pytest.mark.parametrize(
    ("lean", "width", "about_jaw", "mass", "creeps"),
    [
        (45, 0.064, True, 0.4, True),
        (45, 0.005, False, 0.4, True),
        (45, 0.064, False, 0.4, False),
        (0, 0.064, True, 0.4, True),
        (0, 0.005, False, 0.4, False),
        (45, 0.064, True, 0.05, False),
    ],
)
def test_a_heavy_vessel_that_could_turn_in_the_fingers_is_taken_anew(lean, width, about_jaw, mass, creeps):
    upright = rotation_about((1, 0, 0), np.radians(180 - lean))
    base = make_pose(upright, -0.06 * upright[:, 2])
    lip = base @ make_pose(rotation_about((0, 0, 1), np.pi / 2 * about_jaw), (0, 0, 0.08))
    tipping = Tipping(lip, np.eye(4), np.radians([0, 45, 90]), np.zeros(3), None, np.pi / 2)
    assert may_creep(SimpleNamespace(base=base, width=width, mass=mass), tipping) == creeps
