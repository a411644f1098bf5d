"""Running the demo's program on a cell, embedded or over ROS, and reading the outcome from its record."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bridge import plugins
from bridge.client import Cell, Transport, connect
from bridge.contract import Result
from bridge.demo.animation import FRAME_TIME, Animation
from bridge.demo.program import put_sponge_in_tray
from bridge.errors import ArmbridgeError
from bridge.record import open_record, verify


@dataclass(frozen=True)
class Outcome:
    success: bool
    verified: bool  # a verifier judged it; a physical cell has none
    reason: str
    record: str
    head: str
    animation: str | None


class _NarratedCell(Cell):
    def __init__(self, transport: Transport, on_result: Callable[[Result], None]) -> None:
        super().__init__(transport)
        self._on_result = on_result

    def call(self, name: str, /, **arguments: Any) -> Result:
        result = super().call(name, **arguments)
        self._on_result(result)
        return result


def run_demo(
    target: str,
    options: dict[str, Any],
    record: Path,
    *,
    program: Callable[[Cell], None] = put_sponge_in_tray,
    ros: bool = False,
    animate: bool = True,
    on_result: Callable[[Result], None] = lambda result: None,
) -> Outcome:
    animation, problem = Animation(), None
    with _transport(target, options, record, ros, animation if animate else None) as transport:
        try:
            program(_NarratedCell(transport, on_result))
        except ArmbridgeError as error:
            problem = str(error)
    written, check = open_record(record), verify(record)
    verdict = (written.end or {}).get("verdict")
    problem = problem or (None if check.ok else check.message)
    filmed, gif = bool(animation.frames), record / "animation.gif"
    if animate and not filmed:
        animation.add_recorded(written)
    if animation.frames:
        animation.save(gif, FRAME_TIME if filmed else 1.0)
    return Outcome(
        success=problem is None and (verdict is None or verdict["success"]),
        verified=verdict is not None,
        reason=problem or (verdict["reason"] if verdict else "every tool confirmed its step; no verifier watched"),
        record=str(record),
        head=check.head,
        animation=str(gif) if animation.frames else None,
    )


@contextlib.contextmanager
def _transport(
    target: str, options: dict[str, Any], record: Path, ros: bool, animation: Animation | None
) -> Iterator[Transport]:
    if ros:
        from bridge.ros.process import node_process

        with node_process(target, {**options, "quiet": True}, record) as address, connect("ros", **address) as remote:
            yield remote.transport
    elif target == "sim" and animation is not None:

        def film(model: Any, data: Any) -> None:
            if data.time >= len(animation.frames) * FRAME_TIME:
                animation.add(backend.cameras.capture_colour(["left"])["left"])

        backend = plugins.load("backends", "sim")(**options, on_step=film)
        with contextlib.closing(backend), connect(backend, record=record, quiet=True) as filmed:
            yield filmed.transport
    else:
        with connect(target, record=record, quiet=True, **options) as cell:
            yield cell.transport
