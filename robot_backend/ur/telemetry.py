"""ur_rtde's receive client, read one fresh package at a time."""

import time

import numpy as np
import rtde_receive

from bridge.geometry import Array, norm, rotation_about
from bridge.motion.trajectory import TICK

from .faults import link_lost
from .messages import Sample, Settings

FIELDS = [
    *("timestamp", "actual_q", "actual_qd", "target_q", "actual_TCP_pose", "actual_TCP_force", "robot_mode"),
    *("safety_status_bits", "runtime_state", "speed_scaling", "target_speed_fraction"),
]
POLL = 0.0001  # seconds
LONGEST_NAP = 0.01  # seconds; a longer one was this process's stall, not the link's


class Telemetry:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._client = rtde_receive.RTDEReceiveInterface(settings.address, 1 / TICK, FIELDS)
        self._uptime = -1.0
        self._arrived = 0.0
        self._turn: list[float] = []
        self._rotation = np.eye(3)

    def next(self) -> Sample:
        """The getters go on returning their last values on a dead link, so only a new timestamp counts."""
        client, silence = self._client, 0.0
        if client.getTimestamp() == self._uptime:
            time.sleep(max(0.0, self._arrived + 0.7 * TICK - time.monotonic()))
        while (uptime := client.getTimestamp()) == self._uptime and client.isConnected():
            before = time.monotonic()
            time.sleep(POLL if silence < 2 * TICK else TICK)
            silence += min(time.monotonic() - before, LONGEST_NAP)
            if silence > self._settings.timeout:
                raise link_lost(self._settings.address, f"it fell silent for {self._settings.timeout:g} s")
        if not client.isConnected():
            raise link_lost(self._settings.address, "the connection was closed")
        self._uptime, self._arrived = uptime, time.monotonic()
        pose, to_base_link = client.getActualTCPPose(), self._settings.to_base_link
        return Sample(
            uptime=uptime,
            joints=np.array(client.getActualQ()),
            velocities=np.array(client.getActualQd()),
            commanded=np.array(client.getTargetQ()),
            tool_position=to_base_link @ pose[:3],
            tool_rotation=self._rotation_of(pose[3:]),
            reading=np.array(client.getActualTCPForce()).reshape(2, 3) @ to_base_link.T,
            robot_mode=client.getRobotMode(),
            safety_bits=client.getSafetyStatusBits(),
            runtime_state=client.getRuntimeState(),
            speed_slider=client.getTargetSpeedFraction(),
            speed_scaling=client.getSpeedScalingCombined(),
        )

    def _rotation_of(self, turn: list[float]) -> Array:
        if turn != self._turn:
            rotation = rotation_about(turn, norm(turn)) if any(turn) else np.eye(3)
            self._turn, self._rotation = turn, self._settings.to_base_link @ rotation
        return self._rotation
