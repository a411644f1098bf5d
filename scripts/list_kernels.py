"""Writes bridge/kernels.json: the kernels that simulated runs call, in the order in which helpers should take them."""

import json
import tempfile
from pathlib import Path

from numba.core.dispatcher import Dispatcher

from bridge.demo.running import run_demo
from bridge.warmup import LISTING, write_type


def main():
    called, compile_for = [], Dispatcher._compile_for_args

    def noting(dispatcher, *arguments):
        compiled = compile_for(dispatcher, *arguments)
        types = [write_type(dispatcher.typeof_pyval(each)) for each in arguments]
        line = json.dumps([f"{dispatcher.__module__}:{dispatcher.__name__}", types])
        called.append((len(dispatcher.py_func.__code__.co_code), line))
        return compiled

    Dispatcher._compile_for_args = noting
    for options in ({}, {"sensors": "realistic"}, {"sensors": "field"}, {"robot": "panda"}):
        with tempfile.TemporaryDirectory() as folder:
            run_demo("sim", {"seed": 1, **options}, Path(folder), animate=False)
        if not options:
            called.sort(reverse=True)  # the longest first, so that no process is left waiting for one at the end
    LISTING.write_text("[\n" + ",\n".join(dict.fromkeys(line for _, line in called)) + "\n]\n")


if __name__ == "__main__":
    main()
