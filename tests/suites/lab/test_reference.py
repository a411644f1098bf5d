"""A few whole runs. benchmarks/laboratory.py plays all the experiments."""

import ast
from pathlib import Path

import numpy as np
import pytest

import bridge
from bridge.evaluation import run_episode
from bridge.replay import replay
from bridge.suites.lab import SUITE, LabBackend, reference
from bridge.suites.lab.reference.experimenter import Experimenter
from support.lab import put, shown
from support.scenes import mark


@pytest.mark.parametrize("name", ["pendulum", "battery", "grating", "coupled_modes"])
def test_the_reference_solver_succeeds(name):
    result = run_episode(SUITE.task(name), 2)
    assert (result.success, result.score) == (True, 1), result.reason


def test_a_logged_run_replays_from_its_record_alone(tmp_path):
    backend = LabBackend("pendulum", 2)
    with bridge.connect(backend, record=tmp_path / "run", tools=backend.tools) as cell:
        logger_key = backend.experiment.bench.to_world((-0.1, -0.08, 0.022))
        cell.press(position=logger_key)
        assert cell.call("read_log").running
    again = replay(tmp_path / "run")
    assert again.exact, again.message


def test_the_solvers_import_nothing_of_the_simulation():
    allowed = ("bridge", "bridge.contract", "bridge.geometry", "bridge.evaluation.task")
    for path in Path(reference.__file__).parent.glob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom):
                assert node.level <= 1, path
                assert node.level or not node.module.startswith("bridge") or node.module in allowed, path
            elif isinstance(node, ast.Import):
                assert not any(alias.name.startswith(("bridge", "mujoco")) for alias in node.names), path


def test_every_digit_can_be_read_from_the_image():
    backend = LabBackend("thermistor", 1)
    with bridge.connect(backend) as cell:
        lab = Experimenter(cell)
        for celsius in (123.45, 67.89, -10.07):
            backend.experiment.room = backend.experiment.block = celsius
            lab.act("wait", seconds=0.02)
            assert lab.displays("cyan") == [shown(backend, "thermometer")]


def test_the_dial_can_be_read_from_the_image():
    backend = LabBackend("spring", 1)
    with bridge.connect(backend) as cell:
        lab = Experimenter(cell)
        put(backend, "400 g weight", backend.data.body("pan").xpos, settle=1.0)
        assert lab.dial("violet", 80) == pytest.approx(shown(backend, "gauge"), abs=0.1)


def test_a_key_can_be_pressed_at_t0():
    backend = LabBackend("thermistor", 1)
    with bridge.connect(backend, tier="T0") as cell:
        key = Experimenter(cell).find("orange")
        cell.gripper(0)
        cell.move_joints(cell.solve_ik(key + np.array([0, 0, 0.04])).joints)
        cell.move_joints(cell.solve_ik(key + np.array([0, 0, 0.005])).joints, until_contact=8)
        assert backend.experiment.heater.on
        assert cell.call("press", position=key.tolist()).code == "forbidden"


def test_a_plug_taken_from_its_holder_by_the_basic_tools_is_no_obstacle_to_itself():
    instance = SUITE.task("spectro_basic").instance(seed=1, split="development")
    cuvette = instance.backend.data.body("K1 cuvette").xpos[:2].copy()
    with bridge.connect(instance.backend) as cell:
        cell.gripper(0.045)
        cell.move_to(position=(*cuvette, 0.12))
        cell.move_to(position=(*cuvette, 0.042), path="straight")
        cell.gripper(0, force=30)
        cell.move_to(delta=(0, 0, 0.08), path="straight")
        assert cell.call("move_to", delta=(0, 0, -0.06), path="straight").code == "ok"


def test_a_neighbour_that_rises_with_a_sprung_pan_is_no_part_of_what_is_lifted():
    backend = LabBackend("hooke_k", 2)
    pan = backend.experiment.bench.to_world(next(p for p in backend.experiment.bench.pieces if p.name == "pan").top)
    for weight, aside in (("300 g weight", 0.036), ("400 g weight", -0.036)):
        put(backend, weight, pan + np.array([0, aside, 0.001]), settle=1.0)
    with bridge.connect(backend) as cell:
        top = backend.data.body("400 g weight").xpos + np.array([0, 0, 0.04])
        assert max(cell.grasp(mark(cell, top, "wrist").id).in_hand.size) < 0.065
