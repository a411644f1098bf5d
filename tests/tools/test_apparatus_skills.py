"""press, turn, slide, insert and dose, on apparatus that is not the laboratory's and with realistic sensors."""

import threading

import numpy as np
import pytest
from pytest import approx

import bridge
from bridge.sim_backend import Scene, SimBackend

BEARING = 'solreflimit="0.01 1" solimpfriction="0.999 0.999 0.001"'
RAIL = np.array([np.cos(0.5), np.sin(0.5), 0])
PANEL = f"""
<mujoco><worldbody>
  <body name="key" pos="0.42 0.2 0.02" gravcomp="1">
    <joint name="key" type="slide" axis="0 0 -1" range="0 0.004" stiffness="400" damping="15" {BEARING}/>
    <geom type="cylinder" size="0.012 0.008" mass="0.2" rgba="1 0 0 1"/>
  </body>
  <body name="knob" pos="0.45 0.06 0.02">
    <joint name="knob" axis="0 0 -1" range="0 300" frictionloss="0.03" armature="3e-4" {BEARING}/>
    <geom type="cylinder" size="0.017 0.017" mass="0.05" rgba="0 1 0 1"/>
  </body>
  <body name="handle" pos="0.42 -0.1 0.022">
    <joint name="handle" type="slide" axis="{RAIL[0]} {RAIL[1]} 0" range="0 0.08" frictionloss="3" {BEARING}/>
    <geom type="cylinder" size="0.01 0.02" mass="0.5" rgba="0 0 1 1"/>
  </body>
  <body name="bell" pos="0.77 0.2 0.3" gravcomp="1">
    <joint name="bell" type="slide" axis="1 0 0" range="0 0.004" stiffness="400" damping="15" {BEARING}/>
    <geom type="box" size="0.01 0.015 0.015" mass="0.2" rgba="1 1 0 1"/>
  </body>
  <body name="peg" pos="0.56 -0.2 0.025"><freejoint/>
    <geom type="cylinder" size="0.01 0.025" mass="0.08" rgba="1 0 1 1"/>
  </body>
  <body pos="0.6 0.1 0.004">
    <geom type="box" size="0.005 0.021 0.01" pos="0.016 0 0"/>
    <geom type="box" size="0.005 0.021 0.01" pos="-0.016 0 0"/>
    <geom type="box" size="0.021 0.005 0.01" pos="0 0.016 0"/>
    <geom type="box" size="0.021 0.005 0.01" pos="0 -0.016 0"/>
  </body>
  <geom type="box" size="0.06 0.06 0.015" pos="0.4 -0.3 0.015"/>
</worldbody></mujoco>
"""
KNOB, SOCKET = (0.45, 0.06, 0.037), np.array([0.6, 0.1, 0.014])


class Panel:
    def __init__(self):
        self.most, self.on_step = {}, None
        self.sim = SimBackend(Scene("panel", PANEL), 1, "realistic", self._watch)
        self.cell = bridge.connect(self.sim)

    def _watch(self, model, data):
        for name in ("key", "bell", "knob"):
            self.most[name] = max(self.most.get(name, 0), data.joint(name).qpos[0])
        if self.on_step:
            self.on_step()

    def at(self, joint):
        return self.sim.data.joint(joint).qpos[0]

    def mark(self, position, camera="left"):
        seen = self.cell.observe()
        return self.cell.mark_point(seen.id, camera, seen.images[camera].project(position)).id


@pytest.fixture
def panel():
    panel = Panel()
    with panel.cell:
        yield panel


def test_press_pushes_a_key_home_and_lets_it_up(panel):
    pressed = panel.cell.press(panel.mark((0.42, 0.2, 0.028), "wrist"))
    assert panel.most["key"] > 0.0039 and panel.at("key") < 0.0005
    assert 8 <= pressed.force < 14
    assert pressed.travel == approx(0.004, abs=0.0025)
    panel.cell.press(position=(0.76, 0.2, 0.3), approach=(1, 0, 0))
    assert panel.most["bell"] > 0.0039
    in_the_air = panel.cell.call("press", position=(0.5, 0, 0.2))
    assert (in_the_air.status, in_the_air.code) == ("failed", "no_contact")


def test_press_begins_further_back_if_the_key_is_seen_higher_than_it_was_said_to_be(panel):
    pressed = panel.cell.press(position=(0.42, 0.2, 0.02))
    assert pressed.travel == approx(-0.004, abs=0.0025)


