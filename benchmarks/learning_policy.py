"""The checkpoint of examples/learning on new scenes.

Every fifth scene is played once more with the wrist camera showing another scene's first frame.
"""

from dataclasses import replace

from benchmarks import results
from bridge import connect
from bridge.evaluation import run_episode
from bridge.policy import RemotePolicy
from examples.learning.block import SUITE, lifting

TASK, BLIND_EVERY = SUITE.task("lift"), 5


def blindfolded(policy, seed):
    with connect(TASK.instance(seed, "development").backend, quiet=True) as cell:
        still = cell.observe().images["wrist"]
    return lambda seen, instruction: policy(seen.model_copy(update={"images": {"wrist": still}}), instruction)


def play(policy, seed):
    task, said = replace(TASK, build=lambda *draw: replace(TASK.build(*draw), tools=[lifting(policy)])), []
    outcome = run_episode(task, seed, solver=lambda cell, _: said.append(cell.call("lift")))
    return {"success": outcome.success, "code": said[0].code, "reason": outcome.reason, "message": said[0].message}


if __name__ == "__main__":
    parser = results.parser(__doc__, 50)
    parser.add_argument("policy", type=RemotePolicy, help="the address at which `armbridge policy` serves it")
    options = parser.parse_args()
    with results.Run("learning_policy", options) as run:
        for number, seed in enumerate(results.seeds(options)):
            run.add(seed=seed, sees=True, **play(options.policy, seed))
            if number % BLIND_EVERY == 0:
                run.add(seed=seed, sees=False, **play(blindfolded(options.policy, seed), seed))
