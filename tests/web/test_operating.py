"""The page when things go wrong, and its controls, in each browser, on a cell with no physics."""

import contextlib
import time
from typing import Annotated
from urllib.parse import urlsplit

import numpy as np
import pytest

import bridge
from bridge.contract import Cites, Request, Result, ToolSpec
from bridge.record import open_record
from bridge.ros.serving import Stopping
from bridge.ros.serving import serve as serve_node
from bridge.ros.settings import Settings
from bridge.toolkit import Tool
from bridge.web import joystick, tether
from bridge.web.bodies import Steer
from support.agents import annotations, example, paper_cell
from support.browser import open_tab, scrolls_sideways, visit
from support.paper import streaming_paper
from support.proxy import Proxy
from support.ros import new_namespace, private_ros
from support.runs import MARKUP, SIDEWAYS, in_background, wait_until

expect = pytest.importorskip("playwright.sync_api").expect
pytestmark = pytest.mark.xdist_group("operator-page")

PATIENCE = tether.PATIENCE
TOKEN = "a-token-of-sufficient-length"
PLACES = """() => [...document.querySelectorAll("#stop, #drive .moves")].map((each) => {
  const { x, y } = each.getBoundingClientRect();
  return [x, y];
})"""


class Box(Request):
    """Find a box at a mark."""

    point: Annotated[str, Cites("mark")]
    size: tuple[float, float, float]


class BoxResult(Result):
    object: dict | None = None


def find_box(context, request):
    centre = context.mark(request.point).position.tolist()
    return BoxResult(object={"id": "box-1", "centre": centre, "size": request.size, "axes": np.eye(3).tolist()})


def paper():
    return example("backend.py:PaperCell")()


def paper_that_moves_until_stopped():
    backend = paper()
    follow = backend.arm.follow
    backend.arm.follow = lambda trajectory, guard, stop: (stop.wait(120), follow(trajectory, guard, stop))[1]
    return backend


def button(tab, name):
    return tab.get_by_role("button", name=name, exact=True)


def tools_called(gate):
    return [call.intent["tool"] for call in open_record(gate.record).calls]


@contextlib.contextmanager
def through_a_proxy(browser, page):
    port = urlsplit(page.url).port
    with (
        contextlib.closing(Proxy(port)) as link,
        open_tab(browser, page.url.replace(f":{port}", f":{link.port}")) as tab,
    ):
        yield link, tab


def set_patience(tab, monkeypatch, seconds):
    monkeypatch.setattr(tether, "PATIENCE", seconds)
    wait_until(lambda: tab.evaluate("import('/link.js').then((link) => link.patience())") == 1000 * seconds)


@pytest.mark.parametrize("cut", [Proxy.stall, Proxy.drop])
def test_a_lost_link_is_shown_and_stop_is_confirmed_only_once_it_is_back(browser, serve, monkeypatch, cut):
    page, gate, _ = serve(backend=paper_that_moves_until_stopped())
    move = in_background(gate.call, "move_to", SIDEWAYS)
    with through_a_proxy(browser, page) as (link, tab):
        expect(tab.locator("#status")).to_have_text("move_to-1: move")
        tab.locator("#cameras canvas").wait_for()
        set_patience(tab, monkeypatch, PATIENCE)
        cut(link)
        monkeypatch.setattr(tether, "PATIENCE", 120.0)
        expect(tab.locator("#warning")).to_contain_text("Out of touch")
        expect(tab.locator("#status")).to_have_text("Out of touch")
        expect(tab.locator("#cameras canvas")).to_have_css("filter", "grayscale(1)")
        expect(button(tab, "Open fingers")).to_be_disabled()
        tab.locator("#stop").click()
        assert tab.locator("#warning").text_content() == "Stop was not confirmed. Use the emergency stop."
        link.restore()
        assert move.result(60).code == "stopped"
        expect(tab.locator("#status")).to_have_text("Stopped until released")
        expect(tab.locator("#warning")).to_be_hidden()
        expect(tab.locator("#cameras canvas")).to_have_css("filter", "none")


def test_a_lost_page_stops_its_motion_and_a_late_click_moves_nothing(browser, serve, monkeypatch):
    page, gate, backend = serve(backend=paper_that_moves_until_stopped())
    with through_a_proxy(browser, page) as (link, tab):
        button(tab, "Z+").click()
        wait_until(lambda: gate.activity and gate.activity.moved)
        with monkeypatch.context() as impatient:
            link.stall()
            impatient.setattr(tether, "SILENCE", 0.1)
            wait_until(lambda: gate.activity is None and annotations(gate.record, "page_lost"))
        link.restore()
        expect(tab.locator("#answer")).to_contain_text("Its operator's page was out of touch.")
        expect(button(tab, "Z+")).to_be_enabled()

        joints = backend.arm.joints.copy()
        link.stall()
        button(tab, "Z+").click()
        monkeypatch.setattr(tether, "SILENCE", 0.1)
        time.sleep(0.2)
        link.restore()
        expect(tab.locator("#answer")).to_contain_text("Nothing was done")
    assert tools_called(gate) == ["move_to"] and (backend.arm.joints == joints).all()


