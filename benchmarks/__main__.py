"""Runs published benchmarks on fresh seeds, each in a process of its own, and then rewrites the manual's tables.

With no name it runs all of them, but for those that need a variable, such as $YCB, which is not set.
Options after the names, such as --count, go to the benchmarks, in place of their published values.
"""

import argparse
import os
import re
import shlex
import subprocess
import sys

from benchmarks import tables

COMMANDS = tables.commands()

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__, allow_abbrev=False)
parser.add_argument("names", nargs="*", metavar="NAME")
parser.add_argument("--list", action="store_true", help="print each name and its command")
parser.add_argument("--trial", action="store_true", help="write under runs/benchmarks, and leave the manual alone")
options, passed_on = parser.parse_known_args()
if unknown := [name for name in options.names if name not in COMMANDS]:
    parser.error(f"no published benchmark is named {', '.join(unknown)}; --list names them")

failed = []
for name in options.names or COMMANDS:
    print(f"{name}: python -m benchmarks.{COMMANDS[name]}", flush=True)
    if options.list:
        continue
    if missing := [variable for variable in re.findall(r"\$(\w+)", COMMANDS[name]) if variable not in os.environ]:
        print(f"  not run: set {' and '.join(missing)} in the environment")
        failed += [name] if options.names else []
        continue
    kept = [part for part in re.split(" (?=--)", COMMANDS[name]) if part.split()[0] not in passed_on]
    module, *arguments = map(os.path.expandvars, shlex.split(" ".join(kept)))
    command = [sys.executable, "-m", f"benchmarks.{module}", *arguments, *passed_on]
    if subprocess.run(command + ([] if options.trial else ["--publish"]), check=False).returncode:
        failed.append(name)
if not options.list and not options.trial:
    subprocess.run([sys.executable, "-m", "benchmarks.tables"], check=True)
sys.exit(f"failed: {', '.join(failed)}" if failed else 0)
