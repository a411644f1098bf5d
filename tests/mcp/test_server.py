import asyncio
import json

import pytest
from mcp import Client, MCPError, types

from bridge import ArmbridgeError, Cell
from bridge.agent import LastingMemory, load_skills
from bridge.agent.offers import offer, shortened
from bridge.mcp.server import build_server
from bridge.record import open_record
from support.agents import example, paper_cell
from support.runs import wait_until


class Remote:
    """A transport that is not a gate, as a ROS node's is not."""

    def __init__(self, gate):
        self.config, self.tools, self.close = gate.config, gate.tools, gate.close
        self.call = lambda name, arguments: gate.call(name, arguments)


def talk(cell, conversation, host="test", **options):
    async def main():
        async with Client(
            build_server(cell, **options), client_info=types.Implementation(name=host, version="1")
        ) as client:
            return await conversation(client)

    with cell:
        return asyncio.run(main())


def read(reply):
    return json.loads(reply.content[0].text)


def test_tools_come_from_the_contract_with_their_effects():
    cell = paper_cell(tools=[example("tool.py:measure")])
    tools = {tool.name: tool for tool in talk(cell, lambda client: client.list_tools()).tools}
    assert set(tools) == set(cell.tools) and "measure" in tools
    assert all(tools[name].description == shortened(offer(spec)).description for name, spec in cell.tools.items())
    assert tools["measure"].description == cell.tools["measure"].description
    hints = {name: (tool.annotations.read_only_hint, tool.annotations.destructive_hint) for name, tool in tools.items()}
    assert hints["observe"] == hints["mark_point"] == (True, False)
    assert hints["move_to"] == (False, True) and hints["stop"] == hints["note"] == (False, False)


def test_results_are_short_json_then_captioned_images():
    async def conversation(client):
        await client.call_tool("observe")
        marks = ({"observation": "obs-1", "camera": "top", "pixel": [u, 9]} for u in range(20, 25))
        side_by_side = await asyncio.gather(*(client.call_tool("mark_point", mark) for mark in marks))
        return *side_by_side, await client.call_tool("gripper", {"width": 0})

    *marks, moved = talk(paper_cell(), conversation)
    for reply in (*marks, moved):
        assert [block.type for block in reply.content] == ["text", "text", "image"]
        assert not reply.is_error and reply.structured_content is None and len(reply.content[0].text) < 700
    assert moved.content[1].text == f"{read(moved)['observation']['id']}, camera top, 320 x 240"


@pytest.mark.parametrize(
    ("tool", "arguments"), [("fly", {}), ("gripper", {"width": "wide"}), ("note", {"text": "x" * 10**6})]
)
def test_a_bad_call_is_an_error_that_a_model_can_read_and_is_recorded(tool, arguments, tmp_path):
    reply = talk(paper_cell(record=tmp_path), lambda client: client.call_tool(tool, arguments))
    assert reply.is_error and read(reply)["code"] == "bad_request" and len(reply.content[0].text) < 1000
    assert open_record(tmp_path).calls[0].intent["tool"] == tool


def test_the_minimal_profile_offers_four_tools_and_still_accepts_stop():
    async def conversation(client):
        names = [tool.name for tool in (await client.list_tools()).tools]
        return names, await client.call_tool("wait", {"seconds": 1}), await client.call_tool("stop")

    names, waited, stopped = talk(paper_cell(), conversation, profile="minimal")
    assert names == ["observe", "mark_point", "move_to", "gripper"]
    assert (read(waited)["code"], read(stopped)["status"]) == ("forbidden", "ok")
    with paper_cell(tier="T0") as cell, pytest.raises(ArmbridgeError, match="mark_point"):
        build_server(cell, "minimal")


def test_skills_are_resources():
    async def conversation(client):
        with pytest.raises(MCPError, match="No such resource"):
            await client.read_resource("skill://armbridge/juggle")
        listed = (await client.list_resources()).resources
        return {item.name: (await client.read_resource(item.uri)).contents[0].text for item in listed}

    skills = load_skills()
    assert talk(paper_cell(), conversation, skills=skills) == {name: skill.text for name, skill in skills.items()}


