"""Calling code that an agent submitted. It runs in an isolated process: arguments go to it, and JSON comes back."""

import contextlib
import json
import math
import pickle
import socket
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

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
    exchange: Callable[[bytes, float], Any]
    processor_seconds: Callable[[], float]  # used so far, by its process and all that this started
    seconds: float
    total_seconds: float
    spent: float = 0.0  # on the wall, in calls

    def __call__(self, *arguments: object) -> Any:
        request, began = pickle.dumps(arguments), time.monotonic()
        answer = self.exchange(request, self.seconds)
        self.spent += time.monotonic() - began
        if self.spent > self.total_seconds:
            raise SubmissionError(f"{self.function} took over {self.total_seconds:g} s in all")
        return answer


@contextlib.contextmanager
def open_submission(
    artifacts: Mapping[str, bytes],
    function: str,
    hidden: tuple[Path, ...] | None,
    seconds: float = CALL_SECONDS,
    total_seconds: float = math.inf,
    memory: int | None = None,
) -> Iterator[Submission]:
    """`function` is "file.py:name". Its process starts in a folder with the artifacts, and keeps its state.

    seconds, total_seconds: on the wall, for a call and for all calls. Loading may take as long as all calls.
    memory: bytes that each of its processes may allocate.
    """
    launcher = idle_launcher()
    with scratch_folder() as scratch, socket.socket(socket.AF_UNIX) as listener:
        for name, data in artifacts.items():
            (scratch.work / name).write_bytes(data)
        listener.bind(str(scratch.socket))
        listener.listen(1)
        listener.settimeout(LOADING_SECONDS)
        launcher.start(Job(scratch=scratch, hidden=hidden, function=function, memory=memory))
        try:
            with listener.accept()[0] as link, link.makefile("rb") as replies:
                exchange = partial(_exchange, function, link, replies)
                exchange(b"", min(LOADING_SECONDS, total_seconds))
                yield Submission(function, exchange, launcher.processor_seconds, seconds, total_seconds)
        finally:
            launcher.end()


def _exchange(function: str, link: socket.socket, replies: BinaryIO, request: bytes, seconds: float) -> Any:
    timer = threading.Timer(seconds, link.shutdown, [socket.SHUT_RDWR])
    timer.start()
    try:
        # A process that failed to load has hung up already, and its reason is still there to read.
        with contextlib.suppress(BrokenPipeError):
            link.sendall(request)
        reply = json.loads(replies.readline(LONGEST_REPLY))
    except (OSError, ValueError, RecursionError):
        reply = None
    finally:
        timer.cancel()
    match reply:
        case {"value": value}:
            return value
        case {"error": error}:
            raise SubmissionError(f"{function} raised {one_line(error)}")
    raise SubmissionError(f"{function} crashed, took over {seconds:g} s, or returned over {LONGEST_REPLY:,} bytes")


def serve_function(reference: str, address: Path) -> None:
    """In the isolated process."""
    with socket.socket(socket.AF_UNIX) as link, link.makefile("rb") as requests:
        link.connect(str(address))
        try:
            function = load_object(reference)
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
