"""What the providers' planners share: keys, faults, usage, and finding the call in a reply.

Each turn is one fresh request that holds the whole briefing. No conversation builds up, so the context stays
bounded, and the system text and tools form a prefix that providers cache.
"""

import json
import math
import os
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar
from urllib.parse import urlsplit

from bridge.agent.planner import Briefing, MalformedReply, PlannerError, PlannerUnavailable, Proposal, Usage
from bridge.agent.redaction import one_line, redact
from bridge.errors import ArmbridgeError, import_extra

PASSING_FAULTS = (408, 409, 425, 429)  # and every status from 500
CHARACTERS_PER_TOKEN, PIXELS_PER_TOKEN = 3, 750  # for a server that reports no usage; both err on the high side


@dataclass(frozen=True)
class Reply:
    text: str
    calls: list[tuple[Any, Any]]  # names and arguments, as the server sent them
    tokens: tuple[int, int] | None  # in and out
    cut_short: bool


class EndpointPlanner(ABC):
    """A planner that asks a model over HTTP.

    base_url, api_key: default to the provider's environment variables. A server of your own needs no key.
    price: per million input and output tokens, in any currency.
    images: false for a model that reads only text.
    extra: more fields for the request's body, such as {"temperature": 0}.
    """

    provider: ClassVar[str]
    client_class: ClassVar[str]
    prefix: ClassVar[str | None] = None  # of the planner's name, if not the provider
    presentation = "lean"  # images and schemas cost tokens

    def __init__(
        self,
        model: str,
        *,
        base_url: str | None = None,
        api_key: str | None = None,
        price: tuple[float, float] | None = None,
        images: bool = True,
        max_tokens: int = 8192,
        extra: Mapping[str, Any] | None = None,
    ) -> None:
        company = self.provider.upper()
        base_url = base_url or os.environ.get(f"{company}_BASE_URL") or None
        self._key = (api_key or os.environ.get(f"{company}_API_KEY") or "").strip()
        if not self._key and base_url is None:
            raise ArmbridgeError(f"set {company}_API_KEY, or give the base URL of a server of your own")
        if not (self._key.isascii() and self._key.isprintable()):
            raise ArmbridgeError(f"the {self.provider} key has a line break or another character that no key has")
        if base_url is not None and not _is_http(base_url):
            raise ArmbridgeError("the base URL must look like http://127.0.0.1:8080/v1")
        if price is not None and not (len(price) == 2 and all(0 <= part < math.inf for part in price)):
            raise ArmbridgeError("the price must be two numbers, 0 or more: per million input and output tokens")
        self.name = f"{self.prefix or self.provider}:{model}"
        self.model, self.price, self.images, self.max_tokens = model, price, images, max_tokens
        self.extra = dict(extra or {})
        self._sdk = import_extra(self.provider, "agents")
        # The loop retries, not the SDK, so that each fault is recorded and waits count against the budget.
        self._client = getattr(self._sdk, self.client_class)(
            api_key=self._key or "none", base_url=base_url, max_retries=0
        )

    def __call__(self, briefing: Briefing) -> Proposal:
        briefing = briefing if self.images else replace(briefing, pictures=())
        try:
            reply = self._read(self._send(briefing))
        except self._sdk.APIStatusError as error:
            raise self._refusal(error) from None
        except self._sdk.APITimeoutError:
            raise PlannerUnavailable(f"{self.name} gave no reply within {briefing.timeout:.3g} s") from None
        except self._sdk.APIConnectionError as error:
            raise PlannerUnavailable(f"cannot reach {self.name}: {self._safe(error.__cause__ or error)}") from None
        except (self._sdk.APIError, AttributeError, LookupError, TypeError, ValueError, RecursionError) as error:
            # The SDKs do not validate what a server sends, so a proxy's error page surfaces here.
            problem = f"{type(error).__name__}: {self._safe(error)}"
            raise PlannerUnavailable(f"the reply of {self.name} does not follow its protocol ({problem})") from None
        return self._proposal(reply, self._usage(briefing, reply))

    @abstractmethod
    def _send(self, briefing: Briefing) -> Any: ...

    @abstractmethod
    def _read(self, response: Any) -> Reply: ...

    def _safe(self, text: object) -> str:
        return one_line(redact(str(text), [self._key]))

    def _refusal(self, error: Any) -> PlannerError:
        status = error.status_code
        if status == 401:  # its text may quote part of the key
            return PlannerError(f"{self.name} did not accept the key (HTTP 401)")
        message = f"{self.name} answered HTTP {status}: {self._safe(error.body or error.message)}"
        if (status < 500 and status not in PASSING_FAULTS) or getattr(error, "code", None) == "insufficient_quota":
            return PlannerError(message)
        try:
            return PlannerUnavailable(message, max(0.0, float(error.response.headers["retry-after"])))
        except (KeyError, ValueError):
            return PlannerUnavailable(message)

    def _usage(self, briefing: Briefing, reply: Reply) -> Usage:
        sent, received = reply.tokens or (
            len(f"{briefing.system}{briefing.tools}{briefing.text}") // CHARACTERS_PER_TOKEN
            + sum(picture.rgb[..., 0].size for picture in briefing.pictures) // PIXELS_PER_TOKEN,
            len(f"{reply.text}{reply.calls}") // CHARACTERS_PER_TOKEN,
        )
        cost = None if self.price is None else (sent * self.price[0] + received * self.price[1]) / 1e6
        return Usage(sent, received, cost)

    def _proposal(self, reply: Reply, usage: Usage) -> Proposal:
        # Arguments that were cut off can still parse, and would mean another motion.
        if reply.cut_short:
            raise MalformedReply(f"the reply was cut off after {usage.output_tokens} tokens; be brief", usage)
        if not (calls := reply.calls or _call_written_as_text(reply.text)):
            raise MalformedReply(f"the reply called no tool; it said {self._safe(reply.text)!r}", usage)
        name, arguments = calls[0]
        try:
            arguments = json.loads(arguments or "{}") if isinstance(arguments, str | None) else arguments
        except (ValueError, RecursionError):
            raise MalformedReply(f"the arguments are not JSON: {self._safe(arguments)}", usage) from None
        name, arguments, thought = redact([name, arguments, reply.text.strip()], [self._key])
        return Proposal(name, arguments, thought, usage)


def _is_http(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0 and url.isprintable()
    except ValueError:
        return False


def _call_written_as_text(text: str) -> list[tuple[Any, Any]]:
    """Local servers often leave a call in the text. It counts only if it is the whole reply, not a musing."""
    text = text.strip()
    for opening, closing in (("<tool_call>", "</tool_call>"), ("```json", "```"), ("```", "```")):
        text = text.removeprefix(opening).removesuffix(closing).strip()
    try:
        call = json.loads(text)
        return [(call["name"], call["arguments"] if "arguments" in call else call["parameters"])]
    except (ValueError, LookupError, TypeError, RecursionError):
        return []
