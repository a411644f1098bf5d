"""The decorators for inner loops. They compile on first use, are cached on disk, and let other threads run."""

import logging
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

from numba import njit
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

Function = TypeVar("Function", bound=Callable[..., Any])

# Nothing takes a kernel as a C function, and a wrapper takes as long to compile as a small loop.
_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}


class _Cache(FunctionCache):  # type: ignore[misc]
    def load_overload(self, signature: Any, context: Any) -> Any:
        """Numba's own first imports all that its compiler knows, which code that is already compiled does not need."""
        rtsys.initialize(context)
        return self._load_overload(signature, context)


def kernel(function: Function) -> Function:
    dispatcher = njit(nogil=True, **_OPTIONS)(function)
    try:
        dispatcher._cache = _Cache(function)
    except RuntimeError:  # numba can write neither beside the source nor under HOME
        _warn_of_no_cache()
    return dispatcher


@cache
def _warn_of_no_cache() -> None:
    logging.getLogger(__name__).warning(
        "No folder can be written for the compiled kernels, so every run compiles them. Name one in NUMBA_CACHE_DIR."
    )


def inlined(function: Function) -> Function:
    """For small helpers that only kernels call. They count no references, so they cannot make or return an array."""
    return njit(forceinline=True, no_cpython_wrapper=True, _nrt=False, **_OPTIONS)(function)
