"""The models, scores and refusals of families 4, 5, 6, 8 and 9. Whole episodes are in benchmarks/workflows.py."""

import contextlib
import json
from pathlib import Path
from types import SimpleNamespace

import mujoco
import numpy as np
import pytest

from bridge.evaluation import SubmissionError
from bridge.evaluation.results.statistics import share
from bridge.evaluation.results.summary import _macro
from bridge.suites.workflows import FAMILIES, SUITE, leader_arms, mobile_base, pose, tracking, vla
from bridge.suites.workflows.leader_arms import leader
from bridge.suites.workflows.mobile_base import frame, proving
from bridge.suites.workflows.mobile_base.reference import pyramid
from bridge.suites.workflows.pose import pushing
from bridge.suites.workflows.submissions import as_numbers
from bridge.suites.workflows.tracking import quadruped
from bridge.suites.workflows.tracking.motions import MOTIONS, motion_of
from bridge.suites.workflows.vla import tabletop


def attempt(truth=None, code=None, seconds=lambda: 0.0, **artifacts):
    """Its code runs in this process, and is said to have used `seconds` of processor time."""

    def call(*arguments):
        return code(*arguments)

    call.processor_seconds, call.close = seconds, lambda: None
    files = {f"{name}.json": json.dumps(content).encode() for name, content in artifacts.items()}
    return SimpleNamespace(truth=truth, artifacts=files, load=lambda *_, **limits: call)


def test_every_task_has_a_reference_and_every_family_a_place_in_the_index():
    assert all(task.reference for task in SUITE.tasks)
    assert {4, 5, 6, 8, 9} <= {family.number for family in FAMILIES}
    assert len({task.group.partition(" / ")[0] for task in SUITE.tasks}) == 4


def test_families_count_alike_within_a_workflow_and_workflows_alike_in_the_index():
    groups = {"a": "X / one", "b": "X / one", "c": "X / two", "d": "Y"}
    scores = {name: share(won, 1) for name, won in zip(groups, (1, 0, 0, 1), strict=True)}
    assert _macro(scores, groups).value == pytest.approx((0.25 + 1) / 2)


@pytest.mark.parametrize("answer", ["left", None, [1, 2], [1, 2, float("nan")], [[1, 2, 3]], {"x": 1}, [10**400] * 3])
def test_an_answer_that_is_not_the_numbers_asked_for_is_told_so(answer):
    with pytest.raises(SubmissionError, match="a move must be 3 finite numbers"):
        as_numbers(answer, 3, "a move")


@pytest.mark.parametrize("name", MOTIONS)
def test_a_motion_is_within_the_joints_ranges_and_scores_1_where_standing_scores_0(name):
    motion, model = motion_of(name), mujoco.MjModel.from_xml_string(quadruped.mjcf(quadruped.Conditions()))
    data, qpos = mujoco.MjData(model), motion["qpos"]
    assert (qpos[:, 7:] > model.jnt_range[1:, 0]).all() and (qpos[:, 7:] < model.jnt_range[1:, 1]).all()
    data.qpos = qpos[130]
    mujoco.mj_kinematics(model, data)
    feet = [data.geom(f"foot{leg}").xpos for leg in range(4)]
    assert np.allclose(feet, motion["feet"][130]) and np.allclose(feet, quadruped.landmarks(qpos)[130, 4:])
    assert quadruped.score(qpos, motion) == pytest.approx(1)
    assert quadruped.score(qpos[[0] * len(qpos)], motion) == pytest.approx(0)


def test_feedback_tracks_a_motion_and_replaying_its_angles_does_not():
    motion, reference = motion_of("get_up"), tracking.reference
    controllers = (
        reference.Controller(quadruped, motion, reference.GAINS),
        lambda seen: motion["qpos"][seen["frame"], 7:],
    )
    tracked, replayed = (
        quadruped.score(quadruped.run(each, motion, quadruped.Conditions()), motion) for each in controllers
    )
    assert tracked > 0.6 and replayed < 0.1


