import numpy as np
import pytest

import bridge
from benchmarks import calibration_cells as cells
from bridge import plugins
from bridge.calibration import check
from bridge.calibration.checking import judge
from bridge.config import Table
from bridge.sim_backend import SimBackend
from bridge.sim_backend.scenes import mjcf
from bridge.sim_backend.scenes.scene import Scene

pytestmark = pytest.mark.xdist_group("calibration")


@pytest.fixture(scope="module")
def sound():
    backend = SimBackend("sponge", 3, "realistic")
    with bridge.connect(backend) as cell:
        yield backend, cell


def test_a_sound_cell_passes_and_the_arm_goes_back(sound):
    _, cell = sound
    start, found = cell.observe().robot.joints, check(cell)
    assert found.ok and found.poses == 4, found.message
    assert np.allclose(cell.observe().robot.joints, start, atol=1e-3)


@pytest.mark.parametrize(("name", "shift", "degrees"), [("left", 0.005, 0), ("right", 0, 0.5), ("wrist", 0, 0.5)])
def test_the_doctor_notices_a_bump_without_moving(sound, name, shift, degrees):
    backend, cell = sound
    time = backend.clock.now()
    with cells.bumped(backend, name, np.random.default_rng(0), shift, degrees):
        found = plugins.load("checks", "calibration")(cell)
    assert not found.ok and repr(name) in found.message
    assert [other for other, camera in found.cameras.items() if camera.status != "ok"] == [name]
    assert backend.clock.now() == time


def test_swapped_and_covered_cameras_are_named(sound):
    _, cell = sound
    seen = cell.observe()
    seen.images["left"], seen.images["right"] = seen.images["right"], seen.images["left"]
    seen.images["wrist"].depth[:] = 0
    message = judge(cell.config, [seen]).message
    assert "'left' sees what 'right' should" in message and "'wrist' gives almost no depth" in message


@pytest.mark.parametrize(("height", "said"), [(-0.2, "mm higher"), (0.2, "mm lower"), (-0.75, "mm higher")])
def test_a_table_that_is_far_off_fails_even_where_the_floor_is(sound, height, said):
    _, cell = sound
    found = judge(cell.config.model_copy(update={"table": Table(height=height)}), [cell.observe()])
    assert not found.ok and said in found.message
    assert int(found.message.split()[3]) == pytest.approx(abs(height) * 1000, abs=3)


def test_a_check_with_nothing_to_compare_fails(sound):
    _, cell = sound
    assert not judge(cell.config.model_copy(update={"cameras": {}}), [cell.observe(cameras=[])]).ok
    for name, low, high, cause in (("wrist", 0.1, 2, "enough of the table"), ("left", -1, 0.01, "No camera sees the")):
        seen = cell.observe(cameras=[name])
        image = seen.images[name]
        v, u = np.indices(image.depth.shape)
        heights = image.pose[2, 3] + image.rays(np.dstack([u, v]))[..., 2] * image.depth
        image.depth[(heights < low) | (heights > high)] = 0
        found = judge(cell.config.model_copy(update={"cameras": {name: cell.config.cameras[name]}}), [seen])
        assert not found.ok and cause in found.message


def test_mats_and_clutter_raise_no_alarm():
    things = [
        mjcf.body(
            "mat", [mjcf.geom("box", (0.3, 0.2, 0.002), rgba=(0.1, 0.5, 0.2, 1))], (0.5, 0.17, 0.002), free=False
        ),
        mjcf.body(
            "wedge", [mjcf.geom("box", (0.08, 0.08, 0.002), euler=(0.05, 0, 0))], (0.5, -0.15, 0.004), free=False
        ),
        mjcf.body("crate", [mjcf.geom("box", (0.06, 0.1, 0.1))], (0.2, 0.15, 0.1), free=False),
    ]
    with bridge.connect(SimBackend(Scene("clutter", mjcf.document(things)), 4, "realistic")) as cell:
        found = check(cell, move=False)
    assert found.ok, found.message


def test_a_table_at_another_height_is_not_blamed_on_the_cameras():
    with bridge.connect(SimBackend("empty", 5, "realistic", config={"table": {"height": 0.012}})) as cell:
        found = check(cell)
    assert not found.ok and "The table is 12 mm lower" in found.message.replace("13 mm", "12 mm")
