"""What `armbridge calibrate` does in each of its modes."""

import json
import shlex
import sys
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import typer

from bridge import connect
from bridge.board import Board
from bridge.calibration_file import FORMAT, MAX_FILE_SIZE, load_calibration
from bridge.config import CellConfig
from bridge.errors import ArmbridgeError
from bridge.record.output import is_anothers
from bridge.robot_backend.cell_file import load_cell_file
from bridge.text import printable, read_text

from .by_hand import collect_by_hand
from .calibrating import collect
from .capture import DEFAULT_BOARDS, Capture, Role, load_capture, usable_boards
from .checking import check
from .imported.importing import import_calibration
from .printing import describe_board, parse_board, print_board
from .report import render_report
from .ros_export import static_transforms
from .solving import Solution, solve
from .summary import camera_figures, camera_table, other_findings
from .taught import read_poses


def _say(text: str, err: bool = False) -> None:
    """Names come from users' files, so control characters are not passed on to the terminal."""
    typer.echo("\n".join(map(printable, text.split("\n"))), err=err)


def _progress(step: str) -> None:
    _say(step, err=True)


def choose_boards(texts: Mapping[str, str | None], known: Mapping[Role, Board] = DEFAULT_BOARDS) -> dict[Role, Board]:
    boards = {}
    for role, default in DEFAULT_BOARDS.items():
        text = texts[role]
        if board := known.get(role) if text is None else parse_board(text, known.get(role, default)):
            boards[role] = board
    return usable_boards(boards)


def choose_file(path: Path) -> Path:
    """Refuse now what could not be written after the arm has done its work."""
    if path.is_dir() or not next(parent for parent in path.absolute().parents if parent.exists()).is_dir():
        raise ArmbridgeError(f"the calibration cannot be written to {path}: give --out the name of a file")
    if path.exists() and (not path.is_file() or FORMAT not in read_text(path, "--out", MAX_FILE_SIZE)):
        raise ArmbridgeError(f"{path} is not a calibration file, and is left alone. Give --out another name")
    return path


def export_ros(path: Path, cell: Path | None) -> None:
    """A cell file gives the frames' prefix and the arm's mounting."""
    typer.echo(static_transforms(load_calibration(path), None if cell is None else _as_guessed(cell)), nl=False)


def _as_guessed(cell: Path) -> CellConfig:
    return load_cell_file(cell).model_copy(update={"calibration": None}).to_config()


def run_import(cell: Path, imports: Sequence[str], frames: Sequence[str], out: Path, as_json: bool) -> None:
    """It reads the cell file, and connects to nothing."""
    files = {camera: Path(file).expanduser() for camera, file in _pairs("--import", "CAMERA=FILE", imports).items()}
    earlier = load_calibration(out) if out.exists() else None
    calibration = import_calibration(_as_guessed(cell), files, _pairs("--frame", "NAME=KNOWN_FRAME", frames), earlier)
    paths = {label: str(path) for label, path in (("calibration", out), ("previous", calibration.save(out))) if path}
    if as_json:
        _say(json.dumps({**calibration.model_dump(mode="json"), "hash": calibration.hash, "files": paths}))
    else:
        check = f"armbridge calibrate --check --cell {shlex.quote(str(cell))}"
        use = f"Name {out} under calibration: in the cell file, then test it with {check}"
        _say("\n".join([*calibration.notes[-len(files) :], use]))


def _pairs(option: str, form: str, given: Sequence[str]) -> dict[str, str]:
    pairs = {name: value for name, _, value in (text.partition("=") for text in given) if name and value}
    if len(pairs) != len(given):
        raise ArmbridgeError(f"{option} takes {form}, once for each name")
    return pairs


def print_boards(boards: Mapping[Role, Board], folder: Path, as_json: bool) -> None:
    written = {}
    for role, board in boards.items():
        path = folder / f"{role}-board.pdf"
        written[role] = {"file": str(path), "paper": print_board(board, path), "board": describe_board(board)}
    lines = [f"{entry['file']}: print at 100% on {entry['paper']} ({entry['board']})" for entry in written.values()]
    _say(json.dumps(written) if as_json else "\n".join(lines))


def run_check(target: str, options: Mapping[str, Any], move: bool, as_json: bool) -> bool:
    with connect(target, **options) as cell:
        found = check(cell, move=move)
    _say(json.dumps(asdict(found)) if as_json else f"{'ok' if found.ok else 'not ok'}: {found.message}")
    return found.ok


def reload(path: Path, texts: Mapping[str, str | None]) -> Capture:
    capture = load_capture(path)
    return capture.model_copy(update={"boards": choose_boards(texts, capture.boards)})


def run_capture(
    target: str,
    options: Mapping[str, Any],
    folder: Path,
    boards: Mapping[Role, Board],
    poses: Path | None,
    by_hand: bool,
    speed: float,
) -> Capture:
    taught = None if poses is None else read_poses(poses)
    with connect(target, record=folder, **options) as cell:
        if by_hand:
            capture = collect_by_hand(cell, boards, _ask)
        else:
            capture = collect(cell, boards=boards, poses=taught, speed=speed, progress=_progress)
    capture.save(folder / "capture")
    _progress(f"saved {len(capture.shots)} poses in {folder / 'capture'}")
    return capture


def _ask(news: str) -> bool:
    _progress(f"{news} Move the arm and let go, then press Enter. Type done to finish.")
    return sys.stdin.readline().lower().strip(" \t\r") not in ("", "done", "done\n")


def solve_and_write(capture: Capture, folder: Path, out: Path, as_json: bool) -> None:
    _progress("solving")
    solution = solve(capture)
    calibration = solution.calibration
    files = {"calibration": out, "previous": calibration.save(out)}
    files["report"] = _write(folder / "report.html", render_report(solution), b"<title>Calibration of ")
    files["transforms"] = _write(
        folder / "transforms.launch.xml", static_transforms(calibration, capture.config), b"Armbridge"
    )
    paths = {label: str(path) for label, path in files.items() if path is not None}
    if as_json:
        figures = {name: asdict(found) for name, found in camera_figures(solution).items()}
        extras = {"hash": calibration.hash, "figures": figures, "robot_seconds": capture.robot_seconds, "files": paths}
        _say(json.dumps({**calibration.model_dump(mode="json"), **extras}))
    else:
        _say(_as_text(solution, paths))


def _write(path: Path, text: str, own_mark: bytes) -> Path:
    if is_anothers(path, own_mark):
        raise ArmbridgeError(f"the calibration is saved, but {path} is not a calibration's, and is left alone")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    except OSError as error:
        raise ArmbridgeError(f"the calibration is saved, but {path} cannot be written: {error.strerror}") from error
    return path


def _as_text(solution: Solution, paths: Mapping[str, str]) -> str:
    rows, calibration = camera_table(solution), solution.calibration
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    table = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    labelled = {**other_findings(calibration), "Verdict": calibration.verdict}
    labelled.update({label.capitalize(): path for label, path in paths.items()})
    use = "To use it, name it under calibration: in the cell file, or give it to a simulated cell with --calibration."
    lines = [f"{label + ':':<13}{text}" for label, text in labelled.items()]
    return "\n".join([*table, "", *calibration.notes, *lines, "", use])
