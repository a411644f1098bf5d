"""Draw docs/images/manipulation.jpg: one hidden scene of each task, as a fixed camera sees it."""

from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from bridge.suites.manipulation import SUITE

TILE, COLUMNS = (240, 165), 5


def main(arguments=None):
    rows = -(-len(SUITE.tasks) // COLUMNS)
    sheet = Image.new("RGB", (TILE[0] * COLUMNS, TILE[1] * rows), "white")
    for index, task in enumerate(SUITE.tasks):
        backend = task.instance(0, "hidden").backend
        camera = "right" if "drawer" in task.name or "cupboard" in task.name else "left"  # the one that faces it
        tile = Image.fromarray(backend.cameras.capture([camera])[camera].rgb).crop((60, 122, 580, 480)).resize(TILE)
        backend.close()
        ImageDraw.Draw(tile).text((6, 144), task.name, font=ImageFont.load_default(14), stroke_width=2, stroke_fill=0)
        sheet.paste(tile, (index % COLUMNS * TILE[0], index // COLUMNS * TILE[1]))
    sheet.save(Path(__file__).parents[1] / "docs" / "images" / "manipulation.jpg", quality=85)


if __name__ == "__main__":
    main()
