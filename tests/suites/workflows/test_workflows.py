"""Each reference solves its task on a hidden seed, and what should not pass does not."""

from pathlib import Path

import numpy as np
import pytest

from bridge.evaluation import SubmissionError, run_episode
from bridge.evaluation.isolation.roles import claim
from bridge.suites.workflows import FIRST_TASKS, SUITE, bin_clearing, imitation, pose_estimation, rig

FLAT = '<mujoco><worldbody><geom type="box" size="0.002 0.011 0.019" {}/></worldbody></mujoco>'


@pytest.fixture(autouse=True)
def fewer_trials(monkeypatch):
    monkeypatch.setattr(bin_clearing, "PARTS", (2, 2))
    monkeypatch.setattr(imitation, "DEMONSTRATIONS", 5)
    for task, trials in ((pose_estimation, 2), (imitation, 1)):
        monkeypatch.setattr(task, "TRIALS", trials)
        monkeypatch.setattr(task, "NEEDED", trials)


def submit(name, text):
    def solver(cell, instruction):
        Path(name).write_text(text)
        np.savez("weights.npz")

    return solver


@pytest.mark.parametrize("task", FIRST_TASKS, ids=lambda task: task.name)
def test_the_reference_succeeds_and_a_claim_scores_nothing(task):
    result = run_episode(task, 1)
    assert result.success and result.score > 0.9, result.reason
    claimed = run_episode(task, 1, solver=claim)
    assert (claimed.success, claimed.score, claimed.infrastructure) == (False, 0, False)


@pytest.mark.parametrize("answer", ["np.eye(4)", "np.full((4, 4), np.nan)", "'here'"])
def test_an_estimator_that_does_not_look_scores_nothing(answer):
    code = f"import numpy as np\ndef estimate(images, part): return {answer}"
    result = run_episode(SUITE.task("pose_estimation"), 1, solver=submit("estimator.py", code))
    assert (result.score, result.stage) == (0, "perception")


@pytest.mark.parametrize(
    ("action", "reason"), [("{'done': True}", "not held up"), ("{'delta': [0, 0, -0.6]}", "under the table")]
)
def test_a_policy_that_does_not_pick_scores_nothing(action, reason):
    result = run_episode(SUITE.task("imitation"), 1, solver=submit("policy.py", f"def act(*_): return {action}"))
    assert (result.score, result.stage) == (0, "policy") and reason in result.reason


def test_flat_fingertips_hold_no_hidden_load():
    result = run_episode(SUITE.task("fingertips"), 1, solver=submit("fingertip.xml", FLAT.format("")))
    assert (result.score, result.stage) == (0, "design")


@pytest.mark.parametrize(("share", "holds"), [(0.8, True), (1.2, False)])
def test_on_the_rig_flat_pads_hold_what_coulombs_law_says(share, holds):
    case = rig.Case(0.02, 0.3, 40, 0, np.array([0, share * 2 * 0.3 * 40, 0, 0, 0, 0]))
    assert (rig.try_case(rig.read_fingertip(FLAT.format("")), case) is None) == holds


@pytest.mark.parametrize(
    ("design", "problem"),
    [
        ("<mujoco>", "not XML"),
        ("<mujoco/>", "1 to 24 geoms"),
        ('<mujoco><include file="other.xml"/></mujoco>', "only geoms"),
        (FLAT.format('friction="5"'), "may not have friction"),
        (FLAT.format('pos="0 0 0.02"'), "outside the envelope"),
        (FLAT.format('pos="0.01 0 0"'), "not joined"),
        (FLAT.format('pos="left"'), "not valid MJCF"),
        (FLAT.format("").replace("0.002", "0.001"), "3 mm thick"),
    ],
)
def test_a_design_that_cannot_be_made_is_refused(design, problem):
    with pytest.raises(SubmissionError, match=problem):
        rig.read_fingertip(design)
