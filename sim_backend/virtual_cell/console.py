"""The one port that no real cell has: it relays the cameras, injects faults and tells the truth.

A request is a line of JSON, and so is its answer. A frame's bytes follow the line that gives their number.
"""

import asyncio
import json
from functools import partial
from typing import Any

from bridge.errors import ArmbridgeError

from .cell import VirtualCell
from .network import Connection
from .protocol import FAULTS, MOMENTS, PROTOCOL

MOVING = 0.15  # rad/s


async def serve_console(cell: VirtualCell, connection: Connection) -> None:
    while True:
        line, pixels = await connection.line(), b""
        try:
            answer, pixels = await _answer(cell, json.loads(line))
        except (ArmbridgeError, ValueError, RecursionError) as error:
            answer = {"error": str(error)}
        connection.send(json.dumps({**answer, "protocol": PROTOCOL, "bytes": len(pixels)}).encode() + b"\n" + pixels)


async def _answer(cell: VirtualCell, request: object) -> tuple[dict[str, Any], bytes]:
    plugged = {camera.serial: camera for camera in cell.cameras if camera.plugged}
    match request:
        case {"do": "list_cameras"}:
            return {"cameras": {serial: camera.describe() for serial, camera in plugged.items()}}, b""
        case {"do": "expose", "serial": str(serial), **more}:
            if serial not in plugged or plugged[serial].frozen:
                return {}, b""
            exposed, pixels = await asyncio.to_thread(plugged[serial].expose, more.get("depth") is not False)
            return {"time": exposed}, pixels
        case {"do": "trace"}:
            rows = list(cell.trace)
            cell.trace.clear()
            cell.peak_force = 0.0
            return {"rows": rows}, b""
        case {"do": "inject", "fault": str(fault), "when": str(when), "camera": str() | None as camera}:
            _inject(cell, fault, when, camera)
        case {"do": "clear"}:
            await cell.clear()
        case {"do": "status"}:
            pass
        case _:
            raise ArmbridgeError("the virtual cell does not understand this request")
    return _status(cell), b""


def _inject(cell: VirtualCell, fault: str, when: str, camera: str | None) -> None:
    if fault not in FAULTS:
        raise ArmbridgeError(f"{fault!r} is not among the faults: {', '.join(FAULTS)}")
    if when not in MOMENTS:
        raise ArmbridgeError(f"{when!r} is not among the moments: {', '.join(MOMENTS)}")
    action = partial(cell.inject, fault, cell.camera(camera).name)
    if when == "now":
        action()
    else:
        cell.armed = (lambda: cell.joint_speed > MOVING if when == "moving" else cell.gripper.closing), action


def _status(cell: VirtualCell) -> dict[str, Any]:
    controller, fingers = cell.controller, cell.simulation.gripper.state()
    return {
        "faults": sorted(cell.faults),
        "mode": controller.mode.name,
        "safety": controller.safety.name,
        "stop_cause": controller.stop_cause,
        "program": controller.runtime.name,
        "joints": controller.joints.tolist(),
        "joint_speed": cell.joint_speed,
        "payload": float(controller.wrist.payload),
        "tcp": controller.wrist.tcp.tolist(),
        "force": cell.simulation.physics.force().tolist(),
        "peak_force": cell.peak_force,
        "gripper_width": fingers.width,
        "gripper_closing": cell.gripper.closing,
        "verdict": cell.simulation.verdict(),
    }
