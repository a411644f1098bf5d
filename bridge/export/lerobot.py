"""Runs as a LeRobot data set: one episode each."""

import contextlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from bridge.config import CellConfig
from bridge.errors import ArmbridgeError, did_you_mean
from bridge.export.clips import Clip
from bridge.export.footage import film_replay, play_recorded, recorded_frames
from bridge.export.lerobot_format import DatasetWriter, video_key
from bridge.export.selection import whole_records
from bridge.export.timeline import Timeline, timeline_of
from bridge.gate.context import Tool
from bridge.geometry import Array
from bridge.motion.kinematics import Kinematics
from bridge.record import Record, open_record
from bridge.record.output import new_folder
from bridge.record.reader import reading

if TYPE_CHECKING:
    from bridge.evaluation import Suite

MAX_FPS, WIDTHS = 50, range(16, 4097)


@dataclass(frozen=True)
class Exported:
    folder: Path
    episodes: list[Path]  # their records, in order
    frames: int
    left_out: dict[Path, str]  # and why


def write_lerobot(
    runs: Iterable[str | Path],
    output: str | Path,
    *,
    fps: int = 20,
    cameras: Sequence[str] = (),
    width: int | None = None,
    task: str | None = None,
    include_failed: bool = False,
    tools: Iterable[Tool] = (),
    suite: "Suite | None" = None,
    on_episode: Callable[[int, int], None] = lambda done, total: None,
) -> Exported:
    """Write records and sweeps to a new folder, whole or not at all.

    cameras: by default all. width: of the videos in pixels; by default the cameras' own.
    task: the words for every frame, in place of each run's instruction.
    include_failed: also the runs that a verifier failed.
    tools, suite: as `replay` takes them, for simulated runs that have no frames.
    """
    if not (isinstance(fps, int) and 1 <= fps <= MAX_FPS):
        raise ArmbridgeError(f"fps is {fps!r:.40}; it must be a whole number from 1 to {MAX_FPS}")
    if width is not None and width not in WIDTHS:
        raise ArmbridgeError(f"width is {width!r:.40}; it must be {WIDTHS[0]} to {WIDTHS[-1]} pixels")
    export = _Export(fps, list(dict.fromkeys(cameras)), width, task, include_failed, list(tools), suite)
    with new_folder(destination := Path(output).expanduser()) as folder:
        reasons = {run: export.admit(run) for run in whole_records([runs] if isinstance(runs, str | Path) else runs)}
        left_out = {run: reason for run, reason in reasons.items() if reason}
        if not (kept := [run for run in reasons if run not in left_out]):
            why = "".join(f": {run} is left out, because {reason}" for run, reason in list(left_out.items())[:1])
            raise ArmbridgeError(f"none of the {len(reasons)} runs can be an episode{why}")
        writer = DatasetWriter(folder, fps, *export.robot)
        for done, run in enumerate(kept):
            on_episode(done, len(kept))
            with reading(record := open_record(run)):
                export.add(record, writer)
        writer.finish()
    return Exported(destination, kept, writer.frames, left_out)


@dataclass
class _Export:
    fps: int
    cameras: list[str]
    width: int | None
    task: str | None
    include_failed: bool
    tools: list[Tool]
    suite: "Suite | None"
    robot: tuple[str, tuple[str, ...]] = ("", ())  # its name and its joints', once a run is admitted

    def admit(self, run: Path) -> str | None:
        """Why a run is left out, if it is. Whatever can be refused before the filming is refused here."""
        with reading(record := open_record(run)):
            if not self.include_failed and not (_verdict(record) or {"success": True})["success"]:
                return "its verifier failed it (--include-failed would keep it)"
            if "parameters" not in record.start:
                raise ArmbridgeError(f"{run} was recorded before records held a time series, so it has no actions")
            if (timeline := timeline_of(record, self.fps)) is None:
                return "nothing moved in it"
            self._require_same_cell(run, CellConfig.model_validate(record.start["config"]))
            self._tasks(run, timeline)
            recorded_frames(record, timeline.times)
        return None

    def add(self, record: Record, writer: DatasetWriter) -> None:
        timeline, widths = timeline_of(record, self.fps), []
        assert timeline is not None and record.end is not None
        with contextlib.ExitStack() as running:
            clips = {camera: Clip(writer.video_path(camera), self.fps, self.width) for camera in self.cameras}
            for clip in clips.values():
                running.callback(clip.close)

            def take(images: Mapping[str, Array], width: float) -> None:
                widths.append(width)
                for camera, clip in clips.items():
                    clip.add(images[camera])

            if (stored := recorded_frames(record, timeline.times)) is None:
                film_replay(record, timeline.times, self.cameras, take, self.tools, self.suite)
            else:
                play_recorded(record, stored, self.cameras, take)
            for camera, clip in clips.items():
                clip.finish()
                if (first := writer.features.get(video_key(camera))) and tuple(first["shape"]) != clip.shape:
                    raise ArmbridgeError(
                        f"{record.folder} has frames of another size than the runs before, in {camera}"
                    )
        state, verdict = np.column_stack([timeline.joints, widths]), _verdict(record) or {}
        vectors = {"observation.state": state, "observation.wrench": timeline.wrench, "action": timeline.actions}
        source = {
            "record": record.folder.resolve().name,
            "head": record.end["hash"],
            "frames": "replayed" if stored is None else "recorded",
            "success": bool(verdict["success"]) if verdict else None,
            "reason": str(verdict.get("reason", "no verifier judged this run")),
        }
        writer.add(vectors, self._tasks(record.folder, timeline), clips, source)

    def _require_same_cell(self, run: Path, config: CellConfig) -> None:
        arm = Kinematics.of(config)
        if not self.robot[1]:
            self.robot, self.cameras = (arm.model.name, arm.joint_names), self.cameras or list(config.cameras)
        if (arm.model.name, arm.joint_names) != self.robot:
            raise ArmbridgeError(f"{run} has a {arm.model.name}, and the runs before it a {self.robot[0]}")
        for camera in self.cameras:
            if camera not in config.cameras:
                raise ArmbridgeError(f"{run} has no camera {camera!r:.40}; {did_you_mean(camera, config.cameras)}")
            if "/" in camera:
                raise ArmbridgeError(f"{run} has the camera {camera!r:.40}, and LeRobot allows no / in a name")

    def _tasks(self, run: Path, timeline: Timeline) -> list[str]:
        tasks = [self.task or words or "" for words in timeline.tasks]
        if not all(map(str.strip, tasks)):
            raise ArmbridgeError(f"{run} does not say what its task was: give the words with --task")
        return tasks


def _verdict(record: Record) -> dict[str, object] | None:
    return (record.end or {}).get("verdict")
