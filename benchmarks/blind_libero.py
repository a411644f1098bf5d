"""LIBERO for a language model that has only a shell and an image viewer, over MCP. LIBERO's own checks judge.

`draw` picks the tasks, once for a folder. Each can then be played once, and several at a time.
"""

import json
import random
import sys

from benchmarks.blind_client import COMMANDS, cost, episode_folder, run_on_episode
from benchmarks.blind_serving import host_task, launch, parse_command, write

LIFETIME = 3600  # seconds that a server lasts


def draw(options):
    """Draw tasks at random, from each suite in proportion to its size, and store the draw."""
    from benchmarks.libero_pointer import fresh_seed
    from bridge.suites.libero import SUITE

    if (path := options.folder / "draw.json").exists():
        sys.exit(f"{path} holds a draw already.")
    chance, tasks = random.SystemRandom(), SUITE.prepare().tasks
    if not 5 <= options.count <= len(tasks):
        sys.exit(f"--count must be from 5 to {len(tasks)}.")
    *small, large = (
        [task.name for task in tasks if task.group == group] for group in dict.fromkeys(t.group for t in tasks)
    )
    each = max(1, round(options.count * len(small[0]) / len(tasks)))
    names = [name for suite in small for name in chance.sample(suite, each)]
    names += chance.sample(large, options.count - len(names))
    chance.shuffle(names)
    options.folder.mkdir(parents=True, exist_ok=True)
    write(path, {"seed": fresh_seed() if options.seed is None else options.seed, "tasks": names})
    print(f"Drew {len(names)} tasks into {path}.")


def drawn(options):
    if not (path := options.folder / "draw.json").exists():
        sys.exit(f"There is no draw in {options.folder}.")
    return json.loads(path.read_text())


def serve(options):
    """In a process of its own. It leaves its address in the episode's folder, and at the end its verdict."""
    from bridge.suites.libero import SUITE

    folder, chosen = episode_folder(options.folder, options.episode), drawn(options)
    task = SUITE.task(chosen["tasks"][options.episode - 1])
    host_task(task, chosen["seed"], "T2", folder, LIFETIME)


def start(options):
    """Start an episode, and print its instruction."""
    if not 1 <= options.episode <= (count := len(drawn(options)["tasks"])):
        sys.exit(f"The episodes are numbered from 1 to {count}.")
    if (folder := episode_folder(options.folder, options.episode)).exists():
        sys.exit(f"Episode {options.episode} has been started already.")
    launch(__spec__.name, options.folder, options.episode, folder)


def report(options):
    """Store each drawn task's verdict, calls and tokens. One that has no verdict counts as failed."""
    from benchmarks import results
    from bridge.record import verify
    from bridge.suites.libero.suite import STARTS

    chosen = drawn(options)
    with results.Run("libero_blind", options, seed=chosen["seed"], state=chosen["seed"] % STARTS) as run:
        for number, name in enumerate(chosen["tasks"], 1):
            folder = episode_folder(options.folder, number)
            path = folder / "verdict.json"
            verdict = json.loads(path.read_text()) if path.exists() else {"success": False, "reason": "not ended"}
            verifies = "head" in verdict and verify(folder / "record", head=verdict["head"]).ok
            run.add(task=name, success=verdict["success"], reason=verdict["reason"], verifies=verifies, **cost(folder))


def add_options(work, command):
    if work is draw:
        command.add_argument("--count", type=int, default=40)
        command.add_argument("--seed", type=int, help="sets the starting state (default: drawn afresh)")
    elif work is not report:
        command.add_argument("episode", type=int)


def main():
    run_on_episode(parse_command(__doc__, "runs/blind-libero", (draw, start, *COMMANDS, report, serve), add_options))


if __name__ == "__main__":
    main()
