"""A user's tool that moves the arm through the built-in ones."""

import sys
from importlib.metadata import EntryPoint, entry_points
from types import SimpleNamespace

import pytest

from bridge import plugins
from bridge.contract import BUILT_IN_TOOLS, ActionResult, Request, Result, ToolSpec
from bridge.ros.envelope import decode_tools, encode_tools
from bridge.toolkit import Tool
from support.agents import paper_cell


def tool_that_uses(*steps, effect="acts"):
    def run(context, request):
        return ActionResult(message=" ".join(context.use(name, **arguments).message for name, arguments in steps))

    return Tool(ToolSpec("mine", "T1", effect, Request, ActionResult), run)


def test_its_steps_are_one_call_with_one_approval():
    asked = []
    tool = tool_that_uses(("move_to", {"position": (0.5, 0.1, 0.3)}), ("gripper", {"width": 0.02}))
    with paper_cell(tools=[tool], approver=lambda call: asked.append(call.id) or True) as cell:
        result = cell.call("mine")
    assert (result.status, result.observation.id, asked) == ("ok", "obs-1", ["mine-1"])
    assert result.observation.robot.position == pytest.approx((0.5, 0.1, 0.3), abs=1e-4)
    assert result.observation.robot.gripper_width == 0.02


@pytest.mark.parametrize(
    ("step", "effect", "code"),
    [
        (("move_to", {"position": (0.5, 0, -0.05)}), "acts", "collision"),
        (("move_to", {"position": (0.5, 0)}), "acts", "bad_request"),
        (("grasp", {"point": "mark-9"}), "acts", "unknown_evidence"),
        (("finish", {}), "acts", "internal_error"),
        (("gripper", {"width": 0}), "reads", "internal_error"),  # it would get past the operator's stop
    ],
)
def test_each_step_is_checked(step, effect, code):
    with paper_cell(tools=[tool_that_uses(step, effect=effect)]) as cell:
        before = cell.observe().robot
        result = cell.call("mine")
        assert (result.status, result.code, cell.observe().robot) == ("refused", code, before)


class Find(Request):
    """A user's own."""

    shelf: int


USERS_FIND = Tool(ToolSpec("find", "T1", "reads", Find, Result), lambda _, request: Result(message=f"{request.shelf}"))


@pytest.mark.parametrize("is_listed_first", [True, False])
def test_an_installed_tool_keeps_a_name_that_a_later_built_in_has(monkeypatch, is_listed_first):
    monkeypatch.setitem(sys.modules, "users_tools", SimpleNamespace(find=USERS_FIND))
    ours, theirs = [*entry_points(group="armbridge.tools")], [EntryPoint("find", "users_tools:find", "armbridge.tools")]
    listed = {"armbridge.tools": theirs + ours if is_listed_first else ours + theirs}
    monkeypatch.setattr(plugins, "entry_points", lambda group: listed.get(group) or entry_points(group=group))
    monkeypatch.setattr(plugins, "available", plugins.available.__wrapped__)
    with paper_cell() as cell:
        assert cell.call("find", shelf=3).message == "3"
    assert decode_tools(encode_tools([USERS_FIND.spec]))["find"] is USERS_FIND.spec
    assert decode_tools(encode_tools([BUILT_IN_TOOLS["find"]]))["find"] is BUILT_IN_TOOLS["find"]


def test_a_ros_client_does_not_take_the_nodes_own_tool_for_the_built_in():
    (spec,) = decode_tools(encode_tools([USERS_FIND.spec])).values()
    assert spec.description == "A user's own." and "shelf" in spec.request.model_json_schema()["properties"]
