"""segment and find, and their ids in other tools."""

import os
import re
import sys

import cv2
import numpy as np
import pytest

import bridge
from bridge.geometry import rotation_about
from bridge.perception import vision
from bridge.record import verify
from bridge.replay import replay
from bridge.sim_backend import Scene, SimBackend, truth
from bridge.sim_backend.scenes.mjcf import body, document, geom, open_box
from support.scenes import BLUE, GREY, RED, block, cell_with, mark, mark_top

GREEN, YELLOW = (0.1, 0.7, 0.2, 1), (0.9, 0.8, 0.1, 1)
THINGS = {
    "brick": block("brick", 0.5, 0.15, (0.04, 0.02, 0.015), yaw=0.5),
    "die": block("die", 0.42, 0.05, (0.0125,) * 3),
    "ball": body("ball", [geom("sphere", (0.03,), rgba=GREEN)], (0.62, 0.05, 0.03), free=False),
    "can": body("can", [geom("cylinder", (0.025, 0.05), rgba=YELLOW)], (0.4, 0.28, 0.05)),
    "tray": body("tray", open_box(0.1, 0.08, 0.02, rgba=BLUE), (0.5, -0.2, 0), free=False),
}


@pytest.fixture(scope="module")
def table():
    """Nothing may move in it."""
    with cell_with(*THINGS.values(), sensors="realistic") as opened:
        yield opened


@pytest.fixture
def without_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)


def names(found, sim):
    return [min(THINGS, key=lambda name: np.linalg.norm(sim.data.body(name).xpos - each.centre)) for each in found]


def shift(sim, name, by):
    sim.data.joint(name).qpos[:3] += by
    sim.clock.sleep(0.01)


def test_segment_measures_the_object_at_a_mark(table):
    cell, sim = table
    marked = mark_top(cell, sim, "brick")
    result = cell.segment(marked.id)
    found = result.object
    assert found.size == pytest.approx((0.08, 0.04, 0.03), abs=0.004)
    assert found.centre == pytest.approx((0.5, 0.15, 0.015), abs=0.004)
    assert found.top == pytest.approx((0.5, 0.15, 0.03), abs=0.004)
    assert np.array(found.axes) == pytest.approx(rotation_about((0, 0, 1), 0.5).T, abs=0.06)
    assert (found.id, found.colour, result.based_on) == (result.id, "red", [marked.id])
    drawn = (result.overlay != cell.observe().images["left"].rgb).any(2)
    u, v = truth.visible_pixels(sim.model, sim.data, "left", "brick").T
    assert drawn[v, u].mean() > 0.9


def test_the_bare_table_is_no_object(table):
    cell, _ = table
    assert cell.call("segment", point=mark(cell, (0.6, 0.12, 0)).id).code == "no_object"


def test_no_text_lists_everything_with_pixels_that_can_be_marked(table):
    cell, sim = table
    result = cell.find()
    assert names(result.objects, sim) == ["die", "can", "brick", "tray", "ball"]
    for name, each in zip(names(result.objects, sim), result.objects, strict=True):
        assert {"left", "right"} <= each.pixel.keys()
        assert list(each.pixel["left"]) in truth.visible_pixels(sim.model, sim.data, "left", name).tolist()
    marked = cell.mark_point(result.seen_in, "right", result.objects[0].pixel["right"])
    assert marked.position == pytest.approx(result.objects[0].centre, abs=0.02)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("the small red block", ["die", "brick"]),
        ("Biggest RED thing", ["brick", "die"]),
        ("cubes", ["die"]),
        ("a sphere", ["ball"]),
        ("yellow cylinder", ["can"]),
        ("blue", ["tray"]),
        ("farthest round object", ["ball", "can"]),
        ("null", ["die", "can", "brick", "tray", "ball"]),
        ("purple", []),
        ("green block", []),
    ],
)
def test_colours_sizes_and_plain_shapes_need_no_model(table, without_the_extra, text, expected):
    result = table[0].find(text)
    assert (names(result.objects, table[1]), result.unmatched) == (expected, [])


