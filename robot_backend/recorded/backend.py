"""One recorded camera beside an arm that stands still."""

import math
import threading
from collections.abc import Generator, Iterator, Sequence
from numbers import Integral, Real
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike
from pydantic import ValidationError

from bridge.calibration_file import first_problem
from bridge.codes import Code
from bridge.config import CameraCalibration, CellConfig
from bridge.contract.base import Pixel
from bridge.errors import ArmbridgeError, DeviceFault
from bridge.motion.gripper import gripper_of
from bridge.perception.depth_faults import depth_fault
from bridge.ports import ArmState, ForceGuard, Frame, GripperState, Trajectory

from .images import read_images
from .placing import pose_over_table
from .ros_bag import read_mcap

CAMERA = "camera"
JOINTS = np.array([-0.3007, -1.6924, 1.4603, -1.3386, -1.5708, -0.3007])  # a UR5e's tool down at (0.45, 0, 0.42)


class RecordedBackend:
    """Tools that look, and previews, work as on a cell. Those that move fail. Each second waited shows the next frame.

    frames: a RealSense recording, a ROS 2 bag in MCAP, or a folder of colour and aligned depth images.
    start: the number of the first frame to show, from 0.
    pose: 4 x 4, the colour camera's optical frame to base_link. Default: one that puts the table at z = 0.
    table_pixel: (u, v) on the table, if it is not the largest plane in view.
    intrinsics: for a folder, their file. Default: the folder's one JSON or YAML file.
    depth_unit: metres for each step of depth. Default: 0.001 for whole numbers, and 1 for others.
    topic: for MCAP with several cameras, how the names of this one's topics begin.
    """

    def __init__(
        self,
        frames: str | Path,
        start: int = 0,
        *,
        pose: ArrayLike | None = None,
        table_pixel: Pixel | None = None,
        intrinsics: str | Path | None = None,
        depth_unit: float | None = None,
        topic: str = "",
    ) -> None:
        if not isinstance(start, Integral) or start < 0:
            raise ArmbridgeError(f"start is {start!r}; it must be a whole number, 0 or more")
        if depth_unit is not None and not (isinstance(depth_unit, Real) and 0 < depth_unit < math.inf):
            raise ArmbridgeError(f"depth_unit is {depth_unit!r}; it must be metres for each step, such as 0.001")
        self.clock, path = _Clock(), Path(frames).expanduser()
        self.cameras: _Replay = _Replay(_read(path, intrinsics, depth_unit, topic), start, self.clock)
        try:
            self.config: CellConfig = CellConfig(cameras={CAMERA: self._calibration(path, start, pose, table_pixel)})
        except BaseException:
            self.close()
            raise
        self.arm, self.gripper = _StillArm(), _StillGripper(gripper_of(self.config).max_width)
        self._options: dict[str, Any] = {
            "frames": str(path),
            "start": int(start),
            "depth_unit": depth_unit,
            "topic": topic,
        }
        self._options["pose"] = self.config.cameras[CAMERA].pose.tolist()
        self._options["intrinsics"] = intrinsics and str(intrinsics)

    def _calibration(self, path: Path, start: int, pose: Any, table_pixel: Pixel | None) -> CameraCalibration:
        first = self.cameras.frame(start)
        if first is None or self.cameras.count <= start:
            raise ArmbridgeError(
                f"{path} has {self.cameras.count} frames of colour with depth, so none is number {start}"
            )
        if (fault := depth_fault(first.depth)) is not None:
            raise ArmbridgeError(f"frame {start} of {path} cannot be used: {fault}")
        try:
            camera = CameraCalibration(mount="base", pose=pose_over_table(first, table_pixel) if pose is None else pose)
        except ValidationError as error:
            raise ArmbridgeError(first_problem(error)) from error
        if not np.allclose(camera.pose[:3, :3] @ camera.pose[:3, :3].T, np.eye(3), atol=1e-3):
            raise ArmbridgeError("pose is not a rotation and a translation")
        return camera

    def check_ready(self) -> None:
        """Always: a preview needs no arm."""

    def describe(self) -> dict[str, Any]:
        return {"name": "recorded", "options": self._options}

    def close(self) -> None:
        self.cameras.close()


def _read(
    path: Path, intrinsics: str | Path | None, depth_unit: float | None, topic: str
) -> Generator[Frame, None, None]:
    frames: Iterator[Frame]
    if not path.exists():
        raise ArmbridgeError(f"{path} does not exist")
    if path.is_dir() and len(bags := list(path.glob("*.mcap"))) == 1:  # as `ros2 bag record` leaves it
        path = bags[0]
    if path.is_dir():
        frames = read_images(path, Path(intrinsics).expanduser() if intrinsics else None, depth_unit)
    elif path.suffix.lower() == ".mcap":
        frames = read_mcap(path, topic, depth_unit)
    elif path.suffix.lower() in (".bag", ".db3"):
        from .realsense_bag import read_realsense  # needs pyrealsense2

        frames = read_realsense(path)
    else:
        raise ArmbridgeError(f"{path} is not a RealSense .bag, an .mcap or a folder of images")
    yield from frames


class _Clock:
    def __init__(self) -> None:
        self._time = 0.0

    def now(self) -> float:
        return self._time

    def sleep(self, seconds: float) -> None:
        self._time += seconds


class _Replay:
    """Holds one frame at a time. The last goes on being shown."""

    def __init__(self, frames: Generator[Frame, None, None], start: int, clock: _Clock) -> None:
        self._frames, self._start, self._clock, self._lock = frames, start, clock, threading.Lock()
        self._newest: Frame | None = None
        self.count = 0  # read so far

    def frame(self, number: int) -> Frame | None:
        with self._lock:
            while self.count <= number and (frame := next(self._frames, None)) is not None:
                self._newest, self.count = frame, self.count + 1
            return self._newest

    def capture(self, names: Sequence[str]) -> dict[str, Frame]:
        try:
            frame = self.frame(self._start + int(self._clock.now() + 1e-6))
        except ArmbridgeError as error:
            raise DeviceFault(Code.CAMERA_FAULT, str(error)) from error
        assert frame is not None
        return dict.fromkeys(names, Frame(frame.rgb.copy(), frame.depth, frame.intrinsics))

    def close(self) -> None:
        with self._lock:
            self._frames.close()


def _refuse() -> NoReturn:
    raise DeviceFault(Code.ARM_OFF, "These are recorded frames, and there is no arm to move. Use preview=True.")


class _StillArm:
    def state(self) -> ArmState:
        return ArmState(JOINTS.copy(), np.zeros(6), np.zeros(6))

    def follow(self, trajectory: Trajectory, guard: ForceGuard, stop: threading.Event) -> NoReturn:
        _refuse()

    def carry(self, mass: float) -> None:
        """There is no controller to tell."""


class _StillGripper:
    def __init__(self, width: float) -> None:
        self._width = width

    def state(self) -> GripperState:
        return GripperState(self._width, moving=False, contact=False)

    def command(self, width: float, force: float, speed: float) -> None:
        _refuse()
