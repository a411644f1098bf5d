"""Putting a task's verifier behind a backend's `verdict`, which the gate writes into the record's last entry."""

import contextlib
import logging
import os
import stat
from collections.abc import Callable
from pathlib import Path
from typing import Any

from bridge.agent.redaction import one_line
from bridge.evaluation.isolation.submission import SubmissionError, open_submission
from bridge.evaluation.task import Artifact, Attempt, Instance, Split, Task, Verdict, nobody_to_hand_over_to
from bridge.record import Record, open_record

log = logging.getLogger(__name__)

INFRASTRUCTURE = "infrastructure"
HANDED_OVER = "fresh"  # the folder, inside an episode's record, of the record of a fresh agent's run


class JudgedBackend:
    """An instance's backend in all else."""

    record: Path  # set once the gate has made it

    def __init__(
        self,
        task: Task,
        instance: Instance,
        fetch: Callable[[Artifact], bytes],
        hidden: tuple[Path, ...] | None,
        hand_over: Callable[[Task, int, Split, str], Any] = nobody_to_hand_over_to,
    ) -> None:
        self._task, self._instance, self._fetch, self._hidden = task, instance, fetch, hidden
        self._hand_over = hand_over
        self.judging = False

    def __getattr__(self, name: str) -> Any:
        return getattr(self._instance.backend, name)

    def verdict(self) -> dict[str, Any]:
        self.judging = True
        stored: dict[str, dict[str, str]] = {}
        try:
            record = Record(self.record, [each for each in open_record(self.record).entries if each["kind"] != "end"])
            artifacts = {}
            for wanted in self._task.artifacts:
                artifacts[wanted.name] = data = self._fetch(wanted)
                stored[wanted.name] = {"blob": record.blobs.put(data, "bin")}
            verdict = self._verify(record, artifacts)
        except SubmissionError as error:
            verdict = Verdict(success=False, reason=str(error), stage="artifact")
        except Exception as error:
            log.debug("the verifier raised", exc_info=error)
            reason = f"the verifier raised {type(error).__name__}: {one_line(error)}"
            verdict = Verdict(success=False, reason=reason, stage=INFRASTRUCTURE)
        return {**verdict.model_dump(), "artifacts": stored}

    def _verify(self, record: Record, artifacts: dict[str, bytes]) -> Verdict:
        finishes = [call for call in record.calls if call.intent["tool"] == "finish"]
        said = next((call.intent["arguments"] for call in finishes if call.result.get("status") == "ok"), None)
        with contextlib.ExitStack() as running:
            attempt = Attempt(
                backend=self._instance.backend,
                truth=self._instance.truth,
                finished=said is not None,
                answer=(said or {}).get("answer", ""),
                based_on=tuple((said or {}).get("based_on", ())),
                record=record,
                artifacts=artifacts,
                load=lambda function, **limits: running.enter_context(
                    open_submission(artifacts, function, self._hidden, **limits)
                ),
                hand_over=self._hand_over,
            )
            return Verdict.model_validate(self._task.verify(attempt))


def collect(workspace: Path, wanted: Artifact) -> bytes:
    """Only a plain file: a link could make the host read what the agent may not, and a pipe would never end."""
    try:
        descriptor = os.open(workspace / wanted.name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    except OSError as error:
        raise SubmissionError(f"{wanted.name} was not submitted") from error
    if not stat.S_ISREG(os.fstat(descriptor).st_mode):
        os.close(descriptor)
        raise SubmissionError(f"{wanted.name} is not a plain file")
    with os.fdopen(descriptor, "rb") as file:
        data = file.read(wanted.max_bytes + 1)
    if len(data) > wanted.max_bytes:
        raise SubmissionError(f"{wanted.name} is larger than {wanted.max_bytes:,} bytes")
    return data
