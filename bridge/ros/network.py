"""Who can reach this process over DDS.

ROS's range LOCALHOST only stops a node from announcing itself: its sockets stay open on every interface. Binding
them takes a Fast DDS profile, which is read once for the whole process, as its first node starts.
"""

import contextlib
import ipaddress
import logging
import os
import socket
import threading
from collections.abc import Iterator, Mapping
from pathlib import Path

from bridge.errors import ArmbridgeError

log = logging.getLogger(__name__)

NETWORKS = ("auto", "loopback", "ros")
DISCOVERY_RANGE = "ROS_AUTOMATIC_DISCOVERY_RANGE"
PROFILE_VARIABLE, PROFILE = "FASTRTPS_DEFAULT_PROFILES_FILE", Path(__file__).with_name("loopback.xml")

_starting = threading.Lock()
_bound: bool | None = None  # whether the process is bound to loopback; None until its first node


def wants_loopback(network: str, environment: Mapping[str, str] = os.environ) -> bool:
    """`auto` does, unless the environment holds a choice that somebody made."""
    if network not in NETWORKS:
        raise ArmbridgeError(f"the ROS network is {network!r}; it must be one of {', '.join(NETWORKS)}")
    if network != "auto":
        return network == "loopback"
    # Sourcing a stock ROS sets SUBNET, so there it is nobody's choice.
    unchosen = ("", "LOCALHOST", "SUBNET") if environment.get("ROS_DISTRO") else ("", "LOCALHOST")
    return not (
        environment.get(DISCOVERY_RANGE, "") not in unchosen
        or environment.get("ROS_STATIC_PEERS")
        or environment.get("ROS_DISCOVERY_SERVER")
        or environment.get("ROS_SECURITY_ENABLE") == "true"
    )


@contextlib.contextmanager
def starting_node(network: str | None) -> Iterator[None]:
    """Start a node inside this. `network` is None in somebody else's program, whose own nodes a profile would bind."""
    global _bound
    with _starting:
        loopback = network is not None and wants_loopback(network)
        if _bound is None:
            _bound = loopback and is_fast_dds()
            if _bound and os.environ.get(PROFILE_VARIABLE, str(PROFILE)) not in ("", str(PROFILE)):
                log.warning("%s is set aside to keep DDS on loopback. To use it, add --network ros", PROFILE_VARIABLE)
        checked = loopback and (_bound or network == "loopback")
        earlier, chosen = exposed_sockets() if checked else set(), os.environ.get(DISCOVERY_RANGE)
        if _bound:  # for good, because MoveIt starts a node too. LOCALHOST would add a transport that is not bound
            os.environ.update({PROFILE_VARIABLE: str(PROFILE), DISCOVERY_RANGE: "SYSTEM_DEFAULT"})
            os.environ.pop("ROS_LOCALHOST_ONLY", None)
        elif loopback or (chosen is None and network != "ros"):
            os.environ[DISCOVERY_RANGE] = "LOCALHOST"
        try:
            yield
        finally:
            if network is None and chosen is None and not _bound:
                del os.environ[DISCOVERY_RANGE]
        if checked and (opened := exposed_sockets() - earlier):
            raise ArmbridgeError(
                f"DDS could not be kept to loopback: it opened {min(opened)}. Allow it by --network ros"
            )


def exposed_sockets() -> set[str]:
    """This process's UDP sockets that other machines can reach, as address:port."""
    found = set()
    for descriptor in Path("/dev/fd").iterdir():
        with contextlib.suppress(OSError):  # it has been closed, or is no socket
            if descriptor.is_socket():
                with socket.socket(fileno=os.dup(int(descriptor.name))) as each:
                    if each.type == socket.SOCK_DGRAM and each.family in (socket.AF_INET, socket.AF_INET6):
                        address, port = each.getsockname()[:2]
                        if port and not ipaddress.ip_address(address).is_loopback:
                            found.add(f"{address}:{port}")
    return found


def is_fast_dds() -> bool:
    from rclpy.utilities import get_rmw_implementation_identifier

    return "fastrtps" in get_rmw_implementation_identifier()
