"""Dask: a local cluster of single-threaded workers, or a scheduler that is already running."""

import contextlib
import logging
import os
import signal
import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from bridge.agent.redaction import one_line
from bridge.errors import ArmbridgeError, import_extra

log = logging.getLogger(__name__)

T = TypeVar("T")

MAX_WORKERS = 256
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "LP_NUM_THREADS"), "1")
# Images come and go all the time, so a worker keeps their pages rather than hand them back each time.
KEEP_MEMORY = {"MALLOC_TRIM_THRESHOLD_": 2**29, "MALLOC_MMAP_THRESHOLD_": 2**25, "MALLOC_TOP_PAD_": 2**26}
SETTINGS = {
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    "distributed.scheduler.allowed-failures": 2,
    "distributed.scheduler.worker-ttl": None,  # a worker in a long native call is not a dead one
    "distributed.worker.profile.enabled": False,
    "distributed.admin.tick.interval": "500ms",
    "distributed.admin.system-monitor.interval": "10s",
    "distributed.nanny.pre-spawn-environ": {**KEEP_MEMORY, **ONE_THREAD},
    "logging": {"distributed": "critical", "tornado": "critical"},
}


class WorkersLost(Exception):
    """Every worker that took up one piece of work died."""


class Cluster:
    """It starts when it is first given work."""

    def __init__(self, workers: int | None = None, scheduler: str | None = None) -> None:
        if workers is not None and scheduler is not None:
            raise ArmbridgeError("--workers cannot be used with --scheduler, which has its own")
        if workers is not None and not 0 < workers <= MAX_WORKERS:
            raise ArmbridgeError(f"the number of workers must be from 1 to {MAX_WORKERS}")
        self._distributed = import_extra("distributed", "eval")
        self._workers, self._scheduler = workers, scheduler
        self._open = contextlib.ExitStack()
        self.client: Any = None

    def start(self, pieces: int) -> None:
        if self.client is None:
            self.client = self._open.enter_context(self._connect() if self._scheduler else self._start_here(pieces))

    def run(self, function: Callable[..., T], pieces: Sequence[tuple[Any, ...]]) -> Iterator[tuple[int, T | Exception]]:
        """Each piece's place in `pieces` with what it returned or raised, as they end."""
        if not pieces:
            return
        self.start(len(pieces))
        places = {self.client.submit(function, *piece, pure=False, priority=-n): n for n, piece in enumerate(pieces)}
        for future in self._distributed.as_completed(places, loop=self.client.loop):
            try:
                outcome = future.result()
            except self._distributed.KilledWorker:
                outcome = WorkersLost("three workers in a row died on it")
            except Exception as error:
                if future.status != "error":
                    raise ArmbridgeError("the Dask scheduler was lost") from error
                outcome = error
            yield places[future], outcome

    def close(self) -> None:
        self._open.close()

    def _connect(self) -> Any:
        try:
            client = self._distributed.Client(self._scheduler, timeout=10, set_as_default=False)
        except (OSError, ValueError, TypeError) as error:
            raise ArmbridgeError(f"cannot reach the Dask scheduler: {one_line(error)}") from error
        if not client.nthreads():
            log.warning("The scheduler has no workers yet. Waiting for them.")
        return client

    @contextlib.contextmanager
    def _start_here(self, pieces: int) -> Iterator[Any]:
        """On loopback, with no dashboard, and under keys made for this sweep: an agent must not join it."""
        import_extra("cryptography", "eval")
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        with import_extra("dask.config", "eval").set(SETTINGS), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            local = self._distributed.LocalCluster(
                n_workers=min(self._workers or cores, pieces),
                threads_per_worker=1,
                host="127.0.0.1",
                scheduler_port=0,
                dashboard_address="127.0.0.1:0",
                scheduler_kwargs={"dashboard": False},
                security=True,
                memory_limit=0,
                silence_logs=logging.CRITICAL,
            )
            with local, self._distributed.Client(local, set_as_default=False) as client:
                try:
                    yield client
                finally:
                    for nanny in list(local.workers.values()):  # Dask would wait for an episode that is still running
                        nanny.close_gracefully()
                        with contextlib.suppress(TypeError, OSError):
                            os.kill(nanny.pid, signal.SIGKILL)
