import contextlib
import json

import pytest

from support.lab import Run, put, set_control, shown, tap_key

METERS = ("voltmeter", "ammeter")


def measure_battery(folder, seed):
    run = Run("battery", folder, seed)
    run.unloaded = run.read(*METERS)
    set_control(run.backend, "circuit switch", 0.02)
    run.readings = []
    for angle in (0, 2, 4):
        set_control(run.backend, "load knob", angle)
        run.readings += run.read(*METERS)
    run.same_instant = run.read(*METERS)
    run.same_load = []
    for _ in range(3):
        run.backend.clock.sleep(0.1)
        run.same_load += run.read(*METERS)
    run.blind = run.read(*METERS, cameras=())
    set_control(run.backend, "load knob", 0)
    set_control(run.backend, "circuit switch", 0)
    return run


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    with contextlib.closing(measure_battery(tmp_path_factory.mktemp("run"), 1)) as run:
        yield run


def failure(verdict):
    assert not verdict.success
    return verdict.details["codes"][0], verdict.stage, round(100 * verdict.score)


def test_an_accurate_answer_with_its_readings_on_a_restored_bench_succeeds(run):
    verdict = run.judge(run.truth * 1.004, run.readings)
    assert (verdict.success, verdict.score, verdict.stage) == (True, 1, None)
    assert verdict.details["derived"] == pytest.approx(run.truth, rel=1e-3)


def test_the_true_answer_with_no_readings_fails(run):
    assert failure(run.judge(run.truth, [])) == ("no_readings", "knowing", 20)
    assert "cites no readings" in run.judge_text(str(run.truth)).reason


@pytest.mark.parametrize(
    ("change", "code", "words"),
    [
        ({"id": "obs-99"}, "invented_reading", "not an observation of this run"),
        ({"instrument": "oracle"}, "invented_reading", "voltmeter, ammeter"),
        ({"value": 1.234}, "misread", "does not match"),
    ],
)
def test_one_invented_reading_fails_among_good_ones(run, change, code, words):
    verdict = run.judge(run.truth, [*run.readings, run.same_load[0] | change])
    assert failure(verdict) == (code, "observing", 40)
    assert words in verdict.reason


def test_a_last_digit_misread_fails(run):
    first, *others = run.readings
    assert failure(run.judge(run.truth, [first | {"value": first["value"] + 0.001}, *others]))[0] == "misread"


def test_repeated_readings_fail(run):
    assert failure(run.judge(run.truth, run.readings[:2] * 3))[0] == "repeated_reading"
    assert failure(run.judge(run.truth, run.readings + run.same_instant))[0] == "repeated_reading"
    verdict = run.judge(run.truth, run.same_load)
    assert failure(verdict) == ("too_little_data", "knowing", 30)
    assert "3 different settings, not 1" in verdict.reason


def test_readings_taken_again_later_are_averaged(run):
    assert run.judge(run.truth, run.readings + run.same_load).success


def test_another_runs_readings_fail(run, tmp_path):
    with contextlib.closing(measure_battery(tmp_path, 2)) as other:
        assert [one["id"] for one in other.readings] == [one["id"] for one in run.readings]
        assert failure(run.judge(run.truth, other.readings))[:2] == ("misread", "observing")


def test_readings_that_do_not_give_the_answer_fail(run):
    verdict = run.judge(run.truth * 1.02, run.readings)
    assert failure(verdict) == ("does_not_follow", "knowing", 40)
    assert "the cited readings give" in verdict.reason


def test_readings_under_the_wrong_conditions_fail(run):
    verdict = run.judge(run.truth, run.readings + run.unloaded)
    assert failure(verdict)[0] == "wrong_conditions"
    assert "the switch was off" in verdict.reason


def test_an_observation_without_images_shows_nothing(run):
    assert failure(run.judge(run.truth, run.readings + run.blind))[0] == "invented_reading"


def test_a_supply_left_on_fails(run):
    set_control(run.backend, "circuit switch", 0.02)
    verdict = run.judge(run.truth, run.readings)
    set_control(run.backend, "circuit switch", 0)
    assert failure(verdict) == ("not_restored", "restoring", 70)
    assert verdict.reason == "the circuit was left on"