def test_an_approved_motion_stops_when_its_page_is_left(browser, serve):
    page, gate, _ = serve(backend=paper_that_moves_until_stopped(), supervised=True)
    move = in_background(gate.call, "move_to", SIDEWAYS, client="agent")
    with open_tab(browser, page.url) as tab:
        button(tab, "Approve").click()
        wait_until(lambda: gate.activity.moved)
        tab.goto("about:blank")
        assert (move.result(60).status, move.result().code) == ("failed", "stopped")


def test_in_a_small_window_all_is_in_view_and_nothing_comes_under_a_double_click(browser, serve):
    page, gate, _ = serve(backend=paper(), supervised=True)
    with open_tab(browser, page.url, (800, 600)) as tab:
        expect(button(tab, "Open fingers")).to_be_enabled()
        places = tab.evaluate(PLACES)
        tab.locator("#cameras canvas").click()
        expect(button(tab, "Grasp")).to_be_enabled()
        in_background(gate.call, "move_to", SIDEWAYS, client=MARKUP * 3)
        expect(button(tab, "Approve")).to_be_in_viewport(ratio=1)
        approve = button(tab, "Approve").bounding_box()
        assert tab.evaluate(PLACES) == places
        tab.keyboard.press("Escape")
        expect(button(tab, "Release")).to_be_enabled()
        for part in ("#stop", "#latch", "#notice"):
            expect(tab.locator(part)).to_be_in_viewport(ratio=1)
        release = button(tab, "Release").bounding_box()
        assert tab.evaluate(PLACES) == places and release["x"] > approve["x"] + approve["width"]
        for _ in range(2):
            tab.mouse.click(release["x"] + 10, release["y"] + 10)
            tab.wait_for_timeout(300)
        expect(button(tab, "Grasp")).to_be_enabled()
        assert tab.evaluate(PLACES) == places
        tab.set_viewport_size({"width": 360, "height": 640})
        assert not scrolls_sideways(tab)
    assert [each["engaged"] for each in annotations(gate.record, "latch")] == [True, False]
    assert tools_called(gate) == ["observe", "mark_point", "move_to", "stop"]


def test_the_header_keeps_the_task_the_answer_is_the_newest_and_the_end_is_told(browser, serve):
    page, gate, backend = serve(backend=paper())
    with open_tab(browser, page.url) as tab:
        button(tab, "Open fingers").click()
        expect(tab.locator("#answer")).to_contain_text("gripper-1 ok: ")
        wait_until(lambda: gate.activity is None)
        refused = gate.call("move_to", {"position": (3, 0, 0)}, client="operator")
        expect(tab.locator("#answer")).to_have_text(f"move_to-2 refused ({refused.code}): {refused.message}")
        expect(tab.locator("#answer")).to_have_attribute("data-status", "refused")

        backend.clock.sleep = time.sleep
        in_background(gate.call, "wait", {"seconds": 600}, client="operator")
        expect(tab.locator("#status")).to_have_text("wait-3: waiting")
        expect(tab.locator("header")).to_contain_text(f"Task: {MARKUP}")
        gate.close()
        expect(tab.locator("#warning")).to_have_text("The run has ended. The pictures are no longer live.")
        expect(tab.locator("#cameras canvas")).to_have_css("filter", "grayscale(1)")


def test_a_second_tab_is_told_what_to_do_and_the_keyboard_reaches_all(browser, serve):
    page, gate, _ = serve(backend=paper(), token=TOKEN)

    def tab_to(selector):
        for _ in range(80):
            tab.keyboard.press("Tab")
            if tab.evaluate("(selector) => document.activeElement.matches(selector)", selector):
                return
        pytest.fail(f"the keyboard cannot reach {selector}")

    with open_tab(browser, page.url) as tab:
        tab.locator("#cameras canvas").wait_for()
        tab_to("#cameras canvas")
        for key in ("ArrowRight", "Shift+ArrowUp", "Enter"):
            tab.keyboard.press(key)
        expect(tab.locator("#hint")).to_contain_text("Acting on mark-2")
        tab.locator("#chain a").wait_for()
        tab_to("#chain a")
        tab.keyboard.press("Enter")
        expect(tab.locator("#chain li:focus")).to_contain_text("observe by operator")
        tab_to("#marks button")
        with visit(tab.context.new_page(), page.url.partition("#")[0]) as second:
            expect(second.locator("#warning")).to_contain_text("Open the whole link that the server printed")
    assert open_record(gate.record).calls[1].intent["arguments"]["pixel"] == [170, 119]


