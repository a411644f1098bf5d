"""Orthographic views, and several marks in one call."""

import numpy as np
import pytest

from support.scenes import BLUE, block, cell_with

SCENE = block("cube", 0.5, 0.1, (0.03, 0.03, 0.03)), block("post", 0.45, -0.15, (0.02, 0.02, 0.06), rgba=BLUE)


@pytest.fixture(scope="module")
def cell():
    with cell_with(*SCENE, sensors="realistic") as (opened, _):
        yield opened


def pixel_of(view, position):
    return [np.subtract(position, view.origin) @ step / np.dot(step, step) for step in (view.right, view.down)]


@pytest.mark.parametrize(
    ("side", "position", "normal"),
    [
        ("top", (0.51, 0.09, 0.06), (0, 0, 1)),
        ("top", (0.65, -0.05, 0), (0, 0, 1)),
        ("+x", (0.53, 0.11, 0.03), (1, 0, 0)),
        ("+y", (0.5, 0.13, 0.04), (0, 1, 0)),
        ("-y", (0.45, -0.17, 0.09), (0, -1, 0)),
    ],
)
def test_a_view_is_to_scale_and_can_be_marked(cell, side, position, normal):
    view = cell.ortho_view(side)
    marked = cell.mark_point(view.id, side, pixel_of(view, position))
    assert marked.position == pytest.approx(position, abs=0.004) and np.dot(marked.normal, normal) > 0.9
    cell.observe()
    assert cell.move_to(point=marked.id, offset=(0, 0, 0.2), preview=True).status == "ok"


def test_a_close_up_shows_the_object_in_its_colour_and_at_its_size(cell):
    view = cell.ortho_view(point=cell.find("red").objects[0].id)
    is_red = view.image[..., 0] > 2 * view.image[..., 1].astype(int)
    assert np.sqrt(is_red.sum()) * view.right[0] == pytest.approx(0.06, abs=0.008)


def test_what_cannot_be_marked_is_refused(cell):
    view = cell.ortho_view("+x")

    def code(camera, pixel):
        return cell.call("mark_point", observation=view.id, camera=camera, pixel=pixel).code

    on_cube = pixel_of(view, (0.5, 0.1, 0.03))
    assert [code("+x", (2, 2)), code("+x", (-5, 2)), code("left", on_cube)] == ["no_depth", *["bad_request"] * 2]
    cell.wait(0.1)
    assert code("+x", on_cube) == "stale_evidence"


def test_several_pixels_are_marked_in_one_call(cell):
    seen, places = cell.observe(), [(0.5, 0.1, 0.06), (0.45, -0.15, 0.12), (0.65, 0, 0)]
    first, *others = map(seen.images["left"].project, places)
    result = cell.mark_point(seen.id, "left", first, more_pixels=np.array(others))
    assert [each.id for each in result.marks] == [result.id, f"{result.id}-2", f"{result.id}-3"]
    assert np.array([each.position for each in result.marks]) == pytest.approx(np.array(places), abs=0.005)
    assert cell.segment(result.marks[1].id).object.colour == "blue"
    refused = cell.call("mark_point", observation=seen.id, camera="left", pixel=first, more_pixels=[(9000, 1)])
    assert refused.code == "bad_request" and "9000" in refused.message
    assert cell.call("segment", point=refused.id).code == "unknown_evidence"
