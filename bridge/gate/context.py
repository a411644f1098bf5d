"""What a tool is, and what it is handed."""

import weakref
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from bridge import plugins
from bridge.config import CellConfig
from bridge.contract import BUILT_IN_TOOLS, Observation, Result, RobotState, ToolSpec
from bridge.core.call import Approver, Call
from bridge.core.evidence import Mark
from bridge.core.executor import Executor
from bridge.core.observations import Observations
from bridge.core.scene import PlanningScene
from bridge.core.state import StateMonitor
from bridge.core.stopping import Progress
from bridge.errors import did_you_mean
from bridge.gate.arguments import parse_request
from bridge.motion.planner import MotionPlanner
from bridge.ports import Backend

USABLE = [name for name, spec in BUILT_IN_TOOLS.items() if spec.effect == "acts" and name not in ("stop", "wait")]


@dataclass(frozen=True)
class Tool:
    """What the entry point group `armbridge.tools` holds. `run` returns its result or raises `CannotDo`."""

    spec: ToolSpec
    run: Callable[["ToolContext", Any], Result]


class ToolContext:
    """A run's core, and a small facade over it for plug-ins. Built-in tools hand each step the parts that it needs."""

    call: Call  # the one in progress

    def __init__(
        self, backend: Backend, approver: Approver | None = None, planner: MotionPlanner | None = None
    ) -> None:
        self.state = StateMonitor(backend)
        self.observations = Observations(backend.cameras, self.state)
        self.scene = PlanningScene(self.state, self.observations, planner)
        self.executor = Executor(backend, self.scene, self.observations, approver)

    # For the gate.

    def begin(self, call: Call) -> None:
        self.call = self.observations.call = call
        self.executor.begin(call)
        call.phase = "plan"
        now, running = self.state.now, weakref.proxy(call)  # a cycle would keep its images until the next collection
        call.stop.progress = lambda: Progress(now(), len(running.looks) + running.commands, running.phase)

    def recalibrate(self, config: CellConfig) -> None:
        """Take up new camera poses, and forget all that was located with the old ones."""
        self.state.configure(config)
        self.observations.forget()
        self.scene.forget()

    # For plug-ins.

    @property
    def config(self) -> CellConfig:
        return self.state.config

    def now(self) -> float:
        """Seconds on the cell's clock since the run began."""
        return self.state.now()

    def robot_state(self) -> RobotState:
        return self.state.robot_state()

    def current_observation(self) -> Observation:
        """An observation from all cameras since the last action, taken now if there is none."""
        return self.observations.observe_now()

    def mark(self, mark_id: str) -> Mark:
        """A mark, in base_link, unless fresh depth shows that its surface has moved or gone."""
        return self.observations.confirm_mark(mark_id)

    def sleep(self, seconds: float) -> None:
        self.executor.sleep(seconds)

    def raise_if_stopped(self) -> None:
        self.executor.raise_if_stopped()

    def use(self, tool: str, /, **arguments: object) -> Result:
        """Run a built-in tool that moves, as one step of this call. It raises `CannotDo` unless it succeeds."""
        if tool not in USABLE:
            raise ValueError(f"{tool!r} cannot be a step of another tool: {did_you_mean(tool, USABLE)}")
        if not self.call.acts:
            raise ValueError(f"{self.call.tool} must have the effect 'acts' to use {tool}")
        request = parse_request(BUILT_IN_TOOLS[tool], arguments)
        cited = self.observations.evidence.check(request)
        self.call.based_on += [each for each in cited if each not in self.call.based_on]
        return plugins.built_in("tools")[tool].load().run(self, request)
