"""A policy on another machine, which `armbridge policy` serves."""

import contextlib
import http.client
from urllib.parse import urlsplit

from pydantic import BaseModel, ValidationError

from bridge.agent.redaction import one_line
from bridge.contract import Observation
from bridge.errors import ArmbridgeError

PORT, ROUTE = 8767, "/chunk"
MAX_BODY = 32_000_000  # bytes, either way


class Question(BaseModel):
    observation: Observation
    instruction: str = ""
    first: bool = False  # of a call, so the policy is to be reset


class Answer(BaseModel):
    actions: list[list[float | None]] | None = None  # JSON has null for a number that is not finite
    error: str | None = None


class RemotePolicy:
    """`token` is the server's ARMBRIDGE_TOKEN. No proxy is used, and no redirection is followed."""

    def __init__(self, url: str = f"http://127.0.0.1:{PORT}", *, token: str | None = None, timeout: float = 10) -> None:
        try:
            self._url = urlsplit(url)
            valid = self._url.scheme in ("http", "https") and self._url.hostname and self._url.port != 0
        except ValueError:
            valid = False
        if not valid:
            raise ArmbridgeError(f"{one_line(url)!r} is not a policy server's address, such as http://127.0.0.1:{PORT}")
        self._headers = {"Content-Type": "application/json"} | ({"Authorization": f"Bearer {token}"} if token else {})
        self._timeout, self._first = timeout, True

    def reset(self) -> None:
        self._first = True

    def __call__(self, seen: Observation, instruction: str) -> list[list[float]] | None:
        url, question = self._url, Question(observation=seen, instruction=instruction, first=self._first)
        connect = http.client.HTTPSConnection if url.scheme == "https" else http.client.HTTPConnection
        server = f"the policy server at {url.netloc.rpartition('@')[2]}"
        try:
            with contextlib.closing(connect(str(url.hostname), url.port, timeout=self._timeout)) as link:
                link.request("POST", url.path.rstrip("/") + ROUTE, question.model_dump_json().encode(), self._headers)
                response = link.getresponse()
                answer = Answer.model_validate_json(response.read(MAX_BODY))
        except (OSError, http.client.HTTPException) as error:
            raise ArmbridgeError(f"{server} does not answer ({error})") from error
        except ValidationError as error:
            raise ArmbridgeError(f"{server} gave no chunk of actions (HTTP {response.status})") from error
        if response.status != 200 or "actions" not in answer.model_fields_set:
            raise ArmbridgeError(f"{server} says: {answer.error or f'HTTP {response.status}'}".rstrip("."))
        self._first = False
        if answer.actions is None:
            return None
        return [[float("nan") if each is None else each for each in row] for row in answer.actions]
