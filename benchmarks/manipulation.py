"""Each task's reference solution on hidden scenes, in one process and without records."""

from itertools import product

import bridge
from benchmarks import results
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


def main(name="manipulation", suite=SUITE):
    names = [task.name for task in suite.tasks]
    parser = results.parser(__doc__, 20)
    parser.add_argument("--split", choices=("hidden", "development"), default="hidden")
    parser.add_argument("--tasks", nargs="+", choices=names)
    parser.add_argument("--scans", metavar="FOLDER", help="play the manipulation tasks that take scanned objects")
    options = parser.parse_args()
    if options.scans:
        name, suite = "manipulation_scans", scanned_suite(options.scans)
    tasks = list(map(suite.task, options.tasks)) if options.tasks else suite.tasks
    with results.Run(name, options) as run:
        for seed, task in product(results.seeds(options), tasks):
            verdict, error, robot_time = run_episode(task, seed, options.split)
            detail = {"detail": f"{verdict.reason}. {error}".strip()} if error or not verdict.success else {}
            run.add(task=task.name, seed=seed, success=verdict.success, robot_time=robot_time, **detail)


if __name__ == "__main__":
    main()
