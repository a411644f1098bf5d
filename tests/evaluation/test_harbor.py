"""Exporting to Harbor. In benchmarks/workflows_harbor.py its own loader reads the tasks, and their scripts run."""

import json
import shutil
import threading
import time
import tomllib
import zipfile
from pathlib import Path

import pytest

from bridge.errors import ArmbridgeError
from bridge.evaluation.harbor import roles

SEED = "1987654321"
SUITE = """
from pathlib import Path
from bridge.evaluation import Artifact, Instance, Task, Verdict
from bridge.sim_backend import SimBackend

def build(seed, split):
    return Instance(SimBackend("empty"), truth=seed % 4, files={"given/hint.txt": b"1"})

def verify(attempt):
    shut, right = attempt.backend.gripper.state().width < 0.01, int(attempt.artifacts["n.txt"]) == attempt.truth
    return Verdict(success=shut and right, score=0.5 * shut + 0.25 * right, reason="")

def solve(cell, instruction):
    cell.gripper(0)
    Path("n.txt").write_text(Path("given/hint.txt").read_text())

TASK = Task("shut", "Shut the fingers.", build, verify, solve, artifacts=[Artifact("n.txt", "A number.")])
"""


@pytest.fixture
def exported(armbridge):
    Path("own.py").write_text(SUITE)
    said = armbridge("eval", "own.py:TASK", "--seeds", SEED, "--max-seconds", 77, "--harbor", "out", "--json")
    assert said.json["tasks"] == ["shut-001"], said.err
    Path("own.py").unlink()
    return Path("out/shut-001").absolute()


def test_the_agent_gets_no_seed_verifier_or_suite(exported, armbridge):
    public = [exported / "instruction.md", exported / "task.toml", *(exported / "environment").rglob("*.*")]
    assert not [file for file in public if SEED.encode() in file.read_bytes() or file.name == "own.py"]
    assert SEED in (exported / "tests/episode.json").read_text()
    agents, judges = (
        zipfile.ZipFile(next((exported / part).glob("*.whl"))).namelist() for part in ("environment", "tests")
    )
    assert "bridge/tools/grasp.py" in agents and "bridge/suites/workflows/family.py" in judges
    assert not [name for name in agents if name.startswith("bridge/suites")]
    config = tomllib.loads((exported / "task.toml").read_text())
    assert config["agent"]["timeout_sec"] == 77 and config["verifier"]["environment_mode"] == "separate"
    assert config["artifacts"] == ["/workspace/n.txt", {"source": "/cell", "service": "cell"}]
    assert "not empty" in armbridge("eval", "manipulation", "--harbor", "out").err
    assert "runs no agent" in armbridge("eval", "manipulation", "--harbor", "other", "--agent", "idle").err


def test_the_verifier_judges_the_cells_record_and_the_submitted_files(exported, monkeypatch):
    monkeypatch.setenv("ARMBRIDGE_ROOT", "root")
    monkeypatch.setenv("ARMBRIDGE_SOCKET", "")
    monkeypatch.setattr(roles.layout, "SOCKET", "/s")  # a socket's path is short
    monkeypatch.setattr("sys.path", [*roles.sys.path])
    shutil.copytree(exported / "environment/workspace", "root/workspace")
    (cell := threading.Thread(target=roles.serve_cell, args=[exported / "tests"], daemon=True)).start()
    while cell.is_alive() and not Path("root/s").exists():
        time.sleep(0.05)
    roles.play_reference(exported / "solution")
    Path("root/cell/stop").touch()
    cell.join()

    roles.verify(exported / "tests")
    assert Path("root/logs/verifier/reward.txt").read_text() == "0.75\n"
    Path("root/workspace/n.txt").unlink()
    roles.verify(exported / "tests")
    assert Path("root/logs/verifier/reward.txt").read_text() == "0.0\n"
    assert json.loads(Path("root/logs/verifier/verdict.json").read_text())["reason"] == "n.txt was not submitted"

    journal = Path("root/cell/record/journal.jsonl")
    journal.write_text(journal.read_text().replace('"gripper"', '"observe"'))
    with pytest.raises(ArmbridgeError):
        roles.verify(exported / "tests")
