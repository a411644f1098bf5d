from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from bridge.cli import options as shared
from bridge.errors import ArmbridgeError

BOARD_HELP = "Such as 7x5,square=50mm,marker=37.5mm,dictionary=4X4_100,first_id=0; or none. Default: as printed."


def calibrate(
    cell: shared.CellOption = None,
    out: Annotated[
        Path | None, Option(help="Default: calibration.json beside the cell file, or in the record.")
    ] = None,
    print_boards: Annotated[Path | None, Option(help="Only write the boards as PDFs in this folder.")] = None,
    check: Annotated[bool, Option("--check", help="Only check that the calibration still holds.")] = False,
    still: Annotated[bool, Option("--still", help="With --check: do not move the arm.")] = False,
    poses: Annotated[Path | None, Option(help="Visit these taught poses: six joint angles to a line.")] = None,
    by_hand: Annotated[bool, Option("--by-hand", help="You move the arm, and press Enter at each pose.")] = False,
    capture: Annotated[Path | None, Option(help="Solve this saved capture, with no cell.")] = None,
    export_ros: Annotated[Path | None, Option(help="Only print this calibration file as a ROS launch file.")] = None,
    imports: Annotated[
        list[str] | None,
        Option(
            "--import", help="CAMERA=FILE: only take in a result or samples of easy_handeye2 or MoveIt. Repeatable."
        ),
    ] = None,
    frames: Annotated[
        list[str] | None, Option("--frame", help="With --import, what a frame's name means: world=base_link.")
    ] = None,
    table_board: Annotated[str | None, Option(help=BOARD_HELP)] = None,
    hand_board: Annotated[str | None, Option(help="The board on the gripper, described likewise.")] = None,
    speed: Annotated[float, Option(min=0.01, max=1, help="A fraction of the cell's speed limit.")] = 0.5,
    record: shared.RecordOption = None,
    scene: shared.SceneOption = "calibration",
    seed: shared.SeedOption = 1,
    sensors: shared.SensorsOption = "realistic",
    calibration: Annotated[Path | None, Option(help="A calibration file for the simulated cell.")] = None,
    as_json: shared.JsonOption = False,
    robot: shared.RobotOption = "ur5e",
) -> None:
    """Calibrate the cameras, table, tool point and payload, or check that they still hold."""
    modes = {
        "--print-boards": print_boards,
        "--check": check,
        "--poses": poses,
        "--by-hand": by_hand,
        "--capture": capture,
        "--export-ros": export_ros,
        "--import": imports,
    }
    if len(chosen := [name for name, value in modes.items() if value]) > 1:
        raise ArmbridgeError(f"{' and '.join(chosen)} cannot be used together")
    if still and not check:
        raise ArmbridgeError("--still goes with --check. To calibrate without the bridge moving the arm, use --by-hand")
    if cell and calibration:
        raise ArmbridgeError("--calibration is for the simulated cell. A cell file names its own, under calibration:")
    if (imports or frames) and not (imports and cell):
        raise ArmbridgeError("--import needs --cell, whose cameras it calibrates, and --frame goes with --import")

    from . import jobs

    boards = {"table": table_board, "hand": hand_board}
    target, options = shared.choose_backend(
        cell, scene=scene, seed=seed, sensors=sensors, calibration=calibration, robot=robot
    )
    if export_ros is not None:
        jobs.export_ros(export_ros, cell)
    elif imports and cell:
        jobs.run_import(cell, imports, frames or [], jobs.choose_file(out or cell.parent / "calibration.json"), as_json)
    elif print_boards is not None:
        jobs.print_boards(jobs.choose_boards(boards), print_boards, as_json)
    elif check:
        raise typer.Exit(0 if jobs.run_check(target, {**options, "record": record}, not still, as_json) else 1)
    else:
        folder = shared.record_folder(record, "calibrate")
        out = jobs.choose_file(out or (cell.parent if cell else folder) / "calibration.json")
        if capture is not None:
            captured = jobs.reload(capture, boards)
        else:
            captured = jobs.run_capture(target, options, folder, jobs.choose_boards(boards), poses, by_hand, speed)
        jobs.solve_and_write(captured, folder, out, as_json)
