"""Experiments for a language model that has only a shell and an image viewer, over MCP.

`draw` fixes the experiments and their seeds beforehand. Each episode can be played once, and several at a time. A
player is to use nothing but `start`, `tools`, `call` and `end`, and the pictures that `call` names.
"""

import json
import random
import sys
from collections import defaultdict

from benchmarks.blind_client import COMMANDS, episode_folder, run_on_episode
from benchmarks.blind_serving import host_task, launch, parse_command, write

COUNT, ADVANCED, AT_EVERY_TIER = 12, 4, 4
SEEDS = range(1_000_000, 2**31)


def draw(options):
    """Draw twelve experiments for T2, at least four of them advanced, and four of the twelve for T1 and T0."""
    from bridge.suites.lab.tables import THIRTY

    if (path := options.folder / "plan.json").exists():
        sys.exit(f"{options.folder} has its draw already.")
    chance = random.SystemRandom()
    names = chance.sample([name for name, kind in THIRTY.items() if kind.level == "advanced"], ADVANCED)
    names += chance.sample([name for name in THIRTY if name not in names], COUNT - ADVANCED)
    chance.shuffle(names)
    tiers = [("T2", names), ("T1", names[:AT_EVERY_TIER]), ("T0", names[:AT_EVERY_TIER])]
    # Each has a seed of its own, so that a player cannot remember an answer from another tier.
    plan = [{"task": name, "tier": tier, "seed": chance.choice(SEEDS)} for tier, some in tiers for name in some]
    options.folder.mkdir(parents=True, exist_ok=True)
    write(path, plan)
    for number, episode in enumerate(plan, 1):
        print(number, episode["task"], episode["tier"])


def again(options):
    """Add an episode like an earlier one, on a new seed: for when a tool was the cause of a failure, and is mended."""
    plan = planned(options)
    repeat = plan[options.episode] | {"seed": random.SystemRandom().choice(SEEDS), "again": True}
    write(options.folder / "plan.json", [*plan.values(), repeat])
    print(len(plan) + 1, repeat["task"], repeat["tier"])


def planned(options):
    if not (path := options.folder / "plan.json").exists():
        sys.exit(f"Nothing has been drawn in {options.folder}.")
    return dict(enumerate(json.loads(path.read_text()), 1))


def start(options):
    """Start an episode, and print its task card."""
    folder = episode_folder(options.folder, options.episode)
    if options.episode not in planned(options) or folder.exists():
        sys.exit(f"Episode {options.episode} is not in the draw, or has been played already.")
    launch(__spec__.name, options.folder, options.episode, folder)


def serve(options):
    """In a process of its own. It leaves its address in the episode's folder, and at the end its verdict."""
    from bridge.suites.lab import SUITE

    folder, episode = episode_folder(options.folder, options.episode), planned(options)[options.episode]
    task = SUITE.task(episode["task"])
    host_task(task, episode["seed"], episode["tier"], folder, round(task.budget.wall_seconds))


def report(options):
    """Store each played episode's verdict, with the stage of a failure, and print the paper's tables too."""
    from benchmarks import results
    from bridge.evaluation import EpisodeResult
    from bridge.suites.lab.tables import THIRTY, tables

    runs = defaultdict(list)
    with results.Run("laboratory_blind", options) as run:
        for number, episode in planned(options).items():
            if not (path := episode_folder(options.folder, number) / "verdict.json").exists():
                print(f"{number} {episode['task']} {episode['tier']}: not played")
                continue
            died = {**episode, "split": "hidden", "stage": "infrastructure", "infrastructure": True}
            fields = died | json.loads(path.read_text())
            result = EpisodeResult(
                **{key: value for key, value in fields.items() if key not in ("tier", "name", "again")}
            )
            if "again" not in episode:
                runs["blind player", episode["tier"]].append(result)
            verdict = {"failure": None if result.success else result.stage, "reason": result.reason}
            run.add(**episode, level=THIRTY[result.task].level, **verdict, calls=result.calls, score=result.score)
    print(f"\n{tables(runs)}")


def add_options(work, command):
    if work not in (draw, report):
        command.add_argument("episode", type=int)


def main():
    run_on_episode(
        parse_command(__doc__, "runs/blind-lab", (draw, again, start, *COMMANDS, report, serve), add_options)
    )


if __name__ == "__main__":
    main()
