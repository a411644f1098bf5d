"""`armbridge frames`: what the tools make of a recorded frame."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from bridge.cli import options as shared
from bridge.errors import ArmbridgeError
from bridge.text import printable

if TYPE_CHECKING:
    from bridge.config import CellConfig
    from bridge.contract import Observation
    from bridge.geometry import Array

Pixel = tuple[float, float] | None
OBSTACLE_TINT = (255, 0, 255)


def frames(
    recording: Annotated[Path, Argument(help="A RealSense .bag, a ROS 2 .mcap, or a folder of images.")],
    pixel: Annotated[Pixel, Option(metavar="U V", help="Mark this pixel, and preview a grasp there.")] = None,
    start: Annotated[int, Option(help="The frame's number, from 0.")] = 0,
    picture: Annotated[Path | None, Option(help="A new PNG file for the frame, with obstacles tinted.")] = None,
    table_pixel: Annotated[Pixel, Option(metavar="U V", help="On the table, if it is not the largest plane.")] = None,
    intrinsics: Annotated[Path | None, Option(help="For a folder: their JSON or YAML file.")] = None,
    depth_unit: Annotated[float | None, Option(help="Metres for each step of depth. Default: 0.001.")] = None,
    topic: Annotated[str, Option(help="For MCAP: how the names of one camera's topics begin.")] = "",
    as_json: shared.JsonOption = False,
) -> None:
    """Try mark_point and a grasp's preview on recorded RGB-D frames. No arm is needed."""
    import bridge

    from .backend import CAMERA, RecordedBackend

    backend = RecordedBackend(
        recording, start, table_pixel=table_pixel, intrinsics=intrinsics, depth_unit=depth_unit, topic=topic
    )
    with bridge.connect(backend, quiet=True) as cell:
        seen = cell.observe()
        image = seen.images[CAMERA]
        noise, standing = _measure(backend.config, seen)
        found: dict[str, Any] = {"noise_at_a_metre": noise, "camera_height": image.pose[2, 3]}
        lines = [
            f"The camera is {image.pose[2, 3]:.2f} m above the table. Its depth noise is {noise * 1000:.1f} mm at 1 m."
        ]
        results, rgb = [], image.rgb
        if pixel is not None:
            results.append(mark := cell.call("mark_point", observation=seen.id, camera=CAMERA, pixel=pixel))
            if mark.status == "ok":
                rgb = getattr(mark, "overlay", rgb)
                results.append(cell.call("grasp", point=mark.id, preview=True))
    for name, result in zip(("mark_point", "grasp"), results, strict=False):
        found[name] = result.model_dump(mode="json", exclude={"overlay", "observation"})
        lines.append(f"{name}: {result.status}. {result.message}")
    if picture is not None:
        _save(picture, rgb, standing)
    typer.echo(json.dumps(found) if as_json else "\n".join(map(printable, lines)))
    if any(result.status != "ok" for result in results):
        raise typer.Exit(1)


def _measure(config: "CellConfig", seen: "Observation") -> tuple[float, tuple["Array", "Array"]]:
    """The noise in metres at a metre, and the rows and columns of the pixels that stand clear of the table."""
    from bridge.perception.monitor import CameraMonitor
    from bridge.perception.view import plane_of
    from bridge.perception.world import REACH

    monitor = CameraMonitor(config)
    (view,) = monitor.views(seen, {}).values()
    return float(view.noise(1.0)), view.locate(view.raised(plane_of(monitor.config.table), REACH)[1])[:2]


def _save(path: Path, rgb: "Array", standing: tuple["Array", "Array"]) -> None:
    from bridge.contract.media import encode_png

    rgb = rgb.copy()
    rgb[standing] = (rgb[standing].astype(int) * 2 + OBSTACLE_TINT) // 3
    try:
        with path.open("xb") as file:
            file.write(encode_png(rgb))
    except OSError as error:
        raise ArmbridgeError(f"picture {path} cannot be written: {error.strerror}") from error
