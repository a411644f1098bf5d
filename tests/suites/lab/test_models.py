"""Each bench against a closed form that its model does not use."""

import math

import numpy as np
import pytest
from pytest import approx
from scipy.special import ellipk

from bridge.errors import ArmbridgeError
from bridge.suites.lab import SUITE, LabBackend
from bridge.suites.lab.backend import draw_instance
from bridge.suites.lab.card import task_card
from bridge.suites.lab.experiments import EXPERIMENTS
from bridge.suites.lab.experiments.lens import spot_diameter
from bridge.suites.lab.experiments.titration import ph_after
from support.lab import bench, put, set_control, shown, sweep_control, tap_key


def test_the_spring_obeys_hookes_law():
    with bench("spring") as backend:
        empty = shown(backend, "gauge")
        put(backend, "400 g weight", backend.data.body("pan").xpos, settle=2.0)
        assert shown(backend, "gauge") - empty == approx(1000 * 0.4 * 9.81 / backend.experiment.truth, abs=0.03)
        assert backend.experiment.setting() == (0.4,)


def test_the_pendulums_period_is_the_elliptic_integrals():
    with bench("pendulum") as backend:
        sweep_control(backend, "cord slider", 0.1, 0.5)
        tap_key(backend, "logger")
        backend.data.joint("swing").qpos[0] = amplitude = math.radians(5)
        backend.clock.sleep(2.5)
        period = 4 * math.sqrt(0.25 / backend.experiment.truth) * ellipk(math.sin(amplitude / 2) ** 2)
        sample = backend.instruments["logger"].samples[0]
        assert shown(backend, "length") == approx(250, abs=0.05)
        assert (sample.value, sample.fault) == (approx(period, abs=4e-4), None)


def test_a_swing_that_the_fork_disturbs_does_not_count():
    with bench("pendulum") as backend:
        tap_key(backend, "logger")
        backend.data.joint("swing").qpos[0] = 0.05
        backend.clock.sleep(2.0)
        tap_key(backend, "fork", 1.2)
        backend.clock.sleep(1.0)
        faults = [sample.fault for sample in backend.instruments["logger"].samples]
        assert None in faults
        assert any("touched" in str(fault) for fault in faults)


def test_the_block_slips_at_the_angle_of_repose():
    with bench("incline") as backend:
        repose = math.degrees(math.atan(backend.experiment.truth))
        start = backend.data.body("block").xpos.copy()
        zero = shown(backend, "inclinometer")
        sweep_control(backend, "tilt knob", 20 * math.radians(repose - 0.7), 3.0)
        backend.clock.sleep(0.7)
        tap_key(backend, "logger")
        assert backend.experiment.tilt == approx(repose - 0.7, abs=0.05)
        assert abs(np.linalg.norm(backend.data.body("block").xpos - backend.data.body("plank").xpos) - 0.037) < 5e-4
        sweep_control(backend, "tilt knob", 20 * math.radians(repose + 0.8), 3.0)
        assert [sample.value - zero for sample in backend.instruments["logger"].samples] == [approx(repose, abs=0.3)]
        assert np.linalg.norm(backend.data.body("block").xpos - start) > 0.02


def test_the_capacitor_halves_its_voltage_in_rc_ln_2():
    with bench("capacitor") as backend:
        put(backend, "10 kohm resistor", backend.experiment.socket.floor)
        set_control(backend, "supply switch", 0.02, settle=0.5)
        set_control(backend, "supply switch", 0.0)
        tap_key(backend, "logger")
        backend.clock.sleep(3.5)
        times, volts = np.transpose([(sample.time, sample.value) for sample in backend.instruments["logger"].samples])
        half_life = np.interp(-volts[0] / 2, -volts, times) - times[0]
        assert half_life == approx(9900.99 * backend.experiment.truth * 1e-6 * math.log(2), rel=2e-3)
        assert "capacitor was left charged" in backend.out_of_order()[-1]


def test_the_batterys_power_is_all_accounted_for():
    with bench("battery") as backend:
        assert shown(backend, "voltmeter") == approx(0, abs=0.003)
        set_control(backend, "circuit switch", 0.02)
        for angle in (0, 2, 4.7):
            set_control(backend, "load knob", angle)
            volts, amperes, battery = shown(backend, "voltmeter"), shown(backend, "ammeter"), backend.experiment
            assert volts * amperes + amperes**2 * battery.internal == approx(battery.truth * amperes, rel=1e-3)


