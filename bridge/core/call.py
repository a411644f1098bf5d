"""One call while it runs."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from bridge.contract import Observation
from bridge.core.stopping import StopSignal
from bridge.geometry import Array
from bridge.record.frames import StoredFrames
from bridge.record.series import Series


@dataclass(eq=False)
class Call:
    """A call in progress. Front ends read it to show progress, and to ask an operator."""

    number: int
    id: str
    tool: str
    client: str
    arguments: Any
    stop: StopSignal = field(default_factory=StopSignal)
    acts: bool = False
    request_id: str | None = None
    phase: str = "check"  # as long as it has not been let in
    path: Array | None = None  # the TCP's planned positions in base_link, N x 3
    commands: int = 0  # sent to the arm and the gripper
    moved: bool = False
    interrupted: bool = False  # by Ctrl-C or an exit
    based_on: list[str] = field(default_factory=list)
    looks: list[Observation] = field(default_factory=list)
    series: Series = field(default_factory=Series)
    frames: list[StoredFrames] = field(default_factory=list)  # added from another thread, if the run records them
    thread: int = field(default_factory=threading.get_ident)


# Asked once per call, before its first motion. It should give up when `call.stop` is set.
Approver = Callable[[Call], bool]
