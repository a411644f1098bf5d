"""Compiling kernels before they are needed.

`kernels.json` lists them with their arguments' types; `make interfaces` writes it. It only saves time: a kernel that
it lacks compiles on first use, and one that it gets wrong is passed over. `python -m bridge.warmup` compiles them all.
"""

import contextlib
import gc
import json
import pkgutil
import sys
from pathlib import Path
from typing import Any

from numba import types

from bridge import plugins
from bridge.compiled import is_being_compiled
from bridge.first_run import is_first_run, start_helpers

LISTING = Path(__file__).with_name("kernels.json")


def compile_listed() -> None:
    """Those that are not in the cache, and that no other process is at."""
    for name, arguments in json.loads(LISTING.read_text()):
        with contextlib.suppress(Exception):
            if not is_being_compiled(dispatcher := pkgutil.resolve_name(name)):
                dispatcher.compile(tuple(map(read_type, arguments)))


def write_type(kind: Any) -> Any:
    """A type of numba's, for JSON: "float64", "float64 2 C mutable", or a list of a tuple's class and members."""
    if isinstance(kind, types.Array):
        return f"{kind.dtype} {kind.ndim} {kind.layout} {'mutable' if kind.mutable else 'readonly'}"
    if isinstance(kind, types.BaseTuple):
        named = getattr(kind, "instance_class", tuple)
        return [f"{named.__module__}:{named.__qualname__}", *map(write_type, kind)]
    return str(kind)


def read_type(written: Any) -> Any:
    if isinstance(written, list):
        return types.BaseTuple.from_types([read_type(each) for each in written[1:]], pkgutil.resolve_name(written[0]))
    match written.split():
        case [element, dimensions, layout, access]:
            return types.Array(read_type(element), int(dimensions), layout, readonly=access == "readonly")
    return types.boolean if written == "bool" else getattr(types, written)


def main() -> None:
    gc.disable()
    if "--helper" in sys.argv:
        compile_listed()
    elif is_first_run():
        print("Compiling the kernels, once.", flush=True)
        helpers = start_helpers()
        for entry in (plugins.built_in("backends")["sim"], *plugins.built_in("tools").values()):
            entry.load()  # for their bytecode, which uv does not write
        compile_listed()
        for helper in helpers:
            helper.wait()


if __name__ == "__main__":
    main()
