"""The arm port. It supervises the servo process, and starts a new one when the last has gone."""

import contextlib
from collections.abc import Callable, Iterator
from functools import partial
from threading import Event, Lock, RLock, Thread

from bridge.errors import ArmbridgeError, DeviceFault
from bridge.geometry import norm
from bridge.motion.follower import ForceGuard, MotionEnd
from bridge.motion.kinematics import Kinematics
from bridge.motion.trajectory import Trajectory
from bridge.ports import ArmState

from .dashboard import Dashboard
from .faults import fault
from .messages import Settings, Status
from .process import ServoProcess
from .stream import UrStream

POLL, WATCH = 0.01, 0.1  # seconds between looks at a motion, and at the rest of the cell during one
ANSWERING, TAKING_CONTROL = 4.0, 12.0  # seconds beyond the link's time-out
SLOWEST_SLIDER = 0.01
LARGEST_DISAGREEMENT = 0.002  # metres between the controller's tool point and ours


class UrArm:
    """Connecting only listens. The controller's program starts with `take_control`, and with nothing else."""

    def __init__(self, settings: Settings, kinematics: Kinematics, check_cell: Callable[[], object]) -> None:
        """`check_cell` is called during a motion, which stops if it raises `DeviceFault`."""
        self._settings, self._kinematics, self._check_cell = settings, kinematics, check_cell
        self._dashboard = Dashboard(settings.address, settings.timeout)
        self._lock = RLock()
        self._process: ServoProcess | None = None
        self._last: Status | None = None
        self._loss = fault("program_stopped")  # why control was last lost
        self._mass = 0.0
        self._restarted = self._closed = self.moving = False

    def status(self) -> Status:
        """Fresh from the controller. It works in any safety stop."""
        with self._lock:
            if self._process is not None:
                with contextlib.suppress(DeviceFault):
                    return self._ask("status")
            return self._connect()

    def state(self) -> ArmState:
        return self.status().arm_state()

    def require_ready(self) -> None:
        sample = self.status().sample
        stop = sample.stop_in_force()
        self._restarted &= stop is not None
        if stop is not None:
            raise fault("controller_restarted") if self._restarted and stop.code == "arm_off" else stop
        self._require_remote()
        if sample.speed_slider < SLOWEST_SLIDER:
            raise fault("speed_slider")

    def require_link_and_power(self) -> None:
        """The gripper has both from the arm, so when it fails, their loss is the cause to name."""
        self._dashboard.ask("robotmode")
        self.status()  # this package may be older than the gripper's failure; the next is not
        stop = self.status().sample.stop_in_force()
        if stop is not None and stop.code not in ("protective_stop", "safeguard_stop"):
            self.require_ready()

    def take_control(self) -> None:
        """Start the program, unless it runs, and set the watchdog, the tool point and the payload."""
        with self._lock:
            if self.status().in_control:
                return
            sample = self._ask("take_control", timeout=TAKING_CONTROL).sample
            apart = norm(sample.tool_position - self._kinematics.pose(sample.joints)[:3, 3])
            if apart > LARGEST_DISAGREEMENT:
                message = f"The controller puts the tool {apart * 1000:.0f} mm from where its calibration does."
                raise self._let_go(DeviceFault("kinematics_mismatch", f"{message} Connect again, or restart it."))

    def follow(self, trajectory: Trajectory, guard: ForceGuard, stop: Event) -> MotionEnd:
        with self._supervising(stop) as faults:
            self._command("follow", trajectory, guard)
            return self._await_rest(stop, faults)

    def stream(self, guard: ForceGuard, stop: Event, speed: float) -> UrStream:
        def request(name: str, *arguments: object) -> Status:
            if stop.is_set() or faults:
                self._command("stop")
            return self._command(name, *arguments)

        with contextlib.ExitStack() as supervision:
            faults = supervision.enter_context(self._supervising(stop))
            self._command("stream", guard, speed)
            return UrStream(request, supervision.pop_all(), partial(self._await_rest, stop, faults))

    def carry(self, mass: float) -> None:
        with self._lock:
            self._mass = min(max(mass, 0.0), self._settings.max_payload - self._settings.tool_mass)
            if self._process is not None:
                with contextlib.suppress(DeviceFault):  # the next process is told when it starts
                    self._ask("carry", self._mass)

    def close(self) -> None:
        self._closed = True
        self._let_go(fault("program_stopped"))
        self._dashboard.close()

    def _connect(self) -> Status:
        if self._closed:
            raise ArmbridgeError("this backend is closed")
        self._dashboard.ask("robotmode")  # ur_rtde would hang on a controller that says nothing
        process, earlier = ServoProcess(), self._last
        kept_power = self._loss.code not in ("emergency_stop", "safety_fault", "arm_off")
        try:
            self._last = status = process.connect(self._settings, self._mass, earlier if kept_power else None)
        except DeviceFault as error:
            raise self._explained(error) from None
        self._restarted |= earlier is not None and status.sample.uptime < earlier.sample.uptime
        self._process = process
        return status

    def _ask(self, name: str, *arguments: object, timeout: float = ANSWERING) -> Status:
        process, self._process = self._process, None
        assert process is not None
        try:
            self._last = process.exchange((name, arguments), self._settings.timeout + timeout)
        except DeviceFault as error:
            self._loss = self._explained(error)
            raise self._loss from None
        self._process = process
        return self._last

    def _command(self, name: str, *arguments: object) -> Status:
        """A request that needs control. Once that is lost, the call in progress cannot go on."""
        with self._lock:
            if self._process is None or self._last is None or not self._last.in_control:
                raise self._loss
            return self._ask(name, *arguments)

    def _explained(self, error: DeviceFault) -> DeviceFault:
        """A lost link or local mode, if one of those is behind a vaguer fault."""
        if error.code in ("driver_failed", "program_stopped"):
            try:
                if not self._dashboard.is_remote() and error.state_known:
                    return fault("local_mode")
            except DeviceFault as lost:
                return lost
        return error

    def _require_remote(self) -> None:
        if not self._dashboard.is_remote():
            raise fault("local_mode")

    def _let_go(self, cause: DeviceFault) -> DeviceFault:
        with self._lock:
            process, self._process, self._loss = self._process, None, cause
            if process is not None:
                process.close()
        return cause

    @contextlib.contextmanager
    def _supervising(self, stop: Event) -> Iterator[list[DeviceFault]]:
        """For the length of a motion. The list gets any fault of the rest of the cell."""
        with self._watching() as faults, self._braking_on(stop):
            try:
                self.moving = True
                yield faults
            except DeviceFault:
                raise
            except BaseException:
                self._let_go(fault("program_stopped"))
                raise
            finally:
                self.moving = False
        if faults:
            raise self._let_go(faults[0])

    def _await_rest(self, stop: Event, faults: list[DeviceFault]) -> MotionEnd:
        while self._command("stop" if stop.wait(POLL) or faults else "status").end is None:
            pass
        end = self._command("outcome").end
        assert end is not None
        return end

    @contextlib.contextmanager
    def _braking_on(self, stop: Event) -> Iterator[None]:
        """A request takes several turns at the interpreter's lock, which is slow beside planning. This takes one."""
        process, done, ending = self._process, Event(), Lock()

        def relay() -> None:
            while not (stop.wait(WATCH) or done.is_set()):
                pass
            with ending:  # never into the next motion
                if process is not None and not done.is_set():
                    process.brake()

        Thread(target=relay, name="armbridge-brake", daemon=True).start()
        try:
            yield
        finally:
            with ending:
                done.set()

    @contextlib.contextmanager
    def _watching(self) -> Iterator[list[DeviceFault]]:
        """Watch in another thread, since these checks can wait on a device and `stop` must not."""
        faults: list[DeviceFault] = []
        done = Event()

        def watch() -> None:
            try:
                while not done.wait(WATCH):
                    self._require_remote()
                    self._check_cell()
            except DeviceFault as error:
                faults.append(error)
            except ArmbridgeError:  # the backend was closed meanwhile
                pass

        Thread(target=watch, name="armbridge-watch", daemon=True).start()
        try:
            yield faults
        finally:
            done.set()
