"""A virtual cell for tests, and waiting for it on a machine of any speed."""

import contextlib
import time
from dataclasses import dataclass
from pathlib import Path

import yaml

from bridge.sim_backend.virtual_cell import Console, running_cell

PATIENT = ("--link-timeout", "3")  # a busy machine stalls a process for a second or two, which is no lost link


@dataclass(frozen=True)
class Virtual:
    console: Console
    file: Path

    def edited(self, name, change):
        """A copy of the cell file, after `change` has worked on its content."""
        content = yaml.safe_load(self.file.read_text())
        change(content)
        path = self.file.with_name(f"{name}.yaml")
        path.write_text(yaml.safe_dump(content))
        return path

    def reaches(self, **wanted):
        """Wait until the true state has these values."""
        return eventually(lambda: wanted.items() <= self.console.status().items())


@contextlib.contextmanager
def virtual_cell(folder, *options):
    with running_cell(folder / "cell.yaml", *PATIENT, *options) as console:
        yield Virtual(console, folder / "cell.yaml")


def eventually(condition, timeout=20.0):
    deadline = time.monotonic() + timeout
    while not (met := condition()) and time.monotonic() < deadline:
        time.sleep(0.01)
    return met
