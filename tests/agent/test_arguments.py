import pytest

from bridge.agent import run_agent
from bridge.agent.arguments import as_meant
from bridge.contract import BUILT_IN_TOOLS, Request
from support.agents import Script, paper_cell


def meant(tool, arguments):
    return as_meant(arguments, BUILT_IN_TOOLS[tool].request.model_json_schema())


@pytest.mark.parametrize("spec", BUILT_IN_TOOLS.values(), ids=list(BUILT_IN_TOOLS))
@pytest.mark.parametrize("placeholder", [None, "", " ", "null", "None"])
def test_a_placeholder_is_not_given(spec, placeholder):
    optional = {name for name, field in spec.request.model_fields.items() if not field.is_required()}
    optional -= {"answer", "text"}  # any words may be meant
    kept = meant(spec.name, dict.fromkeys(optional, placeholder))
    assert all(value is None is spec.request.model_fields[name].default for name, value in kept.items())


@pytest.mark.parametrize(
    ("tool", "name", "sent", "right"),
    [
        ("move_to", "position", "[0.5, 0, 0.3]", [0.5, 0, 0.3]),
        ("move_to", "position", "(0.5, 0, -3e-1)", [0.5, 0, -0.3]),
        ("move_to", "position", "0.5, 0, .3", [0.5, 0, 0.3]),
        ("move_to", "position", ["0.5", 0, "0.3"], [0.5, 0, 0.3]),
        ("move_to", "position", '"[0.5, 0, 0.3]"', [0.5, 0, 0.3]),
        ("move_to", "preview", "False", False),
        ("move_to", "request_id", 7, "7"),
        ("gripper", "width", "0", 0),
        ("observe", "cameras", "['left']", ["left"]),
        ("observe", "cameras", "left, wrist", ["left", "wrist"]),
        ("observe", "cameras", [], []),
        ("finish", "answer", {"g": 9.8}, '{"g": 9.8}'),
        ("finish", "answer", "None", "None"),
        ("note", "text", "[1, 2]", "[1, 2]"),
    ],
)
def test_a_value_is_read_as_it_was_meant(tool, name, sent, right):
    assert meant(tool, {name: sent}) == {name: right}


@pytest.mark.parametrize("sent", ["0,05", "5 cm", "true", "", None, "[" * 10_000, "__import__('os')", "1" * 9000])
def test_nothing_is_guessed(sent):
    assert meant("gripper", {"width": sent, "wdith": None}) == {"width": sent, "wdith": None}


def test_an_empty_vector_is_not_given():
    assert meant("move_to", {"delta": [], "offset": "[]", "jaw": {}}) == {}


def test_what_a_plug_in_accepts_is_left_alone():
    class Label(Request):
        prefix: str = "part"
        limit: float | None = 1.0
        anything: object = 1

    sent = {"prefix": "", "limit": None, "anything": "3"}
    assert as_meant(sent, Label.model_json_schema()) == sent


def test_a_planner_is_understood_and_python_stays_strict():
    planner = Script(("gripper", {"width": "0.02", "force": None}), ("finish", {"answer": None}))
    cell = paper_cell()
    assert cell.call("gripper", width="0.02").code == "bad_request"
    assert run_agent(cell, "grip", planner).answer == "" and planner.briefings[1].steps[0].result.width == 0.02
