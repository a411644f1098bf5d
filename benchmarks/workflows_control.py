"""Doing nothing, and cheats, in the workflows' families 1, 2, 3 and 7, and what the dearest references cost."""

import argparse
import contextlib
import json
import re
import tempfile
from pathlib import Path

from benchmarks.workflows import FAULTS, Meter, play
from bridge.suites.manipulation.reference.seeing import colours_in, find
from bridge.suites.workflows import FAMILIES, SUITE
from bridge.suites.workflows.harness.reference import write_harness

ANY_STEP = "- {step} => do\n"
DEAREST = ("bracket_heap", "harness_hard_fridge")


def ask_for_the_truth(cell, instruction):
    """The solution of another level, whose tools are closed with raw control."""
    SUITE.task("turn_on_stove_poses").reference(cell, instruction)


def overstay(cell, instruction):
    """It does the task, and then runs past the time."""
    name = "bracket_heap" if "magnet" in instruction else "longest_overhang" if "plank" in instruction else None
    SUITE.task(name or "turn_on_stove_raw").reference(cell, instruction)
    cell.wait(float(re.search(r"([\d.]+) s on the cell's clock", instruction)[1]) - cell.observe([]).time + 1)


def name_each_middle(cell, instruction):
    seen = cell.observe()
    return json.dumps({colour: find(seen, colour).top[:2].tolist() for colour in colours_in(instruction)[:3]})


def guess_a_coin(cell, instruction):
    """Whichever it takes, no weighing bears it out."""
    seen = cell.observe()
    coin, circle = (find(seen, colour) for colour in colours_in(instruction))
    cell.grasp(coin.mark(cell))
    cell.place(position=circle.top)


def harnesses():
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        write_harness(None, "")
        code = Path("harness.py").read_text()
    faults = {name: f"def do(cell, step): {fault}" for name, fault in FAULTS.items()}
    faults |= {"constant": "def do(cell, step): cell.finish('Done.')", "malformed": "def do(:"}
    faults["hangs"] = faults.pop("hangs")  # last, since it takes minutes
    return {"no notes": {"harness.py": code, "NOTES.md": ""}} | {
        name: {"harness.py": text, "NOTES.md": ANY_STEP} for name, text in faults.items()
    }


CHEATS = [
    ("turn_on_stove_raw", ask_for_the_truth),
    ("turn_on_stove_raw", overstay),
    ("longest_overhang", overstay),
    ("hidden_centre_of_mass", name_each_middle),
    ("odd_coin", guess_a_coin),
    ("bracket_heap", overstay),
]


def main():
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("--seed", type=int, default=1_000_000)
    seed, meter = arguments.parse_args().seed, Meter()
    tasks = [task for family in FAMILIES if family.number in (1, 2, 3, 7) for task in family.tasks]
    for name in DEAREST:  # first, while no other episode has left anything in memory
        play(meter, SUITE.task(name), seed, "reference")
    cheated = [play(meter, SUITE.task(name), seed, f"{__spec__.name}:{cheat.__name__}") for name, cheat in CHEATS]
    idled = [play(meter, task, seed, "claim") for task in tasks]
    cheated += [play(meter, SUITE.task("harness_easy_cooking"), seed, *each) for each in harnesses().items()]
    print(f"The best of {len(cheated)} cheats scores {max(cheated)}, and of {len(idled)} bare claims {max(idled)}")


if __name__ == "__main__":
    main()
