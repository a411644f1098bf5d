"""Each experiment's reference solver on fresh instances, and how often a guess would land within tolerance."""

import argparse
import time

import numpy as np

from benchmarks import shared
from bridge.evaluation import run_episode
from bridge.suites.lab import SUITE
from bridge.suites.lab.experiments import EXPERIMENTS

GUESSES = 20_000


def guess_rate(experiment):
    """For the middle of the hidden range."""
    random = np.random.default_rng(0)
    truths = np.array([experiment.draw(random) for _ in range(GUESSES)])
    return np.mean(np.abs(np.mean(experiment.hidden) / truths - 1) <= experiment.tolerance)


def play(name, seed):
    wall, processor = time.perf_counter(), time.process_time()
    result = run_episode(SUITE.task(name), seed)
    answer, truth = result.details.get("answer"), result.details.get("truth")
    episode = {
        "success": result.success,
        "error": np.nan if answer is None else abs(answer / truth - 1),
        "calls": result.calls,
        "robot": result.seconds,
        "processor": time.process_time() - processor,
        "wall": time.perf_counter() - wall,
    }
    figures = " ".join(f"{key} {value:.4g}" for key, value in episode.items())
    print(f"  {name} {seed}: {figures}{'' if result.success else ': ' + result.reason}", flush=True)
    return episode


def summarise(name, episodes):
    column = {key: np.array([episode[key] for episode in episodes]) for key in episodes[0]}
    experiment = EXPERIMENTS[name]
    print(f"{name}: {shared.rate(column['success'].sum(), len(episodes))}")
    print(f"  worst error {np.nanmax(column['error']):.3%} of {experiment.tolerance:.1%} allowed")
    print(f"  a guess lands {guess_rate(experiment):.1%} of the time")
    print(f"  median {np.median(column['calls']):.0f} calls, {np.median(column['robot']):.0f} s of robot time")
    print(f"  longest {column['processor'].max():.0f} s of processor time, {column['wall'].max():.0f} s on the wall")


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=10, help="instances of each experiment (default 10)")
    parser.add_argument("--first-seed", type=int, default=shared.REPORTING_SEED)
    parser.add_argument("--experiments", nargs="+", choices=EXPERIMENTS, default=list(EXPERIMENTS))
    options = parser.parse_args(arguments)
    rounds = [[play(name, seed) for name in options.experiments] for seed in shared.seeds(options)]
    for name, episodes in zip(options.experiments, zip(*rounds, strict=True), strict=True):
        summarise(name, episodes)


if __name__ == "__main__":
    main()
