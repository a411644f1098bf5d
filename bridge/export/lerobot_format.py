"""The files of a LeRobot data set, version 3.0. Each episode has a table and videos of its own."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from bridge.errors import import_extra
from bridge.export import statistics
from bridge.export.clips import CODEC, PIXELS, Clip
from bridge.geometry import Array

VERSION = "v3.0"
FILES_IN_CHUNK = 1000
DATA_PATH = "data/chunk-{chunk_index:03d}/file-{file_index:03d}.parquet"
VIDEO_PATH = "videos/{video_key}/chunk-{chunk_index:03d}/file-{file_index:03d}.mp4"
WRENCH = ["force_x", "force_y", "force_z", "torque_x", "torque_y", "torque_z"]
# LeRobot reads the tasks with pandas, and expects their words as the index.
TASKS_AS_INDEX = {
    "index_columns": ["task"],
    "column_indexes": [],
    "columns": [
        {"name": name, "field_name": name, "pandas_type": kind, "numpy_type": stored, "metadata": None}
        for name, kind, stored in (("task_index", "int64", "int64"), ("task", "unicode", "object"))
    ],
}


def video_key(camera: str) -> str:
    return f"observation.images.{camera}"


class DatasetWriter:
    """Only each episode's summary stays in memory."""

    def __init__(self, folder: Path, fps: int, robot: str, joints: Sequence[str]) -> None:
        self._arrow, self._parquet = import_extra("pyarrow", "export"), import_extra("pyarrow.parquet", "export")
        self._folder, self._fps, self._robot = folder, fps, robot
        axes = [*joints, "gripper_width"]
        self._names = {"observation.state": axes, "observation.wrench": WRENCH, "action": axes}
        self._tasks: dict[str, int] = {}
        self._episodes: list[dict[str, Any]] = []
        self._statistics: list[dict[str, statistics.Statistics]] = []
        self.features: dict[str, dict[str, Any]] = {}
        self.frames = 0

    def video_path(self, camera: str) -> Path:
        """For the episode that is added next."""
        return self._folder / VIDEO_PATH.format(video_key=video_key(camera), **self._place())

    def add(
        self, vectors: Mapping[str, Array], tasks: Sequence[str], clips: Mapping[str, Clip], source: Mapping[str, Any]
    ) -> None:
        """`source` says where the episode came from, and has its `success`."""
        count, place = len(tasks), self._place()
        frames = np.arange(count)
        columns = {
            **{name: rows.astype(np.float32) for name, rows in vectors.items()},
            "next.done": frames == count - 1,
            "next.success": (frames == count - 1) & bool(source["success"]),
            "timestamp": (frames / self._fps).astype(np.float32),
            "frame_index": frames,
            "episode_index": np.full(count, len(self._episodes)),
            "index": self.frames + frames,
            "task_index": np.array([self._tasks.setdefault(task, len(self._tasks)) for task in tasks]),
        }
        table = self._arrow.table({name: self._column(values) for name, values in columns.items()})
        self._write_table(table, DATA_PATH.format(**place))
        found = {name: statistics.of_rows(values) for name, values in columns.items()}
        for name, values in columns.items():
            shape = list(values.shape[1:]) or [1]
            self.features[name] = {"dtype": values.dtype.name, "shape": shape, "names": self._names.get(name)}
        episode = {
            "episode_index": len(self._episodes),
            "tasks": list(dict.fromkeys(tasks)),
            "length": count,
            "dataset_from_index": self.frames,
            "dataset_to_index": self.frames + count,
            **{f"data/{name}": number for name, number in place.items()},
            **{f"meta/episodes/{name}": 0 for name in place},
            **{f"armbridge/{name}": value for name, value in source.items()},
        }
        for camera, clip in clips.items():
            key, span = video_key(camera), {"from_timestamp": 0.0, "to_timestamp": count / self._fps}
            episode |= {f"videos/{key}/{name}": value for name, value in {**place, **span}.items()}
            self.features[key], found[key] = self._video_feature(clip), statistics.of_pixels(clip.histogram, count)
        self._episodes.append(episode)
        self._statistics.append(found)
        self.frames += count

    def finish(self) -> None:
        arrow, tasks = self._arrow, {"task_index": list(self._tasks.values()), "task": list(self._tasks)}
        self._write_table(arrow.table(tasks, metadata={"pandas": json.dumps(TASKS_AS_INDEX)}), "meta/tasks.parquet")
        rows = [
            episode | {f"stats/{key}/{name}": value.tolist() for key in found for name, value in found[key].items()}
            for episode, found in zip(self._episodes, self._statistics, strict=True)
        ]
        self._write_table(arrow.Table.from_pylist(rows), "meta/episodes/chunk-000/file-000.parquet")
        pooled = {key: statistics.pooled([found[key] for found in self._statistics]) for key in self.features}
        info = {
            "codebase_version": VERSION,
            "robot_type": self._robot,
            "fps": self._fps,
            "total_episodes": len(rows),
            "total_frames": self.frames,
            "total_tasks": len(self._tasks),
            "chunks_size": FILES_IN_CHUNK,
            "data_files_size_in_mb": 100,
            "video_files_size_in_mb": 200,
            "splits": {"train": f"0:{len(rows)}"},
            "data_path": DATA_PATH,
            "video_path": VIDEO_PATH,
            "features": self.features,
        }
        for name, content in (("stats", pooled), ("info", info)):  # without the last, no loader takes it for a set
            (self._folder / "meta" / f"{name}.json").write_text(
                json.dumps(content, indent=1, default=np.ndarray.tolist)
            )

    def _place(self) -> dict[str, int]:
        return dict(zip(("chunk_index", "file_index"), divmod(len(self._episodes), FILES_IN_CHUNK), strict=True))

    def _column(self, values: Array) -> Any:
        flat = self._arrow.array(values.ravel())
        return flat if values.ndim == 1 else self._arrow.FixedSizeListArray.from_arrays(flat, values.shape[1])

    def _write_table(self, table: Any, name: str) -> None:
        (self._folder / name).parent.mkdir(parents=True, exist_ok=True)
        with (self._folder / name).open("wb") as file:
            self._parquet.write_table(table, file)

    def _video_feature(self, clip: Clip) -> dict[str, Any]:
        names = ["height", "width", "channels"]
        video = dict(zip(names, clip.shape, strict=True)) | {"codec": CODEC, "pix_fmt": PIXELS, "fps": self._fps}
        info = {f"video.{name}": value for name, value in video.items()} | {"is_depth_map": False, "has_audio": False}
        return {"dtype": "video", "shape": list(clip.shape), "names": names, "info": info}
