import socket
import struct
import threading

import pytest

from bridge.config import ArmGeometry
from bridge.errors import DeviceFault
from bridge.robot_backend.ur import factory

UR16E = ArmGeometry(d=(0.1807, 0, 0, 0.17415, 0.11985, 0.11655), a=(0, -0.4784, -0.36, 0, 0, 0))


def announcement(arm):
    part = struct.pack(">iB6I24dI", 225, 5, *range(6), *arm.theta, *arm.a, *arm.d, *arm.alpha, 2)
    return struct.pack(">iB", len(part) + 5, 16) + part


@pytest.mark.parametrize(
    ("sent", "cause"),
    [(announcement(UR16E), "none of these"), (b"HTTP/1.1 400 Bad Request\r\n\r\n", "no UR arm"), (b"", "no UR arm")],
    ids=["ur16e", "web server", "nothing"],
)
def test_anything_but_a_known_arm_is_refused(monkeypatch, sent, cause):
    with socket.create_server(("127.0.0.1", 0)) as server:

        def answer():
            with server.accept()[0] as link:
                link.sendall(sent)

        threading.Thread(target=answer, daemon=True).start()
        monkeypatch.setattr(factory, "PORT", server.getsockname()[1])
        with pytest.raises(DeviceFault, match=cause):
            factory.read_geometry("127.0.0.1")
