import numpy as np
import pytest

import bridge
from bridge.sim_backend import SimBackend

SCENE = """<mujoco>
  <default><geom rgba="0 1 0 1"/></default>
  <asset><mesh name="wedge" file="meshes/wedge.obj"/><material name="black"/></asset>
  <worldbody>
    <body name="base" pos="0.5 0 0.02" euler="0 0 90">
      <freejoint/><geom name="cube" type="box" size=".02 .03 .02"/>
    </body>
    <geom type="mesh" mesh="wedge" pos="0.5 0.2 0"/>
  </worldbody>
</mujoco>"""


@pytest.mark.parametrize(("shake", "stalls"), [(0.0002, True), (0.004, False)])
def test_fingers_that_only_chatter_on_an_object_have_stalled(shake, stalls):
    backend = SimBackend("sponge")
    fingers, qpos = backend.physics.fingers, backend.data.qpos
    fingers.command(0.0, 235.0, 0.15)
    for tick in range(500):
        for address, _ in fingers._drivers:
            qpos[address] = 0.3 + shake * (tick % 2)
        fingers.step()
    assert (fingers.state().contact, fingers.state().moving) == (stalls, not stalls)


def test_a_users_scene_keeps_its_names_angles_and_meshes(tmp_path):
    (tmp_path / "meshes").mkdir()
    (tmp_path / "meshes/wedge.obj").write_text(
        "v 0 0 0\nv .05 0 0\nv 0 .05 0\nv 0 0 .05\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"
    )
    (tmp_path / "scene.xml").write_text(SCENE, encoding="utf-8-sig")
    backend = SimBackend(tmp_path / "scene.xml")
    backend.close()
    assert backend.data.body("base").xmat[1] == pytest.approx(-1, abs=1e-4)
    assert backend.model.geom("cube").rgba[1] == 1
    assert backend.model.geom("table").rgba[1] < 1


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "cannot be read"),
        ("", "not valid MJCF"),
        ("<mujoco><worldbody></mujoco>", "not valid MJCF"),
        ('<mujoco><worldbody><geom type="blob"/></worldbody></mujoco>', "blob"),
        (SCENE, "wedge.obj"),
        ('<mujoco><worldbody><camera name="left"/></worldbody></mujoco>', "left"),
    ],
)
def test_a_bad_scene_gives_one_line_and_no_record(tmp_path, content, cause):
    if content is not None:
        (tmp_path / "scene.xml").write_text(content)
    with pytest.raises(bridge.ArmbridgeError, match=cause) as raised:
        bridge.connect("sim", scene=str(tmp_path / "scene.xml"), record=tmp_path / "run")
    assert "\n" not in str(raised.value)
    assert "scene.xml" in str(raised.value)
    assert not (tmp_path / "run").exists()


def frame(**options):
    with bridge.connect("sim", scene="empty", **options) as cell:
        return cell.observe()


def test_realistic_sensors_are_seeded_and_worse_with_range():
    ideal = frame().images["left"].depth
    first, again, other = (frame(sensors="realistic", seed=seed) for seed in (1, 1, 2))
    noisy = first.images["left"].depth
    assert np.array_equal(noisy, again.images["left"].depth)
    assert not np.array_equal(noisy, other.images["left"].depth)
    assert 0.5 < np.linalg.norm(first.robot.wrench[:3]) < 10
    for distance in (0.8, 1.3):
        band = (np.abs(ideal - distance) < 0.03) & (noisy > 0)
        assert np.std((noisy - ideal)[band]) == pytest.approx(0.0025 * distance**2, rel=0.15)
    edges = np.abs(np.diff(ideal, axis=1, append=ideal[:, -1:])) > 0.1
    assert np.mean(noisy[edges] == 0) > 0.4


def test_a_bumped_camera_keeps_its_calibrated_pose_and_a_hook_sees_each_step():
    steps = []
    backend = SimBackend("empty", on_step=lambda model, data: steps.append(data.time))
    with bridge.connect(backend) as cell:
        before = cell.observe().images["left"]
        backend.model.camera("left").pos[2] += 0.02
        after = cell.wait(0.1).observation.images["left"]
    assert np.array_equal(before.pose, after.pose)
    assert after.depth[400, 320] > before.depth[400, 320] + 0.015
    assert steps == pytest.approx(np.arange(1, 51) * 0.002)


def test_the_viewer_without_a_display_names_the_cause(monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)
    monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)
    with pytest.raises(bridge.ArmbridgeError, match="display"):
        SimBackend(viewer=True)


@pytest.mark.filterwarnings("ignore::glfw.GLFWError")
def test_the_viewer_on_a_dead_display_names_the_cause(monkeypatch, tmp_path):
    monkeypatch.setenv("DISPLAY", "not a display")
    monkeypatch.setenv("WAYLAND_DISPLAY", str(tmp_path / "none"))
    with pytest.raises(bridge.ArmbridgeError, match="cannot open a window"):
        SimBackend("empty", viewer=True)


def test_a_scene_cannot_switch_off_the_wrists_sensor(tmp_path):
    (tmp_path / "scene.xml").write_text('<mujoco><option><flag sensor="disable"/></option></mujoco>')
    backend = SimBackend(tmp_path / "scene.xml")
    backend.data.body("2f85/base").xfrc_applied[0] = 10
    backend.clock.sleep(0.1)
    backend.close()
    assert backend.arm.state().wrench[0] == pytest.approx(10, abs=0.1)
