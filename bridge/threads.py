"""Working on several images at once. OpenCV and numpy let other threads run."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

MAX_THREADS = 4


def side_by_side(work: Callable[[Item], Outcome], items: Sequence[Item]) -> list[Outcome]:
    """In order. OMP_NUM_THREADS=1 keeps it to the calling thread, as it does the libraries."""
    if len(items) < 2 or os.environ.get("OMP_NUM_THREADS") == "1":
        return [work(item) for item in items]
    with ThreadPoolExecutor(min(len(items), MAX_THREADS), "armbridge-images") as pool:
        return list(pool.map(work, items))
