"""Each task's reference solution on hidden scenes, in one process and without records."""

import argparse
import time

import numpy as np

import bridge
from benchmarks import shared
from bridge.evaluation import Attempt
from bridge.suites.manipulation import SUITE, scanned_suite


def run_episode(task, seed, split):
    """The verdict, the error that ended the solution if one did, and the robot's time."""
    instance, error = task.instance(seed, split), ""
    with bridge.connect(instance.backend, budget=task.budget) as cell:
        try:
            task.reference(cell, instance.instruction)
        except bridge.ArmbridgeError as problem:
            error = str(problem)
        verdict = task.verify(Attempt(instance.backend, instance.truth, not error, "", (), None, {}))
        return verdict, error, instance.backend.clock.now()


def main(arguments=None, suite=SUITE):
    names = [task.name for task in suite.tasks]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=20, help="how many seeds a task (default 20)")
    parser.add_argument("--first-seed", type=int, default=shared.REPORTING_SEED)
    parser.add_argument("--split", choices=("hidden", "development"), default="hidden")
    parser.add_argument("--tasks", nargs="+", choices=names)
    parser.add_argument("--scans", metavar="FOLDER", help="play the manipulation tasks that take scanned objects")
    options = parser.parse_args(arguments)
    suite = scanned_suite(options.scans) if options.scans else suite
    for task in map(suite.task, options.tasks) if options.tasks else suite.tasks:
        successes, seconds, began = 0, [], time.process_time()
        for seed in shared.seeds(options):
            verdict, error, robot_time = run_episode(task, seed, options.split)
            successes += verdict.success
            seconds.append(robot_time)
            if error or not verdict.success:
                print(f"  {task.name} {seed}: {verdict.reason}. {error}", flush=True)
        cost = (time.process_time() - began) / options.count
        print(
            f"{task.name}: {shared.rate(successes, options.count)}, median robot time {np.median(seconds):.1f} s, "
            f"{cost:.1f} s of CPU an episode",
            flush=True,
        )


if __name__ == "__main__":
    main()