@pytest.mark.parametrize(
    "text",
    ["", "about 5 V", "[]", '{"value": NaN}', '{"value": true}', '{"value": 1e999}', '{"value": 1, "readings": 3}'],
)
def test_a_malformed_answer_fails_with_one_line(run, text):
    verdict = run.judge_text(text)
    assert failure(verdict)[0] == "no_answer"
    assert "\n" not in verdict.reason


def test_an_answer_may_come_in_a_code_fence_with_notes(run):
    text = json.dumps({"value": run.truth, "unit": "V", "readings": run.readings}, indent=1)
    assert run.judge_text(f"\ufeff```json\r\n{text}\r\n```\r\n").success


def test_doing_nothing_scores_nothing(tmp_path):
    with contextlib.closing(Run("thermistor", tmp_path)) as run:
        assert failure(run.judge_text("", finished=False)) == ("no_answer", "acting", 0)
        assert failure(run.judge(run.truth, run.read("thermometer", "ohmmeter"))) == ("too_little_data", "acting", 0)


def test_a_heater_left_on_fails_and_so_does_a_hasty_reading(tmp_path):
    with contextlib.closing(Run("thermistor", tmp_path)) as run:
        readings = run.read("thermometer", "ohmmeter")
        tap_key(run.backend, "heater")
        for angle in (1.2, 2.4):
            set_control(run.backend, "thermostat knob", angle, settle=1.0)
            hasty = run.read("thermometer", "ohmmeter")
            run.backend.clock.sleep(13)
            readings += run.read("thermometer", "ohmmeter")
        set_control(run.backend, "thermostat knob", 0)
        assert run.judge(run.truth, readings).reason == "the heater was left on"
        tap_key(run.backend, "heater")
        assert run.judge(run.truth, readings).success
        assert "from the block's temperature" in run.judge(run.truth, readings + hasty).reason


def test_a_part_left_out_of_place_fails_and_logged_samples_are_checked(tmp_path):
    with contextlib.closing(Run("capacitor", tmp_path)) as run:
        backend, part = run.backend, "10 kohm resistor"
        assert run.cell.call("read_log").code == "no_record"
        home = backend.data.body(part).xpos.copy()
        put(backend, part, backend.experiment.socket.floor)
        set_control(backend, "supply switch", 0.02, settle=0.3)
        set_control(backend, "supply switch", 0)
        tap_key(backend, "logger")
        backend.clock.sleep(2)
        tap_key(backend, "logger")
        tap_key(backend, "short")
        log = run.cell.call("read_log")
        samples = [
            {"id": log.id, "instrument": "logger", "time": time, "value": value}
            for time, value in zip(log.times, log.values, strict=True)
        ]
        verdict = run.judge(run.truth, samples)
        assert (verdict.reason, verdict.stage) == (f"the {part} was left out of place", "restoring")
        put(backend, part, home)
        assert run.judge(run.truth, samples).success
        assert failure(run.judge(run.truth, [*samples, samples[0] | {"time": 30.0}]))[0] == "misread"
        assert failure(run.judge(run.truth, [*samples, samples[0] | {"id": "read_log-9"}]))[0] == "invented_reading"
        fetched_again = samples[0] | {"id": run.cell.call("read_log").id}
        assert failure(run.judge(run.truth, [*samples, fetched_again]))[0] == "repeated_reading"


def test_a_scale_that_was_too_far_or_out_of_the_frame_cannot_be_cited(tmp_path):
    with contextlib.closing(Run("pendulum", tmp_path)) as run:
        pointer = run.backend.experiment.bench.to_world((-0.2, 0.066, 0))
        codes = []
        for offset in (None, (-0.05, 0, 0.1), (-0.05, -0.3, 0.1)):
            if offset:
                run.cell.move_to(position=pointer, offset=offset)
            codes.append(run.judge(run.truth, run.read("length")).details["codes"])
        assert ["not_in_view" in found for found in codes] == [True, False, True]
        assert shown(run.backend, "length") == pytest.approx(200, abs=0.05)
