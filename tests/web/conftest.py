import contextlib

import pytest

from bridge import Cell
from bridge.gate.opening import open_gate
from bridge.web import OperatorPage, tether
from support.browser import PROGRAMS, open_browser
from support.runs import MARKUP, Midway, one_camera_sim


@pytest.fixture(scope="module", params=PROGRAMS)
def browser(request):
    with open_browser(request.param) as browser:
        yield browser


@pytest.fixture(autouse=True)
def patient_page(monkeypatch):
    """A busy machine can look like a lost link. A test of that sets the limits again, just before it cuts the link."""
    monkeypatch.setattr(tether, "PATIENCE", 120.0)
    monkeypatch.setattr(tether, "SILENCE", 120.0)
    monkeypatch.setattr(tether, "FAREWELL", 0.0)


@pytest.fixture
def serve(tmp_path, patient_gate):
    """Starts a run with its page, by default in the simulation. A motion waits midway if `midway` is given."""
    with contextlib.ExitStack() as stack:

        def start(midway: Midway | None = None, backend=None, tools=(), **options):
            page, backend = OperatorPage(port=0, **options), backend or one_camera_sim(on_step=midway)
            run = {"record": tmp_path / "run", "metadata": {"instruction": MARKUP}, "tools": tools}
            gate = open_gate(backend, approver=page.approver, **run)
            stack.callback(gate.close)
            stack.enter_context(page.serve(Cell(gate)))
            return page, gate, backend

        yield start
