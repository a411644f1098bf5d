import json

import numpy as np
import pytest
import trimesh
from PIL import Image
from scipy.spatial import ConvexHull

import bridge
from bridge.cli import main
from bridge.geometry import make_pose, rotation_about, transform
from bridge.sim_backend import SimBackend, truth
from bridge.sim_backend.scenes.scanned import hulls, objects
from bridge.sim_backend.scenes.scanned.files import find_sources
from bridge.sim_backend.scenes.scanned.layouts import heap, resting_pose, scanned_scene
from support.meshes import carton, save, turned, vessel


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / ".cache"))


def run(*arguments):
    with pytest.raises(SystemExit) as ending:
        main(list(map(str, arguments)))
    return ending.value.code


def load(path):
    (source,) = find_sources(path)
    return objects.load_object(source)


def test_a_cup_stays_hollow_and_is_decomposed_once(tmp_path, monkeypatch):
    path = save(vessel(0.035, 0.04, 0.08), tmp_path / "cup.stl")
    planes = [ConvexHull(hull).equations for hull in load(path).hulls]

    def filled(radius, height):
        ring = np.array([(radius * np.cos(a), radius * np.sin(a), height, 1) for a in np.arange(0, 6.28, 0.1)])
        return np.any([(ring @ each.T).max(1) < 0 for each in planes], axis=0)

    assert not any(filled(radius, 0.04).any() for radius in (0, 0.015, 0.0305, 0.0385))
    assert filled(0.036, 0.04).all() and filled(0.01, 0.002).all()
    monkeypatch.delattr(hulls, "_decompose")
    assert len(load(path).hulls) == len(planes)


@pytest.mark.parametrize(
    ("name", "scale", "turn"), [("a.stl", 1000, 0), ("b.OBJ", 1, 1), ("c.glb", 1, 1), ("d.obj", 1000, 1)]
)
def test_millimetres_and_y_up_give_the_same_object(tmp_path, name, scale, turn):
    cone = turned((0, 0), (0.02, 0), (0.03, 0.09), (0, 0.1))
    cone.apply_transform(make_pose(rotation_about((1, 0, 0), -turn * np.pi / 2) * scale, (3, 4, 5)))
    surface = load(save(cone, tmp_path / name)).surface
    assert surface.bounds == pytest.approx(np.array([(-0.03, -0.03, 0), (0.03, 0.03, 0.1)]), abs=1e-5)
    assert surface.center_mass[2] > 0.05


def test_folders_are_read_as_the_public_sets_lay_them_out(tmp_path):
    for name in (
        "tin/textured.obj",
        "tin/textured_coacd_0.stl",
        "cup/cup.stl",
        "cup/contact0.stl",
        "jar/meshes/model.obj",
        "006_box/google_16k/textured.obj",
        "006_box/google_16k/nontextured.stl",
        "cup/._cup.stl",
        "cup/collision/a.stl",
    ):
        save(carton(), tmp_path / name)
    save(carton(4, 6, 9), tmp_path / "milk/textured.obj")
    (tmp_path / "milk/milk.xml").write_text('<mujoco><asset><mesh file="a.msh" scale=".01 .01 .01"/></asset></mujoco>')
    (tmp_path / "tin.urdf").write_text('<robot><link><inertial><mass value="0.35"/></inertial></link></robot>')
    (tmp_path / "jar/model.sdf").write_text("<sdf><inertial><mass>0.2</mass></inertial></sdf>")
    found = [objects.load_object(source) for source in find_sources(tmp_path)]
    assert {item.name: item.stated_mass for item in found} == {
        "006_box": None,
        "cup": None,
        "jar": 0.2,
        "milk": None,
        "tin": 0.35,
    }
    assert all(item.surface.extents == pytest.approx((0.04, 0.06, 0.09)) for item in found)
    model = scanned_scene(tmp_path / "tin", 0).spec().compile()
    assert model.body("object0").mass[0] == pytest.approx(0.35, rel=0.01)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("empty.obj", b"", "no triangles"),
        ("page.stl", b"<html>not found</html>", "no triangles"),
        ("cut.glb", b"glTF\x02\0\0\0", "cannot be read as GLB"),
        ("nan.obj", b"v 0 0 0\nv nan 0 0\nv 0 .1 0\nv 0 0 .1\nf 1 2 3\nf 1 2 4\n", "not a finite number"),
        ("sheet.obj", b"v 0 0 0\nv .1 0 0\nv 0 .1 0\nf 1 2 3\n", "flat"),
        ("wardrobe.stl", carton(0.6, 1, 2).export(file_type="stl"), "measures 0.6 x 1 x 2"),
        ("missing.stl", None, "does not exist"),
    ],
)
def test_a_bad_mesh_is_refused_in_one_line(tmp_path, name, content, cause):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(bridge.ArmbridgeError, match=cause) as refusal:
        bridge.connect("sim", scene=tmp_path / name)
    assert name in str(refusal.value) and "\n" not in str(refusal.value)


def test_an_empty_folder_and_an_oversized_file_are_refused(tmp_path):
    with pytest.raises(bridge.ArmbridgeError, match="holds no OBJ"):
        scanned_scene(tmp_path, 0)
    with (tmp_path / "huge.stl").open("wb") as file:
        file.truncate(objects.MAX_FILE_SIZE + 1)
    with pytest.raises(bridge.ArmbridgeError, match="may have 100 MB"):
        scanned_scene(tmp_path, 0)


def test_objects_come_to_rest_alone_and_in_a_heap(tmp_path):
    item = load(save(carton(), tmp_path / "carton.stl"))
    corners = transform(resting_pose(item, rotation_about((1, 1, 0), 1.0)), item.surface.vertices)
    assert np.sum(np.abs(corners[:, 2]) < 0.001) == len(corners) / 2
    heights = [
        transform(pose, item.surface.vertices)[:, 2].min() for _, pose in heap([item] * 6, np.random.default_rng(0))
    ]
    assert min(heights) == pytest.approx(0, abs=0.001) and max(heights) < 0.1


def test_the_texture_is_shown_the_right_way_up(tmp_path):
    mesh = carton()
    image = Image.fromarray(np.repeat(np.array([[(255, 0, 0)], [(0, 255, 0)]], np.uint8), 32, 0).repeat(64, 1))
    uv = np.column_stack([np.full(8, 0.5), 0.05 + 10 * mesh.vertices[:, 2]])
    mesh.visual = trimesh.visual.TextureVisuals(uv, image=image)
    backend = SimBackend(save(mesh, tmp_path / "carton.obj"))
    with bridge.connect(backend) as cell:
        pixels = truth.visible_pixels(backend.model, backend.data, "left", "object0")
        colours = cell.observe().images["left"].rgb[pixels[:, 1], pixels[:, 0]]
    assert (colours[0].argmax(), colours[-1].argmax()) == (0, 1)


def test_the_demo_picks_from_a_folder_and_replays(tmp_path, capsys):
    save(carton(), tmp_path / "set/carton.glb")
    save(turned((0, 0), (0.03, 0), (0.03, 0.07), (0, 0.07)), tmp_path / "set/tin.stl")
    arguments = ["--scene", tmp_path / "set", "--sensors", "realistic", "--record", tmp_path / "run", "--no-animation"]
    assert run("demo", *arguments, "--json") == 0
    outcome = json.loads(capsys.readouterr().out)
    assert outcome["success"] and outcome["verified"] and "came to rest in the tray" in outcome["reason"]
    assert run("replay", tmp_path / "run") == 0
    save(carton(z=0.08), tmp_path / "set/carton.glb")
    assert run("replay", tmp_path / "run") != 0
