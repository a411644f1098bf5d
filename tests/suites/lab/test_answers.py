"""Answers with several values, judged on a bench with its cameras; and the tables."""

import contextlib
import json
from pathlib import Path

import pytest

from bridge.agent.presentation import summarise
from bridge.evaluation import EpisodeResult
from bridge.suites.lab import FIELD_SUITE, SUITE
from bridge.suites.lab.__main__ import main
from bridge.suites.lab.answers import read_answer
from bridge.suites.lab.backend import draw_instance
from bridge.suites.lab.card import task_card
from bridge.suites.lab.logs import ReadLogResult
from bridge.suites.lab.tables import tables
from support.lab import Run, put, tap_key

FORMATS = Path(__file__).parents[2] / "formats"


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    with contextlib.closing(Run("battery_emf", tmp_path_factory.mktemp("run"))) as run:
        backend, pieces = run.backend, {piece.name: piece for piece in run.backend.experiment.bench.pieces}
        run.idle = run.judge_text("", finished=False)
        circuit = {"V1 voltmeter": "AD1", "mA ammeter": "AB1", "10 resistor": "BD1"}
        tap_key(backend, "battery")
        run.unconnected, run.readings = run.read("V1"), []
        for block, socket in circuit.items():
            put(backend, block, pieces[socket].floor)
            run.readings += run.read(*{"AD1": ["V1"], "AB1": [], "BD1": ["V1", "ammeter"]}[socket])
        tap_key(backend, "battery")
        for block in circuit:
            put(backend, block, pieces[block].home)
        yield run


def judged(run, readings=None, **answer):
    return run.judge_text(json.dumps({**answer, "readings": run.readings if readings is None else readings}))


def test_every_quantity_with_its_readings_succeeds(run):
    verdict = judged(run, values={**run.truth, "note": "more is ignored"})
    assert (verdict.success, verdict.score) == (True, 1), verdict.reason
    assert verdict.details["truth"] == run.truth
    assert verdict.details["derived"] == pytest.approx(run.truth, rel=0.004)


def test_doing_nothing_scores_nothing(run):
    assert (run.idle.score, run.idle.stage, run.idle.reason) == (0, "acting", "the run ended without an answer")


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        ({"value": 5}, "needs values for emf, resistance"),
        ({"values": {"resistance": 1}}, "gives no emf"),
        ({"values": {"emf": "5 V"}}, "emf must be a number"),
        ({"values": {"emf": True}}, "values.emf"),
        ({"values": [5, 1]}, "values"),
        ({"format": 2, "value": 5}, "format 2 needs values"),
        ({"format": 3, "values": {}}, "should be 1 or 2"),
    ],
)
def test_an_answer_in_the_wrong_form_is_told_why(run, answer, words):
    verdict = judged(run, **answer)
    assert (verdict.details["codes"], verdict.stage) == (["no_answer"], "knowing")
    assert words in verdict.reason


def test_the_truth_fails_without_readings_that_determine_it(run):
    def first_code(readings):
        return judged(run, readings, values=run.truth).details["codes"][0]

    assert first_code([]) == "no_readings"
    assert first_code([*run.readings, run.readings[0] | {"id": "obs-99"}]) == "invented_reading"
    assert first_code(run.readings + run.unconnected) == "wrong_conditions"
    assert "they leave resistance uncertain" in judged(run, run.readings[:2], values=run.truth).reason


def test_a_block_can_be_segmented_at_t1(run):
    block = next(piece for piece in run.backend.experiment.bench.pieces if piece.name == "W1 wire")
    seen, top = run.cell.observe(), block.bench.to_world(block.top)
    found = run.cell.segment(run.cell.mark_point(seen.id, "wrist", seen.images["wrist"].project(top)).id).object
    assert found.top[2] == pytest.approx(top[2], abs=0.003)
    assert found.top[:2] == pytest.approx(top[:2].tolist(), abs=0.02)  # its holder may be taken for part of it


def test_the_stored_answer_of_format_2_opens_whole():
    text = (FORMATS / "lab-answer-v2" / "answer.json").read_text()
    assert read_answer(text).model_dump(exclude_none=True) == json.loads(text)


def test_every_task_comes_with_field_sensors_too():
    assert [task.name for task in FIELD_SUITE.tasks] == [task.name for task in SUITE.tasks]
    with contextlib.closing(FIELD_SUITE.task("coupled_modes").instance(1, "hidden").backend) as backend:
        assert backend.describe()["options"]["sensors"] == "field"


def test_the_tables_weigh_each_experiment_alike():
    def episode(task, stage=None, **more):
        return EpisodeResult(task=task, seed=1, split="hidden", success=not stage, reason="", stage=stage, **more)

    episodes = [
        episode("hooke_k", score=1),
        episode("hooke_k", "acting"),
        episode("optical_relay", "restoring", score=0.7),
    ]
    episodes += [episode("spring"), episode("slit_width", "infrastructure", infrastructure=True)]
    rows = [line for line in tables({("a|b", "T1"): episodes}).splitlines() if "T1" in line]
    assert [row.removeprefix("| a\\|b | T1 | ") for row in rows] == [
        "2 | 3 | 25.0% | 60.0% |",
        "50.0% | 0.0% |",
        "not run | 50.0% | not run | 0.0% |",
        "1 (50%) | 0 | 0 | 1 (50%) | 0 |",
    ]


def test_a_sweep_of_another_suite_has_no_tables():
    with pytest.raises(SystemExit, match="no episode of the laboratory's thirty"):
        main([str(FORMATS / "v1" / "sweep")])


def test_a_model_is_shown_every_digit_of_a_logged_reading():
    log = ReadLogResult(times=[1 / 3], values=[0.69857])
    assert (summarise(log)["times"], summarise(log)["values"]) == ([0.3333], [0.69857])


def test_the_card_states_the_budget():
    task = SUITE.task("thermistor_beta")
    card = task_card(draw_instance(task.name, 1, "development"))
    assert f"{task.budget.calls} calls and {task.budget.seconds:g} s" in card
