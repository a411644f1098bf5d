"""Scene files as users bring them: each works, or is refused with its true cause."""

from functools import cache

import numpy as np
import pytest

from bridge import ArmbridgeError
from bridge.sim_backend import SimBackend
from bridge.sim_backend.model import MOUNTINGS, build_model
from bridge.sim_backend.robots import load_robot
from bridge.sim_backend.scenes.scene import Scene

BOX = '<geom type="box" size=".02 .02 .02" mass="0.1"/>'
CUBE = f'<body name="cube" pos="0.5 0.1 0.02"><freejoint/>{BOX}</body>'
URDF = """<robot name="r"><link name="world"/>
  <link name="cube"><inertial><mass value="0.1"/><inertia ixx="3e-5" iyy="3e-5" izz="3e-5" ixy="0" ixz="0" iyz="0"/>
    </inertial><collision><geometry><box size="0.04 0.04 0.04"/></geometry></collision></link>
  <joint name="free" type="floating"><parent link="world"/><child link="cube"/><origin xyz="0.5 0.1 0.02"/></joint>
</robot>"""


def mjcf(world=CUBE, settings=""):
    return f"<mujoco>{settings}<worldbody>{world}</worldbody></mujoco>"


@pytest.fixture
def opened(tmp_path):
    backends = []

    def open_scene(text, name="scene.xml", encoding="utf-8"):
        (tmp_path / name).write_text(text, encoding=encoding)
        backends.append(SimBackend(tmp_path / name))
        return backends[-1]

    yield open_scene
    for backend in backends:
        backend.close()


def test_strippath_still_holds_for_the_scenes_own_meshes(opened, tmp_path):
    (tmp_path / "wedge.obj").write_text(
        "v 0 0 0\nv .04 0 0\nv 0 .04 0\nv 0 0 .04\nf 1 3 2\nf 1 2 4\nf 2 3 4\nf 3 1 4\n"
    )
    settings = '<compiler strippath="true"/><asset><mesh file="C:\\parts\\wedge.obj"/>'
    settings += '<texture builtin="flat" name="plain" width="2" height="2"/></asset>'
    backend = opened(mjcf('<geom name="wedge" type="mesh" mesh="wedge" pos="0.5 0.1 0"/>', settings))
    assert backend.model.mesh("wedge").vertnum == 4


@cache
def built(settings=""):
    return build_model(Scene("test", mjcf(settings=settings)), MOUNTINGS, load_robot("ur5e"))


@pytest.mark.filterwarnings("ignore:compiler attribute")
def test_no_setting_of_a_scene_reaches_the_robot_the_cameras_or_the_solver(caplog):
    model = built(
        """<compiler fusestatic="true" discardvisual="true" settotalmass="3" boundmass="2" boundinertia="1e-3"
          inertiafromgeom="true" inertiagrouprange="0 1" balanceinertia="true" eulerseq="zyx" alignfree="true"
          autolimits="false" strippath="true" meshdir="elsewhere" conflict="error"/>
        <option gravity="0 0 1" density="1000" wind="9 0 0" solver="PGS" iterations="1" timestep="1" integrator="RK4">
          <flag gravity="disable" limit="disable" filterparent="disable" override="enable" sleep="enable"/></option>
        <size memory="1K"/><statistic extent="50"/>
        <visual><headlight active="0"/><quality numslices="3"/><map znear="1"/></visual>
        <default><geom contype="0" friction="9"/><joint damping="99"/><camera fovy="5"/></default>"""
    )
    plain = built()
    assert model.opt == plain.opt and model.vis == plain.vis and model.names == plain.names
    for field in ("body_mass", "body_inertia", "body_ipos", "body_quat"):
        assert np.array_equal(getattr(model, field)[2:], getattr(plain, field)[2:]), field
    for field in ("geom_friction", "geom_contype", "dof_damping", "jnt_limited", "jnt_range", "cam_fovy"):
        assert np.array_equal(getattr(model, field)[-3:], getattr(plain, field)[-3:]), field
    assert model.body("cube").mass == pytest.approx(3) and model.narena >= plain.narena
    assert all(word in caplog.text for word in ("gravity", "density", "solver", "flag limit", "flag sleep"))


