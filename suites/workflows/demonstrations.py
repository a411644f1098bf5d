"""From records to demonstrations: what a camera and the robot's state were before each action, and the action."""

import io
from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np
from scipy.spatial.transform import Rotation

from bridge.contract import Observation, RobotState
from bridge.geometry import Array, frame_from_axes
from bridge.record import Record

FORMAT_VERSION = 1
ACTIONS = ("move_to", "move_joints", "gripper")


def observation_arrays(seen: Observation, camera: str) -> dict[str, Array]:
    """The same for training and for acting."""
    assert seen.robot is not None
    state = {name: np.array(getattr(seen.robot, name)) for name in ("position", "approach", "jaw", "gripper_width")}
    return {**dict(seen.images[camera]), **state}


def export_demonstrations(records: Iterable[Record], camera: str) -> bytes:
    """An .npz file with a row for each move or gripper call that went well and had an observation before it."""
    columns = defaultdict(list)
    for episode, record in enumerate(records):
        for step, row in enumerate(_rows(record, camera)):
            for name, value in {"episode": episode, "step": step, **row}.items():
                columns[name].append(value)
    file = io.BytesIO()
    np.savez_compressed(file, format=FORMAT_VERSION, **columns)  # type: ignore[arg-type]
    return file.getvalue()


def _rows(record: Record, camera: str) -> Iterator[dict[str, object]]:
    before = None
    for call in record.calls:
        if not call.observations:
            continue
        after = Observation.model_validate(call.observations[-1], context=record.blobs)
        if before and camera in before.images and call.intent["tool"] in ACTIONS and call.result["status"] == "ok":
            assert before.robot is not None and after.robot is not None
            yield {
                **observation_arrays(before, camera),
                "delta": np.subtract(after.robot.position, before.robot.position),
                "rotation": Rotation.from_matrix(_axes(after.robot) @ _axes(before.robot).T).as_rotvec(),
                "width": call.intent["arguments"].get("width", np.nan),
            }
        before = after


def _axes(robot: RobotState) -> Array:
    return frame_from_axes(robot.approach, robot.jaw)
