"""Taught poses: a file of joint angles, as people write it."""

import csv
import json
import re
from pathlib import Path
from typing import Annotated

import numpy as np
from numpy.typing import ArrayLike
from pydantic import BaseModel, Field

from bridge.errors import ArmbridgeError
from bridge.geometry import Array
from bridge.robot_backend.quantities import Number
from bridge.robot_backend.yaml_text import Document, naming
from bridge.robots.ur import JOINT_LIMITS
from bridge.text import read_text

from .diagnosis import MIN_POSES

LABEL = "poses file"
MAX_POSES, MAX_FILE_SIZE, LONGEST_LINE = 200, 1_000_000, 10_000
COMMENT = r"#(?![A-Z]{1,5}[/!?]).*"  # a spreadsheet's #N/A is none
DECIMAL_COMMA = r"(?<=\d),(?=\d)"
SUMMARY = r"((grand |sub-?)?totals?|sum|average|mean):?"  # a spreadsheet's last row
JOINT_HEADINGS = ("pan|base", "lift|shoulder(?!.?pan)", "elbow", "wrist.?1", "wrist.?2", "wrist.?3")


def as_poses(poses: ArrayLike) -> Array:
    try:
        joints = np.array(poses, dtype=float)
    except (TypeError, ValueError):
        joints = np.empty(0)
    if joints.ndim != 2 or joints.shape[1] != 6 or not np.isfinite(joints).all():
        raise ArmbridgeError("taught poses must be a list of poses, each of six joint angles")
    if not MIN_POSES <= len(joints) <= MAX_POSES:
        amount = "few" if len(joints) < MIN_POSES else "many"
        raise ArmbridgeError(f"too {amount} poses: {len(joints)} were taught; give {MIN_POSES} to {MAX_POSES}")
    if (beyond := (np.abs(joints) > JOINT_LIMITS).any(1)).any():
        raise ArmbridgeError(f"taught pose {np.argmax(beyond) + 1} is beyond the joint limits. Angles are in radians")
    return joints


class _JointStates(BaseModel):
    """As MoveIt's hand-eye calibration saves them."""

    joint_names: list[str]
    joint_values: list[Annotated[list[Number], Field(min_length=6, max_length=6)]]


def read_poses(path: Path) -> Array:
    """A JSON list of poses, MoveIt's joint states, or text with six angles to a line beside any columns of words."""
    text = "\n".join(read_text(path, LABEL, MAX_FILE_SIZE).splitlines())
    if re.search(r"^\W*joint_values\W*:", text, re.MULTILINE):
        with naming(path, LABEL):
            states = Document(text).validated(_JointStates)
        if len(states.joint_names) != 6 or (order := _named_cells(states.joint_names)) is None:
            raise ArmbridgeError(f"{LABEL} {path}: joint_names are not the six joints of a UR arm")
        return as_poses([[row[column] for column in order] for row in states.joint_values])
    try:
        rows = json.loads(text)
    except (ValueError, RecursionError) as error:
        if re.search(r"\[\s*\[ *\n\s*[-\d.]+,\n", text):  # JSON with one angle to a line
            raise ArmbridgeError(f"{LABEL} {path} is not JSON: {error}") from error
        rows = _read_rows(path, text)
    if rows == []:
        raise ArmbridgeError(f"{LABEL} {path} holds no pose")
    return as_poses(rows)


def _read_rows(path: Path, text: str) -> list[list[float]]:
    rows: list[list[float]] = []
    order = list(range(6))
    columns: list[int] | None = None  # of the joints, in a table that has others too
    headed = False  # a heading names those, so that the others may hold numbers
    for number, whole in enumerate(text.replace("\u2212", "-").splitlines(), 1):
        line = re.sub(COMMENT, "", whole)
        if not re.search(r"""[^\s,;"'\[\]]""", line):
            continue
        cells, fields = _cells(whole), _fields(line)
        numeric = {column: value for column, value in enumerate(map(_number, cells)) if value is not None}
        numbers = [value for value in map(_number, fields) if value is not None]
        if not rows and len(numeric) < 6 and (named := _named_cells(cells) or _named_in(line)):
            order = np.argsort(np.argsort(named)).tolist()
            headed = len(cells) > 6 and _named_cells(cells) is not None
            columns = named if headed else None
            continue
        plain = len(numbers) == len(fields) == 6
        if rows and re.fullmatch(SUMMARY, cells[0], re.IGNORECASE):
            raise ArmbridgeError(f"{LABEL} {path}, line {number}: the row {cells[0]!r} is not a pose. Delete it")
        if columns is None and not rows and not plain and len(numeric) == 6:
            columns = [list(numeric)[place] for place in order]
        if columns is not None and set(columns) <= set(numeric) and (headed or len(numeric) == 6):
            rows.append([numeric[column] for column in columns])
        elif plain and (columns is None or len(cells) == 6):
            rows.append([numbers[place] for place in order])
        elif rows or _is_meant_as_a_pose(fields):  # words before the first pose are a heading
            raise ArmbridgeError(f"{LABEL} {path}, line {number}: expected six joint angles, not {line.strip()[:80]!r}")
    return rows


def _is_meant_as_a_pose(fields: list[str]) -> bool:
    numbers = sum(_number(field) is not None for field in fields)
    return 2 * numbers >= len(fields) or sum(bool(re.search(r"\d\.\d", field)) for field in fields) >= 4


def _cells(line: str) -> list[str]:
    """As a spreadsheet would split the line."""
    unquoted = re.sub(r'"[^"]*"', "", line.strip())
    delimiter = max("\t;,", key=lambda mark: unquoted.count(mark) >= 5)
    if unquoted.count(delimiter) < 5:
        return line.split()
    return [
        cell.strip() for cell in next(csv.reader([line[:LONGEST_LINE]], delimiter=delimiter, skipinitialspace=True))
    ]


def _fields(line: str) -> list[str]:
    """Split at any separator, for lines that were typed or pasted from a program."""
    if ";" in line or "\t" in line.strip():
        line = re.sub(DECIMAL_COMMA, ".", line)
    return re.findall(r"""[^\s,;"'\[\]]+""", line)


def _number(cell: str) -> float | None:
    text = re.sub(DECIMAL_COMMA, ".", re.sub(COMMENT, "", cell).strip(" '[]"))
    return float(text) if re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", text) else None


def _named_cells(cells: list[str]) -> list[int] | None:
    """Each joint's column, if one cell names each. ROS lists them alphabetically."""
    found = [[at for at, cell in enumerate(cells) if re.search(name, cell, re.IGNORECASE)] for name in JOINT_HEADINGS]
    columns = [places[0] for places in found if len(places) == 1]
    return columns if len(set(columns)) == 6 else None


def _named_in(heading: str) -> list[int] | None:
    """Where each joint's name begins, for a heading whose names hold spaces."""
    found = [re.search(pattern, heading, re.IGNORECASE) for pattern in JOINT_HEADINGS]
    starts = [match.start() for match in found if match]
    return starts if len(starts) == 6 else None
