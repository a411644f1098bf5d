"""Exports suites to Harbor, has Harbor's own loader and linter read every task, and runs some by their own scripts.

Harbor needs Python 3.12: `uv venv -p 3.12 harbor && uv pip install -p harbor 'harbor==0.26.*'`, and then give
`--python harbor/bin/python`. Its linter needs `docker compose`, but no engine. No container is started: the scripts
run here, with a folder standing for /.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from bridge.evaluation.harbor import layout

LOADER = """
import sys
from pathlib import Path
from harbor.lint.models import DEFAULT_RULES
from harbor.lint.task import lint_task
from harbor.models.task.task import Task
from harbor.models.task.verifier_mode import resolve_verifier_environment_definition as verifier_of

folders, clean = sorted(Path(sys.argv[1]).glob("*/*")), 0
for folder in folders:
    task = Task(folder)
    assert Task.is_valid_dir(folder) and verifier_of(task.config, task.paths).directory.name == "tests", folder
    for finding in (findings := lint_task(folder, selected_rules=DEFAULT_RULES)):
        print(folder.name, finding.rule, finding.message)
    clean += not findings
print(f"Harbor loads {len(folders)} tasks, and its linter has no finding in {clean}")
"""
TOOLS = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}


def armbridge_eval(*words):
    command = [sys.executable, "-m", "bridge.cli", "eval", *map(str, words), "--json"]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def play_by_scripts(task, root, agent=("sh", "solution/solve.sh")):
    """As Harbor would: the cell, the agent, the collect hook, and then the verifier. Returns the reward."""
    shutil.copytree(task / "environment" / "workspace", f"{root}{layout.WORKSPACE}")
    socket = Path(f"{root}{layout.SOCKET}")
    variables = os.environ | TOOLS | {layout.ROOT_VARIABLE: str(root), "ARMBRIDGE_SOCKET": str(socket)}
    with subprocess.Popen(["sh", "tests/cell.sh"], cwd=task, env=variables) as cell:
        while not socket.exists() and cell.poll() is None:
            time.sleep(0.1)
        for command in (agent, ("sh", "tests/stop.sh")):
            subprocess.run(command, cwd=task, env=variables, check=False)
    subprocess.run(["sh", "tests/test.sh"], cwd=task, env=variables, check=True)
    return float(Path(f"{root}{layout.VERDICTS}/reward.txt").read_text())


def main():
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("--python", required=True, help="one that has Harbor")
    arguments.add_argument("--suites", nargs="*", default=["workflows", "manipulation", "lab"])
    arguments.add_argument("--play", nargs="*", default=["workflows/leader_arms", "manipulation/put_in_tray"])
    arguments.add_argument("--seed", default=1_000_000)
    options = arguments.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        exported = Path(scratch, "tasks")
        for suite in options.suites:
            armbridge_eval(suite, "--seeds", options.seed, "--harbor", exported / suite)
        subprocess.run([options.python, "-c", LOADER, exported], check=True)
        different = 0
        for number, (suite, task) in enumerate(each.split("/") for each in options.play):
            reward = play_by_scripts(exported / suite / f"{task}-001", Path(scratch, f"root{number}"))
            same = ("--task", task, "--seeds", options.seed, "--workers", 1, "--no-reports")
            score = armbridge_eval(suite, *same, "--out", Path(scratch, f"sweep{number}"))["episodes"][0]["score"]
            print(f"{suite}/{task}: test.sh gives {reward}, and armbridge eval {score}", flush=True)
            different += reward != score
    sys.exit(different)


if __name__ == "__main__":
    main()
