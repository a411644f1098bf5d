import contextlib

import bridge
from bridge.sim_backend.virtual_cell import running_cell
from support.virtual import PATIENT


@contextlib.contextmanager
def open_cell(folder):
    with (
        running_cell(folder / "cell.yaml", "--scene", "sponge", "--seed", "1", *PATIENT),
        bridge.connect("robot", cell=folder / "cell.yaml", record=folder / "record") as cell,
    ):
        yield cell
