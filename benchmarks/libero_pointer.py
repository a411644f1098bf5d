"""LIBERO's 130 tasks by the pointer agent, on a starting state that the tools were not developed on.

The tasks come in a shuffled order, so a run that is cut off is a fair sample.
"""

import os
import random
import secrets

from benchmarks import results
from bridge.evaluation import run_episode
from bridge.suites.libero.suite import DEVELOPMENT_STARTS, STARTS, SUITE


def fresh_seed():
    """One whose starting state is not for development."""
    while (seed := secrets.choice(results.FRESH_SEEDS)) % STARTS in DEVELOPMENT_STARTS:
        pass
    return seed


def main():
    parser = results.parser(__doc__, len(SUITE.tasks))
    parser.add_argument("checkout", help="a clone of LIBERO")
    parser.set_defaults(first_seed=fresh_seed())
    options = parser.parse_args()
    seed = options.first_seed
    if options.publish and seed % STARTS in DEVELOPMENT_STARTS:
        parser.error(f"starting state {seed % STARTS} is for development, and is not published")
    os.environ["LIBERO_CHECKOUT"] = options.checkout
    tasks = random.Random(seed).sample(list(SUITE.prepare().tasks), options.count)
    with results.Run("libero_pointer", options, state=seed % STARTS) as run:
        for task in tasks:
            result = run_episode(task, seed)
            detail = {} if result.success else {"detail": result.reason}
            run.add(task=task.name, success=result.success, calls=result.calls, **result.details, **detail)


if __name__ == "__main__":
    main()
