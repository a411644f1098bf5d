"""A call through MCP's SDK over stdio, beside the same call made in Python."""

import asyncio
import json
import os
import sys
import tempfile
import time

from mcp import Client, StdioServerParameters

import bridge
from benchmarks import results
from bridge.agent.presenter import PRESENTATIONS, Presenter

CALLS = {"note": {"text": "timing"}, "observe": {}}


async def compare(run, count, folder):
    command = ["-m", "bridge.cli", "mcp", "--record", f"{folder}/mcp"]
    async with Client(StdioServerParameters(command=sys.executable, args=command, env=dict(os.environ))) as client:
        with bridge.connect("sim", seed=1, record=f"{folder}/python") as cell:
            for presentation in PRESENTATIONS:
                offers = map(Presenter(cell.config, cell.tools, presentation).offer, cell.tools)
                listed = [{"name": o.name, "description": o.description, "input_schema": o.parameters} for o in offers]
                run.add(presentation=presentation, tools=len(listed), characters=len(json.dumps(listed)))
            for tool, arguments in CALLS.items():
                direct, remote = [], []
                for _ in range(count + 1):
                    began = time.perf_counter()
                    cell.call(tool, **arguments)
                    direct.append(time.perf_counter() - began)
                    reply = await client.call_tool(tool, arguments)
                    remote.append(time.perf_counter() - began - direct[-1])
                run.add(tool=tool, direct=direct[1:], remote=remote[1:], bytes=len(reply.model_dump_json()))


def main():
    options = results.parser(__doc__, 30, seeded=False).parse_args()
    with results.Run("planner_mcp", options) as run, tempfile.TemporaryDirectory() as folder:
        asyncio.run(compare(run, options.count, folder))


if __name__ == "__main__":
    main()