@pytest.mark.parametrize("task_set", vla.SETS)
def test_the_teacher_does_what_it_is_told_and_only_that_counts(task_set):
    random, look = np.random.default_rng(1), tabletop.Look()
    with contextlib.closing(tabletop.Table(task_set, tabletop.draw_vocabulary(random))) as table:
        goal = table.reset(np.random.default_rng(2), look)
        assert not table.is_met(goal)
        assert tabletop.succeeds(table, lambda seen: table.teach(goal), np.random.default_rng(2), look)
        table.began[goal.block % tabletop.BLOCKS + 1] += 0.03  # as if another block had been pushed
        assert not table.is_met(goal)


@pytest.mark.parametrize(
    ("checkpoint", "seconds", "problem"), [([0.1] * 190_000, 1, "may have 900,000"), ({}, 46, "over 45 s of processor")]
)
def test_a_recipe_past_its_limits_is_refused(monkeypatch, checkpoint, seconds, problem):
    monkeypatch.setattr(tabletop, "DEMONSTRATIONS", 1)
    with pytest.raises(SubmissionError, match=problem):
        vla.verify("plates", False, attempt((1, "hidden"), lambda *_: checkpoint, lambda: seconds))


@pytest.mark.parametrize(("rate", "kept"), [(50, 1), (6.5, 0.5), (2, 0)])
def test_a_slow_estimator_loses_its_score(monkeypatch, tmp_path, rate, kept):
    for name, count in (("STILLS", 2), ("PUSHES", 1), ("FRAMES", 1)):
        monkeypatch.setattr(pushing, name, count)
    monkeypatch.chdir(tmp_path)
    shapes, clock = pushing.draw_shapes(np.random.default_rng(1)), iter((0, 3 / rate))
    Path("shapes.json").write_text(json.dumps(shapes))
    played = attempt((shapes, 1, "development"), lambda _, frame: pose.reference.estimate(frame), lambda: next(clock))
    verdict = pose.verify(pose.VARIANTS["pose_depth"], played)
    assert verdict.score == pytest.approx(kept, abs=0.15 * kept) and ("Hz" in verdict.reason) == (kept < 1)


def test_a_frame_for_colour_alone_has_no_depth_and_the_wrong_shape_earns_nothing(monkeypatch):
    monkeypatch.setattr(pushing, "STILLS", 1)
    monkeypatch.setattr(pushing, "PUSHES", 1)
    monkeypatch.setattr(pushing, "FRAMES", 2)
    with contextlib.closing(pushing.Table(pushing.draw_shapes(np.random.default_rng(1)), False, False, 1)) as table:

        def knowing(seen, wrong):
            assert "depth" not in seen
            poses = table.studio.data.qpos.reshape(3, 3)
            shape = np.abs(poses[:, 0]).argmin()
            return [(shape + wrong) % 3, *poses[shape]]

        for wrong in (0, 1):
            credits = pushing.try_estimator(table, lambda seen: knowing(seen, wrong), np.random.default_rng(1))  # noqa: B023
            assert pushing.weigh(credits) == pytest.approx(1 - wrong)


def test_a_beam_bends_as_a_cantilever_does():
    span, force = np.array([0.3, 0.4, 0]), np.array([0, 0, 100, 0, 0, 0])
    moved = np.linalg.solve(frame._beam_stiffness(span, "20x2")[6:, 6:], force)
    rigidity = 69e9 * (0.02**4 - 0.016**4) / 12
    assert moved[2] == pytest.approx(100 * 0.5**3 / (3 * rigidity))
    assert moved[3:] == pytest.approx(np.array([0.8, -0.6, 0]) * 100 * 0.5**2 / (2 * rigidity))


