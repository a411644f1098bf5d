"""Scenes follow from the seed, and hidden ones differ in more than layout."""

from contextlib import closing

import numpy as np
import pytest

from bridge.evaluation import run_episode
from bridge.evaluation.isolation.roles import claim, idle
from bridge.suites.manipulation import SUITE


def look(seed, split):
    instance = SUITE.task("put_in_tray").instance(seed, split)
    with closing(instance.backend) as backend:
        frame, model = backend.cameras.capture(["left"])["left"], backend.model
        error = backend.config.cameras["left"].pose[:3, 3] - backend.data.camera("left").xpos
        return {
            "layout": backend.data.qpos[:2].copy(),
            "light": model.light_diffuse.copy(),
            "mounting": model.camera("left").pos.copy(),
            "calibration": error.round(7),
            "holes": np.count_nonzero(frame.depth == 0),
            "image": frame.rgb,
        }


def test_hidden_scenes_repeat_and_vary():
    first, again = look(1, "hidden"), look(1, "hidden")
    second, public = look(2, "hidden"), look(1, "development")
    for aspect, value in first.items():
        assert np.array_equal(value, again[aspect]), aspect
        assert not np.array_equal(value, second[aspect]), aspect
        assert not np.array_equal(value, public[aspect]), aspect
    assert not public["calibration"].any()


@pytest.mark.parametrize("agent", [idle, claim])
def test_doing_nothing_scores_nothing_whatever_is_claimed(agent):
    result = run_episode(SUITE.task("stow_in_drawer"), 1, "development", agent)
    assert (result.success, result.score) == (False, 0)
    assert "is not in the" in result.reason
