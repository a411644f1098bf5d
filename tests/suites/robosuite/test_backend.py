"""robosuite behind the ports."""

from contextlib import closing
from importlib.util import find_spec

import numpy as np
import pytest

import bridge
from bridge.suites.robosuite import SUITE, RobosuiteBackend

needs_robosuite = pytest.mark.skipif(find_spec("robosuite") is None, reason="the robosuite extra is not installed")


@needs_robosuite
@pytest.mark.parametrize("task", SUITE.tasks, ids=lambda task: task.name)
def test_reference_passes_robosuites_own_check(task):
    instance = task.instance(0, "hidden")
    with bridge.connect(instance.backend) as cell:
        assert not instance.backend.verdict()["success"]
        task.reference(cell, instance.instruction)
        assert instance.backend.environment._check_success()
        assert instance.backend.verdict()["success"]


@needs_robosuite
def test_the_bridges_geometry_is_robosuites():
    backend = RobosuiteBackend("Lift", 3)
    data = backend.environment.sim.data
    with bridge.connect(backend) as cell:
        seen = cell.move_to(position=(0.5, 0.05, 0.05), approach=(0.2, 0, -1), jaw=(0, 1, 0)).observation
        base = data.get_body_xpos("robot0_base")
        left, right = (data.get_geom_xpos(f"gripper0_right_{side}_fingerpad_collision") for side in ("left", "right"))
        assert np.allclose(
            (left + right) / 2 - base + 0.0134 * np.array(seen.robot.approach), (0.5, 0.05, 0.05), atol=5e-4
        )
        assert abs(left[1] - right[1]) == pytest.approx(0.087, abs=5e-4)
        top = data.get_body_xpos("cube_main") - base + (0, 0, backend.environment.cube.size[2])
        for name, image in seen.images.items():
            assert np.allclose(cell.mark_point(seen.id, name, image.project(top)).position, top, atol=1e-3), name


@needs_robosuite
def test_a_description_builds_the_same_scene_again():
    with (
        closing(RobosuiteBackend("Stack", 5)) as first,
        closing(RobosuiteBackend(**first.describe()["options"])) as again,
    ):
        assert np.array_equal(first.data.qpos, again.data.qpos)


@pytest.mark.parametrize("options", [{"task": "Wipe"}, {"task": ["Lift"]}, {"seed": -1}, {"sensors": "noisy"}])
def test_bad_options_are_named(options):
    with pytest.raises(bridge.ArmbridgeError, match=f"^{next(iter(options))} is "):
        bridge.connect("robosuite", **options)
