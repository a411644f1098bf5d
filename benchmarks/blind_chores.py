"""Ten chores for a language model that has only a shell, over MCP with `field` sensors. The simulator's truth judges.

Each chore can be tried once in a folder.
"""

import json
import secrets
import sys

from benchmarks.blind_client import COMMANDS, cost, end
from benchmarks.blind_serving import host, launch, parse_command, write

COUNT = 10
LIFETIME = 1800  # seconds that a server lasts


def serve(options):
    """In a process of its own. It leaves its address in the chore's folder, and at the end its verdict."""
    import bridge
    from benchmarks.blind_scenes import CHORES
    from benchmarks.results import FRESH_SEEDS
    from bridge.sim_backend import Scene, SimBackend
    from bridge.sim_backend.scenes.mjcf import document

    folder, make = options.folder / str(options.chore), CHORES[options.chore - 1]
    chore = make()
    scene = Scene(make.__name__, document(chore.bodies), judge=chore.judge)
    backend = SimBackend(scene, seed := secrets.choice(FRESH_SEEDS), "field", chore.on_step)
    with bridge.connect(backend, record=folder / "record", quiet=True) as cell:
        host(cell, chore.instruction, folder, LIFETIME)
    write(folder / "verdict.json", {"name": make.__name__, "seed": seed, **backend.verdict()})


def start(options):
    """End the chore that is running, start another, and print what is to be done."""
    folder = options.folder / str(options.chore)
    if folder.exists():
        sys.exit(f"Chore {options.chore} has been tried already.")
    end(options)
    launch(__spec__.name, options.folder, options.chore, folder)


def report(options):
    """Store each chore's verdict, calls and tokens. One that has no verdict counts as failed."""
    from benchmarks import results

    if not any(options.folder.glob("*/verdict.json")):
        sys.exit(f"No chore has ended in {options.folder}.")
    with results.Run("chores_blind", options) as run:
        for number in range(1, COUNT + 1):
            path = options.folder / str(number) / "verdict.json"
            verdict = json.loads(path.read_text()) if path.exists() else {"success": False, "reason": "not ended"}
            run.add(chore=number, **verdict, **cost(path.parent))


def add_options(work, command):
    if work in (start, serve):
        command.add_argument("chore", type=int, choices=range(1, COUNT + 1))


def main():
    options = parse_command(__doc__, "runs/blind", (start, *COMMANDS, report, serve), add_options)
    options.work(options)


if __name__ == "__main__":
    main()