@pytest.mark.parametrize("remote", [False, True])
@pytest.mark.parametrize("how", ["stop", "cancel"])
def test_a_motion_ends_on_stop_and_on_cancellation(how, remote, tmp_path, patient_gate):
    gate = paper_cell(realtime=True, record=tmp_path).transport

    async def conversation(client):
        moving = asyncio.ensure_future(client.call_tool("move_to", {"delta": [0, 0.3, 0], "speed": 0.01}))
        await asyncio.to_thread(wait_until, lambda: gate.activity and gate.activity.moved)
        if how == "stop":
            assert read(await client.call_tool("stop"))["status"] == "ok"
            assert read(await moving)["code"] == "stopped"
        moving.cancel()
        return await asyncio.to_thread(wait_until, lambda: open_record(tmp_path).calls[0].outcome)

    result = talk(Cell(Remote(gate) if remote else gate), conversation)["result"]
    assert (result["status"], result["code"]) == ("failed", "stopped") and result["position_error"] > 0.1


SLOW_MOVE = {"delta": [0, 0.3, 0], "speed": 0.01}


@pytest.mark.parametrize("remote", [False, True])
@pytest.mark.parametrize("resends", [40, 80])
def test_stop_gets_past_any_number_of_resends(resends, remote, patient_gate):
    gate = paper_cell(realtime=True).transport

    async def conversation(client):
        move = {**SLOW_MOVE, "request_id": "once"}
        moves = [asyncio.ensure_future(client.call_tool("move_to", move)) for _ in range(resends)]
        await asyncio.to_thread(wait_until, lambda: gate.activity and gate.activity.moved)
        stopped = await client.call_tool("stop", {"show": 7})
        return read(stopped), [read(reply) for reply in await asyncio.gather(*moves)]

    stopped, moves = talk(Cell(Remote(gate) if remote else gate), conversation)
    assert stopped["status"] == "ok" and {move["code"] for move in moves} <= {"stopped", "busy"}
    assert len({move["id"] for move in moves if move["status"] == "failed"}) == 1


@pytest.mark.parametrize("remote", [False, True])
def test_a_motion_ends_at_the_deadline(remote, patient_gate):
    gate = paper_cell(realtime=True).transport

    async def conversation(client):
        return read(await client.call_tool("move_to", SLOW_MOVE))

    moved = talk(Cell(Remote(gate) if remote else gate), conversation, deadline=0.3)
    assert moved["code"] == "stopped" and "--deadline of 0.3 s" in moved["message"]


@pytest.mark.parametrize("host", ["claude-code", "another"])
def test_a_failed_calls_picture_reaches_a_host_that_keeps_one_block_of_an_error(host, patient_gate):
    async def conversation(client):
        failed = await client.call_tool("move_to", SLOW_MOVE)
        return failed, await client.call_tool("observe", {"of": read(failed)["id"]})

    failed, again = talk(paper_cell(realtime=True), conversation, host, deadline=0.1)
    assert read(failed)["status"] == "failed" and failed.is_error == (host == "another")
    assert not failed.is_error or "of=move_to-1" in read(failed)["pictures"]
    assert not again.is_error and again.content[-1].data == failed.content[-1].data


def test_a_hosts_habits_reach_the_gate_as_plain_arguments(tmp_path):
    sent = {"position": "[0.5, 0, 0.3]", "preview": "true", "point": "", "path": None, "speed": None, "show": None}
    assert not talk(paper_cell(record=tmp_path), lambda client: client.call_tool("move_to", sent)).is_error
    assert open_record(tmp_path).calls[0].intent["arguments"] == {"position": [0.5, 0, 0.3], "preview": True}


@pytest.mark.parametrize("remote", [False, True])
def test_observe_is_answered_during_a_motion(remote, patient_gate):
    gate = paper_cell(realtime=True).transport

    async def conversation(client):
        moving = asyncio.ensure_future(client.call_tool("move_to", SLOW_MOVE))
        await asyncio.to_thread(wait_until, lambda: gate.activity and gate.activity.moved)
        seen = await client.call_tool("observe")
        assert not seen.is_error and seen.content[-1].type == "image" and not moving.done()
        await client.call_tool("stop")

    talk(Cell(Remote(gate) if remote else gate), conversation)


def test_memory_is_one_more_tool_and_lasts_into_the_next_server(tmp_path):
    async def save(client):
        seen = read(await client.call_tool("observe", {}))["id"]
        await client.call_tool("finish", {})
        return await client.call_tool("memory", {"action": "save", "text": "Lids stick.", "ids": f'["{seen}"]'})

    async def find(client):
        listed = {tool.name for tool in (await client.list_tools()).tools}
        return listed, await client.call_tool("memory", {"action": "find", "text": "the lid"})

    memory = LastingMemory(tmp_path / "memory.json")
    assert not talk(paper_cell(record=tmp_path / "run"), save, memory=memory).is_error
    listed, found = talk(cell := paper_cell(), find, memory=memory)
    assert listed == {*cell.tools, "memory"} and read(found)["message"].endswith("Lids stick.")
