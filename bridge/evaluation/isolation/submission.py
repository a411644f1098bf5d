"""Calling code that an agent submitted. It runs in an isolated process: arguments go to it, and JSON comes back."""

import contextlib
import json
import math
import pickle
import socket
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from bridge.agent.loading import load_object
from bridge.agent.redaction import one_line
from bridge.evaluation.isolation.launcher import Job, idle_launcher, scratch_folder
from bridge.evaluation.isolation.wire import as_line

LOADING_SECONDS, CALL_SECONDS = 120.0, 30.0
LONGEST_REPLY = 1_000_000  # bytes


class SubmissionError(Exception):
    """Submitted code or data is at fault. From a verifier, this fails the agent and not the infrastructure."""


@dataclass
class Submission:
    """Calling it calls the submitted function."""

    function: str
    link: socket.socket
    seconds: float
    total_seconds: float
    processor_seconds: Callable[[], float]  # used so far, by its process and all that this started
    close: Callable[[], None]  # ends them now, and not when the verifier returns
    spent: float = 0.0  # on the wall

    def __call__(self, *arguments: object) -> Any:
        return self.within(self.seconds, *arguments)

    def within(self, seconds: float, *arguments: object) -> Any:
        """A call with a time limit of its own."""
        return self.exchange(pickle.dumps(arguments), seconds)

    def exchange(self, request: bytes, seconds: float) -> Any:
        began, line = time.monotonic(), b""
        deadline = began + min(seconds, self.total_seconds - self.spent)
        with contextlib.suppress(OSError):
            self.link.settimeout(max(deadline - began, 0))
            # A process that failed to load has hung up already, and its reason is still there to read.
            with contextlib.suppress(BrokenPipeError):
                self.link.sendall(request)
            while not line.endswith(b"\n") and len(line) < LONGEST_REPLY:
                self.link.settimeout(max(deadline - time.monotonic(), 0))
                if not (more := self.link.recv(LONGEST_REPLY - len(line))):
                    break
                line += more
        self.spent += (took := time.monotonic() - began)
        if self.spent >= self.total_seconds:
            raise SubmissionError(f"{self.function} took over {self.total_seconds:g} s in all")
        with contextlib.suppress(ValueError, RecursionError):
            match json.loads(line):
                case {"value": value}:
                    return value
                case {"error": error}:
                    raise SubmissionError(f"{self.function} raised {one_line(error)}")
        if len(line) == LONGEST_REPLY:
            raise SubmissionError(f"{self.function} returned over {LONGEST_REPLY:,} bytes")
        raise SubmissionError(f"{self.function} {f'took over {seconds:g} s' if took >= seconds else 'crashed'}")


@contextlib.contextmanager
def open_submission(
    artifacts: Mapping[str, bytes],
    function: str,
    hidden: tuple[Path, ...] | None,
    seconds: float = CALL_SECONDS,
    total_seconds: float = math.inf,
    memory: int | None = None,
    files: Mapping[str, bytes] | None = None,
    hide: Sequence[Path] = (),
) -> Iterator[Submission]:
    """`function` is "file.py:name". Its process starts in a folder with the artifacts, and keeps its state.
    If it is just "file.py", each call's first argument names one of that file's functions.

    seconds, total_seconds: on the wall, for a call, and for loading and all calls together.
    memory: bytes that each of its processes may allocate. Numerical libraries then use one thread.
    files: put beside the artifacts.
    hide: more paths that it cannot read, if it is confined at all.
    """
    launcher = idle_launcher(one_thread=memory is not None)
    with scratch_folder() as scratch, socket.socket(socket.AF_UNIX) as listener, contextlib.ExitStack() as running:
        for name, data in {**artifacts, **(files or {})}.items():
            (scratch.work / name).write_bytes(data)
        listener.bind(str(scratch.socket))
        listener.listen(1)
        listener.settimeout(LOADING_SECONDS)
        hidden = None if hidden is None else (*hidden, *hide)
        launcher.start(Job(scratch=scratch, hidden=hidden, function=function, memory=memory))
        running.callback(launcher.end)
        link = running.enter_context(listener.accept()[0])
        opened = Submission(function, link, seconds, total_seconds, launcher.processor_seconds, running.close)
        opened.exchange(b"", LOADING_SECONDS)
        yield opened


def _functions_of(file: str) -> Callable[..., Any]:
    load_object(f"{file}:__name__")  # so that a file that cannot be loaded fails now
    load = cache(load_object)
    return lambda name, *arguments: load(f"{file}:{name}")(*arguments)


def serve_function(reference: str, address: Path) -> None:
    """In the isolated process."""
    with socket.socket(socket.AF_UNIX) as link, link.makefile("rb") as requests:
        link.connect(str(address))
        try:
            function = load_object(reference) if ":" in reference else _functions_of(reference)
        except Exception as error:
            link.sendall(as_line({"error": str(error).replace(f"{Path.cwd()}/", "")}))
            return
        link.sendall(as_line({"value": None}))
        while requests.peek(1):
            arguments = pickle.load(requests)
            try:
                link.sendall(as_line({"value": function(*arguments)}))
            except Exception as error:
                link.sendall(as_line({"error": f"{type(error).__name__}: {error}"}))
