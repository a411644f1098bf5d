"""What an exported task's scripts run: the cell, the verifier, or the reference. Each is given its script's folder."""

import contextlib
import json
import os
import selectors
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

from bridge.client import Cell
from bridge.errors import ArmbridgeError
from bridge.evaluation.episode import Setting, judged, open_stage, with_contract
from bridge.evaluation.harbor import layout
from bridge.evaluation.isolation.confinement import can_confine
from bridge.evaluation.isolation.roles import solve
from bridge.evaluation.isolation.server import Server
from bridge.evaluation.isolation.transport import EpisodeTransport
from bridge.evaluation.isolation.wire import SOCKET_VARIABLE
from bridge.evaluation.judging import INFRASTRUCTURE, JudgedBackend
from bridge.evaluation.suites import load_suite
from bridge.evaluation.task import Suite, Task, Verdict
from bridge.gate.budget import Budget
from bridge.replay import replay

POLL = 0.1  # seconds


def serve_cell(here: Path) -> None:
    """Until stop.sh is run. Nothing is judged here: the submitted files are in another container."""
    setting, folder, address = _setting(here), _at(layout.CELL), _at(layout.SOCKET)
    later = Verdict(success=False, reason="the verifier judges this run from its record")
    # Harbor keeps the time on the wall, and starts it only once it has set the agent up.
    untimed = setting.budget.model_copy(update={"wall_seconds": None})
    unjudged = replace(setting, task=replace(setting.task, verify=lambda _: later, artifacts=()), budget=untimed)
    for needed in (folder, address.parent):
        needed.mkdir(parents=True, exist_ok=True)
    try:
        with open_stage(unjudged, folder / "record") as stage, selectors.DefaultSelector() as events:
            card = {
                "instruction": with_contract(stage.instruction, setting.task),
                "budget": setting.budget.model_dump(),
                "artifacts": [vars(artifact) for artifact in setting.task.artifacts],
            }
            server = Server(stage.gate, address, card)
            with server.listener:
                address.chmod(0o666)  # whichever user the agent is
                events.register(server.listener, selectors.EVENT_READ)
                while not (server.flooded or (folder / layout.STOP).exists()):
                    if events.select(POLL):
                        server.accept()
            stage.gate.close("flooded" if server.flooded else "exited")
    finally:
        (folder / layout.STOPPED).touch()


class _JudgedOnClosing:
    """A replay closes its backend, so that is the last moment at which to judge it."""

    def __init__(self, judge: JudgedBackend) -> None:
        self._judge = judge
        self.found: dict[str, Any] = {}

    def __getattr__(self, name: str) -> Any:
        return getattr(self._judge, name)

    def close(self) -> None:
        with contextlib.closing(self._judge):
            self.found = self._judge.verdict()


def verify(here: Path) -> None:
    """Run the recorded calls again, and judge. Where the fault is not the agent's, no reward is written."""
    record, verdicts = _at(layout.CELL) / "record", _at(layout.VERDICTS)
    if not record.is_dir():
        raise ArmbridgeError(f"the cell left no record in {record}")
    setting = replace(_setting(here), hidden=(here, record.parent, *_suite(here).private) if can_confine() else None)
    instance = setting.task.instance(setting.seed, setting.split)
    judge = judged(setting, instance, _at(layout.WORKSPACE), record)
    judge.record, backend = record, _JudgedOnClosing(judge)
    outcome = replay(record, backend, tools=instance.tools)
    if not outcome.exact:
        raise ArmbridgeError(f"the cell's record does not replay: {outcome.message}")
    verdicts.mkdir(parents=True, exist_ok=True)
    (verdicts / "verdict.json").write_text(json.dumps(backend.found | {"confined": can_confine()}, indent=1))
    for stale in ("reward.json", "reward.txt"):  # submitted code has run here
        (verdicts / stale).unlink(missing_ok=True)
    if backend.found["stage"] == INFRASTRUCTURE:
        raise ArmbridgeError(backend.found["reason"])
    (verdicts / "reward.txt").write_text(f"{backend.found['score']}\n")
    print(f"{backend.found['score']}: {backend.found['reason']}")


def play_reference(here: Path) -> None:
    reference = _task(here).reference
    assert reference is not None
    os.environ[SOCKET_VARIABLE] = str(_at(layout.SOCKET))
    with contextlib.chdir(_at(layout.WORKSPACE)):
        solve(reference, Cell(transport := EpisodeTransport()), transport.instruction)


def _at(path: str) -> Path:
    return Path(os.environ.get(layout.ROOT_VARIABLE, "") + path).absolute()


def _episode(here: Path) -> dict[str, Any]:
    return json.loads((here / "episode.json").read_bytes())


def _suite(here: Path) -> Suite:
    name, carried = _episode(here)["suite"], here / "suite"
    sys.path.append(str(carried))
    return load_suite(str(carried / name) if ".py:" in name else name)


def _task(here: Path) -> Task:
    return _suite(here).task(_episode(here)["task"])


def _setting(here: Path) -> Setting:
    episode = _episode(here)
    return Setting(_task(here), episode["seed"], episode["split"], episode["tier"], Budget.read(episode["budget"]))


if __name__ == "__main__":
    try:
        {"cell": serve_cell, "verify": verify, "solve": play_reference}[sys.argv[1]](Path(sys.argv[2]))
    except ArmbridgeError as error:
        sys.exit(f"Error: {error}")
