"""Each experiment's reference solver on fresh instances, in rounds of one seed across all of them."""

import argparse
import resource
import time

import numpy as np

from benchmarks import shared
from bridge.errors import ArmbridgeError
from bridge.evaluation import run_episode
from bridge.suites.lab import FIELD_SUITE, SUITE
from bridge.suites.lab.experiments import EXPERIMENTS
from bridge.suites.lab.tables import THIRTY

FRESH_SEED = 1_000_000


def worst_error(name, details):
    """As a share of the tolerance."""
    stated, truth = (one if isinstance(one, dict) else {"value": one} for one in map(details.get, ("answer", "truth")))
    numbers = {key: true for key, true in truth.items() if isinstance(true, float) and stated.get(key) is not None}
    quantities = EXPERIMENTS[name].quantities
    return max(
        (abs(stated[key] - true) / quantities[key].allowance(true) for key, true in numbers.items()), default=np.nan
    )


def play(suite, name, seed):
    wall, processor = time.perf_counter(), time.process_time()
    try:
        result = run_episode(suite.task(name), seed)
        episode = {"success": result.success, "error": worst_error(name, result.details), "calls": result.calls}
        reason = "" if result.success else f": {result.stage}: {result.reason}"
    except (ArmbridgeError, ArithmeticError, LookupError, RuntimeError, ValueError) as error:
        episode, reason = {"success": False, "error": np.nan, "calls": np.nan}, f": the solver gave up: {error!r}"
    episode |= {"processor": time.process_time() - processor, "wall": time.perf_counter() - wall}
    episode["peak GB"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20  # of all episodes so far
    print(f"  {name} {seed}: {' '.join(f'{key} {value:.3g}' for key, value in episode.items())}{reason}", flush=True)
    return episode


def summarise(name, episodes):
    column = {key: np.array([episode[key] for episode in episodes]) for key in episodes[0]}
    print(f"{name}: {shared.rate(column['success'].sum(), len(episodes))}")
    error, calls = (np.fmax.reduce(column[key]) for key in ("error", "calls"))
    print(f"  worst error {error:.0%} of the tolerance, at most {calls:.0f} calls")
    print(f"  longest {column['processor'].max():.0f} s of processor time, {column['wall'].max():.0f} s on the wall")


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=10, help="instances of each experiment (default 10)")
    parser.add_argument("--first-seed", type=int, default=FRESH_SEED)
    parser.add_argument("--sensors", choices=("ideal", "field"), default="ideal")
    parser.add_argument(
        "--experiments", nargs="+", choices=EXPERIMENTS, default=list(THIRTY | EXPERIMENTS), metavar="NAME"
    )
    options = parser.parse_args(arguments)
    suite = FIELD_SUITE if options.sensors == "field" else SUITE
    rounds = [[play(suite, name, seed) for name in options.experiments] for seed in shared.seeds(options)]
    for name, episodes in zip(options.experiments, zip(*rounds, strict=True), strict=True):
        summarise(name, episodes)


if __name__ == "__main__":
    main()
