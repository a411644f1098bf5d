"""Helper processes that compile kernels on the cores which a first run leaves idle."""

import atexit
import contextlib
import os
import subprocess
import sys
from functools import cache
from pathlib import Path

MAX_HELPERS = 3  # each holds 250 MB


def is_first_run() -> bool:
    """Whether it is plain, without importing numba, that no kernel has been compiled."""
    beside_source = Path(__file__).parent / "motion"
    folder = Path(os.environ.get("NUMBA_CACHE_DIR") or beside_source)
    return os.access(folder, os.W_OK) and not any(folder.glob("*/*.nbi"))


@cache
def start_helpers() -> list["subprocess.Popen[bytes]"]:
    """Once in a process, and they end with it. OMP_NUM_THREADS=1 starts none, as it keeps the libraries to one core."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    count = 0 if os.environ.get("OMP_NUM_THREADS") == "1" else min(cores - 1, MAX_HELPERS)
    command, quiet = [sys.executable, "-P", "-m", "bridge.warmup", "--helper"], subprocess.DEVNULL
    variables = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    helpers = []
    with contextlib.suppress(OSError):
        for _ in range(count):
            helpers.append(subprocess.Popen(command, env=variables, stdin=quiet, stdout=quiet, stderr=quiet))
            atexit.register(_end, helpers[-1])
    return helpers


def _end(helper: "subprocess.Popen[bytes]") -> None:
    helper.kill()  # numba renames each file into place
    helper.wait()
