import contextlib
import json
import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast

import typer
from typer import Option

from bridge.cli import options as shared
from bridge.errors import ArmbridgeError

from .protocol import FAULTS, LINK_TIMEOUT, MOUNTINGS, require_loopback

if TYPE_CHECKING:
    from .cell import VirtualCell


def virtual_cell(
    scene: shared.SceneOption = "sponge",
    seed: shared.SeedOption = 1,
    sensors: shared.SensorsOption = "ideal",
    robot: Annotated[str, Option(help="The arm: ur3e, ur5e or ur10e.")] = "ur5e",
    mounting: Annotated[str, Option(help=f"What the arm is fixed to: {', '.join(MOUNTINGS)}.")] = "table",
    write_cell: Annotated[Path, Option(help="The cell file, written once ready.")] = Path("virtual-cell.yaml"),
    rough_poses: Annotated[bool, Option("--rough-poses", help="Write camera poses that need calibrating.")] = False,
    address: Annotated[str | None, Option(help="A loopback address, 127.x.y.z. Default: a free one.")] = None,
    link_timeout: Annotated[float, Option(min=0.1, max=3, help="Seconds; more on a busy computer.")] = LINK_TIMEOUT,
    mirror: Annotated[str | None, Option(help="URSim's address: its arm, with this gripper and cameras.")] = None,
    cell: Annotated[Path | None, Option(help="A running virtual cell's file: show its state, start none.")] = None,
    inject: Annotated[str | None, Option(help=f"With --cell, cause a fault: {', '.join(FAULTS)}.")] = None,
    when: Annotated[str, Option(help="When the fault strikes: now, moving or gripping.")] = "now",
    camera: Annotated[str | None, Option(help="The camera that a camera fault strikes. Default: the first.")] = None,
    clear: Annotated[bool, Option("--clear", help="With --cell, remove the cause of every fault.")] = False,
    until_eof: Annotated[bool, Option("--until-eof", help="End when standard input is closed.")] = False,
    as_json: shared.JsonOption = False,
) -> None:
    """Simulate a UR cell behind the devices' own protocols, to rehearse on."""
    if cell is not None:
        from .remote import Console

        console = Console(cell)
        if clear:
            console.clear()
        _show(console.status() if inject is None else console.inject(inject, when, camera), as_json)
        return
    if inject is not None or clear:
        raise ArmbridgeError("--inject and --clear act on a running virtual cell: name its file with --cell")

    from bridge.robots.ur import SERIES

    from ..backend import Sensors, SimBackend
    from ..robots import load_robot
    from . import cell_file
    from .mirror import Mirror
    from .mounting import mounted, seen_from
    from .serving import serve

    def announce(started: "VirtualCell", at: str) -> None:
        config = seen_from(foot, cell_file.roughly(simulation.config, seed) if rough_poses else simulation.config)
        started.mirror = None if mirror is None else Mirror(mirror)
        cell_file.write(write_cell, started, config, at, mirror or at, link_timeout)
        ready = f"The virtual cell is ready at {at}. Use it with --cell {write_cell}, and end it with Ctrl-C."
        typer.echo(json.dumps({"address": at, "cell": str(write_cell)}) if as_json else ready)

    address = address and require_loopback(address)
    if robot.strip().lower() not in SERIES:
        raise ArmbridgeError(f"the virtual cell speaks UR's protocols, so its robot is one of {', '.join(SERIES)}")
    arm, foot = mounted(load_robot(robot), mounting.lower())
    cell_file.make_way_for(write_cell)
    logging.basicConfig(format="%(message)s")
    logging.getLogger(__package__).setLevel(logging.INFO)
    with contextlib.closing(SimBackend(scene, seed, cast(Sensors, sensors), robot=arm)) as simulation:
        serve(simulation, foot, address, announce, until_eof)


def _show(status: dict[str, Any], as_json: bool) -> None:
    lines = (f"{name:<16} {json.dumps(value)}" for name, value in status.items())
    typer.echo(json.dumps(status) if as_json else "\n".join(lines))
