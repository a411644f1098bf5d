"""Starting agents. A fork server that has the libraries loaded, and has never held a seed, does it in milliseconds."""

import atexit
import contextlib
import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from multiprocessing import Pipe
from pathlib import Path

from pydantic import BaseModel

from bridge.errors import ArmbridgeError, import_extra
from bridge.evaluation.agents import Agent

KILL = b"kill"
_USUAL_VARIABLES = re.compile(
    r"PATH|HOME|USER|LANG|LC_\w+|TERM|TZ|PYTHON(PATH|HOME)|VIRTUAL_ENV|CONDA_PREFIX|(DY)?LD_LIBRARY_PATH|SSL_CERT_\w+"
    r"|(?i:(https?|all|no)_proxy)|(OPENAI|ANTHROPIC)_\w+|\w+_NUM_THREADS|CUDA_VISIBLE_DEVICES|MUJOCO_GL|NUMBA_CACHE_DIR"
    r"|MALLOC_\w+"
)

# Each thread of these libraries reserves memory, so on a large machine they alone would exceed a job's limit.
_ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL", "NUMBA", "OPENCV_FOR_THREADS")}


@dataclass(frozen=True)
class Scratch:
    """A temporary folder for one agent."""

    root: Path

    @property
    def work(self) -> Path:
        return self.root / "work"

    @property
    def socket(self) -> Path:
        return self.root / "socket"

    @property
    def output(self) -> Path:
        return self.root / "output"


@contextlib.contextmanager
def scratch_folder() -> Iterator[Scratch]:
    short = None if len(tempfile.gettempdir()) < 70 else "/tmp"  # a socket's path holds about 100 bytes
    with tempfile.TemporaryDirectory(prefix="armbridge-", dir=short, ignore_cleanup_errors=True) as root:
        scratch = Scratch(Path(root))
        scratch.work.mkdir()
        yield scratch


class Job(BaseModel):
    """All that crosses to the fork server."""

    scratch: Scratch
    hidden: tuple[Path, ...] | None  # None: not confined
    agent: Agent | None = None
    task: str | None = None  # only for the reference agent
    function: str | None = None  # submitted code, in place of an agent
    variables: dict[str, str] = {}
    memory: int | None = None  # bytes that submitted code may allocate


class AgentCannotLoad(ArmbridgeError):
    """No episode could begin, so the sweep ends."""


class Launcher:
    """The host's handle on one fork server, which runs one job at a time. `suite` is loaded for its references."""

    def __init__(self, suite: str = "", one_thread: bool = False) -> None:
        import_extra("psutil", "eval")
        self.control, theirs = Pipe()
        self.suite, self.one_thread, self.busy, self._ready = suite, one_thread, False, False
        variables = {name: value for name, value in os.environ.items() if _USUAL_VARIABLES.fullmatch(name)}
        variables |= {"PYTHONUNBUFFERED": "1"} | (_ONE_THREAD if one_thread else {})
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "bridge.evaluation.isolation.fork_server", str(theirs.fileno()), suite],
            env=variables,
            pass_fds=[theirs.fileno()],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            process_group=0,  # it must outlive a killed sweep, to end the agent
        )
        theirs.close()
        atexit.register(self.control.close)

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def processor_seconds(self) -> float:
        """Used so far by the running job and all that it started."""
        psutil, seconds = import_extra("psutil", "eval"), 0.0
        for member in psutil.Process(self._process.pid).children(recursive=True):
            with contextlib.suppress(psutil.Error):
                seconds += sum(member.cpu_times()[:4])
        return seconds

    def await_ready(self) -> None:
        try:
            self._ready = self._ready or bool(self.control.recv_bytes())
        except (EOFError, OSError) as error:
            raise ArmbridgeError(f"the agents' fork server ended with status {self._process.wait()}") from error

    def start(self, job: Job) -> None:
        self.await_ready()
        self.busy = True
        self.control.send_bytes(job.model_dump_json().encode())

    def end(self) -> tuple[int, str]:
        """Kill what is left of the job. Returns its exit status, and why it could not be loaded if it could not."""
        try:
            self.control.send_bytes(KILL)
            if self.control.poll(30):
                status, problem = json.loads(self.control.recv_bytes())
                self.busy = False
                return status, problem
        except (EOFError, OSError):
            pass
        self._process.kill()
        return self._process.wait(), ""


_launchers: list[Launcher] = []


def idle_launcher(suite: str = "", one_thread: bool = False) -> Launcher:
    """One of those that this process keeps, or a new one."""
    _launchers[:] = [each for each in _launchers if each.alive]
    for each in _launchers:
        if (each.suite, each.one_thread) == (suite, one_thread) and not each.busy:
            return each
    _launchers.append(Launcher(suite, one_thread))
    return _launchers[-1]
