"""Each benchmark of the tools at two commits, in turns: what it prints, its processor time and its peak memory.

Both commits are installed beside this environment's libraries, and each runs its own copy of the benchmark.
"""

import argparse
import os
import shlex
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path

FIRST_RELEASE = "f37d31d"
RUNS = (
    "demo --count 10",
    "pick_and_place --count 24 --layouts alone clutter shelf",
    "accuracy --count 5 --first-seed 100000",  # other seeds may draw a pose out of reach, which ends f37d31d's
    "planning --count 5",
    "bin_clearing --count 2",
    "scaling --calls 100",
)
WARM_UP = "pick_and_place --count 1"  # compiles the kernels


def install(commit, folder):
    source, target = folder / "source", folder / "installed"
    source.mkdir(parents=True)
    archive = subprocess.run(["git", "archive", commit], check=True, capture_output=True).stdout
    subprocess.run(["tar", "-x", "-C", source], input=archive, check=True)
    subprocess.run([sys.executable, "-m", "pip", "install", "-qq", "--no-deps", "--target", target, source], check=True)
    (source / "benchmarks").rename(target / "benchmarks")
    return target


def measure(target, run, first_seed):
    """What the benchmark printed, its seconds of processor time, and its peak in MB."""
    name, *arguments = shlex.split(run)
    command = [sys.executable, "-m", f"benchmarks.{name}", "--first-seed", str(first_seed), *arguments]
    environment = {**os.environ, "PYTHONPATH": str(target)}
    with subprocess.Popen(command, cwd=target, env=environment, stdout=subprocess.PIPE, text=True) as process:
        printed = process.stdout.read()
        _, status, used = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{run} failed in {target}:\n{printed}")
    return printed, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="*", default=RUNS, help="benchmarks with their options, each in quotes")
    parser.add_argument("--commits", nargs=2, default=(FIRST_RELEASE, "HEAD"))
    parser.add_argument("--first-seed", type=int, default=600_000)
    options = parser.parse_args(arguments)
    with tempfile.TemporaryDirectory() as folder:
        targets = [install(commit, Path(folder, str(index))) for index, commit in enumerate(options.commits)]
        for target in targets:
            measure(target, WARM_UP, 0)
        for run in options.runs:
            print(f"== {run}", flush=True)
            costs = []
            for commit, target in zip(options.commits, targets, strict=True):
                printed, *cost = measure(target, run, options.first_seed)
                costs.append(cost)
                print(f"{commit}: {cost[0]:.1f} s, {cost[1]:.0f} MB\n{textwrap.indent(printed, '    ')}", end="")
            (time, memory), (new_time, new_memory) = costs
            print(f"ratio: time {new_time / time:.2f}, memory {new_memory / memory:.2f}", flush=True)


if __name__ == "__main__":
    main()
