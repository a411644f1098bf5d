"""Resident memory while one process collects the block's demonstrations, and then exports them with two cameras."""

import tempfile
from pathlib import Path

import psutil

from benchmarks import results
from bridge.evaluation import run_episode
from bridge.export import write_lerobot
from examples.learning.block import RATE, SUITE

if __name__ == "__main__":
    options, process = results.parser(__doc__, 100).parse_args(), psutil.Process()
    with results.Run("learning_memory", options) as run, tempfile.TemporaryDirectory() as scratch:

        def note(work, episodes):
            run.add(work=work, episodes=episodes, megabytes=process.memory_info().rss // 10**6)

        records = []
        for seed in results.seeds(options):
            records.append(Path(scratch, str(seed)))
            run_episode(SUITE.task("lift"), seed, record=records[-1])
            note("collecting", len(records))
        how = {"fps": RATE, "cameras": ["left", "wrist"], "width": 256, "suite": SUITE, "include_failed": True}
        write_lerobot(records, Path(scratch, "set"), on_episode=lambda done, _: note("exporting", done), **how)
        note("exporting", len(records))