@pytest.mark.parametrize(("text", "expected", "word"), [("banana", [], "banana"), ("blue tray", ["tray"], "tray")])
def test_a_name_without_the_extra_says_how_to_install_it(table, without_the_extra, text, expected, word):
    result = table[0].find(text)
    assert (names(result.objects, table[1]), result.unmatched) == (expected, [word])
    assert "pip install" in result.message and "[vision]" in result.message
    assert all(each.score <= 0.5 for each in result.objects)


def test_words_about_another_object_are_not_taken_for_this_one(table):
    result = table[0].find("green ball next to the red block")
    assert names(result.objects, table[1]) == ["ball"] and result.unmatched == ["next", "to", "the", "red", "block"]
    assert table[0].find("not red").objects == []


@pytest.mark.parametrize("tool", ["segment", "grasp", "place", "move_to", "ortho_view"])
def test_a_made_up_id_is_refused(table, tool):
    result = table[0].call(tool, point=f"{table[0].find('blue').id}-2")
    assert (result.status, result.code) == ("refused", "unknown_evidence")


def test_what_stands_on_or_beside_another_is_told_apart():
    stack = [block("lower", 0.5, 0.2, rgba=GREEN), block("upper", 0.5, 0.2, z=0.04)]
    row = [block("first", 0.45, 0.05), block("second", 0.49, 0.05, rgba=BLUE)]
    bench = [
        block("bench", 0.5, -0.2, (0.1, 0.1, 0.02), free=False, rgba=GREY),
        block("load", 0.5, -0.2, z=0.04, rgba=GREY),
    ]
    with cell_with(*stack, *row, *bench, sensors="realistic") as (cell, sim):
        found = cell.find().objects
        centres = [sim.data.body(name).xpos for name in ("lower", "upper", "first", "second", "bench", "load")]
    assert len(found) == 6
    assert np.linalg.norm([[each.centre] for each in found] - np.array(centres), axis=2).min(0).max() < 0.004


def test_an_object_of_two_colours_is_found_whole_by_both():
    halves = [geom("box", (0.025, 0.025, 0.015), (0, 0, z), rgba=rgba) for z, rgba in ((0.015, RED), (0.045, BLUE))]
    with cell_with(body("block", halves, (0.5, 0.1, 0)), block("other", 0.5, -0.1), sensors="realistic") as (cell, _):
        (whole,) = cell.find("red and blue block").objects
        assert whole.size == pytest.approx((0.05, 0.05, 0.06), abs=0.004)
        assert "both its colours" in cell.find().message
        assert "both its colours" in cell.segment(mark(cell, (0.5, 0.1, 0.06)).id).message
        assert "both its colours" not in cell.segment(mark(cell, (0.5, -0.1, 0.04)).id).message
        assert cell.segment(whole.id).object.size == pytest.approx(whole.size, abs=0.002)


def test_field_cameras_give_sizes_flat_things_and_ids_that_last_until_the_object_moves():
    paint = {"contype": 0, "conaffinity": 0}
    spatula = [
        geom("box", (0.04, 0.01, 0.008), (0, 0, 0.008), rgba=GREEN),
        geom("box", (0.04, 0.02, 0.001), (0.08, 0, 0.001), rgba=GREEN),
    ]
    things = [
        body("ball", [geom("sphere", (0.035,), rgba=YELLOW)], (0.4, 0.25, 0.035), free=False),
        body("spatula", spatula, (0.45, 0.05, 0), free=False),
        body("mat", [geom("box", (0.06, 0.05, 0.0005), rgba=RED, **paint)], (0.55, -0.18, 0), free=False),
        block("cube", 0.55, -0.18),
    ]
    with cell_with(*things, sensors="field") as (cell, sim):
        ball, spatula, *reds = cell.find().objects
        mat, cube = sorted(reds, key=lambda each: each.size[2])
        for found, size in ((spatula, (0.16, 0.04, 0.016)), (ball, [0.07] * 3), (mat, (0.12, 0.1, 0.0005))):
            assert found.size == pytest.approx(size, abs=0.004)
        assert ball.centre == pytest.approx((0.4, 0.25, 0.035), abs=0.003)
        assert cell.segment(mark(cell, (0.595, -0.15, 0)).id).object.size == pytest.approx(mat.size, abs=0.003)
        assert cell.call("segment", point=mark(cell, (0.6, 0.12, 0)).id).code == "no_object"
        shift(sim, "cube", (0, 0.15, 0))
        sim.model.body("mat").pos[0] += 0.2
        cell.wait(0.1)
        codes = [cell.call("ortho_view", point=each.id).code for each in (spatula, ball, mat, cube)]
        assert codes == ["ok", "ok", "stale_evidence", "stale_evidence"]


