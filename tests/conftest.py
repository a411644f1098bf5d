import os
import signal
from unittest import mock

import pytest

# A run that a script started in the background inherits "ignore Ctrl-C", and would pass that to the commands it tests.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def patient_gate(monkeypatch):
    """A call waits only seconds for the one before it, which a busy machine or a first compilation can outlast."""
    monkeypatch.setattr("bridge.gate.queue.PATIENCE", 120.0)


@pytest.fixture(scope="session")
def scheduler():
    """One worker behind an address, as a user's own cluster would be. It takes seconds to start."""
    distributed = pytest.importorskip("distributed")
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    with mock.patch.dict(os.environ):
        cluster = distributed.LocalCluster(n_workers=1, scheduler_kwargs={"dashboard": False}, **options)
    with cluster:
        yield cluster.scheduler_address
