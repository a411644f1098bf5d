"""Package names that load on first use, so that `import bridge` and `armbridge --help` stay quick."""

import contextlib
import gc
from collections.abc import Callable, Iterator
from importlib import import_module


def exports(package: str, **module_of: str) -> Callable[[str], object]:
    """A package's `__getattr__`, which finds each name in the module given for it."""

    def find(name: str) -> object:
        if name not in module_of:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        with collector_paused():
            return getattr(import_module(module_of[name], package), name)

    return find


@contextlib.contextmanager
def collector_paused() -> Iterator[None]:
    """For imports and compiling, which make many objects that last. The collector would walk them again and again."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
