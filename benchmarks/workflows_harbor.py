"""Exports suites to Harbor, has Harbor's own loader and linter read every task, and runs some by their own scripts.

Harbor needs Python 3.12: `uv venv -p 3.12 harbor && uv pip install -p harbor 'harbor==0.26.*'`, and then give
`--python harbor/bin/python`. Its linter needs `docker compose`, but no engine. No container is started: the scripts
run here, with a folder standing for /.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks import results
from bridge.evaluation.harbor import layout

LOADER = """
import json, sys
from importlib.metadata import version
from pathlib import Path
from harbor.lint.models import DEFAULT_RULES
from harbor.lint.task import lint_task
from harbor.models.task.task import Task
from harbor.models.task.verifier_mode import resolve_verifier_environment_definition as verifier_of

findings = {}
for folder in sorted(Path(sys.argv[1]).glob("*/*")):
    task = Task(folder)
    assert Task.is_valid_dir(folder) and verifier_of(task.config, task.paths).directory.name == "tests", folder
    found = lint_task(folder, selected_rules=DEFAULT_RULES)
    findings[f"{folder.parent.name}/{folder.name}"] = [f"{each.rule}: {each.message}" for each in found]
print(json.dumps({"harbor": version("harbor"), "findings": findings}))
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
    arguments = results.parser(__doc__)
    arguments.add_argument("--python", required=True, help="one that has Harbor")
    arguments.add_argument("--suites", nargs="*", default=["workflows", "manipulation", "lab"])
    arguments.add_argument("--play", nargs="*", default=["workflows/leader_arms", "manipulation/put_in_tray"])
    options = arguments.parse_args()
    with results.Run("workflows_harbor", options) as run, tempfile.TemporaryDirectory() as scratch:
        exported = Path(scratch, "tasks")
        for suite in options.suites:
            armbridge_eval(suite, "--seeds", options.first_seed, "--harbor", exported / suite)
        loaded = subprocess.run([options.python, "-c", LOADER, exported], check=True, stdout=subprocess.PIPE)
        run.add(**json.loads(loaded.stdout.splitlines()[-1]))
        different = 0
        for number, (suite, task) in enumerate(each.split("/") for each in options.play):
            reward = play_by_scripts(exported / suite / f"{task}-001", Path(scratch, f"root{number}"))
            same = ("--task", task, "--seeds", options.first_seed, "--workers", 1, "--no-reports")
            score = armbridge_eval(suite, *same, "--out", Path(scratch, f"sweep{number}"))["episodes"][0]["score"]
            run.add(task=task, reward=reward, score=score)
            different += reward != score
    sys.exit(different)


if __name__ == "__main__":
    main()
