"""A commit, installed beside this environment's libraries, and what a whole command costs there."""

import ctypes
import json
import os
import subprocess
import sys
import tempfile
import time
from importlib.util import find_spec

FIRST_RELEASE = "f37d31d"
ADOPT_ORPHANS = 36  # Linux's PR_SET_CHILD_SUBREAPER
ARMBRIDGE = ("-m", "bridge.cli")


def install(commit, folder):
    """By pip, with its benchmarks and examples. Returns the folder that holds them all."""
    if commit == FIRST_RELEASE and not find_spec("open3d"):
        sys.exit(f"{commit} needs Open3D. Run: {sys.executable} -m pip install open3d-cpu")
    source, target = folder / "source", folder / "installed"
    source.mkdir(parents=True)
    archive = subprocess.run(["git", "archive", commit], check=True, capture_output=True).stdout
    subprocess.run(["tar", "-x", "-C", source], input=archive, check=True)
    subprocess.run([sys.executable, "-m", "pip", "install", "-qq", "--no-deps", "--target", target, source], check=True)
    for name in ("benchmarks", "examples"):
        (source / name).rename(target / name)
    return target


def measure(target, *arguments):
    """Runs Python in an install, with a cache folder of its own and no limit on threads.

    Returns what it printed, and its cost: seconds on the wall, seconds of processor time in it and all that it
    started, and the peak bytes of the largest of them.
    """
    ctypes.CDLL(None).prctl(ADOPT_ORPHANS, 1, 0, 0, 0)
    variables = {name: value for name, value in os.environ.items() if not name.endswith(("_NUM_THREADS", "_CACHE_DIR"))}
    variables |= {"PYTHONPATH": str(target), "XDG_CACHE_HOME": str(target.parent / "cache")}
    command, began = [sys.executable, *map(str, arguments)], time.perf_counter()
    with tempfile.TemporaryFile("w+") as printed, tempfile.TemporaryFile("w+") as errors:
        with subprocess.Popen(command, cwd=target, env=variables, stdout=printed, stderr=errors) as process:
            _, status, used = os.wait4(process.pid, 0)
        wall, family = time.perf_counter() - began, [used, *_orphans()]
        for file in (printed, errors):
            file.seek(0)
        if status:
            sys.exit(f"{' '.join(command)} failed in {target}:\n{printed.read()[-2000:]}{errors.read()[-2000:]}")
        cpu, peak = sum(each.ru_utime + each.ru_stime for each in family), max(each.ru_maxrss for each in family)
        return printed.read(), {"wall": wall, "cpu": cpu, "peak": peak * 1024}


def demo(target, seed):
    """The cost of `armbridge demo`, which must succeed."""
    with tempfile.TemporaryDirectory() as record:
        printed, cost = measure(target, *ARMBRIDGE, "demo", "--seed", seed, "--record", record, "--json")
    assert json.loads(printed)["success"]
    return cost


def _orphans():
    while True:
        try:
            yield os.wait4(-1, 0)[2]
        except ChildProcessError:
            return
