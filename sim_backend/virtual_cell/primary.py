"""Port 30001, the primary interface: it announces the factory calibration, and takes scripts."""

import struct

from .controller import VERSION, Controller
from .network import Connection
from .program import serve_scripts


async def serve_primary(controller: Controller, connection: Connection) -> None:
    """A version message, then one state message that holds the calibration among other things."""
    name = b"URControl"
    version = struct.pack(f">QbbB{len(name)}sBBii", 0, -2, 3, len(name), name, *VERSION)
    arm = controller.geometry
    parameters = (*arm.theta, *arm.a, *arm.d, *arm.alpha)
    kinematics = struct.pack(">6I24dI", *range(6), *parameters, 2)
    connection.send(_package(20, version) + _package(16, _package(0, bytes(42)) + _package(5, kinematics)))
    await serve_scripts(controller, connection)


def _package(kind: int, body: bytes) -> bytes:
    return struct.pack(">iB", len(body) + 5, kind) + body
