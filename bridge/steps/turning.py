"""Turning a pinched knob while feeling its torque: in one motion where the arm can stream, and else in steps."""

from contextlib import AbstractContextManager
from dataclasses import dataclass

import numpy as np

from bridge.core.executor import Controller, Executor
from bridge.core.scene import PlanningScene
from bridge.geometry import Array, frame_from_axes, make_pose, norm, rotation_about, shifted
from bridge.motion.admittance import Admittance
from bridge.parameters import GUIDING, PINCHING, TURNING
from bridge.ports import STREAM_PERIOD
from bridge.steps.controls import Spot, rotations_towards
from bridge.steps.pinching import ON_A_CONTROL, Pinch, face_of, pinching, plan_pinch

RIDGE = 1.8  # times as long as it is wide


def pinch_knob(
    executor: Executor, scene: PlanningScene, spot: Spot, angle: float, torque: float
) -> AbstractContextManager[Pinch]:
    """For a turn of `angle` radians against up to `torque` newton metres."""
    wind_up = float(np.clip(angle, -TURNING.stroke, TURNING.stroke))
    rotations = rotations_towards(scene.state.tcp_pose(), spot.approach)
    if (across := _across_ridge(scene, spot)) is not None:
        rotations = [frame_from_axes(spot.approach, across), *rotations]
    plan = plan_pinch(scene, spot, rotations, wind_up)
    force = max(TURNING.grip_per_torque * torque, PINCHING.force)
    return pinching(executor, scene, plan, force, gentle=across is not None and executor.can_stream)


def _across_ridge(scene: PlanningScene, spot: Spot) -> Array | None:
    """The direction across a knob that is a ridge, as a stove's is. Pads that met it aslant would wrench it."""
    sides = frame_from_axes(spot.approach, (1, 0, 0))[:, :2]
    spreads, axes = np.linalg.eigh(np.cov((face_of(scene.world.cloud, spot)[1].points @ sides).T, bias=True))
    return sides @ axes[:, 0] if spreads[1] > RIDGE**2 * spreads[0] else None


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
            if pinch.executor.can_stream:
                stride = np.clip(self._stroke + left, -TURNING.stroke, TURNING.stroke) - self._stroke
            self._step(pinch, stride, TURNING.rate * self.speed * step / TURNING.step)

    def _step(self, pinch: Pinch, angle: float, rate: float) -> None:
        pinch.executor.enter("turn")
        tcp = pinch.scene.state.tcp_pose
        before = tcp()
        try:
            if pinch.executor.can_stream:
                pinch.executor.stream(self._twisting(pinch, angle, rate), ON_A_CONTROL, allowance=PINCHING.force)
            else:
                pinch.guarded_move(_twisted(before, angle), speed=self.speed)
        finally:
            jaw = tcp()[:3, 0]
            turned = float(np.arctan2(jaw @ before[:3, 1], jaw @ before[:3, 0]))
            self.angle, self._stroke = self.angle + turned, self._stroke + turned
        axis = tcp()[:3, 2]
        against = -float(np.sign(angle) * pinch.relieve(axis)[3:] @ axis)
        self.torque, self.at_stop = max(self.torque, against), against >= self.limit
        pinch.require_grip()

    def _twisting(self, pinch: Pinch, angle: float, fastest: float) -> Controller:
        """About the fingers' axis, at up to `fastest` rad/s, giving way to where the knob's own axis is."""
        axis, sense = pinch.scene.state.tcp_pose()[:3, 2], np.sign(angle)
        admittance, felt, turned, rate = Admittance(axis), np.zeros(6), 0.0, 0.0

        def control(pose: Array, wrench: Array) -> Array | None:
            nonlocal turned, rate
            felt[:] += GUIDING.smoothing * (wrench - pinch.zero - felt)
            left, load = abs(angle) - turned, -sense * float(felt[3:] @ axis) / self.limit
            if left <= 0 or (load > TURNING.overshoot and turned > TURNING.least):
                return None
            ease = np.interp(norm(admittance.strain(felt)), (GUIDING.easy_load, GUIDING.hard_load), (1, 0.1))
            rate = min(
                ease * fastest, rate + TURNING.acceleration * STREAM_PERIOD, np.sqrt(TURNING.acceleration * left)
            )
            turned += (stride := min(left, rate * STREAM_PERIOD))
            return shifted(_twisted(pose, sense * stride), admittance.velocity(felt) * STREAM_PERIOD)

        return control

    def _grip_again(self, pinch: Pinch) -> None:
        pinch.open()
        pinch.move_open(_twisted(pinch.scene.state.tcp_pose(), -self._stroke))
        self._stroke = 0.0
        pinch.close()


def _twisted(tcp: Array, angle: float) -> Array:
    return make_pose(rotation_about(tcp[:3, 2], angle) @ tcp[:3, :3], tcp[:3, 3])
