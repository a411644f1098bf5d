"""Each experiment's reference solver on fresh instances, in rounds of one seed across all of them."""

import resource
import time
from functools import partial
from itertools import product
from multiprocessing import get_context

from benchmarks import results
from bridge.errors import ArmbridgeError
from bridge.evaluation import run_episode
from bridge.suites.lab import FIELD_SUITE, SUITE
from bridge.suites.lab.experiments import EXPERIMENTS
from bridge.suites.lab.tables import THIRTY


def worst_error(name, details):
    """As a share of the tolerance."""
    stated, truth = (one if isinstance(one, dict) else {"value": one} for one in map(details.get, ("answer", "truth")))
    numbers = {key: true for key, true in truth.items() if isinstance(true, float) and stated.get(key) is not None}
    quantities = EXPERIMENTS[name].quantities
    return max(
        (abs(stated[key] - true) / quantities[key].allowance(true) for key, true in numbers.items()), default=None
    )


def play(sensors, instance):
    (seed, name), suite = instance, FIELD_SUITE if sensors == "field" else SUITE
    case, wall, processor = {"task": name, "seed": seed}, time.perf_counter(), time.process_time()
    try:
        result = run_episode(suite.task(name), seed)
        failure = None if result.success else f"{result.stage}: {result.reason}"
        case |= {"failure": failure, "error": worst_error(name, result.details), "calls": result.calls}
    except (ArmbridgeError, ArithmeticError, LookupError, RuntimeError, ValueError) as error:
        case["failure"] = f"the solver gave up: {error!r}"
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024  # of all this worker's episodes so far
    return case | {"cpu_time": time.process_time() - processor, "wall_time": time.perf_counter() - wall, "peak": peak}


def main():
    parser = results.parser(__doc__, count=10)
    parser.add_argument("--sensors", choices=("ideal", "field"), default="ideal")
    parser.add_argument("--introductory", action="store_true", help="those ten, in place of the thirty")
    parser.add_argument("--experiments", nargs="+", choices=EXPERIMENTS, metavar="NAME")
    parser.add_argument("--workers", type=int, default=1)
    options = parser.parse_args()
    names = options.experiments or [name for name in EXPERIMENTS if (name in THIRTY) != options.introductory]
    title = "laboratory" + "_introductory" * options.introductory + "_field" * (options.sensors == "field")
    if options.experiments:
        title += f"_{names[0]}" if len(names) == 1 else "_chosen"
    with results.Run(title, options) as run, get_context("spawn").Pool(options.workers) as pool:
        for case in pool.imap(partial(play, options.sensors), product(results.seeds(options), names)):
            run.add(**case)
        pool.close()
        pool.join()


if __name__ == "__main__":
    main()
