"""What the planner loop adds to a long task: the size of its context, and its time for each turn."""

import time

import numpy as np

import bridge
from benchmarks import results
from bridge.agent import AgentBudget, Briefing, Proposal, run_agent
from bridge.agent.presentation import as_text
from bridge.gate.opening import open_gate


class Shuttle:
    """Marks, moves and takes notes for ever, and keeps the size of each briefing."""

    def __init__(self):
        self.characters, self.pictures, self.asked_at = [], [], []

    def __call__(self, briefing: Briefing) -> Proposal:
        turn = len(self.characters)
        self.asked_at.append(time.perf_counter())
        self.characters.append(len(briefing.system + as_text([vars(tool) for tool in briefing.tools]) + briefing.text))
        self.pictures.append(len(briefing.pictures))
        thought = "The sponge is still on the table, so I carry on with the next step of the plan."
        if turn % 10 == 0:
            return Proposal("move_to", {"delta": [0, 0, 0.02 if turn % 20 else -0.02]}, thought)
        if turn % 10 == 5:
            return Proposal("note", {"text": f"Step {turn}. {thought}"}, thought)
        mark = {"observation": briefing.observation.id, "camera": "left", "pixel": [200 + turn % 200, 400]}
        return Proposal("mark_point", mark, thought)


class TimedGate:
    def __init__(self, gate):
        self.gate, self.seconds = gate, []

    def __getattr__(self, name):
        return getattr(self.gate, name)

    def call(self, name, arguments):
        began = time.perf_counter()
        result = self.gate.call(name, arguments)
        self.seconds.append(time.perf_counter() - began)
        return result


def main():
    parser = results.parser(__doc__, seeded=False)
    parser.add_argument("--turns", type=int, default=300)
    options = parser.parse_args()
    with results.Run("planner_loop", options) as run:
        planner, gate = Shuttle(), TimedGate(open_gate("sim", seed=1))
        run_agent(bridge.Cell(gate), "keep busy", planner, budget=AgentBudget(calls=options.turns, wall_seconds=None))
        between = np.diff(planner.asked_at)
        run.add(characters=planner.characters, pictures=max(planner.pictures), own_time=between - gate.seconds)


if __name__ == "__main__":
    main()
