import cv2
import numpy as np
import pytest

from bridge.sim_backend import Scene, SimBackend, field, truth
from bridge.sim_backend.sensors import WrenchSensor

SLAB = '<body name="{0}" pos="0.5 {1} 0.02"><geom type="box" size=".05 .04 .02" {2}/></body>'
LOOKS = {
    "plain": 'rgba=".8 .1 .1 1"',
    "dark": 'rgba=".02 .02 .02 1"',
    "shiny": 'material="steel"',
    "clear": 'rgba=".8 .9 1 .3"',
}


def measure(depth, seed=0, tick=0):
    grey = np.full((*depth.shape, 3), 128, np.uint8)
    return field.FieldCamera("base", seed, "left").measure(depth, grey, None, 617.0, tick)


def test_noise_comes_in_patches_that_mostly_stay_from_frame_to_frame():
    wall = np.ones(field.IMAGE_SIZE[::-1], np.float32)
    first, second = measure(wall), measure(wall, tick=1)
    assert np.array_equal(first, measure(wall))
    apart = {lag: np.std(first[:, lag:] - first[:, :-lag]) / np.sqrt(2) for lag in (1, 8, 32)}
    assert apart == pytest.approx({1: 0.0006, 8: 0.002, 32: 0.003}, rel=0.15)
    assert 0.6 < np.corrcoef(first.ravel(), second.ravel())[0, 1] < 0.95


def test_each_unit_has_its_own_scale():
    scales = [field.FieldCamera("base", seed, "left").scale for seed in range(100)]
    assert 0.98 < min(scales) < 0.982 and 1.018 < max(scales) < 1.02


def test_a_step_has_a_shadow_on_its_left_and_flying_pixels():
    depth = np.ones(field.IMAGE_SIZE[::-1], np.float32)
    depth[:, 400:500] = 0.6
    measured = measure(depth)
    assert (measured[:, 378:398] == 0).all() and (measured[:, 506:526] > 0).all()
    assert ((measured > 0.65) & (measured < 0.95))[:, 497:503].sum() > 100


def test_dark_shiny_and_clear_surfaces_have_holes():
    slabs = "".join(SLAB.format(name, 0.13 * index - 0.2, look) for index, (name, look) in enumerate(LOOKS.items()))
    xml = f'<mujoco><asset><material name="steel" metallic="1"/></asset><worldbody>{slabs}</worldbody></mujoco>'
    sim = SimBackend(Scene("slabs", xml), 1, "field")
    frame, holes = sim.cameras.capture(["left"])["left"], {}
    for name in LOOKS:
        u, v = truth.visible_pixels(sim.model, sim.data, "left", name).T
        holes[name] = np.mean(frame.depth[v, u] == 0)
    sim.close()
    assert holes.pop("plain") < 0.15 and min(holes.values()) > 0.4
    assert frame.depth.shape == (480, 848)
    assert cv2.calibrationMatrixValues(frame.intrinsics, (848, 480), 0, 0)[:2] == pytest.approx((69, 42.5), abs=0.2)


def test_the_force_drifts_by_up_to_four_newtons_in_five_minutes():
    def drift(seed):
        sensor = WrenchSensor(seed, True, field.UR5E_WRENCH)
        return np.mean([sensor.error(150_000 + tick) - sensor.error(tick) for tick in range(200)], axis=0)[:3]

    assert np.abs([drift(seed) for seed in range(5)]).max() == pytest.approx(4, abs=0.3)
