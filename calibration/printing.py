"""Boards as users meet them: described on the command line, and printed at true scale."""

import re
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from pydantic import ValidationError

from bridge.board import Board
from bridge.calibration_file import first_problem
from bridge.errors import ArmbridgeError
from bridge.record.output import require_own

PAPERS = {"A4": (297, 210), "A3": (420, 297), "A2": (594, 420), "A1": (841, 594), "A0": (1189, 841)}  # mm
MARGIN = 10  # mm above and below the board, for the printer and the caption
DOTS_PER_MM = 12
RULER = 100  # mm


def parse_board(text: str, default: Board) -> Board | None:
    """From "none", or such as "7x5,square=50mm,marker=37mm,dictionary=5X5_100". What is left out is the default's."""
    if text.strip().lower() == "none":
        return None
    fields: dict[str, object] = default.model_dump()
    lengths = {}
    for part in filter(None, re.sub(r"\s", "", text).split(",")):
        key, _, value = part.partition("=")
        if size := re.fullmatch(r"(\d{1,4})[xX](\d{1,4})", part):
            fields.update(columns=size[1], rows=size[2])
        elif key in ("square", "marker") and re.fullmatch(r"\d{1,4}(\.\d{1,6})?mm", value):
            lengths[key] = float(value[:-2]) / 1000
        elif key in ("dictionary", "first_id", "legacy"):
            fields[key] = value.upper().removeprefix("DICT_")
        else:
            raise ArmbridgeError(
                f"{part!r} does not describe a board. Write such as 7x5,square=50mm,marker=37.5mm,"
                "dictionary=4X4_100,first_id=0"
            )
    fields["square"] = square = lengths.get("square", default.square)
    if "marker" in lengths and square > 0:
        fields["marker"] = round(lengths["marker"] / square, 6)
    try:
        return Board.model_validate(fields)
    except ValidationError as error:
        raise ArmbridgeError(f"board {text!r}: {first_problem(error)}") from error


def describe_board(board: Board) -> str:
    """As `parse_board` reads it."""
    square = board.square * 1000
    return (
        f"{board.columns}x{board.rows},square={square:g}mm,marker={square * board.marker:g}mm,"
        f"dictionary={board.dictionary},first_id={board.first_id}" + (",legacy=true" if board.legacy else "")
    )


def print_board(board: Board, path: Path) -> str:
    """Write a PDF on the smallest paper that holds the board, and return that paper's name."""
    name, paper = _paper(board)
    square = 8 * round(board.square * 1000 * DOTS_PER_MM / 8)
    dots = square / (board.square * 1000)  # to a millimetre, so that a square is a whole number of them
    pattern = Image.fromarray(board.image(square))
    page = Image.new("L", (round(paper[0] * dots), round(paper[1] * dots)), 255)
    left, top = (page.width - pattern.width) // 2, (page.height - pattern.height) // 2
    page.paste(pattern, (left, top))
    draw, font = ImageDraw.Draw(page), ImageFont.load_default(3 * dots)
    draw.text((left, top), describe_board(board), 0, font, anchor="ld")
    below = top + pattern.height
    draw.rectangle((left, below, left + round(RULER * dots) - 1, below + dots / 2), 0)
    draw.text((left, below + dots), f"Print at 100%. This line is {RULER} mm long.", 0, font)
    require_own(path, "Armbridge".encode("utf-16-be"))
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        page.convert("1", dither=Image.Dither.NONE).save(path, "PDF", resolution=dots * 25.4, creator="Armbridge")
    except OSError as error:
        raise ArmbridgeError(f"{path} cannot be written: {error.strerror}") from error
    return name


def _paper(board: Board) -> tuple[str, tuple[int, int]]:
    needed = np.multiply(board.sheet_size, 1000) + 2 * MARGIN
    for name, (long, short) in PAPERS.items():
        for paper in ((long, short), (short, long)):
            if (needed <= paper).all():
                return name, paper
    raise ArmbridgeError(f"the board needs {needed[0]:.0f} x {needed[1]:.0f} mm of paper, which is more than A0")
