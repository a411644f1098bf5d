"""The process that agents are forked from. It ends each one's whole family, also when its host is killed."""

import atexit
import contextlib
import gc
import io
import json
import logging
import os
import resource
import shutil
import sys
from multiprocessing.connection import Connection, wait
from pathlib import Path

import cv2  # noqa: F401  (loaded once, for every agent)
import numpy as np
import psutil

from bridge import plugins
from bridge.errors import ArmbridgeError
from bridge.evaluation.isolation import confinement, roles
from bridge.evaluation.isolation.launcher import KILL, Job
from bridge.evaluation.suites import load_suite
from bridge.lazy import collector_paused

POLL = 0.02  # seconds


def main(descriptor: str, suite_reference: str) -> None:
    with collector_paused():
        suite = load_suite(suite_reference) if suite_reference else None
        plugins.available("transports")
        gc.freeze()  # or each agent's collector would touch, and so copy, all that is loaded here
    confinement.adopt_orphans()
    with Connection(int(descriptor)) as control:
        try:
            job, problems = _fork_for_jobs(control)
        except (EOFError, ConnectionError):
            return
    _move_in(job)
    returned: list[object] = []
    if job.agent is None or job.agent.kind != "script":  # a script may count on its globals' being closed
        atexit.register(_leave_quickly, returned)  # before the job's own handlers, so that it runs after them
    try:
        play = roles.prepare(job, suite)
    except ArmbridgeError as error:
        os.write(problems, str(error).encode(errors="replace")[:2000])
        sys.exit(1)
    os.close(problems)
    returned.append(play())


def _leave_quickly(returned: list[object]) -> None:
    """Python would free every module, and so copy all of the fork server's memory: a tenth of a short episode."""
    if not returned:
        return
    logging.shutdown()
    for file in (*gc.get_objects(), sys.stdout, sys.stderr):  # the frozen ones are not the job's, and are left out
        if issubclass(type(file), io.IOBase):
            with contextlib.suppress(Exception):
                file.flush()
    os._exit(0)


def _fork_for_jobs(control: Connection) -> tuple[Job, int]:
    """Returns only in a child, with its job and a pipe on which to say that the job cannot be loaded."""
    control.send_bytes(b"ready")
    while True:
        if (message := control.recv_bytes()) == KILL:
            continue
        job = Job.model_validate_json(message)
        hearing, telling = os.pipe()
        if (child := os.fork()) == 0:
            os.close(hearing)
            return job, telling
        os.close(telling)
        _await_end(child, control)
        status = _end_family(child)
        with os.fdopen(hearing, "rb") as problem:
            report = json.dumps([status, problem.read(2000).decode(errors="replace")])
        try:
            control.send_bytes(report.encode())
        except ConnectionError:
            shutil.rmtree(job.scratch.root, ignore_errors=True)
            raise


def _await_end(child: int, control: Connection) -> None:
    """Until the child exits, or the host speaks or dies."""
    try:
        with os.fdopen(os.pidfd_open(child)) as exited:
            wait([control, exited.fileno()])
    except (AttributeError, OSError):  # only Linux has a descriptor for a process
        while not control.poll(POLL) and psutil.Process(child).status() != psutil.STATUS_ZOMBIE:
            pass


def _end_family(child: int) -> int:
    """Kill and reap every descendant, and return the child's exit status."""
    family, status = psutil.Process(), None
    while members := family.children(recursive=True):
        for member in members:
            with contextlib.suppress(psutil.Error):
                member.kill()
        for member in family.children():
            _, found = os.waitpid(member.pid, 0) if member in members else (0, 0)
            status = found if member.pid == child else status
    return os.waitstatus_to_exitcode(status or 0)


def _move_in(job: Job) -> None:
    confinement.leave_the_terminal()
    confinement.be_expendable()
    os.chdir(job.scratch.work)
    os.environ.update(job.variables, TMPDIR=str(job.scratch.root))
    np.random.seed()  # or every agent would draw the same numbers
    silent = job.agent is None
    source, sink = (Path(os.devnull),) * 2 if silent else (Path("instruction.txt"), job.scratch.output)
    with source.open("rb") as given, sink.open("wb") as said:
        for stream, number in ((given, 0), (said, 1), (said, 2)):
            os.dup2(stream.fileno(), number)
    if job.memory is not None:
        limit = job.memory + getattr(psutil.Process().memory_info(), "data", 0)
        resource.setrlimit(resource.RLIMIT_DATA, (limit, limit))
    if job.hidden is not None:
        confinement.confine(job.hidden)


if __name__ == "__main__":
    main(*sys.argv[1:])
