"""Sweeps on one worker and on two beside the first release's, and the promotion of three skills."""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks import results
from benchmarks.processes import ARMBRIDGE, FIRST_RELEASE, install, measure
from bridge.evaluation.results.files import load_results

EXAMPLES = Path(__file__).parents[1] / "examples" / "evaluation"
LIFT = "examples/evaluation/task.py:TASK"


def armbridge(*arguments):
    """The command's JSON, and the seconds that it took from start to exit."""
    began = time.perf_counter()
    command = [sys.executable, *ARMBRIDGE, *map(str, arguments), "--json"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if not done.stdout:
        sys.exit(done.stderr)
    return json.loads(done.stdout), time.perf_counter() - began


def seeds(options, count):
    return f"{options.first_seed}-{options.first_seed + count - 1}"


def speed(folder, options, run):
    for commit, worker_counts in ((FIRST_RELEASE, [1]), ("HEAD", [1, 2])):
        target, outs = install(commit, folder / commit), [folder / f"{commit}-{count}" for count in worker_counts]
        sweep = [*ARMBRIDGE, "eval", LIFT, "--json"]
        measure(target, *sweep, "--seeds", "1", "--out", folder / f"{commit}-first")  # compiles the kernels
        for workers, out in zip(worker_counts, outs, strict=True):
            chosen = "--seeds", seeds(options, options.episodes), "--workers", workers, "--out", out
            printed, cost = measure(target, *sweep, *chosen)
            passed = [episode["success"] for episode in json.loads(printed)["episodes"]]
            pairs = zip(load_results(outs[0]).episodes, load_results(out).episodes, strict=True)
            differ = sum(bool(one.differences(other)) for one, other in pairs)
            run.add(commit=commit, workers=workers, passed=passed, differ=differ, **cost)


def promotion(folder, options, run):
    given = ["--suite", EXAMPLES / "gripping.py", "--task", "heavy", "--agent", f"{EXAMPLES}/gripping.py:planner"]
    given += ["--held-out", seeds(options, options.held_out), "--regression-seeds", seeds(options, 3), "--workers", 1]
    for skill in ("helpful", "useless", "harmful"):
        places = ("--library", folder / f"library-{skill}", "--out", folder / skill)
        decision, _ = armbridge("promote", EXAMPLES / "skills" / f"{skill}.md", *given, *places)
        findings = {check["name"]: check["finding"] for check in decision["checks"]}
        run.add(skill=skill, promoted=decision["promoted"], findings=findings)


def main(arguments=None):
    parser = results.parser(__doc__)
    parser.add_argument("--only", choices=("speed", "promotion"))
    parser.add_argument("--episodes", type=int, default=100, help="for the speed (default 100)")
    parser.add_argument("--held-out", type=int, default=10, help="seeds for the paired test (default 10)")
    options = parser.parse_args(arguments)
    for name, part in (("sweep_speed", speed), ("promotion", promotion)):
        if options.only in (None, part.__name__):
            with tempfile.TemporaryDirectory() as folder, results.Run(name, options) as run:
                part(Path(folder), options, run)


if __name__ == "__main__":
    main()
