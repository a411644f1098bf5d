"""The Python client: one typed method per tool, over any transport."""

from collections.abc import Mapping, Sequence
from types import TracebackType
from typing import Any, Literal, Protocol, Self, TypeVar, cast

from numpy.typing import ArrayLike

from bridge import contract, plugins
from bridge.config import CellConfig
from bridge.contract import ActionResult, Result, ToolSpec
from bridge.contract.objects import Side
from bridge.errors import ToolError
from bridge.gate.opening import open_gate
from bridge.ports import Backend

ResultT = TypeVar("ResultT", bound=Result)


class Transport(Protocol):
    """How calls reach a gate. `Gate` is one itself; remote ones are in the group `armbridge.transports`."""

    @property
    def config(self) -> CellConfig: ...

    @property
    def tools(self) -> Mapping[str, ToolSpec]: ...

    def call(self, name: str, arguments: object) -> Result: ...

    def close(self, reason: str = "closed") -> None: ...


class Cell:
    """A connection to a cell. docs/tools.md describes each tool and its arguments.

    The typed methods raise `ToolError` unless the status is `ok`. `call` never does.
    """

    def __init__(self, transport: Transport) -> None:
        self.transport = transport

    @property
    def config(self) -> CellConfig:
        """The cell's fixtures, limits and calibration."""
        return self.transport.config

    @property
    def tools(self) -> Mapping[str, ToolSpec]:
        """The tools open in this run."""
        return self.transport.tools

    def call(self, name: str, /, **arguments: Any) -> Result:
        """Call any tool, and return its result whatever the status."""
        return self.transport.call(name, arguments)

    def observe(self, cameras: Sequence[str] | None = None, *, request_id: str | None = None) -> contract.ObserveResult:
        return self._checked("observe", contract.ObserveResult, locals())

    def solve_ik(
        self,
        position: ArrayLike,
        *,
        approach: ArrayLike | None = None,
        jaw: ArrayLike | None = None,
        request_id: str | None = None,
    ) -> contract.SolveIkResult:
        return self._checked("solve_ik", contract.SolveIkResult, locals())

    def move_joints(
        self,
        joints: ArrayLike,
        *,
        speed: float | None = None,
        until_contact: float | None = None,
        request_id: str | None = None,
    ) -> contract.MoveJointsResult:
        return self._checked("move_joints", contract.MoveJointsResult, locals())

    def gripper(
        self,
        width: float,
        *,
        force: float | None = None,
        speed: float | None = None,
        request_id: str | None = None,
    ) -> contract.GripperResult:
        return self._checked("gripper", contract.GripperResult, locals())

    def wait(self, seconds: float, *, request_id: str | None = None) -> ActionResult:
        return self._checked("wait", ActionResult, locals())

    def stop(self, *, request_id: str | None = None) -> ActionResult:
        return self._checked("stop", ActionResult, locals())

    def note(self, text: str, *, based_on: Sequence[str] = (), request_id: str | None = None) -> Result:
        return self._checked("note", Result, locals())

    def finish(self, answer: str = "", *, based_on: Sequence[str] = (), request_id: str | None = None) -> Result:
        return self._checked("finish", Result, locals())

    def mark_point(
        self,
        observation: str,
        camera: str,
        pixel: ArrayLike,
        *,
        second_camera: str | None = None,
        second_pixel: ArrayLike | None = None,
        more_pixels: ArrayLike | None = None,
        request_id: str | None = None,
    ) -> contract.MarkPointResult:
        return self._checked("mark_point", contract.MarkPointResult, locals())

    def segment(
        self, point: str, *, touching: bool | None = None, request_id: str | None = None
    ) -> contract.SegmentResult:
        return self._checked("segment", contract.SegmentResult, locals())

    def find(self, text: str = "", *, request_id: str | None = None) -> contract.FindResult:
        return self._checked("find", contract.FindResult, locals())

    def ortho_view(
        self, side: Side = "top", *, point: str | None = None, request_id: str | None = None
    ) -> contract.OrthoViewResult:
        return self._checked("ortho_view", contract.OrthoViewResult, locals())

    def move_to(
        self,
        *,
        point: str | None = None,
        position: ArrayLike | None = None,
        delta: ArrayLike | None = None,
        offset: ArrayLike | None = None,
        approach: ArrayLike | None = None,
        jaw: ArrayLike | None = None,
        path: Literal["free", "straight"] = "free",
        speed: float | None = None,
        until_contact: float | None = None,
        preview: bool = False,
        rotate: ArrayLike | None = None,
        via: ArrayLike | None = None,
        keep_level: bool | None = None,
        home: bool | None = None,
        request_id: str | None = None,
    ) -> contract.MoveToResult:
        return self._checked("move_to", contract.MoveToResult, locals())

    def grasp(
        self,
        point: str,
        *,
        approach: ArrayLike | None = None,
        jaw: ArrayLike | None = None,
        force: float | None = None,
        preview: bool = False,
        at_mark: bool = False,
        tip: bool = False,
        request_id: str | None = None,
    ) -> contract.GraspResult:
        return self._checked("grasp", contract.GraspResult, locals())

    def place(
        self,
        point: str | None = None,
        *,
        position: ArrayLike | None = None,
        up: ArrayLike | None = None,
        yaw: float | None = None,
        approach: ArrayLike | None = None,
        drop: float | None = None,
        request_id: str | None = None,
    ) -> contract.PlaceResult:
        return self._checked("place", contract.PlaceResult, locals())

    def press(
        self,
        point: str | None = None,
        *,
        position: ArrayLike | None = None,
        approach: ArrayLike | None = None,
        force: float | None = None,
        seconds: float | None = None,
        request_id: str | None = None,
    ) -> contract.PressResult:
        return self._checked("press", contract.PressResult, locals())

    def turn(
        self,
        point: str | None = None,
        *,
        angle: float,
        position: ArrayLike | None = None,
        approach: ArrayLike | None = None,
        torque: float | None = None,
        until_stop: bool = False,
        speed: float | None = None,
        request_id: str | None = None,
    ) -> contract.TurnResult:
        return self._checked("turn", contract.TurnResult, locals())

    def slide(
        self,
        point: str | None = None,
        *,
        delta: ArrayLike,
        position: ArrayLike | None = None,
        approach: ArrayLike | None = None,
        force: float | None = None,
        until_stop: bool = False,
        speed: float | None = None,
        jaw: ArrayLike | None = None,
        request_id: str | None = None,
    ) -> contract.SlideResult:
        return self._checked("slide", contract.SlideResult, locals())

    def insert(
        self,
        point: str | None = None,
        *,
        position: ArrayLike | None = None,
        depth: float | None = None,
        force: float | None = None,
        approach: ArrayLike | None = None,
        tip: ArrayLike | None = None,
        request_id: str | None = None,
    ) -> contract.InsertResult:
        return self._checked("insert", contract.InsertResult, locals())

    def dose(
        self,
        point: str | None = None,
        *,
        angle: float,
        seconds: float,
        position: ArrayLike | None = None,
        approach: ArrayLike | None = None,
        torque: float | None = None,
        request_id: str | None = None,
    ) -> contract.DoseResult:
        return self._checked("dose", contract.DoseResult, locals())

    def push(
        self, point: str, to: ArrayLike, *, force: float | None = None, request_id: str | None = None
    ) -> contract.PushResult:
        return self._checked("push", contract.PushResult, locals())

    def swing(
        self,
        point: str,
        angle: float,
        *,
        force: float | None = None,
        until_stop: bool = False,
        request_id: str | None = None,
    ) -> contract.SwingResult:
        return self._checked("swing", contract.SwingResult, locals())

    def wipe(
        self,
        path: ArrayLike,
        force: float | None = None,
        *,
        approach: ArrayLike | None = None,
        request_id: str | None = None,
    ) -> contract.WipeResult:
        return self._checked("wipe", contract.WipeResult, locals())

    def pour(self, point: str, mass: float | None = None, *, request_id: str | None = None) -> contract.PourResult:
        return self._checked("pour", contract.PourResult, locals())

    def close(self, reason: str = "closed") -> None:
        """End an embedded run and close its record, or leave a remote one."""
        self.transport.close(reason)

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self.close("closed" if kind is None else "interrupted" if kind is KeyboardInterrupt else "error")

    def _checked(self, name: str, model: type[ResultT], parameters: dict[str, Any]) -> ResultT:
        result = self.call(name, **{k: v for k, v in parameters.items() if k != "self" and v is not None})
        if result.status != "ok":
            raise ToolError(result)
        return cast(ResultT, result)


def connect(target: str | Backend = "sim", **options: Any) -> Cell:
    """Open a cell: "sim", "robot", "ros" (a running bridge node), a plug-in's name, or a backend object.

    `options` are the backend's or the transport's own, and for a run in this process:

    record: a new folder. Without one, the record lasts only as long as the run.
    tier, budget: the tools to open, and how much the run may use.
    approver: asked before each call's first motion.
    tools: to offer beside the installed ones.
    planner: plans free motion in place of the built-in one.
    lease: seconds for which a client that sends no heartbeats keeps control after each call.
    metadata: JSON for the record's first entry.
    quiet: do not print the record's head when the run closes.
    signing_key: the file of a private key that signs the record. By default the one in ARMBRIDGE_SIGNING_KEY, if any.
    record_frames: colour frames a second to record while a call acts, for a data set.
    """
    if isinstance(target, str) and target in plugins.available("transports"):
        return Cell(plugins.load("transports", target)(**options))
    return Cell(open_gate(target, **options))
