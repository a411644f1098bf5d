"""A second planner for when the first cannot answer."""

import time
from dataclasses import replace

from bridge.agent.planner import (
    Briefing,
    MalformedReply,
    Planner,
    PlannerError,
    PlannerUnavailable,
    Proposal,
    as_proposal,
)
from bridge.agent.redaction import one_line

REST = 60.0  # seconds for which the first is left alone after a fault


class FallbackPlanner:
    """Asks `second` while `first` is down, rate-limited, too slow or refuses. A malformed reply is no such fault.

    Each turn is a fresh request, so either can take any turn. A turn's thought says when `second` took it, and why.
    """

    def __init__(self, first: Planner, second: Planner) -> None:
        self._first, self._second = first, second
        self._names = [str(getattr(each, "name", None) or getattr(each, "__name__", each)) for each in (first, second)]
        self.name = ", else ".join(self._names)
        self.presentation = getattr(first, "presentation", "full")
        self.price = None if None in (getattr(first, "price", ()), getattr(second, "price", ())) else ()
        self._rests_until, self._fault = 0.0, ""
        self._may_recover = True

    def __call__(self, briefing: Briefing) -> Proposal:
        began = time.monotonic()
        if began >= self._rests_until:
            # It rests unless it answers: the loop abandons a turn in which it hangs.
            self._rests_until, self._fault = began + briefing.timeout + REST, "it gave no reply"
            try:
                reply = self._first(replace(briefing, timeout=briefing.timeout / 2))
            except MalformedReply:
                self._rests_until = 0.0
                raise
            except (PlannerError, TimeoutError, ConnectionError) as error:
                self._rests_until, self._fault = time.monotonic() + REST, one_line(error, 200)
                self._may_recover = _may_pass(error)
            else:
                self._rests_until = 0.0
                return as_proposal(reply)
        return self._ask_second(replace(briefing, timeout=max(0.1, began + briefing.timeout - time.monotonic())))

    def _ask_second(self, briefing: Briefing) -> Proposal:
        try:
            proposal = as_proposal(self._second(briefing))
        except MalformedReply:
            raise
        except (PlannerError, TimeoutError, ConnectionError) as error:
            self._rests_until = 0.0  # the next try begins with the first again
            fault = PlannerUnavailable if self._may_recover or _may_pass(error) else PlannerError
            raise fault(f"{one_line(error, 140)}; and before it: {self._fault}") from None
        return replace(proposal, thought=f"[{self._names[1]} answered, because {self._fault}] {proposal.thought}")


def _may_pass(error: Exception) -> bool:
    return isinstance(error, PlannerUnavailable | TimeoutError | ConnectionError)
