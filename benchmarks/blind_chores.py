"""Ten chores for a language model that has only a shell, over MCP with `field` sensors. The simulator's truth judges.

Each chore can be tried once in a folder.
"""

import json
import statistics
import sys

from benchmarks.blind_client import COMMANDS, calls_in, end
from benchmarks.blind_serving import host, launch, parse_command, write

COUNT = 10
LIFETIME = 1800  # seconds that a server lasts


def serve(options):
    """In a process of its own. It leaves its address in the chore's folder, and at the end its verdict."""
    import bridge
    from benchmarks.blind_scenes import CHORES
    from benchmarks.shared import REPORTING_SEED
    from bridge.sim_backend import Scene, SimBackend
    from bridge.sim_backend.scenes.mjcf import document

    folder, make = options.folder / str(options.chore), CHORES[options.chore - 1]
    chore = make()
    scene = Scene(make.__name__, document(chore.bodies), judge=chore.judge)
    backend = SimBackend(scene, REPORTING_SEED + options.chore, "field", chore.on_step)
    with bridge.connect(backend, record=folder / "record", quiet=True) as cell:
        host(cell, chore.instruction, folder, LIFETIME)
    write(folder / "verdict.json", {"name": make.__name__, **backend.verdict()})


def start(options):
    """End the chore that is running, start another, and print what is to be done."""
    folder = options.folder / str(options.chore)
    if folder.exists():
        sys.exit(f"Chore {options.chore} has been tried already.")
    end(options)
    launch(__spec__.name, options.folder, options.chore, folder)


def report(options):
    """Print each ended chore's verdict, calls and tokens. Refused calls and `finish` count."""
    rows = []
    for number in range(1, COUNT + 1):
        if (path := options.folder / str(number) / "verdict.json").exists():
            verdict, calls = json.loads(path.read_text()), calls_in(path.parent)
            tokens, pictures = (sum(each[key] for each in calls) for key in ("tokens", "pictures"))
            rows.append((verdict["success"], len(calls), tokens))
            print(f"{number} {verdict['name']}: {verdict['reason']}; {len(calls)} calls, ", end="")
            print(f"{pictures} pictures, {tokens:,} tokens: {' '.join(each['tool'] for each in calls)}")
    if not rows:
        sys.exit(f"No chore has ended in {options.folder}.")
    done, calls, tokens = zip(*rows, strict=True)
    print(f"{sum(done)} of {len(rows)} done; median {statistics.median(calls)} calls, ", end="")
    print(f"{statistics.median(tokens):,.0f} tokens")


def add_options(work, command):
    if work in (start, serve):
        command.add_argument("chore", type=int, choices=range(1, COUNT + 1))


def main():
    options = parse_command(__doc__, "runs/blind", (start, *COMMANDS, report, serve), add_options)
    options.work(options)


if __name__ == "__main__":
    main()