def test_turn_finds_the_axis_and_grips_again_and_feels_the_stop(panel):
    turned = panel.cell.turn(panel.mark(np.add(KNOB, (0.007, 0.004, 0)), "wrist"), angle=4.0)
    assert (turned.angle, turned.at_stop) == (approx(4.0, abs=0.004), False)
    assert panel.at("knob") == approx(4.0, abs=0.12)
    blocked = panel.cell.call("turn", position=KNOB, angle=3.0)
    assert (blocked.status, blocked.code, blocked.at_stop) == ("failed", "blocked", True)
    assert panel.most["knob"] == approx(np.radians(300), abs=0.05)
    assert panel.cell.call("turn", position=KNOB, angle=-0.5, until_stop=True).code == "no_contact"


def test_slide_follows_a_guide_that_runs_three_degrees_off(panel):
    way = np.array([np.cos(0.55), np.sin(0.55), 0])
    moved = panel.cell.slide(position=(0.42, -0.1, 0.042), delta=0.05 * way)
    assert moved.distance == approx(0.05, abs=2e-4)
    assert panel.at("handle") == approx(0.05, abs=0.001)
    handle = (0.42, -0.1, 0.042) + 0.05 * RAIL
    blocked = panel.cell.call("slide", position=handle.tolist(), delta=(0.06 * RAIL).tolist())
    assert (blocked.code, blocked.at_stop, blocked.distance) == ("blocked", True, approx(0.03, abs=0.002))


def test_dose_opens_a_tap_for_the_time_and_shuts_it(panel):
    open_ticks = []
    panel.on_step = lambda: open_ticks.append(panel.at("knob") > 0.55)
    dosed = panel.cell.dose(position=KNOB, angle=0.6, seconds=1.0)
    assert dosed.shut and panel.at("knob") < 0.01
    assert 1.0 < sum(open_ticks) * 0.002 < 1.7
    wrong_way = panel.cell.call("dose", position=KNOB, angle=-0.6, seconds=1.0)
    assert (wrong_way.code, wrong_way.shut) == ("blocked", True)
    assert panel.at("knob") < 0.01


def test_a_dose_that_is_stopped_says_that_the_tap_is_open(panel):
    cancel = threading.Event()
    panel.on_step = lambda: panel.at("knob") > 0.5 and cancel.set()
    stopped = panel.cell.transport.call("dose", {"position": KNOB, "angle": 0.6, "seconds": 5}, cancel=cancel)
    assert (stopped.status, stopped.code, stopped.shut) == ("failed", "stopped", False)
    assert "may still be open" in stopped.message


def test_insert_feels_its_way_into_a_socket_that_was_missed(panel):
    assert panel.cell.call("insert", position=SOCKET.tolist(), depth=0.014).code == "not_holding"
    panel.cell.grasp(panel.mark((0.56, -0.2, 0.05), "wrist"), approach=(0, 0, -1))
    assert panel.cell.call("press", position=KNOB).code == "already_holding"
    assert panel.cell.call("insert", position=(0.55, -0.3, 0)).code == "no_object"
    assert (
        "beyond the fingertips" in panel.cell.call("insert", position=np.add(SOCKET, (0, 0, 0.03)), depth=0.044).message
    )
    inserted = panel.cell.insert(position=SOCKET + np.array([0.0025, 0, 0]), depth=0.014)
    assert inserted.attempts > 1
    assert inserted.depth == approx(0.014, abs=0.004)
    assert panel.sim.data.body("peg").xpos == approx((0.6, 0.1, 0.025), abs=0.0015)


def test_what_cannot_be_done_is_refused_before_anything_moves(panel):
    for tool, arguments, code in [
        ("press", {}, "bad_request"),
        ("press", {"position": (2, 0, 0.1)}, "unreachable"),
        ("press", {"position": (0.5, 0, -0.05)}, "collision"),
        ("press", {"point": "mark-9"}, "unknown_evidence"),
        ("turn", {"position": (0.5, -0.02, 0.15), "angle": 1}, "no_object"),
        ("turn", {"position": (0.4, -0.3, 0.03), "angle": 1}, "too_wide"),
        ("turn", {"position": KNOB, "angle": 41}, "bad_request"),
        ("slide", {"position": KNOB, "delta": (0, 0, 0)}, "bad_request"),
        ("dose", {"position": KNOB, "angle": 0, "seconds": 1}, "bad_request"),
    ]:
        result = panel.cell.call(tool, **arguments)
        assert (result.status, result.code) == ("refused", code), result.message
    assert panel.sim.clock.now() == 0
