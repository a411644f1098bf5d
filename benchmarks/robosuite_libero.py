"""One grasp and one place on LIBERO's object and spatial tasks, judged by LIBERO's own goal checks.

It measures the tools, not recognition: the truth points at the object and gives the destination.
Where `place` finds no room for the hand, as in the basket, the object is let go from as low as the hand can get.
"""

import argparse
import os
from pathlib import Path

import numpy as np

import bridge
from benchmarks import shared
from bridge.suites.libero import LiberoBackend


def drop_into(cell, spot):
    for height in np.arange(0.1, 0.4, 0.02):
        if cell.call("move_to", position=spot + np.array([0, 0, height])).status != "refused":
            cell.gripper(0.085)
            cell.wait(1)
            return


def run_episode(task, seed, checkout):
    backend, message = LiberoBackend(task, seed, "realistic", checkout), ""
    thing, destination = (f"{name}_main" for name in backend.environment.obj_of_interest)
    with bridge.connect(backend) as cell:
        mark = shared.point_at(backend, cell, cell.observe(), thing, np.random.default_rng(seed))
        if mark is None:
            return False, "no camera sees the object"
        try:
            cell.grasp(mark.id, force=20)  # LIBERO's things weigh grams, and more force sinks the pads into them
            spot = backend.data.body(destination).xpos - backend.data.body("robot0_base").xpos
            if (placed := cell.call("place", position=spot + np.array([0, 0, 0.03]))).status == "refused":
                drop_into(cell, spot)
            elif placed.status != "ok":
                message = placed.message
        except bridge.ToolError as error:
            message = str(error)
        return backend.verdict()["success"], message


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--checkout", default=os.environ.get("LIBERO_CHECKOUT"), help="a clone of LIBERO")
    parser.add_argument("--suites", nargs="+", default=("libero_object", "libero_spatial"))
    parser.add_argument("--count", type=int, default=2, help="how many seeds a task (default 2)")
    parser.add_argument("--first-seed", type=int, default=shared.REPORTING_SEED)
    options = parser.parse_args(arguments)
    if options.checkout is None:
        print("Skipped: give --checkout, or set LIBERO_CHECKOUT.")
        return
    for suite in options.suites:
        successes = []
        for file in sorted(Path(options.checkout).glob(f"libero/libero/bddl_files/{suite}/*.bddl")):
            for seed in shared.seeds(options):
                success, message = run_episode(f"{suite}/{file.stem}", seed, options.checkout)
                successes.append(success)
                if message or not success:
                    print(f"  {file.stem} {seed}: {'passed' if success else 'failed'}. {message}", flush=True)
        print(f"{suite}: {shared.rate(sum(successes), len(successes))}", flush=True)


if __name__ == "__main__":
    main()
