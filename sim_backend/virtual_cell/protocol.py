"""What a virtual cell and those who talk to it agree on."""

import ipaddress

from bridge.errors import ArmbridgeError

CONSOLE_PORT, PROTOCOL = 30900, 1
FAULTS = (
    "protective_stop",
    "safeguard_stop",
    "emergency_stop",
    "local_mode",
    "link_cut",
    "link_frozen",
    "controller_restart",
    "gripper_fault",
    "gripper_silent",
    "camera_unplugged",
    "camera_frozen",
    "ports_restricted",
    "force_drift",
    "usb_2",
)
MOMENTS = ("now", "moving", "gripping")
MOUNTINGS = ("table", "pedestal", "wall", "ceiling")
LINK_TIMEOUT = 1.0  # seconds; longer than a real cell's, since this one shares its processor with the bridge


def require_loopback(address: str) -> str:
    try:
        if ipaddress.IPv4Address(address).is_loopback:
            return address
    except ValueError:
        pass
    raise ArmbridgeError(f"a virtual cell's address is of the form 127.x.y.z, not {address!r}")
