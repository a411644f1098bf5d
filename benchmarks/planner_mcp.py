"""A call through MCP's SDK over stdio, beside the same call made in Python."""

import argparse
import asyncio
import json
import os
import sys
import tempfile
import time

from mcp import Client, StdioServerParameters

import bridge
from benchmarks.shared import spread
from bridge.agent.presenter import PRESENTATIONS, Presenter

CALLS = {"note": {"text": "timing"}, "observe": {}}


async def compare(count, folder):
    command = ["-m", "bridge.cli", "mcp", "--record", f"{folder}/mcp"]
    async with Client(StdioServerParameters(command=sys.executable, args=command, env=dict(os.environ))) as client:
        with bridge.connect("sim", seed=1, record=f"{folder}/python") as cell:
            for presentation in PRESENTATIONS:
                offers = map(Presenter(cell.config, cell.tools, presentation).offer, cell.tools)
                listed = [{"name": o.name, "description": o.description, "input_schema": o.parameters} for o in offers]
                size = len(json.dumps(listed))
                print(f"{len(cell.tools)} tools, {presentation}: {size:,} characters")
            for tool, arguments in CALLS.items():
                direct, remote = [], []
                for _ in range(count + 1):
                    began = time.perf_counter()
                    cell.call(tool, **arguments)
                    direct.append(time.perf_counter() - began)
                    reply = await client.call_tool(tool, arguments)
                    remote.append(time.perf_counter() - began - direct[-1])
                print(f"{tool} in Python: {spread(direct[1:], unit='ms')}")
                print(f"{tool} over MCP: {spread(remote[1:], unit='ms')}; {len(reply.model_dump_json()):,} bytes")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=30)
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(compare(parser.parse_args().count, folder))


if __name__ == "__main__":
    main()
