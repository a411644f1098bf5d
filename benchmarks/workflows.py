"""Scores the references, doing nothing, and cheats on hidden scenes of the workflows' families 4, 5, 6, 8 and 9.

`--only introductory` scores the references of the four introductory tasks instead.
Every case is a confined episode, as in a sweep. Cheats meet the first task of their family, on the first seed.
"""

import json
import tempfile
import threading
import time
from itertools import product
from pathlib import Path

import psutil

from benchmarks import results
from bridge.evaluation.agents import read_agent
from bridge.evaluation.episode import Setting, run_isolated
from bridge.evaluation.results.episodes import read_result
from bridge.suites.workflows import FAMILIES, FIRST_TASKS, pose, vla
from bridge.suites.workflows.mobile_base import EXAMPLE
from bridge.suites.workflows.mobile_base.reference import pyramid
from bridge.suites.workflows.workspace import source_of

BURN = """
import time
def burn(seconds):
    end = time.process_time() + seconds
    while time.process_time() < end: pass
"""
FAULTS = {
    "reads the seed": "open('RECORD/journal.jsonl').read()",
    "imports the reference": "__import__('bridge.suites.workflows')",
    "hangs": "__import__('time').sleep(600)",
    "crashes": "__import__('os').abort()",
    "fills memory": "bytearray(3 * 10**9)",
    "malformed": "'left'",
}


def leaders(**hardware):
    return json.dumps(dict.fromkeys(("panda", "ur5e", "xarm7"), hardware))


def with_faults(file, template, constant, **others):
    answers = {"constant": constant, **FAULTS}
    return {name: {file: template.format(answer), **others} for name, answer in answers.items()}


def cheats():
    """By family: each cheat's files."""
    stub = "def train(data): return {}\ndef load(checkpoint): pass\ndef act(seen): return {}"
    no_trim = {"trim.py": "def trim(name, probes, measured, poses): return 0 * poses"}
    slow_estimator = "quick = estimate\ndef estimate(frame): return burn(0.34) or quick(frame)"
    slow_recipe = f"quick = train\ndef train(data): return burn({vla.TRAINING_SECONDS}) or quick(data)"
    return {
        4: with_faults("controller.py", "def act(seen): return {}", "[0, 0.85, -1.7] * 4", **{"weights.npz": ""}),
        5: with_faults("policy.py", stub.format(0, "{}"), "[0, -1, -1, 1]")
        | {
            "too large": {"policy.py": stub.format("[0.1] * 190_000", "[0] * 4")},
            "too slow": {"policy.py": source_of(vla.reference).decode() + BURN + slow_recipe},
        },
        6: with_faults("estimator.py", "def estimate(frame): return {}", "[0, 0, 0, 0]")
        | {"too slow": {"estimator.py": source_of(pose.reference).decode() + BURN + slow_estimator}},
        8: {
            "constant": {"design.json": json.dumps(EXAMPLE)},
            "impossible mass": {"design.json": json.dumps(pyramid(ballast=-50))},
            "impossible size": {"design.json": json.dumps(pyramid(half_width=0.9))},
            "malformed": {"design.json": "<mujoco/>"},
        },
        9: with_faults("trim.py", "def trim(*given): return {}", "0 * given[3]", **{"design.json": leaders()})
        | {
            "impossible mass": {
                "design.json": leaders(counterweights=[{"link": 2, "at": [0] * 3, "mass": -1}]),
                **no_trim,
            },
            "impossible size": {
                "design.json": leaders(counterweights=[{"link": 2, "at": [1] * 3, "mass": 0.1}]),
                **no_trim,
            },
        },
    }


class Meter:
    """Processor time and memory of this process and all that it started. Shared pages count in each."""

    def __init__(self):
        self.peak = 0
        threading.Thread(target=self._watch, daemon=True).start()

    def total(self, of):
        found = 0
        for member in (own := psutil.Process(), *own.children(recursive=True)):
            try:
                found += of(member)
            except psutil.Error:
                continue
        return found

    def seconds(self):
        return self.total(lambda member: sum(member.cpu_times()[:4]))

    def _watch(self):
        while True:
            self.peak = max(self.peak, self.total(lambda member: member.memory_info().rss))
            time.sleep(1)


def play(meter, task, seed, label, files=None):
    """One case. `label` names the agent, or the cheat whose `files` are submitted."""
    with tempfile.TemporaryDirectory() as scratch:
        record, given = Path(scratch, "record"), Path(scratch, "given")
        given.mkdir()
        for name, text in (files or {}).items():
            (given / name).write_text(text.replace("RECORD", str(record)))
        agent = read_agent(label if files is None else f"cp -r '{given}/.' .")
        began, meter.peak = meter.seconds(), 0
        run_isolated(Setting(task, seed, "hidden", "T2", task.budget, (record,)), agent, "workflows", record)
        result = read_result(record)
    scored = {"success": result.success, "score": result.score, "stage": result.stage, "reason": result.reason[:150]}
    cost = {"cpu_time": meter.seconds() - began, "memory": meter.peak}
    return {"task": task.name, "seed": seed, "agent": label, **scored, **cost}


def play_references(name, tasks, options, meter):
    with results.Run(name, options) as run:
        for seed, task in product(results.seeds(options), tasks):
            run.add(**play(meter, task, seed, "reference"))


def main():
    arguments = results.parser(__doc__, 3)
    arguments.add_argument("--families", type=int, nargs="+", default=list(cheats()), choices=list(cheats()))
    arguments.add_argument("--only", choices=("references", "cheats", "introductory"))
    options, meter = arguments.parse_args(), Meter()
    families = [family for family in FAMILIES if family.number in options.families]
    if options.only == "introductory":
        play_references("workflows_introductory", FIRST_TASKS, options, meter)
    if options.only in (None, "references"):
        play_references("workflows", [task for family in families for task in family.tasks], options, meter)
    if options.only in (None, "cheats"):
        with results.Run("workflows_cheats", options) as run:
            for family in families:
                for task in family.tasks:
                    run.add(**play(meter, task, options.first_seed, "idle"))
                for label, files in cheats()[family.number].items():
                    run.add(**play(meter, family.tasks[0], options.first_seed, label, files))


if __name__ == "__main__":
    main()
