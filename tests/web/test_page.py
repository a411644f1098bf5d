"""The operator's page in a real browser."""

import numpy as np
import pytest

from bridge.record import open_record
from support.browser import open_tab
from support.runs import MARKUP, SIDEWAYS, Midway, in_background, wait_until

expect = pytest.importorskip("playwright.sync_api").expect
pytestmark = pytest.mark.xdist_group("operator-page")

PATH, HELD = 0xFFFFD24F, 0xFFF05CFF
COUNT_PIXELS = """(canvas, colour) => {
  const pixels = new Uint32Array(canvas.getContext("2d").getImageData(0, 0, 640, 480).data.buffer);
  return pixels.filter((pixel) => pixel === colour).length;
}"""


def test_click_to_mark_and_grasp(browser, serve):
    page, gate, sim = serve()
    sponge = sim.data.body("sponge").xpos.copy()
    u, v = gate.peek().images["left"].project(sponge + np.array([0, 0, 0.013]))
    with open_tab(browser, page.url) as tab:
        expect(tab.locator("#hint")).to_contain_text("Click a picture")
        canvas = tab.locator("canvas[data-camera=left]")
        scale = canvas.bounding_box()["width"] / 640
        canvas.click(position={"x": u * scale, "y": v * scale})
        tab.get_by_role("button", name="Grasp").click()
        expect(tab.locator("#chain li").first).to_contain_text("rests on mark-2")
        expect(tab.locator("#answer")).to_contain_text("Holding")
        expect(tab.locator("#scene-caption")).to_contain_text("cloud as last fused")
        wait_until(lambda: tab.locator("#scene").evaluate(COUNT_PIXELS, HELD) > 300)
        assert "key" not in tab.url
    assert open_record(gate.record).calls[1].intent["arguments"]["pixel"] == pytest.approx([u, v], abs=2 / scale)
    assert sim.data.body("sponge").xpos[2] > sponge[2] + 0.02
    assert gate.call("wait", {"seconds": 0}, client="agent").status == "ok"  # control was handed back


def test_deny_and_approve_with_the_path_in_view(browser, serve):
    page, gate, sim = serve(supervised=True, token="a-token-of-sufficient-length")
    with open_tab(browser, page.url) as tab:
        for number, (button, code) in enumerate([("Deny", "forbidden"), ("Approve", "ok")], 1):
            move = in_background(gate.call, "move_to", {"position": (0.45, 0.15, 0.15)}, client=MARKUP)
            expect(tab.locator("#status")).to_have_text(f"move_to-{number} waits for approval")
            expect(tab.locator("#proposal")).to_contain_text(MARKUP)
            wait_until(lambda: tab.locator("#cameras canvas").evaluate(COUNT_PIXELS, PATH) > 50)
            wait_until(lambda: tab.locator("#scene").evaluate(COUNT_PIXELS, PATH) > 50)
            assert sim.data.time == 0
            tab.get_by_role("button", name=button).click()
            assert move.result(60).code == code


def test_a_watcher_sees_markup_as_text_and_can_stop_but_not_release(browser, serve):
    midway = Midway()
    page, gate, _ = serve(midway)
    gate.call("note", {"text": MARKUP})
    gate.call(MARKUP, {MARKUP: MARKUP})
    move = in_background(gate.call, "move_to", SIDEWAYS)
    with open_tab(browser, page.url.partition("#")[0]) as tab:
        expect(tab.locator("#status")).to_have_text("move_to-3: move")
        expect(tab.locator("#instruction")).to_contain_text(MARKUP)
        expect(tab.locator("#chain li").last).to_contain_text(MARKUP)
        assert midway.reached.wait(60)
        tab.get_by_role("button", name="Stop").click()
        wait_until(lambda: gate.activity.stop.raised)
        midway.resume.set()
        assert (move.result(60).status, move.result().code) == ("failed", "stopped")
        expect(tab.locator("#answer")).to_contain_text("at rest")
        expect(tab.get_by_role("button", name="Open fingers")).to_be_disabled()
        expect(tab.locator("#status")).to_have_text("Stopped until released")
        expect(tab.get_by_role("button", name="Release")).to_be_disabled()
        assert gate.call("move_to", SIDEWAYS).code == "forbidden"
        tab.goto(page.url)
        tab.get_by_role("button", name="Release").click()
        expect(tab.locator("#status")).to_have_text("At rest")
        expect(tab.locator("#latch")).to_be_hidden()
        assert gate.call("move_to", SIDEWAYS).status == "ok"


def test_a_page_from_another_origin_gets_nothing_through(browser, serve):
    page, gate, _ = serve()
    address = page.url.partition("#")[0]
    with open_tab(browser, "about:blank") as tab:
        with tab.expect_response(f"{address}api/stop") as answered:
            tab.set_content(f'<form method="post" action="{address}api/stop"><button>Win a prize</button></form>')
            tab.get_by_role("button").click()
        assert answered.value.status == 403
    assert open_record(gate.record).calls == []
