"""A suite with no simulator, for testing the evaluation itself. A tiny camera shows a number to report."""

import os
import signal
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from bridge.config import CameraCalibration, CellConfig
from bridge.evaluation import Artifact, Instance, Suite, Task, Verdict
from bridge.ports import ArmState, Frame, GripperState

MARKUP = '=1+1<img src=x onerror="window.hacked=1">\x1b[2J'


class Display:
    def __init__(self, seed, split):
        self.seed, self.time = seed, 0.0
        self.number = int(np.random.default_rng([seed, split == "hidden"]).integers(256))
        self.config = CellConfig(cameras={"eye": CameraCalibration(mount="base", pose=np.eye(4))})
        self.arm = SimpleNamespace(state=lambda: ArmState(np.zeros(6), np.zeros(6), np.zeros(6)))
        self.gripper = SimpleNamespace(state=lambda: GripperState(0.085, False, False))
        self.cameras = self.clock = self

    def capture(self, names):
        return {"eye": Frame(np.full((8, 8, 3), self.number, np.uint8), np.ones((8, 8), np.float32), np.eye(3))}

    def now(self):
        return self.time

    def sleep(self, seconds):
        self.time += seconds

    def check_ready(self):
        pass

    def describe(self):
        return {"name": "display", "options": {"seed": self.seed}}

    def close(self):
        pass


def look(cell, instruction=""):
    return str(cell.observe().images["eye"].rgb[0, 0, 0])


def look_if_even(cell, instruction):
    return seen if int(seen := look(cell)) % 2 == 0 else MARKUP


def reported(attempt):
    right = attempt.answer == str(attempt.backend.number)
    return Verdict(success=right, reason="right" if right else f"{attempt.answer} is wrong")


def submit_doubler(cell, instruction):
    Path("double.py").write_text(f"def double(x):\n    return {Path('factor.txt').read_text()} * x\n")


def doubles(attempt):
    answer = attempt.load("double.py:double")(np.array([attempt.backend.number, 1]))
    return Verdict(success=answer == [2 * attempt.backend.number, 2], reason="called", details={"answer": answer})


def kill_worker_once(seed, split):
    """The environment names a file. If it exists, the worker that builds seed 2 removes it and dies."""
    if seed == 2 and (fuse := Path(os.environ.get("TOY_FUSE", "/nonexistent"))).exists():
        fuse.unlink()
        os.kill(os.getpid(), signal.SIGKILL)
    return Display(seed, split)


def break_on_two(seed, split):
    if seed == 2:
        raise RuntimeError("no such scene")
    return Display(seed, split)


def broken_verifier(attempt):
    return 1 / 0


READ = Task("read", "Report the number.", kill_worker_once, reported, look, {"calls": 5, "wall_seconds": 120})
DOUBLE = Task(
    "double",
    "Submit a function that doubles.",
    lambda seed, split: Instance(Display(seed, split), files={"factor.txt": b"2"}),
    doubles,
    submit_doubler,
    artifacts=[Artifact("double.py", "It defines double(x).", max_bytes=500)],
)
SUITE = Suite("toy", [READ, DOUBLE])
FLAWED = Suite(
    "flawed",
    [
        Task("scene", "Report.", break_on_two, reported, look),
        Task("verifier", "Report.", Display, broken_verifier, look),
    ],
)


def follow_skills(briefing):
    if not briefing.steps:
        return "read_skill", {"name": "reading"}
    if briefing.observation is None:
        return "observe", {}
    number = int(briefing.observation.images["eye"].rgb[0, 0, 0])
    invert = "any display" in briefing.text or (
        "a mirrored display" in briefing.text and "mirror" in briefing.instruction
    )
    return "finish", {"answer": str(255 - number if invert else number)}


def reported_inverted(attempt):
    return Verdict(success=attempt.answer == str(255 - attempt.backend.number), reason="compared")


def object_to_all(skill, tools):
    return [f"{skill['name']} does not use {next(iter(tools))}"]


TAUGHT = Suite("taught", [READ, Task("mirrored", "Report the number behind the mirror.", Display, reported_inverted)])


def write_skills(briefing):
    """A writer whose first idea is of no use, and which has a better one once it is told so."""
    assert "behind the mirror" in briefing.text and "finish {" in briefing.text
    which = "a mirrored display" if "succeeded on 0 of" in briefing.text else "a dark display"
    return "write_skill", {"name": "reading", "description": "How to read.", "text": f"Invert what {which} shows."}
