"""Each of the thirty, worked by its reference method with no arm. benchmarks/laboratory.py plays them with one."""

import runpy
from collections import Counter
from pathlib import Path

import pytest

from bridge.suites.lab.backend import draw_instance
from bridge.suites.lab.card import task_card
from bridge.suites.lab.evidence import Failure
from bridge.suites.lab.reference import METHODS
from bridge.suites.lab.reference.vision import RIGHT
from bridge.suites.lab.scoring import derive, require_accurate
from bridge.suites.lab.tables import THIRTY
from support.armless import Armless

METHOD = {method.__name__: method for method in METHODS}


def worked(name, seed=2):
    lab = Armless(name, seed)
    METHOD[name](lab)
    return lab


def test_the_levels_and_dimensions_are_the_papers():
    assert set(METHOD) == set(THIRTY)
    assert Counter(kind.level for kind in THIRTY.values()) == {"basic": 18, "advanced": 12}
    assert Counter(kind.dimension for kind in THIRTY.values()) == {
        "manipulation": 7,
        "reading": 7,
        "data": 9,
        "horizon": 7,
    }


@pytest.mark.parametrize("name", THIRTY)
def test_the_method_succeeds_and_a_guess_does_not(name):
    lab = worked(name)
    assert (lab.failures(), lab.was_set_up) == ([], True)
    experiment = lab.experiment
    with pytest.raises(Failure, match="not enough"):
        derive(experiment, lab.measurements[:1])
    for quantity, true in experiment.truth.items():
        asked = experiment.quantities[quantity]
        wrong = (
            next(one for one in asked.choices if one != true) if asked.choices else true + 1.1 * asked.allowance(true)
        )
        for derived, code in (
            (experiment.truth, "does_not_follow"),
            ({**experiment.truth, quantity: wrong}, "inaccurate"),
        ):
            with pytest.raises(Failure, match=quantity) as caught:
                require_accurate(experiment, {**experiment.truth, quantity: wrong}, derived)
            assert caught.value.code == code


@pytest.mark.parametrize("name", ["rectifier_supply", "circuit_blackbox3", "optical_relay", "rod_expansion"])
def test_the_card_gives_nothing_of_the_instance_away(name):
    assert task_card(draw_instance(name, 1, "hidden")) == task_card(draw_instance(name, 2, "hidden"))


def test_readings_that_leave_two_networks_open_are_not_enough():
    lab = worked("circuit_blackbox3")
    assert lab.experiment.truth["network"] == "divider"
    lab.measurements = [one for one in lab.measurements if one.instrument != "logger"]
    assert lab.failures() == ["too_little_data: the valid readings are not enough: they do not tell the network"]


def test_a_cup_in_the_wrong_place_fails_the_scored_shot():
    lab = worked("projectile_landing")
    lab.put("cup", lab.apparatus["cup"].position - 0.08 * RIGHT)
    before = lab.data.qpos.copy()
    assert lab.failures()[0].startswith("failed_trial: the scored shot missed the cup")
    assert (lab.data.qpos == before).all()


def test_a_relay_is_judged_as_it_was_left():
    lab = worked("optical_relay")
    assert lab.experiment.trial() is None
    lab.slide("screen rider", lab.apparatus["screen rider"].position + 0.008)
    assert lab.experiment.trial() == "the bench as it was left gives no sharp image"
    assert "as the bench was left" in lab.failures()[0]


def test_disorder_is_named():
    lab = worked("resistor_blackbox")
    lab.seat("W1 wire", "BC1")
    lab.press("supply")
    assert lab.failures() == ["the supply was left on", "the W1 wire was left out of place"]


def test_an_experiment_from_outside_the_source_tree():
    example = runpy.run_path(str(Path(__file__).parents[3] / "examples" / "laboratory" / "inverse_square.py"))
    lab = Armless(example["InverseSquare"])
    lab.press("lamp")
    lab.report(**lab.experiment.truth)
    for place in (0.0, 0.05, 0.2):
        assert "too_little_data" in lab.failures()[-1]
        lab.slide("photocell", place)
        lab.read("meter")
    lab.slide("photocell", 0)
    lab.press("lamp")
    assert lab.failures() == []


def test_the_verifiers_fit_of_a_rectifier_is_not_biased_by_the_boards_time_steps():
    lab = worked("rectifier_supply", 1)
    derived = derive(lab.experiment, lab.measurements)
    assert all(derived[name] == pytest.approx(lab.experiment.truth[name], rel=0.004) for name in ("C1", "C2", "C3"))
