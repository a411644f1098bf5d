import gc
import json
import os
import sys
from dataclasses import asdict
from importlib import import_module
from typing import TYPE_CHECKING, Annotated

import typer

from bridge import first_run
from bridge.cli import options as shared
from bridge.errors import ArmbridgeError
from bridge.lazy import collector_paused

if TYPE_CHECKING:
    from bridge.contract import Result


def demo(
    seed: shared.SeedOption = 1,
    record: shared.RecordOption = None,
    ros: Annotated[bool, typer.Option("--ros", help="Run against a ROS 2 node in another process.")] = False,
    cell: shared.CellOption = None,
    sensors: shared.SensorsOption = "ideal",
    viewer: shared.ViewerOption = False,
    calibration: shared.CalibrationOption = None,
    animation: Annotated[bool, typer.Option(help="Save animation.gif in the record's folder.")] = True,
    as_json: shared.JsonOption = False,
    scene: Annotated[
        str | None, typer.Option(help="A mesh file (OBJ, STL, GLB) or a folder of them, to pick in the sponge's place.")
    ] = None,
    robot: shared.RobotOption = "ur5e",
) -> None:
    """Find a sponge, put it in a tray, and keep the proof."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the matrices are small, and its spare threads only spin
    if first_run.is_first_run():
        first_run.start_helpers()
    with collector_paused():
        if not (viewer or cell):
            _import_mujoco_without_windows()
        from bridge.demo.objects import put_object_in_tray
        from bridge.demo.program import put_sponge_in_tray
        from bridge.demo.running import run_demo

        gc.freeze()

    def narrate(result: "Result") -> None:
        evidence = f"  [from {', '.join(result.based_on)}]" if result.based_on else ""
        typer.echo(f"{result.id:<9} {result.status:<7} {result.message}{evidence}", err=as_json)

    if cell and calibration:
        raise ArmbridgeError("--calibration is for the simulated cell. A cell file names its own, under calibration:")
    simulation = {"seed": seed, "sensors": sensors, "viewer": viewer, "calibration": calibration, "robot": robot}
    target, options = shared.choose_backend(cell, scene=scene or "sponge", **simulation)
    folder = shared.record_folder(record, "demo")
    program = put_sponge_in_tray if scene in (None, "sponge") else put_object_in_tray
    outcome = run_demo(target, options, folder, program=program, ros=ros, animate=animation, on_result=narrate)
    if as_json:
        typer.echo(json.dumps(asdict(outcome)))
    else:
        typer.echo(f"\n{'Success' if outcome.success else 'Failure'}: {outcome.reason}")
        typer.echo(f"Record:    {outcome.record}\nHead:      {outcome.head}")
        if outcome.animation:
            typer.echo(f"Animation: {outcome.animation}")
    raise typer.Exit(0 if outcome.success else 1)


def _import_mujoco_without_windows() -> None:
    """Left to itself it loads GLFW, and starts a process to ask its version. On Linux the cameras use EGL."""
    if sys.platform == "linux" and "MUJOCO_GL" not in os.environ:
        os.environ["MUJOCO_GL"] = "disable"
        try:
            import_module("mujoco")
        finally:
            del os.environ["MUJOCO_GL"]
