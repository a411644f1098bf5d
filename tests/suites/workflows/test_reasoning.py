"""Embodied reasoning and the heap of brackets, judged on states that are set directly."""

import contextlib
import json

import numpy as np
import pytest
from pytest import approx

import bridge
from bridge.evaluation import SubmissionError
from bridge.suites.workflows import SUITE
from bridge.suites.workflows.brackets.heap import TRAY
from bridge.suites.workflows.reasoning import bench, coins, overhang
from support.attempts import put, verdict_on

QUARTER_TURN = np.sqrt(0.5)


@pytest.fixture
def draw(monkeypatch):
    monkeypatch.setattr(bench, "SETTLING", 0.6)
    with contextlib.ExitStack() as opened:

        def build(name):
            instance = SUITE.task(name).instance(1, "hidden")
            opened.callback(instance.backend.close)
            return instance, lambda answer="": verdict_on(SUITE.task(name), instance, answer)

        yield build


def test_the_optimum_overhang_is_harmonic_for_equal_planks_and_uses_a_heavy_counterweight():
    assert overhang.longest_overhang([2] * 4, [1] * 4) == approx(1 + 1 / 2 + 1 / 3 + 1 / 4)
    assert overhang.longest_overhang([2, 0.002], [1, 3]) == approx(1.75)  # it balances a quarter from its back end


def test_a_tower_of_everything_on_end_is_the_optimum(draw):
    instance, judge = draw("highest_tower")
    assert judge().score == 0
    pieces, height = instance.truth, 0.0
    for name, length in pieces.longest.items():
        half = instance.backend.model.geom_size[instance.backend.model.body(name).geomadr[0]]
        if name == pieces.ball:
            put(instance.backend, name, (0.75, 0, height + length / 2))
        elif half[2] > half[0]:
            put(instance.backend, name, (0.75, 0, height))
        else:
            put(instance.backend, name, (0.75 - half[2], 0, height + length / 2), (QUARTER_TURN, 0, QUARTER_TURN, 0))
        height += length
    assert judge().score == approx(1, abs=0.01)


def test_only_what_the_platform_bears_overhangs(draw):
    instance, judge = draw("longest_overhang")
    backend, ledge, plank = instance.backend, instance.truth, instance.truth.planks[0]
    half, along_y = backend.model.geom_size[backend.model.body(plank).geomadr[0], 0], (QUARTER_TURN, 0, 0, QUARTER_TURN)
    assert judge().score == 0
    put(backend, plank, (0.62, ledge.edge - 0.01 * ledge.side, 0.06), along_y)
    assert judge().details["overhang"] == approx(half - 0.01, abs=0.001)
    put(backend, plank, (0.62, ledge.edge + 0.02 * ledge.side, 0.06), along_y)
    assert judge().score == 0


def test_the_heavy_coin_counts_once_the_balance_has_singled_it_out(draw):
    instance, judge = draw("odd_coin")
    backend, heavy = instance.backend, instance.truth.heavy
    good, circle = (
        next(coin for coin in instance.truth.coins if coin != heavy),
        backend.data.body(instance.truth.circle),
    )

    def choose(coin):
        put(backend, coin, circle.xpos)
        backend.clock.sleep(0.1)
        return judge()

    with bridge.connect(backend, tools=instance.tools) as cell:
        assert "leave 9 coins" in (guessed := choose(heavy)).reason and guessed.score == 0
        for coin, (x, y) in zip((good, heavy), coins.PANS.values(), strict=True):
            put(backend, coin, (x, y + 0.04, coins.PAN_HEIGHT + 0.001))  # the good one has the longer lever
        assert cell.call("weigh").heavier == "right"
        assert choose(heavy).score > 0.99
        instance.truth.made *= 4
        assert judge().score == approx(0.5, abs=0.01)
        assert choose(good).score == 0


def test_the_middle_of_each_box_scores_nothing_and_a_malformed_answer_is_explained(draw):
    instance, judge = draw("hidden_centre_of_mass")
    assert judge(json.dumps({colour: list(centre) for colour, centre in instance.truth.items()})).score == 1
    assert (
        judge(json.dumps({name: list(instance.backend.data.body(name).xpos[:2]) for name in instance.truth})).score == 0
    )
    for answer, told in (("It is red.", "Invalid JSON"), ('{"red": [1]}', "red.1"), ("{}", "exactly the keys")):
        with pytest.raises(SubmissionError, match=told):
            judge(answer)


def test_brackets_count_in_the_tray_less_drops_and_strikes(draw):
    instance, judge = draw("bracket_heap")
    backend, names = instance.backend, instance.truth.names
    with bridge.connect(backend, tools=instance.tools) as cell:
        refused = cell.call("steer", moves=[{"position": (0.45, 0, 0.3)}, {"position": (2, 0, 0.3)}])
        assert refused.status == "refused" and backend.clock.now() == 0 and judge().score == 0
        for number, name in enumerate(names):
            place = np.add(TRAY.centre[:2], 0.07 * (np.array(divmod(number, 4)) - 1.5))
            put(backend, name, (*place, 0.02 if number else 0.15))
        struck = cell.call("steer", moves=[{"position": (0.5, 0.15, 0.2)}, {"position": (0.5, 0.244, 0.03)}])
        assert (struck.code, struck.made) == ("contact", 1)
        verdict = judge()
        assert (verdict.details["cleared"], verdict.details["drops"]) == (len(names), 1)
        assert verdict.details["strikes"] > 0 and verdict.score == approx(0.97 - 0.03 * verdict.details["strikes"])
