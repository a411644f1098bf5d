"""A scripted agent that knows nothing of kitchens: it does what NOTES.md says, with the functions of harness.py.

A line of the notes such as

    - Put the {thing} in the {container}. => put

has it answer the step "1. Put the red can in the blue tray." with put(cell, thing="red can", container="blue tray").
The first line that matches the whole step counts. A name that begins with _ matches, and is not passed on.

To try a harness on a practice task: python apprentice.py TASK
"""

import importlib
import re
import sys
from collections.abc import Callable
from pathlib import Path

import bridge

NOTE = re.compile(r"^\s*[-*]\s+(.+?)\s*=>\s*(\w+)\s*$", re.MULTILINE)
STEP = re.compile(r"^\d+\. (.+)$", re.MULTILINE)


def match(step: str, notes: str) -> tuple[str, dict[str, str]] | None:
    """The function that the notes name for a step, and its arguments."""
    for template, function in NOTE.findall(notes):
        parts = re.split(r"\{(\w+)\}", template)
        if found := re.fullmatch("(.+?)".join(map(re.escape, parts[::2])), step):
            return function, {
                name: word for name, word in zip(parts[1::2], found.groups(), strict=True) if name[0] != "_"
            }
    return None


def work_through(instruction: str, notes: str, do: Callable[[str, dict[str, str]], object]) -> str:
    """Try each numbered step, whatever became of the last. Returns what went wrong."""
    problems = []
    for step in STEP.findall(instruction):
        if (found := match(step, notes)) is None:
            problems.append(f"no line of NOTES.md matches {step!r}")
            continue
        try:
            do(*found)
        except Exception as error:
            problems.append(f"{found[0]} raised {type(error).__name__}: {str(error)[:200]}")
    return "; ".join(problems)


def follow(cell: bridge.Cell, instruction: str) -> str:
    notes = Path("NOTES.md").read_text(encoding="utf-8-sig")
    return work_through(
        instruction, notes, lambda name, words: getattr(importlib.import_module("harness"), name)(cell, **words)
    )


if __name__ == "__main__":
    practice = bridge.connect("episode")
    print(steps := practice.call("practise", task=" ".join(sys.argv[1:])).message)
    print(follow(practice, steps) or "No step raised.", practice.call("check_practice").message, sep="\n")
