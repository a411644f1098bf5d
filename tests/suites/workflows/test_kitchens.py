"""Agentic control and harness engineering. Whole episodes are in the benchmarks; here states are set directly."""

import contextlib
import re
import runpy
from types import SimpleNamespace

import numpy as np
import pytest

import bridge
from bridge.evaluation import SubmissionError
from bridge.suites.workflows import SUITE, control
from bridge.suites.workflows.control import apprentice, steps
from bridge.suites.workflows.harness import _build_held_out, _verify_held_out, recipes
from bridge.suites.workflows.harness.reference import write_harness
from support.attempts import put, set_joint, verdict_on


def sentences(recipe):
    return [step.sentence for step in steps.lay_out(recipe, np.random.default_rng(1), "hidden")[1]]


def test_a_knob_counts_only_if_it_is_the_pots_and_in_time_and_true_poses_tell_which():
    task = SUITE.task("turn_on_stove_poses")
    instance = task.instance(1, "hidden")
    with bridge.connect(backend := instance.backend, tools=instance.tools) as cell:
        things = cell.call("true_poses").things
        pot = things[re.search(r"\w+ pot", instance.instruction)[0]].centre
        distances = {number: np.linalg.norm(np.subtract(things[f"burner {number}"].centre, pot)) for number in "1234"}
        right, wrong, *_ = (f"knob {number}" for number in sorted(distances, key=distances.get))
        assert verdict_on(task, instance).score == 0
        set_joint(backend, right, 1.0)
        assert cell.call("true_poses").things[right].joint.position == 1.0
        assert [verdict_on(task, instance, calls=calls).score for calls in (0, 20)] == [1, 0.875]
        set_joint(backend, wrong, 1.0)
        assert verdict_on(task, instance).score == 0
        set_joint(backend, wrong, 0.0)
        backend.physics.ticks += 15_001
        assert "30 s are allowed" in (late := verdict_on(task, instance)).reason and late.score == 0


def test_each_chore_has_three_levels_and_only_the_raw_one_closes_the_skills():
    assert [task.tier for task in control.FAMILY.tasks] == ["T0"] * 5 + ["T2"] * 10


@pytest.mark.parametrize("activity", recipes.ACTIVITIES, ids=lambda activity: activity.name)
def test_a_held_out_task_is_new_and_has_only_steps_that_were_practised(activity):
    def kinds(recipe):
        return [apprentice.match(sentence, control.reference.NOTES)[0] for sentence in sentences(recipe)]

    practised, held_out = [kinds(recipe) for recipe in activity.practice], kinds(activity.held_out)
    assert held_out not in practised and set(held_out) <= set().union(*practised)


def test_an_opening_counts_once_it_has_held_and_the_shutting_only_after_all_else():
    instance = _build_held_out(recipes.ACTIVITIES[2], {"NOTES.md": b"1. Hurry.\0"}, 1, "development")
    assert len(apprentice.STEP.findall(instance.instruction)) == 4 and "\0" not in instance.instruction
    drawer = re.search(r"Open the (\w+ drawer)", instance.instruction)[1]

    def stages():
        return verdict_on(SimpleNamespace(verify=_verify_held_out), instance).details["stages_met"]

    with contextlib.closing(backend := instance.backend):
        assert stages() == 0
        set_joint(backend, drawer, 0.12)
        backend.clock.sleep(0.2)
        set_joint(backend, drawer, 0.0)
        assert stages() == 0.25
        things = re.findall(r"Put the (\w+ \w+)", instance.instruction)
        for thing, side, share in zip(things, (0.03, -0.03), (0.5, 1), strict=True):
            put(backend, thing, np.add(backend.data.body(drawer).xpos, (side, 0, 0.0045)))
            backend.clock.sleep(0.2)
            assert stages() == share


def test_practice_goes_on_in_a_new_kitchen():
    instance = SUITE.task("harness_easy_sorting").instance(1, "development")
    with bridge.connect(instance.backend, tools=instance.tools, tier="T0") as cell:
        cell.gripper(0.07)
        assert "fill_pot" in cell.call("practise", task="fill_pots").message
        begun = cell.call("practise", task="fill_pot")
        assert re.fullmatch(r"1\. Put the \w+ \w+ in the \w+ pot\.", begun.message)
        assert begun.observation.time > 0 and begun.observation.robot.gripper_width > 0.08
        assert cell.call("check_practice").stages_met == 0


def test_the_apprentice_does_only_what_the_notes_say_and_goes_on_after_a_failure():
    done, task = [], "1. Boil the egg.\n2. Fry the red egg (gently).\n3. Fry the blue egg (gently)."

    def do(function, words):
        done.append((function, words))
        raise ValueError("no pan")

    said = apprentice.work_through(task, "# Eggs\r\n* Fry the {colour} {_food} (gently). => fry\r\n", do)
    assert done == [("fry", {"colour": "red"}), ("fry", {"colour": "blue"})]
    assert "no line of NOTES.md matches 'Boil the egg.'" in said and "fry raised ValueError: no pan" in said


def test_the_reference_harness_stands_alone(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_harness(None, "")
    named = {function for _, function in apprentice.NOTE.findall((tmp_path / "NOTES.md").read_text())}
    assert len(named) == 7 and named <= runpy.run_path("harness.py").keys()


@pytest.mark.parametrize(
    ("code", "told"),
    [
        (b"def put(:", "not valid Python.*line 1"),
        (b"from bridge import sim_backend", "imports bridge.sim_backend"),
        (b"import bridge.suites.workflows", "imports bridge.suites"),
    ],
)
def test_a_malformed_harness_is_told_what_is_wrong(code, told):
    nothing, files = SimpleNamespace(backend=None, truth=None), {"harness.py": code, "NOTES.md": b""}
    with pytest.raises(SubmissionError, match=told):
        verdict_on(SUITE.task("harness_easy_sorting"), nothing, artifacts=files)
