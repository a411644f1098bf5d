"""What a well-formed call must pass before its tool runs: permission, budget and provenance."""

import time
from collections.abc import Mapping

from bridge.codes import Code
from bridge.contract import Request, Tier, ToolSpec
from bridge.core.call import Call
from bridge.errors import CannotDo
from bridge.gate.budget import Budget
from bridge.gate.context import ToolContext
from bridge.gate.control import Control
from bridge.gate.latch import Latch


class Checks:
    def __init__(
        self,
        context: ToolContext,
        tier: Tier,
        open_tools: Mapping[str, ToolSpec],
        budget: Budget,
        control: Control,
        reserved: Mapping[str, str],
    ) -> None:
        self._context, self._tier, self.open_tools = context, tier, open_tools
        self._budget, self.control = budget, control
        self._reserved = reserved  # tools, each with the one client that may call it
        self.latch = Latch()
        self._charged = 0
        self._began = time.monotonic()

    @property
    def wall_seconds(self) -> float:
        return time.monotonic() - self._began

    def require(self, call: Call, spec: ToolSpec, request: Request, running: Call | None) -> None:
        if (owner := self._reserved.get(spec.name, call.client)) != call.client:
            raise CannotDo(Code.FORBIDDEN, f"Only the {owner} may call {spec.name}.")
        if spec.name not in self.open_tools and spec.name not in self._reserved:
            choices = ", ".join(self.open_tools)
            message = f"{spec.name} is a {spec.tier} tool and this run is at {self._tier}. Use {choices}."
            raise CannotDo(Code.FORBIDDEN, message)
        if call.acts and spec.name != "wait":
            self.latch.require_released()
        if call.acts or spec.name == "finish":
            self.control.take(call.client, at_work=running.client if running else None)
        if running is not None:
            raise busy(running)
        if spec.name != "finish":
            self._budget.check(self._charged, self._context.now(), self.wall_seconds)
            self._charged += 1
        call.based_on = self._context.observations.evidence.check(request)


def busy(running: Call) -> CannotDo:
    return CannotDo(Code.BUSY, f"{running.id} is still running. Wait for its result, or call stop.")
