"""The gate: one run from its first entry to its last. Every front end's calls come through here."""

import contextlib
import sys
import threading
import weakref
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, get_args

from bridge import parameters
from bridge.config import CellConfig
from bridge.contract import Observation, Result, RobotState, Tier, ToolSpec
from bridge.core.call import Approver, Call
from bridge.core.display import SceneView, view_of
from bridge.errors import ArmbridgeError, CannotDo, RecordError
from bridge.gate.budget import Budget
from bridge.gate.checks import Checks
from bridge.gate.context import Tool, ToolContext
from bridge.gate.control import Control
from bridge.gate.dispatcher import Dispatcher
from bridge.gate.filming import FrameRecorder, check_frame_rate
from bridge.gate.queue import CallQueue
from bridge.gate.recorder import Recorder
from bridge.gate.running import known_tools, verdict_of
from bridge.motion.planner import MotionPlanner
from bridge.ports import Backend
from bridge.record.journal import Entry

CALIBRATED = {"cameras", "table", "tool", "calibration_hash"}


class Gate:
    """One run on one backend, which the gate closes with the run. All methods are thread-safe."""

    def __init__(
        self,
        backend: Backend,
        *,
        record: str | Path | None = None,
        tier: Tier = "T2",
        budget: Budget | None = None,
        approver: Approver | None = None,
        planner: MotionPlanner | None = None,
        tools: Iterable[Tool] = (),
        lease: float = 10.0,
        metadata: Mapping[str, Any] | None = None,
        quiet: bool = False,
        signing_key: str | Path | None = None,
        record_frames: float = 0,
    ) -> None:
        if tier not in get_args(Tier):
            raise ArmbridgeError(f"tier is {tier!r}; it must be one of {', '.join(get_args(Tier))}")
        check_frame_rate(record_frames)
        self._tools = known_tools(backend, tools)
        self._reserved: dict[str, str] = {}
        self.tier = tier
        self.config: CellConfig = backend.config
        self.stop_reason: str | None = None
        self._backend, self._quiet = backend, quiet
        budget = Budget.read(budget)
        self._context = ToolContext(backend, approver and partial(self._ask, approver), planner)
        self._control = Control(lease)
        self._queue = CallQueue()
        self._closer: int | None = None  # the thread that asked to close from inside its own call
        self._close_lock = threading.RLock()
        self._released = threading.Event()
        self._checks = Checks(self._context, tier, self.tools, budget, self._control, self._reserved)
        self._recorder = Recorder(
            record,
            signing_key,
            backend=backend.describe(),
            config=backend.config.model_dump(mode="json"),
            tier=tier,
            budget=budget.model_dump(),
            supervised=approver is not None,
            planner=None if planner is None else getattr(planner, "__qualname__", type(planner).__name__),
            parameters=parameters.for_the_record(),
            metadata=dict(metadata or {}),
        )
        on_finish = partial(Gate._end, weakref.proxy(self), "finished")  # a closed run frees its backend at once
        self._dispatcher = Dispatcher(self._tools, self._context, self._checks, self._queue, self._recorder, on_finish)
        self._frames: FrameRecorder | None = None
        if record_frames:
            running, blobs = partial(getattr, self._queue, "running"), self._recorder.journal.blobs
            self._frames = FrameRecorder(backend.cameras, self._context.state, blobs, running, record_frames)
        threading.Thread(target=self._drop_lost_clients, name="armbridge-clients", daemon=True).start()

    @property
    def tools(self) -> dict[str, ToolSpec]:
        """The tools open at this run's tier."""
        specs = sorted((tool.spec for tool in self._tools.values()), key=lambda spec: spec.tier)
        return {spec.name: spec for spec in specs if spec.tier <= self.tier and spec.name not in self._reserved}

    @property
    def activity(self) -> Call | None:
        """The call that has the cell now."""
        return self._queue.running

    @property
    def record(self) -> Path:
        return self._recorder.journal.folder

    @property
    def head(self) -> str:
        """The hash of the record's last entry."""
        return self._recorder.journal.head

    def call(
        self, name: str, arguments: object, *, client: str = "local", cancel: threading.Event | None = None
    ) -> Result:
        """Run one tool and return its result, whatever the status. Setting `cancel` stops this call alone."""
        try:
            return self._dispatcher.handle(name, arguments, client, cancel)
        finally:
            if self._closer == threading.get_ident() and self._queue.enclosing() is None:
                self.close()

    @property
    def latched(self) -> int | None:
        """The number of the operator's newest stop, while it holds."""
        return self._checks.latch.newest

    def latch(self, client: str) -> Result:
        """Call `stop` for the operator, and refuse all motion until `unlatch`. For the host: it is not a tool."""
        number = self._checks.latch.engage()  # first: a call has then either met the latch, or is there to be stopped
        self._queue.interrupt()
        with contextlib.suppress(RecordError):
            self.annotate("latch", {"stop": number, "engaged": True, "client": client})
        return self.call("stop", {}, client=client)

    def unlatch(self, number: int, client: str) -> None:
        """Allow motion again. `number` is `latched` as the operator saw it: a stop that came since goes on holding."""
        if number != self.latched:
            raise ArmbridgeError("a newer stop is holding the arm" if self.latched else "no stop is holding the arm")
        self.annotate("latch", {"stop": number, "engaged": False, "client": client})
        self._checks.latch.release(number)

    def reserve(self, tool: Tool, client: str) -> None:
        """Add a tool that one client alone may call, and that is not among `tools`. For the host's own controls."""
        if (name := tool.spec.name) in self._tools and name not in self._reserved:
            raise ArmbridgeError(f"the name {name} is needed for a tool of the {client}'s: rename yours")
        self._reserved[name] = client
        self._tools[name] = tool

    def peek(self, cameras: Iterable[str] | None = None) -> Observation:
        """Live images and robot state for a display. It is not evidence: it has no id and is not recorded."""
        return self._context.observations.sense(cameras)

    def robot_state(self) -> RobotState:
        """The live state alone, quickly."""
        return self._context.robot_state()

    def scene_view(self) -> SceneView:
        """The planning scene for a display: the cloud as it was last fused, and the robot as it is now."""
        return view_of(self._context.scene)

    def annotate(self, topic: str, data: Mapping[str, Any]) -> None:
        """Record something that the host knows, such as a planner's usage or a verifier's verdict."""
        self._recorder.annotate(topic, dict(data))

    def recalibrate(self, config: CellConfig) -> None:
        """Take the cameras, table, tool and calibration hash from `config`. For the host: it is not a tool."""
        if config.cameras.keys() != self.config.cameras.keys():
            raise ArmbridgeError(f"a calibration of this cell needs the cameras {', '.join(self.config.cameras)}")
        with self._queue.lock:
            if self.activity is not None:
                raise ArmbridgeError(f"the calibration cannot change while {self.activity.id} is running")
            self.annotate("calibration", config.model_dump(mode="json", include=CALIBRATED))
            self.config = self.config.model_copy(update={field: getattr(config, field) for field in CALIBRATED})
            self._context.recalibrate(self.config)

    def subscribe(self, listener: Callable[[Entry], None]) -> None:
        """Call `listener` with each later journal entry. It must return at once and not raise."""
        self._recorder.journal.listeners.append(listener)

    def heartbeat(self, client: str) -> None:
        """Say that a client is alive. Once it has, three seconds of silence stop its call and free control."""
        self._control.heartbeat(client)

    def release(self, client: str) -> None:
        """A client has left: stop its call, if one is running, and free control."""
        self._queue.interrupt(client)
        self._control.release(client)

    def close(self, reason: str = "closed") -> None:
        """Stop the arm, close the record unless `finish` has, and let go of the backend."""
        reason = self._dispatcher.closed = self._dispatcher.closed or reason
        self._queue.interrupt()
        if self._queue.enclosing() is not None:
            self._closer = threading.get_ident()
            return
        with self._close_lock:
            if self._released.is_set():
                return
            self._released.set()
            try:
                with self._queue.lock:
                    self._queue.await_rest()
                    self._end(reason)
            finally:
                self.stop_reason = self.stop_reason or reason
                if self._frames is not None:
                    self._frames.close()
                self._backend.close()
                self._recorder.discard_scratch()

    def _ask(self, approver: Approver, call: Call) -> bool:
        try:
            approved = bool(approver(call))
        except CannotDo as refusal:  # one that gives its reason
            self.annotate("approval", {"id": call.id, "approved": False, "code": refusal.code, "message": str(refusal)})
            raise
        if not call.stop.raised:
            self.annotate("approval", {"id": call.id, "approved": approved})
        return approved

    def _end(self, reason: str) -> None:
        if self.stop_reason is not None:
            return
        resources = {
            "calls": self._recorder.calls,
            "seconds": self._context.now(),
            "wall_seconds": self._checks.wall_seconds,
        }
        self._recorder.end(reason=reason, resources=resources, verdict=verdict_of(self._backend))
        self.stop_reason = self._dispatcher.closed = reason
        if self._recorder.kept and not self._quiet:
            with contextlib.suppress(OSError, ValueError):  # the terminal may have gone
                print(f"Closed {self.record} with head {self.head}", file=sys.stderr, flush=True)

    def _drop_lost_clients(self) -> None:
        while not self._released.wait(0.1):
            for client in self._control.lost_clients():
                self.release(client)
