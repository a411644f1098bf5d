"""The episode's server, without an agent's process."""

import contextlib
import socket
import tempfile
import threading
from pathlib import Path

import pytest

from bridge.evaluation.isolation import server as episode
from bridge.evaluation.isolation.wire import SOCKET_VARIABLE, ask
from support.agents import paper_cell
from support.runs import in_background, wait_until

SLOW_MOVE = {"tool": "move_to", "arguments": {"delta": [0, 0.3, 0], "speed": 0.01}}


@pytest.fixture
def gate(monkeypatch, patient_gate):
    with paper_cell(realtime=True) as cell, tempfile.TemporaryDirectory() as folder:
        server = episode.Server(cell.transport, Path(folder, "socket"), {"budget": {"calls": None}})
        monkeypatch.setenv(SOCKET_VARIABLE, f"{folder}/socket")

        def accept():
            with contextlib.suppress(OSError):
                while True:
                    server.accept()

        threading.Thread(target=accept, daemon=True).start()
        with server.listener:
            yield cell.transport
            server.listener.shutdown(socket.SHUT_RDWR)


def test_stop_gets_past_a_full_queue_and_nothing_in_it_moves_afterwards(gate):
    moves = [in_background(ask, SLOW_MOVE) for _ in range(episode.MAX_WAITING + 1)]
    wait_until(lambda: any(move.done() for move in moves) and gate.activity and gate.activity.moved)
    assert ask({"tool": "stop"})["status"] == "ok"
    outcomes = sorted((move.result(60)["status"], move.result()["code"]) for move in moves)
    assert outcomes == [("failed", "stopped"), ("refused", "busy"), *[("refused", "stopped")] * (len(moves) - 2)]


def test_observe_is_answered_during_a_motion(gate):
    move = in_background(ask, SLOW_MOVE)
    wait_until(lambda: gate.activity and gate.activity.moved)
    assert ask({"tool": "observe"})["images"] and not move.done()
    ask({"tool": "stop"})
    assert move.result(60)["code"] == "stopped"
