"""Print EmbodiedLab's tables for sweeps of the laboratory, a row for each agent and tier."""

import argparse
import sys
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from bridge.errors import ArmbridgeError
from bridge.evaluation.results.episodes import EpisodeResult
from bridge.evaluation.results.files import load_results

from .tables import THIRTY, Player, tables


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser("python -m bridge.suites.lab", description=__doc__)
    parser.add_argument("sweeps", nargs="+", type=Path, help="folders that `armbridge eval` wrote")
    runs: dict[Player, list[EpisodeResult]] = defaultdict(list)
    for folder in dict.fromkeys(path.resolve() for path in parser.parse_args(arguments).sweeps):
        try:
            results = load_results(folder)
        except ArmbridgeError as error:
            sys.exit(str(error))
        if not any(episode.task in THIRTY for episode in results.episodes):
            sys.exit(f"{folder} holds no episode of the laboratory's thirty experiments")
        runs[results.agent + ", field sensors" * (results.suite == "lab-field"), results.tier] += results.episodes
    print(tables(runs))


if __name__ == "__main__":
    main()
