"""What the kernels of motion and perception share. numba's cache would not notice a change here, so keep it trivial."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from bridge.compiled import inlined
from bridge.geometry import Array


def plain(values: ArrayLike, dtype: DTypeLike = float) -> Array:
    """As a contiguous, writable array. A kernel is compiled anew for each other kind that it is given."""
    array = np.ascontiguousarray(values, dtype)
    return array if array.flags.writeable else array.copy()


@inlined
def least(first: Any, second: Any) -> Any:
    """One instruction, also in a vector, where `min` takes several. It gives `second` if either is NaN."""
    return first if first < second else second


@inlined
def most(first: Any, second: Any) -> Any:
    return first if first > second else second
