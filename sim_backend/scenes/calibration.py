"""The calibration scene: one ChArUco board lies on the table, and another is fixed to the gripper."""

import cv2
import numpy as np

from bridge.board import HAND_BOARD, TABLE_BOARD, Board
from bridge.config import Box

from ..layout import STANDARD_AREA, WorkArea
from .mjcf import body, document, element, geom
from .scene import Scene

THICKNESS = 0.003
PIXELS_PER_SQUARE = 96
PLATE_CENTRE = (0.0, 0.06, 0.085)  # in the flange frame: across the gripper from the wrist camera


def calibration(
    seed: int,
    table_board: Board | None = TABLE_BOARD,
    hand_board: Board | None = HAND_BOARD,
    area: WorkArea = STANDARD_AREA,
) -> Scene:
    """The boards are those that were truly printed. None leaves one out."""
    random = np.random.default_rng(seed)
    x, y, yaw = random.uniform((0.47, -0.05, np.pi / 2 - 0.3), (0.55, 0.05, np.pi / 2 + 0.3))
    x, y = area.place((x, y))
    assets: dict[str, bytes] = {}
    xml, on_gripper, attachments = document([]), None, []
    if table_board is not None:
        sheet, materials = _sheet("table_board", table_board, assets)
        xml = document([body("table_board", sheet, (x, y, THICKNESS / 2), yaw, free=False)], materials)
    if hand_board is not None:
        sheet, materials = _sheet("hand_board", hand_board, assets)
        askew = random.uniform(-0.02, 0.02, 3)
        plate = element("body", *sheet, name="hand_board", pos=PLATE_CENTRE, euler=np.add(askew, (-np.pi / 2, 0, 0)))
        on_gripper = document([plate], materials)
        width, height = hand_board.sheet_size
        attachments = [Box(name="hand board", centre=PLATE_CENTRE, size=(width + 0.005, 0.012, height + 0.005))]
    return Scene("calibration", xml, assets, on_gripper=on_gripper, attachments=tuple(attachments))


def _sheet(name: str, board: Board, assets: dict[str, bytes]) -> tuple[list[str], list[str]]:
    """A plate with the print on its upper face, and the assets that it needs."""
    assets[f"{name}.png"] = cv2.imencode(".png", board.image(PIXELS_PER_SQUARE))[1].tobytes()
    half = np.array([*board.sheet_size, THICKNESS]) / 2
    corners = [(x, y, z) for z in (1, -1) for x, y in ((-1, 1), (1, 1), (1, -1), (-1, -1))]
    faces = [(0, 3, 2), (0, 2, 1), (4, 5, 6), (4, 6, 7)]
    for side in range(4):
        after = (side + 1) % 4
        faces += [(side, after, after + 4), (side, after + 4, side + 4)]
    # The back and the edges take the colour of the print's white border.
    texture = [(0, 0), (1, 0), (1, 1), (0, 1)] + [(0, 0)] * 4
    materials = [
        element("texture", name=name, type="2d", file=f"{name}.png"),
        element("material", name=name, texture=name, specular=0, emission=0.2),
        element("mesh", name=name, vertex=corners * half, face=faces, texcoord=texture),
    ]
    return [geom("mesh", half.tolist(), mesh=name, material=name, density=700)], materials