@pytest.mark.parametrize(
    ("text", "name", "encoding"),
    [(URDF, "cube.urdf", "utf-8"), ('<mujoco><include file="part.xml"/></mujoco>', "a.mjcf", "utf-16")],
)
def test_a_urdf_and_an_include_open(opened, tmp_path, caplog, text, name, encoding):
    (tmp_path / "part.xml").write_text(mjcf())
    backend = opened(text, name, encoding)
    assert backend.data.body("cube").xpos == pytest.approx([0.5, 0.1, 0.02], abs=1e-3) and not caplog.text


@pytest.mark.parametrize("surface", ['type="plane" size="0 0 1"', 'type="box" size="2 2 .1" pos="0 0 -.1"'])
def test_a_scenes_own_floor_is_seen_in_place_of_the_table(opened, surface):
    backend = opened(mjcf(f'<geom {surface} rgba="0 0 1 1"/>{CUBE}'))
    rgb = backend.cameras.capture(["left"])["left"].rgb[350:, 150:500].astype(int)
    assert (rgb[..., 2] > rgb[..., 0] + 30).mean() > 0.999
    assert backend.data.body("cube").xpos[2] == pytest.approx(0.02, abs=5e-4)


@pytest.mark.parametrize("joint", ["", "<freejoint/>"])
def test_a_files_one_object_is_moved_out_of_the_robot_and_onto_the_table(opened, caplog, joint):
    backend = opened(mjcf(f'<body name="tin">{joint}<geom type="cylinder" size=".04 .03"/></body>'))
    assert backend.data.body("tin").xpos == pytest.approx([0.5, 0, 0.03], abs=1e-3)
    assert "'tin' was inside the robot's base" in caplog.text and ("fixed" in caplog.text) == (not joint)


SOFT = """<flexcomp name="foam" type="grid" count="3 3 3" spacing=".02 .02 .02" pos=".5 .1 .03" radius=".001" dim="3">
  <elasticity young="4e4" poisson="0.25"/></flexcomp>"""


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (mjcf(f'<body name="tin"><freejoint/>{BOX}</body>{CUBE}'), "'tin' is inside the robot"),
        (mjcf(f'<body name="post" pos="0.45 0 0.5">{BOX}</body>'), "'post' is inside the robot"),
        (mjcf(SOFT, '<option integrator="discrete"/>'), "does not take these soft bodies"),
        (mjcf('<geom name="table" size=".01" pos="1 0 0"/>'), "has a geom called 'table'"),
        (mjcf(f'<body pos="0.5 0 0.02"><freejoint/>{BOX}</body>' * 150), "pairs of bodies overlap"),
        (mjcf(f'<replicate count="900">{CUBE}</replicate>'), "its shapes overlap"),
        (mjcf(f'<replicate count="999999999">{CUBE}</replicate>'), "limit of 25,000 replicated"),
        (mjcf('<replicate count="50">' * 3 + BOX + "</replicate>" * 3), "limit of 100,000 elements"),
        (mjcf(SOFT.replace("3 3 3", "30 30 30")), "limit of 6,000 degrees of freedom"),
        (mjcf("", '<asset><texture name="t" builtin="flat" width="40000"/></asset>'), "pixels"),
        ('<mujoco><asset><model name="m" file="scene.xml"/></asset></mujoco>', "include itself"),
        (URDF.replace("0.04 0.04 0.04", "wide"), "not valid URDF"),
    ],
    ids=lambda value: value[:30],
)
def test_what_cannot_work_is_refused_with_its_cause(opened, text, cause):
    with pytest.raises(ArmbridgeError, match=cause) as raised:
        opened(text)
    assert "\n" not in str(raised.value)


def test_what_may_surprise_is_told(opened, caplog):
    sunk = f'<body name="sunk" pos="0.5 0.2 0"><freejoint/>{BOX}</body>'
    opened(mjcf(sunk + CUBE.replace("mass=", 'contype="2" conaffinity="2" mass=')))
    assert all(words in caplog.text for words in ("'sunk' starts 20 mm inside", "'cube' has fallen", "pass through"))
