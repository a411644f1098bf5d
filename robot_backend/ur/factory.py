"""The arm's factory calibration, which the controller announces on its primary port."""

import socket
import struct
import time
from collections.abc import Iterator
from io import BufferedReader

import numpy as np

from bridge.config import ArmGeometry
from bridge.errors import DeviceFault
from bridge.robots.ur import series_name

from ..line_socket import reason
from .dashboard import TIMEOUT
from .faults import link_lost
from .models import RATINGS

PORT = 30001
ROBOT_STATE, KINEMATICS_INFO = 16, 5
HEADER = struct.Struct(">iB")  # size, itself included, and kind
KINEMATICS = struct.Struct(">24x24d")  # after six checksums: theta, a, d and alpha
LARGEST_PACKAGE = 1_000_000  # bytes


def read_geometry(address: str) -> ArmGeometry:
    """It is that of one of `RATINGS`."""
    try:
        with socket.create_connection((address, PORT), TIMEOUT) as link, link.makefile("rb") as stream:
            theta, a, d, alpha = np.reshape(_find_parameters(stream), (4, 6)).tolist()
        geometry = ArmGeometry(theta=theta, a=a, d=d, alpha=alpha)
    except OSError as error:
        raise link_lost(address, reason(error)) from error
    except (struct.error, ValueError) as error:
        raise DeviceFault("wrong_robot", f"What answers at {address} sent no UR arm's calibration.") from error
    if series_name(geometry) is None:
        known = ", ".join(ratings.label for ratings in RATINGS.values())
        links = " and ".join(f"{abs(length):.3f}" for length in geometry.a[1:3])
        raise DeviceFault("wrong_robot", f"The arm at {address}, with links of {links} m, is none of these: {known}.")
    return geometry


def _find_parameters(stream: BufferedReader) -> tuple[float, ...]:
    deadline = time.monotonic() + 2 * TIMEOUT
    while time.monotonic() < deadline:
        size, kind = HEADER.unpack(stream.read(HEADER.size))
        if not HEADER.size <= size <= LARGEST_PACKAGE:
            break
        body = stream.read(size - HEADER.size)
        for part_kind, part in _parts(body) if kind == ROBOT_STATE else ():
            if part_kind == KINEMATICS_INFO:
                return KINEMATICS.unpack_from(part)
    raise ValueError("no kinematics among the packages")


def _parts(body: bytes) -> Iterator[tuple[int, bytes]]:
    while body:
        size, kind = HEADER.unpack_from(body)
        yield kind, body[HEADER.size : size]
        body = body[max(size, HEADER.size) :]
