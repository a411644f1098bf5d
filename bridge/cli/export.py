import json
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from bridge.cli import options as shared
from bridge.cli.progress import progress_bar
from bridge.errors import ArmbridgeError
from bridge.text import printable


@dataclass(frozen=True)
class DatasetOptions:
    fps: Annotated[int, Option(help="With --lerobot: frames a second.")] = 20
    camera: Annotated[list[str] | None, Option(help="With --lerobot: a camera to keep. Repeatable.")] = None
    width: Annotated[int | None, Option(help="With --lerobot: the videos' width in pixels.")] = None
    task: Annotated[str | None, Option(help="With --lerobot: the task's words, in place of the runs' own.")] = None
    include_failed: Annotated[
        bool, Option("--include-failed", help="With --lerobot: also the runs that a verifier failed.")
    ] = False
    tool: shared.ToolsOption = None
    suite: Annotated[str | None, Option(help="With --lerobot: the episodes' suite, if it is not installed.")] = None


@shared.with_groups
def export(
    run: Annotated[Path, Argument(metavar="RUN", help="A record's folder. With --lerobot, also a sweep's.")],
    more: Annotated[list[Path] | None, Argument(metavar="[RUN]...", help="With --lerobot: more of them.")] = None,
    mcap: Annotated[Path | None, Option(help="Write a ROS 2 bag to this .mcap file.")] = None,
    video: Annotated[Path | None, Option(help="Write a video to this .mp4 file.")] = None,
    motion: Annotated[
        bool, Option("--motion", help="Film a replay of a simulated run, rather than show the recorded images.")
    ] = False,
    lerobot: Annotated[Path | None, Option(help="Write a LeRobot data set to this new folder.")] = None,
    *,
    dataset: DatasetOptions,
    as_json: shared.JsonOption = False,
) -> None:
    """Write a run as MCAP and as video, or runs as a LeRobot data set. Default: RUN/run.mcap and RUN/run.mp4."""
    if lerobot is not None and (mcap or video or motion):
        raise ArmbridgeError("--lerobot cannot be used with --mcap, --video or --motion: export twice")
    if lerobot is not None:
        return _export_dataset([run, *(more or ())], lerobot, dataset, as_json)
    if more:
        raise ArmbridgeError("a bag or a video holds one run. Several need --lerobot")
    for field in fields(dataset):
        if (getattr(dataset, field.name) or None) != (field.default or None):
            raise ArmbridgeError(f"--{field.name.replace('_', '-')} needs --lerobot")
    return _export_run(run, mcap, video, motion, as_json)


def _export_run(run: Path, mcap: Path | None, video: Path | None, motion: bool, as_json: bool) -> None:
    from bridge.export import write_mcap, write_video
    from bridge.record import open_record, verify

    calls = len(open_record(run).calls)
    if not (check := verify(run)).ok:
        typer.echo(f"warning: {printable(check.message)}", err=True)
    if mcap is None and video is None:
        mcap, video = run / "run.mcap", run / "run.mp4"
    elif motion:
        video = video or run / "run.mp4"
    written = {}
    if mcap is not None:
        with progress_bar("Writing the bag", calls) as advance:
            written["mcap"] = str(write_mcap(run, mcap, on_call=advance))
    if video is not None:
        with progress_bar("Writing the video", calls) as advance:
            written["video"] = str(write_video(run, video, motion=motion, on_call=advance))
    typer.echo(json.dumps(written) if as_json else "\n".join(f"{kind}: {path}" for kind, path in written.items()))


def _export_dataset(runs: list[Path], folder: Path, options: DatasetOptions, as_json: bool) -> None:
    from bridge.agent.loading import load_tool
    from bridge.evaluation.suites import load_suite, locate_suite
    from bridge.export import write_lerobot

    exported = write_lerobot(
        runs,
        folder,
        fps=options.fps,
        cameras=options.camera or (),
        width=options.width,
        task=options.task,
        include_failed=options.include_failed,
        tools=[load_tool(reference) for reference in options.tool or ()],
        suite=None if options.suite is None else load_suite(locate_suite(options.suite)),
        on_episode=lambda done, total: typer.echo(f"Episode {done + 1} of {total}", err=True),
    )
    left_out = {str(run): reason for run, reason in exported.left_out.items()}
    said = {"lerobot": str(folder), "episodes": len(exported.episodes), "frames": exported.frames, "left_out": left_out}
    lines = [f"left out {run}: {reason}" for run, reason in left_out.items()]
    lines.append(f"lerobot: {folder}, with {said['episodes']} episodes and {exported.frames} frames")
    typer.echo(json.dumps(said) if as_json else "\n".join(map(printable, lines)))
