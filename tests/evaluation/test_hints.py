from bridge.contract import Request, Result, ToolSpec
from bridge.evaluation import Instance, Task, Verdict, run_episode
from bridge.sim_backend import SimBackend
from bridge.toolkit import Tool


class Hint(Request):
    """Tell the truth."""


def test_hints_are_offered_to_the_reference_alone():
    hint = Tool(ToolSpec("hint", "T0", "reads", Hint, Result), lambda *_: Result())
    task = Task(
        "hinted",
        "Ask.",
        lambda seed, split: Instance(SimBackend(), hints=[hint]),
        lambda attempt: Verdict(success=attempt.answer == "ok", reason=attempt.answer),
        lambda cell, instruction: cell.call("hint").status,
    )
    assert run_episode(task, 0).success
    assert run_episode(task, 0, solver=lambda cell, instruction: cell.call("hint").status).reason == "refused"
