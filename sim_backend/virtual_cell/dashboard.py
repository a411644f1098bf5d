"""Port 29999, the dashboard server."""

from .controller import VERSION, Controller, Mode, Runtime, Safety
from .network import Connection

UNLOCK_DELAY = 5.0  # seconds
REMOTE_ONLY = ("stop", "power on", "power off", "brake release", "unlock protective stop", "close safety popup")


async def serve_dashboard(controller: Controller, connection: Connection) -> None:
    connection.send(b"Connected: Universal Robots Dashboard Server\n")
    while (command := await connection.line()) != "quit":
        connection.send(f"{_answer(controller, command.lower())}\n".encode())
    connection.send(b"Disconnected\n")


def _answer(controller: Controller, command: str) -> str:
    if command in REMOTE_ONLY:
        if not controller.remote:
            return "Command is not allowed due to safety reasons, please switch robot to Remote Control mode"
        return _obey(controller, command)
    facts = {
        "polyscopeversion": f"URSoftware {'.'.join(map(str, VERSION))} (virtual cell)",
        "get serial number": "20255500001",
        "get robot model": controller.model.removesuffix("e").upper(),
        "is in remote control": str(controller.remote).lower(),
        "robotmode": f"Robotmode: {controller.mode.name}",
        "safetymode": f"Safetymode: {controller.safety.name}",
        "safetystatus": f"Safetystatus: {controller.safety.name}",
        "programstate": f"{controller.runtime.name} <unnamed>",
        "running": f"Program running: {str(controller.runtime == Runtime.PLAYING).lower()}",
    }
    return facts.get(command, f"could not understand: '{command}'")


def _obey(controller: Controller, command: str) -> str:
    if command == "stop":
        controller.stop_program()
        return "Stopped"
    if command == "power off":
        controller.stop_program()
        controller.mode = Mode.POWER_OFF
        return "Powering off"
    if command in ("power on", "brake release"):
        if controller.safety != Safety.ROBOT_EMERGENCY_STOP:
            controller.mode = max(controller.mode, Mode.IDLE if command == "power on" else Mode.RUNNING)
        return "Powering on" if command == "power on" else "Brake releasing"
    if command == "close safety popup":
        return "closing safety popup"
    if controller.safety == Safety.PROTECTIVE_STOP and controller.time - controller.stopped_at < UNLOCK_DELAY:
        return (
            "Cannot unlock protective stop until 5s after occurrence. "
            "Always inspect cause of protective stop before unlocking"
        )
    controller.release(Safety.PROTECTIVE_STOP)
    return "Protective stop releasing"
