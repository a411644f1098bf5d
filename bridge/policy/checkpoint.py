"""A LeRobot checkpoint as a policy, shown what `armbridge export --lerobot` would have stored."""

from importlib import import_module
from pathlib import Path

import cv2
import numpy as np

from bridge.agent.redaction import one_line
from bridge.contract import Observation
from bridge.errors import ArmbridgeError
from bridge.geometry import Array

IMAGES, STATE, WRENCH = "observation.images.", "observation.state", "observation.wrench"


class LeRobotPolicy:
    """`checkpoint` is a folder with config.json, such as a training run's checkpoints/last/pretrained_model."""

    def __init__(self, checkpoint: str | Path, *, device: str = "cpu") -> None:
        folder = Path(checkpoint).expanduser()
        if not (folder / "config.json").is_file():
            raise ArmbridgeError(f"{folder} is not a LeRobot checkpoint: it has no config.json")
        try:
            self._torch, factory = import_module("torch"), import_module("lerobot.policies.factory")
            configs = import_module("lerobot.configs")
            self._prepare = import_module("lerobot.policies.utils").prepare_observation_for_inference
        except ImportError as error:
            advice = "Install lerobot, which needs Python 3.12, or serve the checkpoint with `armbridge policy`"
            raise ArmbridgeError(f"LeRobot cannot be imported ({error}). {advice} where it is installed") from error
        try:
            config = configs.PreTrainedConfig.from_pretrained(folder)
            config.device = device
            self._model = factory.get_policy_class(config.type).from_pretrained(folder, config=config)
            placed = {"device_processor": {"device": device}}
            self._before, self._after = factory.make_pre_post_processors(config, folder, preprocessor_overrides=placed)
        except Exception as error:
            raise ArmbridgeError(f"LeRobot cannot load {folder}: {type(error).__name__}: {one_line(error)}") from error
        self._shapes = {name: tuple(feature.shape) for name, feature in config.input_features.items()}
        if unknown := [name for name in self._shapes if name not in (STATE, WRENCH) and not name.startswith(IMAGES)]:
            raise ArmbridgeError(f"{folder} needs {unknown[0]}, which a cell does not give")
        if config.n_obs_steps > 1:
            raise ArmbridgeError(f"{folder} needs a history of observations, and gets one: train with n_obs_steps=1")
        self._device = self._torch.device(device)
        self._length = 2 * getattr(config, "n_action_steps", 1)  # the next chunk is asked for half way through
        self.cameras = [name.removeprefix(IMAGES) for name in self._shapes if name.startswith(IMAGES)]

    def reset(self) -> None:
        for part in (self._model, self._before, self._after):
            part.reset()

    def __call__(self, seen: Observation, instruction: str) -> Array:
        assert seen.robot is not None
        state = {STATE: [*seen.robot.joints, seen.robot.gripper_width], WRENCH: seen.robot.wrench}
        frame = {name: np.array(values, np.float32) for name, values in state.items() if name in self._shapes}
        for camera in self.cameras:
            if camera not in seen.images:
                raise ArmbridgeError(f"the checkpoint needs the camera {camera!r}, and was not shown it")
            size = self._shapes[IMAGES + camera][:0:-1]
            frame[IMAGES + camera] = cv2.resize(seen.images[camera].rgb, size, interpolation=cv2.INTER_AREA)
        with self._torch.inference_mode():
            chunk = self._model.predict_action_chunk(self._before(self._prepare(frame, self._device, instruction)))
            return self._after(chunk)[0, : self._length].float().cpu().numpy()
