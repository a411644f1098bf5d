"""Turning a pinched knob in short steps, feeling its torque after each."""

from contextlib import AbstractContextManager
from dataclasses import dataclass

import numpy as np

from bridge.core.executor import Executor
from bridge.core.scene import PlanningScene
from bridge.geometry import Array, make_pose, rotation_about
from bridge.parameters import PINCHING, TURNING
from bridge.steps.controls import Spot, rotations_towards
from bridge.steps.pinching import Pinch, pinching, plan_pinch


def pinch_knob(
    executor: Executor, scene: PlanningScene, spot: Spot, angle: float, torque: float
) -> AbstractContextManager[Pinch]:
    """For a turn of `angle` radians against up to `torque` newton metres."""
    wind_up = float(np.clip(angle, -TURNING.stroke, TURNING.stroke))
    plan = plan_pinch(scene, spot, rotations_towards(scene.state.tcp_pose(), spot.approach), wind_up)
    return pinching(executor, scene, plan, max(TURNING.grip_per_torque * torque, PINCHING.force))


@dataclass
class Turning:
    """Keeps count of a turn, in radians. The grip is light, so a knob at its stop slips before it breaks."""

    limit: float  # N m
    speed: float = 1.0
    angle: float = 0.0
    torque: float = 0.0
    at_stop: bool = False
    _stroke: float = 0.0  # turned since the fingers closed

    def by(self, pinch: Pinch, angle: float, step: float = TURNING.step) -> None:
        """Turn by an angle, or until a stop."""
        self.at_stop, goal = False, self.angle + angle
        while not self.at_stop and abs(left := goal - self.angle) > TURNING.done:
            stride = left / np.ceil((abs(left) - TURNING.done) / step)
            if abs(self._stroke + stride) > TURNING.stroke:
                self._grip_again(pinch)
            self._step(pinch, stride)

    def _step(self, pinch: Pinch, angle: float) -> None:
        pinch.executor.enter("turn")
        tcp = pinch.scene.state.tcp_pose
        before = tcp()
        try:
            pinch.guarded_move(_twisted(before, angle), speed=self.speed)
        finally:
            jaw = tcp()[:3, 0]
            turned = float(np.arctan2(jaw @ before[:3, 1], jaw @ before[:3, 0]))
            self.angle, self._stroke = self.angle + turned, self._stroke + turned
        axis = tcp()[:3, 2]
        against = -float(np.sign(angle) * pinch.relieve(axis)[3:] @ axis)
        self.torque, self.at_stop = max(self.torque, against), against >= self.limit
        pinch.require_grip()

    def _grip_again(self, pinch: Pinch) -> None:
        pinch.open()
        pinch.move_open(_twisted(pinch.scene.state.tcp_pose(), -self._stroke))
        self._stroke = 0.0
        pinch.close()


def _twisted(tcp: Array, angle: float) -> Array:
    return make_pose(rotation_about(tcp[:3, 2], angle) @ tcp[:3, :3], tcp[:3, 3])