def test_jogging_any_tool_the_force_plot_and_the_3d_view(browser, serve):
    page, gate, backend = serve(backend=paper(), tools=[Tool(ToolSpec("box", "T1", "plans", Box, BoxResult), find_box)])
    before = gate.robot_state()
    with open_tab(browser, page.url) as tab:

        def scene():
            return tab.locator("#scene").evaluate("(canvas) => canvas.toDataURL()")

        expect(tab.locator("#scene-caption")).to_contain_text("no cloud yet")
        bare = scene()
        button(tab, "Z+").click()
        expect(tab.locator("#answer")).to_contain_text("move_to-1 ok")
        raised = gate.robot_state()
        assert np.subtract(raised.position, before.position) == pytest.approx((0, 0, 0.01), abs=1e-4)
        button(tab, "J1−").click()  # noqa: RUF001
        expect(tab.locator("#answer")).to_contain_text("move_joints-2 ok")
        assert np.degrees(np.subtract(gate.robot_state().joints, raised.joints)) == pytest.approx([-5, 0, 0, 0, 0, 0])
        wait_until(lambda: scene() != bare)

        expect(button(tab, "Call")).to_be_enabled()
        tab.locator("#cameras canvas").click()
        tab.locator("#tool").select_option("box")
        expect(tab.locator("[name=point]")).to_have_value("mark-4")
        tab.locator("[name=size]").fill("0.1, 0.2 0.3")
        button(tab, "Call").click()
        expect(button(tab, "box-1")).to_be_visible()

        state = backend.arm.state
        backend.arm.state = lambda: (now := state(), now.wrench.put([0, 2], [3, -4]))[0]
        expect(tab.locator("#force")).to_have_attribute("data-peak", "5.0")
    assert open_record(gate.record).calls[-1].intent["arguments"] == {"point": "mark-4", "size": [0.1, 0.2, 0.3]}


def test_a_past_runs_report_opens_from_the_page(browser, serve, tmp_path):
    with paper_cell(record=tmp_path / "earlier & <b>", metadata={"instruction": MARKUP}, quiet=True) as cell:
        cell.observe()
    page, _, _ = serve(backend=paper(), token=TOKEN)
    with open_tab(browser, page.url) as tab:
        tab.get_by_text("Past runs").click()
        expect(tab.locator("#runs li")).to_contain_text(MARKUP)
        tab.goto(tab.get_by_role("link", name="earlier & <b>").evaluate("(link) => link.href"))
        expect(tab.locator("#frames figcaption")).to_have_text("obs-1 · top · 0.00 s")
    assert not (tmp_path / "earlier & <b>" / "report.html").exists()


def test_the_page_stops_a_ros_clients_motion_and_tells_when_the_node_ends(browser, tmp_path, monkeypatch):
    monkeypatch.setattr(tether, "FAREWELL", 60.0)
    settings, namespace = Settings(web=True, web_port=0), new_namespace()
    run = (paper_that_moves_until_stopped(), {"record": tmp_path / "run", "quiet": True})
    with private_ros(), contextlib.ExitStack() as tabs:
        with serve_node(settings, Stopping(), namespace=namespace, ros=True, run=run) as node:
            tab = tabs.enter_context(open_tab(browser, node.page))
            with bridge.connect("ros", namespace=namespace) as remote:
                move = in_background(remote.call, "move_to", **SIDEWAYS)
                expect(tab.locator("#status")).to_have_text("move_to-1: move")
                tab.locator("#stop").click()
                assert move.result(60).code == "stopped"
                assert remote.call("move_to", **SIDEWAYS).code == "forbidden"
        expect(tab.locator("#warning")).to_contain_text("The pictures are no longer live")


def test_the_arm_follows_a_held_key_and_the_fingers_a_button(browser, serve, monkeypatch):
    monkeypatch.setattr(joystick, "HOLD", 120.0)
    page, gate, backend = serve(backend=streaming_paper())
    start = gate.robot_state().position
    assert joystick.TOOL not in gate.tools and gate.call(joystick.TOOL, {}).code == "forbidden"
    with open_tab(browser, page.url) as tab:
        button(tab, "Open fingers").wait_for()
        button(tab, "Drive by hand").click()
        button(tab, "End").wait_for()
        tab.keyboard.down("r")
        wait_until(lambda: gate.robot_state().position[2] > start[2] + 0.005)
        tab.keyboard.up("r")
        button(tab, "Close").click()
        wait_until(lambda: backend.gripper.width == 0)
        button(tab, "End").click()
        expect(tab.locator("#answer")).to_contain_text("operator_drive-2 ok")
    assert gate.robot_state().position[:2] == pytest.approx(start[:2], abs=1e-3)


def test_steering_lapses_unless_it_is_repeated_and_ignores_what_was_overtaken(monkeypatch):
    monkeypatch.setattr(joystick, "HOLD", 120.0)
    stick = joystick.Joystick()
    stick.steer(Steer(sequence=2, linear=(0, 0, 1)))
    stick.steer(Steer(sequence=1, linear=(1, 0, 0)))
    assert stick.read().linear == (0, 0, joystick.SPEED)
    monkeypatch.setattr(joystick, "HOLD", -1.0)
    assert stick.read().linear == (0, 0, 0)
