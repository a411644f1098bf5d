import json

import numpy as np
import pytest

import bridge
from bridge.agent import run_agent
from bridge.agent.offers import offer
from bridge.agent.presenter import Presenter
from bridge.contract import BUILT_IN_TOOLS
from bridge.errors import CannotDo
from support.agents import Script, paper_cell


@pytest.fixture(scope="module")
def cell():
    with bridge.connect("sim", scene="sponge", seed=1) as opened:
        yield opened


def ask(cell, presenter, tool, **sent):
    arguments, view = presenter.read(tool, sent)
    if view.of:
        return presenter.show_again(view, arguments.get("cameras"))
    return presenter.show(cell.call(tool, **arguments), view)


def test_an_action_brings_the_camera_that_sees_the_gripper_unless_others_are_asked_for(cell):
    lean, full = (Presenter(cell.config, cell.tools, kind) for kind in ("lean", "full"))

    def cameras(presenter, tool, **sent):
        shown = ask(cell, presenter, tool, **sent)
        assert [each.caption.split()[2][:-1] for each in shown.cameras] == shown.summary["observation"]["cameras"]
        return shown.summary["observation"]["cameras"]

    assert cameras(lean, "move_to", position=[0.7, 0.35, 0.15]) == ["right"]  # under the left one
    assert cameras(lean, "wait", seconds=0, show="wrist") == ["wrist"]
    assert cameras(lean, "wait", seconds=0, show="none") == []
    assert cameras(lean, "wait", seconds=0, show="all") == cameras(full, "wait", seconds=0) == list(cell.config.cameras)


@pytest.mark.parametrize(
    "view", [{"width": 160}, {"crop": [200, 260, 320, 350], "width": 480}, {"crop": [-9, 250, 999, 400]}]
)
def test_a_pixel_of_a_cropped_or_resized_picture_marks_the_same_spot(view):
    with paper_cell() as paper:
        presenter, seen = Presenter(paper.config, paper.tools, "lean"), paper.observe()
    rgb = np.zeros((480, 640, 3), np.uint8)
    rgb[300:316, 244:260] = 255
    seen = seen.model_copy(update={"images": {"top": seen.images["top"].model_copy(update={"rgb": rgb})}})
    shown = presenter.show(seen, presenter.read("observe", view)[1])
    v, u = np.argwhere(shown.cameras[0].rgb[..., 0] > 127).mean(0)
    mark = presenter.read("mark_point", {"camera": shown.summary["cameras"][0], "pixel": [u, v]})[0]
    assert mark == {"camera": "top", "pixel": pytest.approx([251.5, 307.5], abs=0.05)}
    assert shown.cameras[0].rgb.shape[1] == view.get("width", 640)


@pytest.mark.parametrize(
    "view", [{"show": "up"}, {"width": 10**6}, {"crop": [9, 9, 1, 1]}, {"crop": [0, 0, "nan", 9]}, {"of": "obs-99"}]
)
def test_a_view_that_cannot_be_given_is_refused_by_name(cell, view):
    with pytest.raises(CannotDo, match=f"^{next(iter(view))} "):
        ask(cell, Presenter(cell.config, cell.tools, "lean"), "observe", **view)


def test_the_lean_list_is_shorter_than_the_first_releases_and_keeps_every_argument(cell):
    lean = Presenter(cell.config, BUILT_IN_TOOLS, "lean")
    pairs = [(lean.offer(name), offer(spec, without=["request_id"])) for name, spec in BUILT_IN_TOOLS.items()]
    for short, whole in pairs:
        assert short.parameters.get("required") == whole.parameters.get("required")
        for name, field in whole.parameters["properties"].items():
            kept = short.parameters["properties"][name]
            assert kept["description"] and (kept["type"], kept.get("enum")) == (field["type"], field.get("enum"))
    listed = [
        {"name": each.name, "description": each.description, "input_schema": each.parameters} for each, _ in pairs
    ]
    assert len(json.dumps(listed)) < 17_459


def test_a_planner_chooses_its_pictures():
    calls = [("observe", {"width": 80}), ("observe", {"of": "obs-1"}), ("wait", {"seconds": 0, "show": "none"})]
    planner = Script(*calls, ("finish", {}))
    run_agent(paper_cell(), "look", planner, presentation="lean")
    assert [[each.rgb.shape[1] for each in briefing.pictures] for briefing in planner.briefings] == [
        [],
        [80],
        [320],
        [],
    ]
