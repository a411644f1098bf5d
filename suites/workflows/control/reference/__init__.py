"""Reference solutions. They know the instruction, and the tools of their level."""

from bridge import Cell

from .. import apprentice
from .raw import Cook
from .skilled import SkilledCook, TrueEyes

NOTES = """\
- Open the {door} of the {_appliance}. => open_door
- Shut the {door} of the {_appliance}. => shut_door
- Open the {drawer}. => open_drawer
- Shut the {drawer}. => shut_drawer
- Turn on the burner under the {pot} with its {knob_colour} knob. => turn_on
- Put the {thing} in the {container}. => put
- Take the {can} out of the {_appliance}, and stand it on the {plate}. => take_out
"""


def with_raw_control(cell: Cell, instruction: str) -> str:
    return _work(Cook(cell), instruction)


def with_skills(cell: Cell, instruction: str) -> str:
    return _work(SkilledCook(cell), instruction)


def with_true_poses(cell: Cell, instruction: str) -> str:
    return _work(SkilledCook(cell, TrueEyes(cell)), instruction)


def _work(cook: Cook, instruction: str) -> str:
    return apprentice.work_through(instruction, NOTES, lambda name, words: getattr(cook, name)(**words))
