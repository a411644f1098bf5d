"""A sweep that is killed and resumed, and one whose agent misbehaves, each beside an undisturbed sweep."""

import contextlib
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from benchmarks import results
from benchmarks.evaluation import armbridge
from bridge.evaluation.results.files import load_results

EPISODES = 12
SWEEP = ("eval", "manipulation", "--task", "put_in_tray", "--workers", 2, "--no-reports")
UNRULY = """
import itertools, os, time
from bridge.suites.manipulation import SUITE

def solve(cell, instruction):
    for turn in itertools.count():
        try:
            os.mkdir(f"{folder}/turn{{turn}}")
            break
        except FileExistsError:
            pass
    cell.observe()
    if turn == 2: time.sleep(3600)
    if turn == 4: os.abort()
    while turn == 6: print("x" * 100_000)
    SUITE.task("put_in_tray").reference(cell, instruction)
"""


def closed_journals(folder):
    texts = {}
    for file in folder.glob("episodes/*/journal.jsonl"):
        with contextlib.suppress(FileNotFoundError):  # a killed episode's record is set aside
            texts[file] = file.read_text()
    return {file: text for file, text in texts.items() if '"kind":"end"' in text}


def await_episodes(sweep, folder, count):
    while len(closed_journals(folder)) < count:
        if sweep.poll() is not None:
            sys.exit("the sweep ended too soon")
        time.sleep(0.2)


def differing(first, second):
    pairs = zip(load_results(first).episodes, load_results(second).episodes, strict=True)
    return [one for one, two in pairs if one.differences(two)]


def kills(arguments, folder, whole):
    command = [sys.executable, "-m", "bridge.cli", *map(str, arguments), "--out", folder]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as sweep:
        await_episodes(sweep, folder, 3)
        max(psutil.Process(sweep.pid).children(recursive=True), key=lambda each: each.memory_info().rss).kill()
        await_episodes(sweep, folder, 7)
        sweep.kill()
    finished = closed_journals(folder)
    armbridge(*arguments, "--out", folder)
    repeated = sum(not file.exists() or file.read_text() != text for file, text in finished.items())
    return {"finished": len(finished), "lost_or_repeated": repeated, "different": len(differing(folder, whole))}


def unruly_agent(arguments, folder, whole):
    agent = folder.with_name("unruly.py")
    agent.write_text(UNRULY.format(folder=folder.parent))
    armbridge(*arguments, "--out", folder, "--agent", f"{agent}:solve", "--max-seconds", 60)
    passed = sum(episode.success for episode in load_results(folder).episodes)
    expected = sum(episode.success for episode in load_results(whole).episodes)
    endings = sorted(episode.ending for episode in load_results(folder).episodes if not episode.success)
    return {"passed": passed, "undisturbed": expected, "endings": endings}


def main():
    options = results.parser(__doc__).parse_args()
    arguments = (*SWEEP, "--seeds", f"{options.first_seed}-{options.first_seed + EPISODES - 1}")
    with results.Run("evaluation_faults", options, episodes=EPISODES) as run, tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        armbridge(*arguments, "--out", folder / "whole")
        run.add(fault="kills", **kills(arguments, folder / "killed", folder / "whole"))
        run.add(fault="agent", **unruly_agent(arguments, folder / "unruly", folder / "whole"))


if __name__ == "__main__":
    main()
