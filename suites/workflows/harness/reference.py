"""The reference harness: the raw-control solutions of the kitchen chores, joined into one file that stands alone."""

import inspect
import re
from pathlib import Path

from bridge import Cell

from ...manipulation.reference import seeing
from ..control.apprentice import NOTE
from ..control.reference import NOTES, eyes, raw

MANUAL = """\
# Kitchen harness

harness.py has a function for each kind of step. Call them in order, beginning while the arm is still at home:

    import bridge, harness
    harness.put(bridge.connect("episode"), thing="red can", container="blue tray")

Keep one connection for all steps. Things are named by colour and noun. A function raises if it loses its way.

"""
WRAPPER = "\n\ndef {0}(cell, **words):\n    _cook_of(cell).{0}(**words)\n"


def write_harness(cell: Cell, instruction: str) -> str:
    sources = [re.sub(r"(?m)^from \..*\n", "", inspect.getsource(module)) for module in (seeing, eyes, raw)]
    wrappers = [WRAPPER.format(function) for _, function in NOTE.findall(NOTES)]
    code = "\n".join([*sources, "import functools\n\n_cook_of = functools.cache(Cook)", *wrappers])
    Path("harness.py").write_text(code, encoding="utf-8")
    Path("NOTES.md").write_text(MANUAL + NOTES, encoding="utf-8")
    return "The harness is written."