@pytest.mark.parametrize("focal_length", [45, 60, 85])
def test_the_lens_focuses_at_bessels_two_positions(focal_length):
    lens = np.arange(20, 380, 0.01)
    spots = np.array([spot_diameter(focal_length, position, 400) for position in lens])
    sharpest = lens[1:-1][(spots[1:-1] < spots[:-2]) & (spots[1:-1] < spots[2:])]
    assert (400**2 - np.ptp(sharpest) ** 2) / (4 * 400) == approx(focal_length, abs=0.01)


def test_the_spots_are_where_a_row_of_slits_adds_up_in_phase():
    with bench("grating") as backend:
        tap_key(backend, "laser")
        middle = shown(backend, "screen")
        put(backend, "300 lines/mm grating", backend.experiment.mount.floor)
        spots = np.array([spot.value - middle for spot in backend.instruments["screen"].indications()])
        slits = np.arange(-30, 31)[:, None] / 300
        paths = np.hypot(spots - slits, 200) * 1e6 / backend.experiment.truth
        assert len(spots) >= 5
        assert np.abs(np.exp(2j * np.pi * paths).mean(0)).min() > 0.99


def test_the_thermistor_has_the_temperature_coefficient_of_its_beta():
    with bench("thermistor") as backend:
        block = backend.experiment
        readings = []
        for celsius in (39.5, 40.5):
            block.block = block.bead = celsius
            readings.append(block.kilohms)
        assert np.diff(np.log(readings))[0] == approx(-block.truth / 313.15**2, rel=1e-4)
        for _ in range(3000):
            block.advance(0.02)
        assert block.block - block.room == approx((40.5 - block.room) * math.exp(-60 / 150), rel=1e-3)


def test_doubling_the_dye_squares_its_transmission():
    with bench("dye") as backend:
        tap_key(backend, "lamp")
        set_control(backend, "filter knob", math.radians(60))
        light = []
        for vial in ("0 uM vial", "20 uM vial", "40 uM vial"):
            home = backend.data.body(vial).xpos.copy()
            put(backend, vial, backend.experiment.well.floor)
            light.append(shown(backend, "photocell"))
            put(backend, vial, home)
        once, twice = np.divide(light[1:], light[0])
        assert twice == approx(once**2, rel=3e-3)
        assert once == approx(math.exp(-2.302585 * backend.experiment.truth * 20e-6), rel=2e-3)


def test_the_titration_curve_has_its_textbook_points():
    start, half_way, end, beyond = (ph_after(millilitres, 0.1, 4.76) for millilitres in (0, 12.5, 25, 30))
    assert start == approx((4.76 + 1) / 2, abs=0.005)
    assert half_way == approx(4.76, abs=0.005)
    assert end == approx(7 + (4.76 + math.log10(0.05)) / 2, abs=0.005)
    assert beyond == approx(14 + math.log10(0.5 / 55), abs=0.005)


def test_the_burette_runs_only_while_its_tap_is_open():
    with bench("titration") as backend:
        backend.clock.sleep(0.2)
        assert shown(backend, "burette") == 0
        set_control(backend, "tap knob", math.pi / 2, settle=1.0)
        assert backend.experiment.fault("burette") == "the tap was open"
        set_control(backend, "tap knob", 0)
        assert 1.5 < shown(backend, "burette") < 2.3
        assert backend.experiment.fault("pH meter") == "the flask was not yet mixed"


@pytest.mark.parametrize("experiment", [kind for kind in EXPERIMENTS.values() if kind.level is None])
def test_a_guess_at_the_middle_of_the_range_rarely_lands(experiment):
    random = np.random.default_rng(0)
    truths = np.array([experiment.draw(random) for _ in range(3000)])
    for guess in (np.mean(experiment.hidden), np.median(truths)):
        assert np.mean(np.abs(guess / truths - 1) <= experiment.tolerance) < 0.09


def test_instances_differ_and_their_cards_do_not():
    draws = [
        draw_instance("battery", *key) for key in ((1, "hidden"), (1, "hidden"), (2, "hidden"), (1, "development"))
    ]
    assert draws[0].truth == draws[1].truth
    assert len({draw.truth for draw in draws}) == 3
    assert len({task_card(draw) for draw in draws}) == 1
    assert [task.name for task in SUITE.tasks] == list(EXPERIMENTS)


@pytest.mark.parametrize(
    ("options", "words"),
    [({"experiment": "alchemy"}, "spring, pendulum"), ({"seed": -1}, "whole number"), ({"split": "x"}, "hidden")],
)
def test_a_bad_option_is_named(options, words):
    with pytest.raises(ArmbridgeError, match=words):
        LabBackend(**options)
