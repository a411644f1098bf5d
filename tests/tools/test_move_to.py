import numpy as np
import pytest

from bridge.config import Box
from bridge.motion.closed_form import ClosedForm
from bridge.motion.kinematics import Kinematics
from bridge.sim_backend import truth
from support.scenes import GREY, block, cell_with, mark_top

WALL = {"half": (0.15, 0.008, 0.14), "free": False, "rgba": GREY}


class Watch:
    """An `on_step` that notes where the arm goes and what it touches."""

    def __init__(self):
        self.joints, self.touched = [], set()

    def __call__(self, model, data):
        self.joints.append(data.qpos[model.joint("ur5e/shoulder_pan_joint").qposadr[0] :][:6].copy())
        self.touched |= truth.touching(model, data, truth.ROBOT)

    def positions(self):
        return Kinematics().pose(self.joints)[:, :3, 3]


@pytest.mark.parametrize("sensors", ["ideal", "realistic"])
def test_it_goes_round_a_wall_that_only_the_cameras_know(sensors):
    watch = Watch()
    with cell_with(block("wall", 0.52, 0, **WALL), sensors=sensors, on_step=watch) as (cell, _):
        cell.move_to(position=(0.5, -0.18, 0.08))
        assert cell.call("move_to", position=(0.5, 0.18, 0.08), path="straight").code == "collision"
        assert cell.move_to(position=(0.5, 0.18, 0.08)).position_error < 5e-4
    assert not watch.touched
    form = ClosedForm.fit(Kinematics().nominal)
    assert len({form.branch(joints) for joints in watch.joints}) == 1


def test_what_it_holds_clears_the_wall_too():
    touched = set()
    things = block("wall", 0.52, 0, **WALL), block("post", 0.5, -0.2, (0.015, 0.015, 0.08), mass=0.1)
    with cell_with(*things, on_step=lambda m, d: touched.update(truth.touching(m, d, "wall"))) as (cell, sim):
        cell.grasp(mark_top(cell, sim, "post", "right").id)
        cell.move_to(position=(0.5, 0.2, 0.2))
    assert not touched


def test_fixtures_and_keep_out_zones_count_though_unseen():
    zone = Box(name="hatch", centre=(0.5, 0.25, 0.2), size=(0.2, 0.1, 0.4))
    glass = Box(name="glass", centre=(0.5, -0.25, 0.2), size=(0.2, 0.1, 0.4))
    with cell_with(config={"keep_out": [zone], "fixtures": [glass]}) as (cell, _):
        for box, code in ((zone, "out_of_bounds"), (glass, "collision")):
            result = cell.call("move_to", position=box.centre)
            assert (result.status, result.code) == ("refused", code)
            assert box.name in result.message
        assert cell.call("move_to", position=zone.centre, until_contact=5).status == "refused"


def test_a_straight_move_stays_on_its_line():
    watch, end = Watch(), np.array([0.35, -0.3, 0.1])
    with cell_with(on_step=watch) as (cell, _):
        cell.move_to(position=end, approach=(0.3, 0, -1), path="straight")
    way = watch.positions() - end
    assert np.linalg.norm(np.cross(way, way[0] / np.linalg.norm(way[0])), axis=1).max() < 5e-4


def test_a_straight_move_past_the_base_is_refused_before_the_singularity():
    with cell_with() as (cell, sim):
        result = cell.call("move_to", position=(-0.4, 0.01, 0.42), path="straight")
        assert (result.status, result.code, sim.clock.now()) == ("refused", "unreachable", 0)
        assert "singularity" in result.message


def test_the_wrist_takes_the_shorter_turn_to_a_jaw_line():
    watch = Watch()
    with cell_with(on_step=watch) as (cell, _):
        now = np.array(cell.observe(cameras=[]).robot.jaw)
        cell.move_to(delta=(0, 0, 0), jaw=-now + (0.2, 0, 0))
    assert np.ptp(watch.joints, axis=0)[5] == pytest.approx(np.arctan(0.2), abs=0.01)


def test_a_thing_that_no_camera_sees_stops_the_arm():
    with cell_with(block("glass", 0.45, 0, (0.1, 0.1, 0.1), free=False, group=3)) as (cell, _):
        result = cell.call("move_to", position=(0.45, 0, 0.1), speed=0.2)
        assert (result.status, result.code, result.contact) == ("failed", "contact", True)
        assert result.observation.robot.position[2] > 0.195
        assert cell.move_to(delta=(0, 0, 0.1)).status == "ok"


def test_until_contact_is_gentle_and_can_push():
    forces = []
    with cell_with(block("box", 0.5, 0, mass=0.1), sensors="realistic") as (cell, sim):
        sim.physics.on_step = lambda model, data: forces.append(np.linalg.norm(sim.physics.force()))
        cell.gripper(0)
        cell.move_to(position=(0.5, 0, 0.07))
        assert cell.move_to(delta=(0, 0, -0.3), until_contact=5).contact
        assert max(forces) < 25
        cell.move_to(position=(0.45, 0, 0.03))
        assert not cell.move_to(delta=(0.06, 0, 0), until_contact=15).contact
        assert sim.data.body("box").xpos[0] == pytest.approx(0.541, abs=0.003)
