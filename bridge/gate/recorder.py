"""What a run writes into its journal, and when."""

import contextlib
import platform
import tempfile
import threading
from collections.abc import Iterator
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, Protocol

from pydantic import BaseModel, ValidationError
from pydantic_core import PydanticSerializationError

from bridge.codes import Code
from bridge.contract import Observation, Result
from bridge.contract.media import ImageStore
from bridge.core.call import Call
from bridge.errors import CannotDo, RecordError
from bridge.geometry import Array
from bridge.record.journal import FORMAT_VERSION, Entry, Journal, plain
from bridge.threads import side_by_side

LIBRARIES = ("armbridge", "mujoco", "numba", "numpy", "scipy")
ID_PREFIXES = {"observe": "obs", "mark_point": "mark"}
_installed_version = cache(version)


class Blobs(ImageStore, Protocol):
    def put(self, data: bytes, suffix: str) -> str: ...


class Recorder:
    """Numbers the calls and records them. With no folder, the record lasts only as long as the run."""

    def __init__(self, folder: str | Path | None, signing_key: str | Path | None, **start: Any) -> None:
        software = {"python": platform.python_version(), **{name: _installed_version(name) for name in LIBRARIES}}
        start = plain({"format": FORMAT_VERSION, "software": software, **start})
        self._scratch: tempfile.TemporaryDirectory[str] | None = None
        if folder is None:
            self._scratch = tempfile.TemporaryDirectory(prefix="armbridge-")
            folder = self._scratch.name
        self.journal = Journal(Path(folder).expanduser(), signing_key)
        self.calls = 0
        self._lock = threading.RLock()
        self._writing = False
        self._unwritten: list[tuple[Call, Result, float]] = []
        self._first_results: dict[str, tuple[Call, type[Result], Entry]] = {}
        self.journal.append("start", durable=True, **start)

    @property
    def kept(self) -> bool:
        return self._scratch is None

    def intent(self, call: Call, known: bool, time: float) -> None:
        """Give a call its number and id. An action's intent is on the disk when this returns."""
        with self._up_to_date():
            if call.acts:
                self.journal.check_room()
            call.number = self.calls + 1
            call.id = f"{ID_PREFIXES.get(call.tool, call.tool) if known else 'call'}-{call.number}"
            fields = {"id": call.id, "tool": call.tool, "arguments": call.arguments, "client": call.client}
            self.journal.append("intent", durable=call.acts, time=time, **fields)
            self.calls = call.number

    def result(self, call: Call, result: Result, time: float) -> None:
        """Close a call. If this raises, the result is kept and written before the next entry."""
        self._unwritten.append((call, result, time))
        with self._up_to_date():
            pass

    def repeat(self, call: Call) -> Result | None:
        """The first result for the call's request_id, if it has one."""
        if call.request_id is None:
            return None
        with self._up_to_date():
            if call.request_id not in self._first_results:
                return None
            first, model, stored = self._first_results[call.request_id]
            if (first.tool, first.arguments) != (call.tool, call.arguments):
                raise CannotDo(
                    Code.BAD_REQUEST,
                    f"request_id {call.request_id!r} was used for {first.id}, a different request. Choose a new one.",
                )
            if not self.journal.closed:
                self.journal.append("repeat", id=first.id, request_id=call.request_id, client=call.client)
            try:
                return model.model_validate(stored, context=self.journal.blobs)
            except ValidationError:  # a plug-in's result that does not survive JSON
                return Result.model_validate(stored)

    def annotate(self, topic: str, data: Entry) -> None:
        with self._up_to_date():
            self.journal.append("annotation", topic=topic, data=data)

    def end(self, **fields: Any) -> None:
        with self._up_to_date():
            self.journal.append("end", durable=True, **fields)

    def discard_scratch(self) -> None:
        if self._scratch is not None:
            self._first_results.clear()
            self._scratch.cleanup()

    @contextlib.contextmanager
    def _up_to_date(self) -> Iterator[None]:
        """The journal to oneself, with every earlier result in it."""
        with self._lock:
            if self._writing:  # a signal handler, or a listener
                raise RecordError("this thread is in the middle of writing another entry")
            try:
                self._writing = True
                while self._unwritten:
                    self._write_result(*self._unwritten[0])
                    del self._unwritten[0]
                yield
            finally:
                self._writing = False

    def _write_result(self, call: Call, result: Result, time: float) -> None:
        fields = outcome_fields(call, result, time, self.journal.blobs)
        self.journal.append("result", **fields)
        # A call that was turned away may be sent again. Images stay on disk, so memory stays flat.
        if call.phase != "check" and call.request_id is not None:
            brief = Call(call.number, call.id, call.tool, call.client, call.arguments)
            self._first_results.setdefault(call.request_id, (brief, type(result), fields["result"]))


def outcome_fields(call: Call, result: Result, time: float, blobs: Blobs) -> Entry:
    """What a result entry holds."""
    returned = result if isinstance(result, Observation) else getattr(result, "observation", None)
    looks = [look for look in call.looks if not returned or look.id != returned.id]
    images = _StoredAhead(blobs, [each for each in (returned, *looks) if isinstance(each, Observation)])
    fields = {
        "id": call.id,
        "tool": call.tool,
        "result": _dump(result, images),
        "looks": [_dump(look, images) for look in looks],
        "issued": [look.id for look in call.looks],
        "phase": call.phase,
        "time": time,
    }
    if (series := call.series.encode()) is not None:
        try:
            fields["series"] = {"blob": blobs.put(series, "npy")}
        except OSError as error:
            raise RecordError(f"cannot store a time series: {error}") from error
    if frames := list(call.frames):
        fields["frames"] = [each.as_entry() for each in frames]
    if call.interrupted:
        fields["interrupted"] = True
    elif call.stop.noticed_at is not None:
        fields["stopped_at"] = call.stop.noticed_at._asdict()
    return plain(fields)


class _StoredAhead:
    """Stores the images of some observations side by side, where serialising them would take one at a time."""

    def __init__(self, store: ImageStore, observations: list[Observation]) -> None:
        self._store = store
        arrays = [each for seen in observations for image in seen.images.values() for each in (image.depth, image.rgb)]
        try:
            self._names = dict(zip(map(id, arrays), side_by_side(store.put_image, arrays), strict=True))
        except OSError as error:
            raise RecordError(f"cannot store an image: {error}") from error

    def put_image(self, pixels: Array) -> str:
        return self._names.get(id(pixels)) or self._store.put_image(pixels)

    def get_image(self, name: str) -> Array:
        return self._store.get_image(name)


def _dump(model: BaseModel, images: ImageStore) -> Entry:
    try:
        return model.model_dump(mode="json", context=images)
    except PydanticSerializationError as error:
        cause = error.__cause__ or error
        if not isinstance(cause, Exception):  # Ctrl-C, which pydantic has wrapped
            raise cause from None
        if isinstance(cause, OSError):
            raise RecordError(f"cannot store an image: {cause}") from error
        # A plug-in's field that JSON cannot hold. Trying again would not help, and would block the run.
        return model.model_dump(mode="json", include=set(Result.model_fields)) | {"unrecordable": str(error)}