def test_an_id_goes_stale_when_its_object_moves_and_not_before():
    with cell_with(block("cube", 0.5, 0.1), block("other", 0.5, -0.1, rgba=BLUE), sensors="realistic") as (cell, sim):
        (cube,), (other,) = cell.find("red").objects, cell.find("blue").objects
        above = cell.move_to(point=cube.id, offset=(0, 0, 0.1))
        assert above.observation.robot.position == pytest.approx((0.5, 0.1, 0.14), abs=0.004)
        shift(sim, "cube", (0.02, 0, 0))
        cell.observe()
        for tool in ("grasp", "segment", "move_to"):
            result = cell.call(tool, point=cube.id)
            assert (result.status, result.code) == ("refused", "stale_evidence")
        assert cell.segment(other.id).object.centre == pytest.approx(other.centre, abs=0.004)


def test_objects_are_picked_and_placed_by_their_ids(tmp_path):
    scene = Scene("test", document([THINGS["brick"], THINGS["tray"]]))
    with bridge.connect(sim := SimBackend(scene), record=tmp_path) as cell:
        brick, tray = cell.find().objects
        held = cell.grasp(brick.id)
        robot, box = held.observation.robot, held.in_hand
        tool = np.column_stack([robot.jaw, np.cross(robot.approach, robot.jaw), robot.approach])
        assert robot.position + tool @ box.centre == pytest.approx(sim.data.body("brick").xpos, abs=0.004)
        assert sorted(box.size) == pytest.approx((0.03, 0.04, 0.08), abs=0.004)
        assert tool @ box.axes[2] == pytest.approx((0, 0, 1), abs=0.05)
        assert cell.call("move_to", point=brick.id).code == "stale_evidence"
        cell.place(tray.id)
        assert truth.touching(sim.model, sim.data, "brick") == {"tray"}
        assert sim.data.body("brick").xpos[:2] == pytest.approx((0.5, -0.2), abs=0.005)
        cell.note("Done.", based_on=[brick.id])
    assert verify(tmp_path).ok and replay(tmp_path, SimBackend(scene)).exact


