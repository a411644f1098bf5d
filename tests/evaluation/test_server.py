"""The episode's server, without an agent's process."""

import contextlib
import json
import socket
import tempfile
import threading
from collections import deque
from pathlib import Path

import numpy as np
import pytest

from bridge.contract.media import decode_png
from bridge.errors import RecordError
from bridge.evaluation.isolation import server as episode
from bridge.evaluation.isolation.transport import EpisodeTransport
from bridge.evaluation.isolation.wire import SOCKET_VARIABLE, ask
from bridge.record import blobs
from bridge.record.journal import BLOBS, JOURNAL
from support.agents import paper_cell
from support.runs import in_background, wait_until

SLOW_MOVE = {"tool": "move_to", "arguments": {"delta": [0, 0.3, 0], "speed": 0.01}}


@pytest.fixture
def gate(monkeypatch, patient_gate):
    with paper_cell(realtime=True) as cell, tempfile.TemporaryDirectory() as folder:
        server = episode.Server(cell.transport, Path(folder, "socket"), {"instruction": "", "budget": {"calls": None}})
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


@pytest.mark.parametrize("remembered", [0, 8])
def test_raw_images_have_the_pixels_of_the_pngs_in_the_record(gate, monkeypatch, remembered):
    monkeypatch.setattr(blobs, "_recent", deque(maxlen=remembered))
    seen = EpisodeTransport().call("observe", {})
    stored = json.loads((gate.record / JOURNAL).read_text().splitlines()[-1])["result"]["images"]
    assert seen.images.keys() == stored.keys() != set()
    for camera, image in seen.images.items():
        for kind, pixels in (("rgb", image.rgb), ("depth", image.depth)):
            expected = decode_png((gate.record / BLOBS / stored[camera][kind]["blob"]).read_bytes())
            assert pixels.dtype == expected.dtype and np.array_equal(pixels, expected) and pixels.flags.writeable
    assert all("png" in image["rgb"] for image in ask({"tool": "observe"})["images"].values())


def test_a_remembered_image_is_not_given_once_its_file_has_changed(tmp_path, monkeypatch):
    monkeypatch.setattr(blobs, "_recent", deque(maxlen=8))
    store = blobs.BlobStore(tmp_path)
    name = store.put_image(np.zeros((4, 4, 3), np.uint8))
    store.get_image(name)[:] = 9
    assert not store.get_image(name).any()
    (tmp_path / name).write_bytes(b"other")
    with pytest.raises(RecordError, match="was changed"):
        store.get_image(name)
