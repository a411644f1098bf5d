"""LIBERO for a language model that has only a shell and an image viewer, over MCP. LIBERO's own checks judge.

`draw` picks the tasks, once for a folder. Each can then be played once, and several at a time.
"""

import json
import random
import statistics
import sys

from benchmarks.blind_client import COMMANDS, calls_in, episode_folder, run_on_episode
from benchmarks.blind_serving import host_task, launch, parse_command, write

SEED = 1_000_001  # LIBERO's starting state 1
LIFETIME = 3600  # seconds that a server lasts


def draw(options):
    """Draw tasks at random, from each suite in proportion to its size, and store the draw."""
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
    write(path, {"seed": options.seed, "tasks": names})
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
    """Print each drawn task's verdict, calls and tokens. One that was started and has no verdict counts as failed."""
    from bridge.evaluation.results.statistics import share
    from bridge.record import verify

    rows = []
    for number, name in enumerate(drawn(options)["tasks"], 1):
        if not (folder := episode_folder(options.folder, number)).exists():
            print(f"{number} {name}: not played")
            continue
        path, calls = folder / "verdict.json", calls_in(folder)
        verdict = json.loads(path.read_text()) if path.exists() else {"success": False}
        tokens, whole = (
            sum(each["tokens"] for each in calls),
            "head" in verdict and verify(folder / "record", head=verdict["head"]).ok,
        )
        rows.append((name.rpartition("-")[0], verdict["success"], len(calls), tokens))
        outcome = "passed" if verdict["success"] else "failed" if path.exists() else "not ended"
        print(f"{number} {name}: {outcome}; {len(calls)} calls, {tokens:,} tokens; record ", end="")
        print("verifies" if whole else "does not verify")
    for suite in [*sorted({row[0] for row in rows}), "all"] if rows else []:
        _, passed, calls, tokens = zip(*(row for row in rows if suite in (row[0], "all")), strict=True)
        print(f"{suite}: {sum(passed)} of {len(passed)}, {share(sum(passed), len(passed)).percent()}; ", end="")
        print(f"median {statistics.median(calls)} calls, {statistics.median(tokens):,.0f} tokens")


def add_options(work, command):
    if work is draw:
        command.add_argument("--count", type=int, default=40)
        command.add_argument("--seed", type=int, default=SEED)
    elif work is not report:
        command.add_argument("episode", type=int)


def main():
    run_on_episode(parse_command(__doc__, "runs/blind-libero", (draw, start, *COMMANDS, report, serve), add_options))


if __name__ == "__main__":
    main()
