"""The virtual cell: its devices on one clock, their ports, and the faults that can befall them."""

import asyncio
import time
from collections import deque
from collections.abc import Callable
from functools import partial

import numpy as np

from bridge.errors import ArmbridgeError
from bridge.geometry import Array, norm, shifted
from bridge.motion.trajectory import TICK
from bridge.robots.ur import BASE, foot_pose

from ..backend import SimBackend
from .cameras import VirtualCamera
from .controller import Controller, Mode, Safety
from .dashboard import serve_dashboard
from .mirror import Mirror
from .network import Network
from .primary import serve_primary
from .program import serve_scripts
from .robotiq import OVERCURRENT, Robotiq
from .rtde import RtdeServer

AT_REST = 2e-3  # m/s or rad/s
DOZE_AFTER = 100  # ticks at rest after which the physics is left alone until something is commanded
UNWATCHED_TICKS = 10  # taken at once while the cell dozes and no client listens
MAX_LAG = 0.0005  # seconds behind the wall beyond which time is dropped; catching up would skip a client's cycles
URCAP_PORT = 63352
FORCE_DRIFT = 0.05  # N/s: four times what has been reported of a real sensor, so that it shows in seconds
TRACE_LENGTH = 30_000  # ticks


class VirtualCell:
    def __init__(self, simulation: SimBackend, foot: Array, address: str) -> None:
        """`foot` is where the arm stands in MuJoCo's world, in metres."""
        self.simulation = simulation
        base = shifted(foot_pose(simulation.config.arm) @ BASE, foot)
        self.controller = controller = Controller(simulation.physics, simulation.wrench_sensor, base)
        self.gripper = Robotiq(simulation.physics.fingers)
        self.cameras = [VirtualCamera(simulation, name, n) for n, name in enumerate(simulation.config.cameras, 1)]
        self.trace: deque[list[float]] = deque(maxlen=TRACE_LENGTH)  # wall time, servo target, joint speeds
        self.peak_force = 0.0  # newtons on the tool, since the trace was last taken
        self.armed: tuple[Callable[[], bool], Callable[[], None]] | None = None  # a condition, and what follows
        self.faults: set[str] = set()
        self.mirror: Mirror | None = None
        self._rtde = RtdeServer(controller)
        self._rested = 0
        scripts = partial(serve_scripts, controller)
        self.network = Network(
            address,
            {
                29999: partial(serve_dashboard, controller),
                30001: partial(serve_primary, controller),
                30002: scripts,
                30003: scripts,
                30004: self._rtde.serve,
                URCAP_PORT: self.gripper.serve,
            },
        )

    @property
    def joint_speed(self) -> float:
        return float(np.abs(self.controller.velocities).max())

    async def run(self) -> None:
        due = time.monotonic()
        while True:
            ticks = UNWATCHED_TICKS if self._rested > DOZE_AFTER and not self._rtde.sessions else 1
            for _ in range(ticks):
                self._tick()
            now = time.monotonic()
            due = max(due, now - MAX_LAG - TICK / 4) + ticks * TICK
            await asyncio.sleep(due - now)

    def inject(self, fault: str, camera: str | None = None) -> None:
        self.faults.add(fault)
        match fault:
            case "protective_stop":
                self.controller.halt(Safety.PROTECTIVE_STOP, "injected")
            case "safeguard_stop":
                self.controller.halt(Safety.SAFEGUARD_STOP, "injected")
            case "emergency_stop":
                self.controller.halt(Safety.ROBOT_EMERGENCY_STOP, "injected")
            case "local_mode":
                self.controller.remote = False
            case "link_cut":
                self.network.cut()
            case "link_frozen":
                self.network.freeze()
            case "controller_restart":
                self.network.cut()
                self.controller.reboot()
            case "gripper_fault":
                self.gripper.fail(OVERCURRENT)
            case "gripper_silent":
                self.gripper.silent = True
            case "camera_unplugged":
                self.camera(camera).plugged = False
            case "camera_frozen":
                self.camera(camera).frozen = True
            case "usb_2":
                self.camera(camera).usb_2 = True
            case "ports_restricted":
                self.network.cut(only=URCAP_PORT)
            case "force_drift":
                self.controller.wrist.drift_rate = FORCE_DRIFT

    async def clear(self) -> None:
        """Remove every cause. What a real cell leaves to the operator afterwards is left here too."""
        self.armed = None
        self.faults.clear()
        self.controller.remote, self.gripper.silent = True, False
        self.controller.release(Safety.SAFEGUARD_STOP)
        self.controller.release(Safety.ROBOT_EMERGENCY_STOP)
        for camera in self.cameras:
            camera.plugged, camera.frozen, camera.usb_2 = True, False, False
        self.controller.wrist.drift_rate = 0.0
        await self.network.open()

    def camera(self, name: str | None) -> VirtualCamera:
        for camera in self.cameras:
            if name in (None, camera.name):
                return camera
        raise ArmbridgeError(f"no camera is called {name!r}, only {', '.join(c.name for c in self.cameras)}")

    def _tick(self) -> None:
        if self.armed is not None and self.armed[0]():
            action, self.armed = self.armed[1], None
            action()
        self.gripper.power(self.controller.mode != Mode.POWER_OFF)
        self.gripper.step()
        self.controller.wrist.step()
        set_point = self.controller.step()
        physics = self.simulation.physics
        if self.mirror is not None:
            set_point = self.mirror.next_set_point(physics.set_point)
        if set_point is not None or self.gripper.busy or physics.on_step is not None:
            self._rested = 0
        if self._rested > DOZE_AFTER:
            physics.ticks += 1
            physics.data.time += TICK
        else:
            physics.step(set_point)
            self.controller.wrist.moved()
            self._rested = self._rested + 1 if np.abs(physics.data.qvel).max() < AT_REST else 0
        self._rtde.publish()
        if (target := self.controller.drive.target) is not None:
            self.trace.append([time.monotonic(), *target.tolist(), *physics.velocities.tolist()])
            self.peak_force = max(self.peak_force, norm(physics.force()))
