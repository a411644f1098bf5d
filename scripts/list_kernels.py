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
        called.append(json.dumps([f"{dispatcher.__module__}:{dispatcher.__name__}", types]))
        return compiled

    Dispatcher._compile_for_args = noting
    for options in ({}, {"sensors": "realistic"}, {"sensors": "field"}, {"robot": "panda"}):
        with tempfile.TemporaryDirectory() as folder:
            run_demo("sim", {"seed": 1, **options}, Path(folder), animate=False)
        if not options:
            called.reverse()  # the run that they help begins at the other end
    LISTING.write_text("[\n" + ",\n".join(dict.fromkeys(called)) + "\n]\n")


if __name__ == "__main__":
    main()