class StandIn:
    """Models that know colours: a mask is the pixels of the clicked hue, and an "apple" is whatever is green."""

    def __init__(self):
        self.images = 0

    def masks(self, rgb, pixels):
        self.images += 1
        hue = cv2.cvtColor(rgb, cv2.COLOR_RGB2HSV).astype(int)
        masks = [(np.abs(hue - hue[int(v), int(u)])[..., :2] < (8, 50)).all(2) for u, v in pixels]
        return np.array(masks)[:, None], np.ones((len(pixels), 1))

    def embed_images(self, images):
        self.images += len(images)
        middles = np.array([image[len(image) // 2, image.shape[1] // 2] for image in images], float)
        return middles / np.linalg.norm(middles, axis=1, keepdims=True)

    def logits(self, text, embeddings):
        return 20 * embeddings[:, 1] * ("apple" in text) - 22


def test_the_models_part_things_that_touch_and_match_names_and_look_only_once(monkeypatch):
    models = StandIn()
    monkeypatch.setattr(vision, "load_models", lambda: models)
    cup = body("cup", open_box(0.03, 0.03, 0.05, rgba=RED), (0.5, 0.035, 0), free=False)  # hollow, so colour leaves it
    with cell_with(cup, block("apple", 0.5, -0.02, (0.025,) * 3, free=False, rgba=GREEN)) as (cell, sim):
        assert len(cell.find().objects) == 1 and models.images == 0
        (apple,) = cell.find("apple").objects
        assert apple.centre == pytest.approx((0.5, -0.02, 0.025), abs=0.004)
        looked = models.images
        cell.wait(5)
        assert cell.find("pear").objects == [] and models.images == looked
        assert cell.segment(mark_top(cell, sim, "apple").id, touching=True).object.size == apple.size
        sim.model.body("apple").pos[1] = -0.2
        cell.wait(0.1)
        assert cell.find("apple").objects[0].centre[1] == pytest.approx(-0.2, abs=0.004)


def test_touching_without_the_extra_is_refused_with_the_command(table, without_the_extra):
    result = table[0].call("segment", point=mark_top(*table, "brick").id, touching=True)
    assert (result.status, result.code) == ("refused", "no_model") and "[vision]" in result.message


def test_a_steel_shaft_is_part_of_its_handle_and_a_mat_is_not():
    lying = {"euler": (0, np.pi / 2, 0)}
    handle = geom("cylinder", (0.014, 0.05), (0, 0, 0.014), rgba=RED, **lying)
    shaft = geom("box", (0.05, 0.004, 0.002), (0.1, 0, 0.003), rgba=(0.3, 0.3, 0.3, 1))
    mat = block("mat", 0.5, -0.15, (0.09, 0.06, 0.0005), rgba=GREEN, free=False)
    pen = body(
        "pen", [geom("cylinder", (0.012, 0.04), (0, 0, 0.013), rgba=GREEN, **lying)], (0.5, -0.15, 0), free=False
    )
    with cell_with(body("tool", [handle, shaft], (0.45, 0.1, 0), free=False), mat, pen, sensors="field") as (cell, _):
        lengths = sorted(each.size[0] for each in cell.find().objects)
    assert lengths == pytest.approx([0.08, 0.18, 0.2], abs=0.008)


def test_a_colour_that_only_part_of_an_object_has_is_pointed_out():
    cap = geom("box", (0.01, 0.01, 0.001), pos=(0.04, 0, 0.02), rgba=YELLOW)
    with cell_with(body("case", [geom("box", (0.06, 0.04, 0.02), rgba=GREY), cap], (0.5, 0.1, 0.02))) as (cell, _):
        found = cell.find("yellow ball")
        u, v, camera = re.search(r"pixel \[(\d+), (\d+)\] of camera (\w+)", found.message).groups()
        assert found.objects == [] and "Part of" not in cell.find("green ball").message
        spot = cell.mark_point(found.seen_in, camera, (int(u), int(v))).position
        assert spot == pytest.approx((0.54, 0.1, 0.041), abs=0.005)


def test_what_lies_outside_the_workspace_is_listed_only_when_asked_for():
    blocks = block("inside", 0.5, -0.1, rgba=BLUE), block("outside", 0.5, 0.25)
    with cell_with(*blocks, config={"workspace": {"high": (1.0, 0.15, 1.1)}}) as (cell, _):
        everything = cell.find()
        assert [each.colour for each in everything.objects] == ["blue"]
        assert "Objects in view: 1. Outside the workspace, and not listed: 1." in everything.message
        assert cell.find("red").objects[0].centre == pytest.approx((0.5, 0.25, 0.02), abs=0.003)


def test_triton_is_loaded_with_its_own_symbols_first(tmp_path, monkeypatch):
    (tmp_path / "triton.py").write_text("import sys\nFLAGS = sys.getdlopenflags()\n")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setitem(sys.modules, "triton", None)  # so that the stand-in goes again
    del sys.modules["triton"]
    before = sys.getdlopenflags()
    vision._load_triton_apart()
    assert sys.modules["triton"].FLAGS & os.RTLD_DEEPBIND and sys.getdlopenflags() == before
