"""The host's end of the wire. It trusts nothing that arrives, and sends only what the contract holds."""

import base64
import contextlib
import json
import socket
import threading
from collections.abc import Iterator
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from bridge.agent.offers import offer
from bridge.contract import Result, ToolSpec
from bridge.errors import RecordError
from bridge.evaluation.isolation.wire import FORMAT_VERSION, LONGEST_REQUEST, RAW_IMAGES, as_line, refusal
from bridge.gate.gate import Gate
from bridge.geometry import Array
from bridge.record.blobs import BlobStore, blob_in
from bridge.record.journal import BLOBS, Entry

MAX_CONNECTIONS, MAX_WAITING = 256, 64  # calls that wait their turn never take the place that `stop` needs
POLL = 0.02  # seconds
MESSAGES_PER_CALL, SPARE_MESSAGES = 5, 200  # refusals, stops and annotations are not charged to the budget
TOPICS = ("agent", "planner", "planner_fault", "host", "checker", "usage")


class Server:
    """Whoever owns it calls `accept` when the listener is readable."""

    def __init__(self, gate: Gate, address: Path, card: dict[str, Any]) -> None:
        """`card` holds the instruction, the budget and the artifact contract."""
        self.flooded = False
        self.said_on_leaving = ""
        self.listener = socket.socket(socket.AF_UNIX)
        self.listener.bind(str(address))
        self.listener.listen(MAX_CONNECTIONS)
        self._gate, self._blobs = gate, BlobStore(gate.record / BLOBS)
        tools = [_describe(spec) for spec in gate.tools.values()]
        self._actions = [spec.name for spec in gate.tools.values() if spec.effect == "acts"]
        self._card = {"format": FORMAT_VERSION, **card, "config": gate.config.model_dump(mode="json"), "tools": tools}
        self._messages_left = SPARE_MESSAGES + MESSAGES_PER_CALL * (card["budget"]["calls"] or 10_000)
        self._places = threading.Semaphore(MAX_CONNECTIONS)
        self._one_call = threading.Lock()
        self._turns = threading.Semaphore(MAX_WAITING)
        self._until_stop = threading.Event()  # cancels the actions that came before the next stop
        self._recorded: list[Entry] = [{}]  # the newest result
        gate.subscribe(partial(_remember, self._recorded))  # a method would keep each closed run's backend in a cycle

    def accept(self) -> None:
        link, _ = self.listener.accept()
        if self._places.acquire(blocking=False):
            threading.Thread(target=self._serve, args=(link,), name="armbridge-agent", daemon=True).start()
        else:
            link.close()

    def _serve(self, link: socket.socket) -> None:
        try:
            with link, link.makefile("rb") as lines, contextlib.suppress(OSError):
                while line := lines.readline(LONGEST_REQUEST + 1):
                    self._messages_left -= 1
                    if self._messages_left < 0 or len(line) > LONGEST_REQUEST:
                        self.flooded = True
                        return
                    raw: list[Array] = []
                    reply = self._answer(line, raw)
                    link.sendall(as_line(reply | {RAW_IMAGES: [each.nbytes for each in raw]} if raw else reply))
                    for pixels in raw:
                        link.sendall(pixels.data)
        finally:
            self._places.release()

    def _answer(self, line: bytes, raw: list[Array]) -> Entry:
        """Images that are to follow the reply are added to `raw`."""
        try:
            message = json.loads(line)
        except (ValueError, RecursionError):
            message = None
        match message:
            case {"tool": name}:
                return self._call(name, message.get("arguments", {}), raw if message.get(RAW_IMAGES) is True else None)
            case {"op": "describe"}:
                return self._card
            case {"op": "annotate", "topic": topic, "data": dict(data)} if topic in TOPICS:
                with contextlib.suppress(RecordError, RecursionError):
                    self._gate.annotate(topic, data)
                return {"status": "ok"}
            case {"op": "leave", "reason": str(reason)}:
                self.said_on_leaving = reason
                return {"status": "ok"}
        return refusal('Send one JSON object a line: {"tool": "observe", "arguments": {}} or {"op": "describe"}.')

    def _call(self, name: Any, arguments: object, raw: list[Array] | None) -> Entry:
        cancel = self._until_stop
        if name == "stop":
            self._until_stop = threading.Event()
            cancel.set()
            return self._encode(self._gate.call(name, arguments, client="agent"), raw)
        if not self._turns.acquire(blocking=False):
            return {**refusal(f"{MAX_WAITING} calls are waiting already."), "code": "busy"}
        try:
            with self._turn(beside_a_motion=name == "observe"):
                cancels = cancel if name in self._actions else None
                return self._encode(self._gate.call(name, arguments, client="agent", cancel=cancels), raw)
        finally:
            self._turns.release()

    @contextlib.contextmanager
    def _turn(self, beside_a_motion: bool) -> Iterator[None]:
        """Calls take turns here. Were they refused as busy, a score would depend on the machine's speed."""
        while not self._one_call.acquire(timeout=POLL if beside_a_motion else -1):
            if (running := self._gate.activity) is not None and running.acts:
                yield
                return
        try:
            yield
        finally:
            self._one_call.release()

    def _encode(self, result: Result, raw: list[Array] | None) -> Entry:
        """The record has just made the PNGs, so they are not made again."""
        [recorded] = self._recorded
        if (recorded.get("id"), recorded.get("code")) == (result.id, result.code):
            with contextlib.suppress(RecordError, ValueError):
                return self._inline(recorded, raw)
        return result.model_dump(mode="json")

    def _inline(self, value: Any, raw: list[Array] | None) -> Any:
        if (name := blob_in(value)) is not None:
            if raw is None:
                return {"png": base64.b64encode(self._blobs.get(name)).decode()}
            raw.append(pixels := self._blobs.get_stored(name))
            return {"raw": len(raw) - 1, "shape": pixels.shape, "dtype": pixels.dtype.str}
        if isinstance(value, dict):
            return {key: self._inline(item, raw) for key, item in value.items()}
        return [self._inline(item, raw) for item in value] if isinstance(value, list) else value


def _remember(recorded: list[Entry], entry: Entry) -> None:
    if entry["kind"] == "result":
        recorded[0] = entry["result"]


@lru_cache(maxsize=256)
def _describe(spec: ToolSpec) -> Entry:
    models = [f"{model.__module__}:{model.__qualname__}" for model in (spec.request, spec.result)]
    return {**vars(offer(spec)), "tier": spec.tier, "effect": spec.effect, "models": models}
