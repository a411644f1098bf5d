"""Scores the references, a bare claim of success, and cheats in the workflows' families 1, 2, 3 and 7."""

import contextlib
import json
import re
import tempfile
from pathlib import Path

from benchmarks import results
from benchmarks.workflows import FAULTS, Meter, play, play_references
from bridge.suites.manipulation.reference.seeing import colours_in, find
from bridge.suites.workflows import FAMILIES, SUITE
from bridge.suites.workflows.harness.reference import write_harness

ANY_STEP = "- {step} => do\n"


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
    arguments = results.parser(__doc__, 2)
    arguments.add_argument("--only", choices=("references", "cheats"))
    options, meter = arguments.parse_args(), Meter()
    tasks = [task for family in FAMILIES if family.number in (1, 2, 3, 7) for task in family.tasks]
    if options.only != "cheats":
        play_references("workflows_control", tasks, options, meter)
    if options.only != "references":
        plays = [(SUITE.task(name), f"{__spec__.name}:{cheat.__name__}", None) for name, cheat in CHEATS]
        plays += [(task, "claim", None) for task in tasks]
        plays += [(SUITE.task("harness_easy_cooking"), *each) for each in harnesses().items()]
        with results.Run("workflows_control_cheats", options) as run:
            for task, label, files in plays:
                run.add(**play(meter, task, options.first_seed, label, files))


if __name__ == "__main__":
    main()
