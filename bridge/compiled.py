"""The decorators for inner loops. They compile on first use, are cached on disk, and let other threads run."""

import contextlib
import logging
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from numba import njit
from numba.core.caching import FunctionCache
from numba.core.compiler_lock import global_compiler_lock
from numba.core.runtime import rtsys

from bridge.first_run import start_helpers
from bridge.lazy import collector_paused

Function = TypeVar("Function", bound=Callable[..., Any])

# Nothing takes a kernel as a C function, and a wrapper takes as long to compile as a small loop.
_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}


class _Cache(FunctionCache):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._lock_file = Path(self.cache_path, f"{function.__module__}.{function.__name__}.lock")

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Numba's own first imports all that its compiler knows, which code that is already compiled does not need."""
        rtsys.initialize(context)
        if (loaded := self._load_overload(signature, context)) is None:
            start_helpers()
        return loaded

    @contextlib.contextmanager
    def to_oneself(self, wait: bool = True) -> Iterator[bool]:
        """Among processes, so that no two compile the same. It gives False if another has it and it is not to wait."""
        with contextlib.ExitStack() as held:
            try:
                import fcntl

                fcntl.flock(
                    held.enter_context(self._lock_file.open("a")), fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB)
                )
                free = True
            except (ImportError, OSError) as error:  # without locks, work is only done twice
                free = not isinstance(error, BlockingIOError)
            yield free


def kernel(function: Function) -> Function:
    dispatcher = njit(nogil=True, **_OPTIONS)(function)
    if dispatcher is function:  # NUMBA_DISABLE_JIT
        return function
    try:
        dispatcher._cache = store = _Cache(function)
    except RuntimeError:  # numba can write neither beside the source nor under HOME
        _warn_of_no_cache()
        return dispatcher
    load_or_compile = dispatcher.compile

    def in_turn(signature: Any) -> Any:
        with global_compiler_lock, store.to_oneself(), collector_paused():
            return load_or_compile(signature)

    dispatcher.compile = in_turn
    return dispatcher


def is_being_compiled(dispatcher: Any) -> bool:
    """By another process."""
    with dispatcher._cache.to_oneself(wait=False) as free:
        return not free


@cache
def _warn_of_no_cache() -> None:
    logging.getLogger(__name__).warning(
        "No folder can be written for the compiled kernels, so every run compiles them. Name one in NUMBA_CACHE_DIR."
    )


def inlined(function: Function) -> Function:
    """For small helpers that only kernels call. They count no references, so they cannot make or return an array."""
    return njit(forceinline=True, no_cpython_wrapper=True, _nrt=False, **_OPTIONS)(function)
