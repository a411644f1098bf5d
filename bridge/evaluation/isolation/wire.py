"""The agent's end of the wire: one JSON object a line, each way, over a Unix socket."""

import json
import os
import socket
from typing import Any

from bridge.errors import ArmbridgeError

FORMAT_VERSION = 1
SOCKET_VARIABLE = "ARMBRIDGE_SOCKET"
INSTRUCTION_VARIABLE = "ARMBRIDGE_INSTRUCTION"
LONGEST_REQUEST = 262_144  # bytes
RAW_IMAGES = "raw_images"  # in a call, true; in its reply, the sizes in bytes of what follows the line


def as_line(message: object) -> bytes:
    return json.dumps(message, default=_as_json).encode() + b"\n"


def ask(message: dict[str, Any]) -> dict[str, Any]:
    """Each request has a connection of its own, so `stop` can be sent while another call runs.

    Where the reply lists the sizes of raw images, their bytes take the sizes' places.
    """
    if not (address := os.environ.get(SOCKET_VARIABLE)):
        raise ArmbridgeError(f"there is no episode here: {SOCKET_VARIABLE} is set for agents of armbridge eval")
    if len(line := as_line(message)) > LONGEST_REQUEST:
        return refusal(f"A request may have at most {LONGEST_REQUEST:,} bytes.")
    try:
        with socket.socket(socket.AF_UNIX) as link, link.makefile("rb") as replies:
            link.connect(address)
            link.sendall(line)
            reply = json.loads(replies.readline())
            for index, size in enumerate(reply.get(RAW_IMAGES, ()) if message.get(RAW_IMAGES) else ()):
                reply[RAW_IMAGES][index] = pixels = bytearray(size)
                if replies.readinto(pixels) < size:
                    raise ConnectionResetError
            return reply
    except (OSError, ValueError) as error:
        raise ArmbridgeError("the episode is over: its cell no longer answers") from error


def refusal(message: str) -> dict[str, Any]:
    """For a line that is no call, and so does not reach the gate."""
    return {"id": "", "status": "refused", "code": "bad_request", "message": message, "based_on": []}


def _as_json(value: Any) -> Any:
    """What JSON cannot hold goes as text, for the gate to refuse."""
    return value.tolist() if hasattr(value, "tolist") else f"<{type(value).__name__}>"
