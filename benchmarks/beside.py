"""`armbridge demo` at two commits, in turns and on the same seeds: its processor time and its peak memory.

Benchmarks that are named are measured too. Each commit runs its own copy of them.
"""

import shlex
import tempfile
import textwrap
from pathlib import Path

from benchmarks import results
from benchmarks.processes import ARMBRIDGE, FIRST_RELEASE, demo, install, measure


def main(arguments=None):
    parser = results.parser(__doc__, count=10)
    parser.add_argument("runs", nargs="*", help="benchmarks with their options, each in quotes")
    parser.add_argument("--commits", nargs=2, default=(FIRST_RELEASE, "HEAD"))
    options = parser.parse_args(arguments)
    with tempfile.TemporaryDirectory() as folder, results.Run("beside", options, commits=options.commits) as run:
        targets = {commit: install(commit, Path(folder, str(index))) for index, commit in enumerate(options.commits)}
        for index, target in enumerate(targets.values()):  # compiles the kernels
            measure(target, *ARMBRIDGE, "demo", "--sensors", "realistic", "--record", Path(folder, f"first-{index}"))
        for seed in results.seeds(options):
            for commit, target in targets.items():
                run.add(what="armbridge demo", commit=commit, seed=seed, **demo(target, seed))
        for line in options.runs:
            name, *words = shlex.split(line)
            for commit, target in targets.items():
                printed, cost = measure(target, "-m", f"benchmarks.{name}", "--first-seed", options.first_seed, *words)
                print(textwrap.indent(printed, "    "), end="")
                run.add(what=line, commit=commit, **cost)


if __name__ == "__main__":
    main()