def test_the_reference_base_carries_the_heaviest_arm_and_the_example_tips():
    drawn, arm = [proving.draw_conditions(np.random.default_rng(1), 0.5)], mobile_base.arms()["ur10e"]
    designs = map(frame.Design.model_validate, (pyramid(), mobile_base.EXAMPLE))
    (score, figures), (tipped, _) = (proving.try_arm(design, arm, drawn) for design in designs)
    assert score > 0.6 and figures["drive"] > 0.85 and tipped == 0


@pytest.mark.parametrize(
    ("design", "problem"),
    [
        (pyramid(ballast=-5), "ballast.ballast: Input should be greater than 0"),
        (pyramid(half_width=0.5), "may measure"),
        (pyramid(mount=(0.2, 0.15)), "overlap"),
        (pyramid(mount=(-0.3, 0.2)), "above the mount"),
        (pyramid(stiffness=1e9), "stiffness"),
        (pyramid() | {"mass": 1}, "mass: Extra inputs"),
        (pyramid() | {"mount": "top"}, "no node 'top'"),
        (pyramid() | {"beams": pyramid()["beams"][:4]}, "do not join"),
        (pyramid() | {"wheels": pyramid()["wheels"][::-1]}, "front left, front right"),
        ([], "should be an object"),
    ],
)
def test_a_base_that_cannot_be_built_is_told_why(design, problem):
    with pytest.raises(SubmissionError, match=problem):
        mobile_base.verify(attempt(design=design))


def spring(first, second, stiffness=100, at=(0.05, 0, 0)):
    return {"ends": [{"link": link, "at": at} for link in (first, second)], "stiffness": stiffness, "rest_length": 0.01}


def test_a_leaders_holding_torque_is_the_slope_of_its_energy():
    arm = leader_arms.arms()["panda"]
    built = leader.Leader(arm, leader.Hardware.model_validate({"springs": [spring(1, 4)]}), leader.Copy())
    joints = leader.draw_poses(arm, np.random.default_rng(1), 1)

    def energy(angles):
        data = built.pose(angles)
        return 9.81 * built.model.body_mass @ data.xipos[:, 2] + 100 * (data.ten_length[0] - 0.01) ** 2 / 2

    slopes = [(energy(joints[0] + step) - energy(joints[0] - step)) / 2e-6 for step in 1e-6 * np.eye(7)]
    assert built.holding_torques(joints)[0] == pytest.approx(slopes, abs=1e-5)


def test_a_leader_needs_both_its_springs_and_its_trim():
    arm, random = leader_arms.arms()["ur5e"], np.random.default_rng
    sprung = leader.Hardware.model_validate(leader_arms.reference.design_springs(leader, arm))

    def score(hardware, share):
        truly = leader.Leader(arm, hardware, leader.draw_copy(random(1))).holding_torques
        return leader.try_arm(arm, hardware, lambda probes, measured, poses: share * truly(poses), random(1), 1)[0]

    assert score(sprung, 1) > 0.6 and score(sprung, 0) == 0 and score(leader.Hardware(), 1) == 0


@pytest.mark.parametrize(
    ("hardware", "problem"),
    [
        ({"counterweights": [{"link": 2, "at": (0, 0, 0), "mass": -1}]}, "greater than 0"),
        ({"counterweights": [{"link": 2, "at": (0, 0, 0), "mass": 0.4}] * 2}, "weigh 0.800 kg"),
        ({"springs": [spring(1, 2, at=(0.5, 0, 0))]}, "reaches at most"),
        ({"springs": [spring(1, 2, 1e6)]}, "less than or equal to 400"),
        ({"springs": [spring(2, 2)]}, "two different links"),
        ({"springs": [spring(1, 7)]}, "ur5e leader cannot be built: it has no link 7"),
    ],
)
def test_a_leader_that_cannot_be_built_is_told_why(hardware, problem):
    with pytest.raises(SubmissionError, match=problem):
        leader_arms.verify(attempt(design={"panda": {}, "ur5e": hardware, "xarm7": {}}))
