"""`armbridge calibrate`, then `armbridge demo`, on virtual cells with field errors and roughly guessed camera poses.

Each seed is one cell, started twice: with the boards, and with the demo's objects. The simulator's truth judges.
"""

import json
import tempfile
from pathlib import Path

import yaml

from benchmarks import results, shared
from bridge.sim_backend.virtual_cell import running_cell
from bridge.sim_backend.virtual_cell.protocol import LINK_TIMEOUT


def command(*words):
    """Its JSON, or None, and the last line of its errors."""
    out, errors = shared.command(*words, "--json")
    return json.loads(out or "null"), errors.rpartition("\n")[2]


def run_seed(seed, sensors, link_timeout, folder):
    cell_file, calibration = folder / "cell.yaml", folder / "calibration.json"
    options = ("--seed", str(seed), "--sensors", sensors, "--rough-poses", "--link-timeout", str(link_timeout))
    with running_cell(cell_file, "--scene", "calibration", *options):
        _, error = command("calibrate", "--cell", cell_file, "--out", calibration, "--record", folder / "calibrate")
    if not calibration.exists():
        return False, f"calibrate: {error}"
    with running_cell(cell_file, *options) as console:
        calibrated = folder / "calibrated.yaml"
        calibrated.write_text(
            yaml.safe_dump({**yaml.safe_load(cell_file.read_text()), "calibration": calibration.name})
        )
        claim, error = command("demo", "--cell", calibrated, "--record", folder / "demo", "--no-animation")
        verdict = console.status()["verdict"]
    if claim is None or not claim["success"]:
        return False, f"demo: {claim['reason'] if claim else error}"
    return verdict["success"], verdict["reason"]


def main():
    parser = shared.parser(__doc__, 20)
    parser.set_defaults(sensors="field")
    parser.add_argument("--link-timeout", type=float, default=LINK_TIMEOUT, help="seconds; more on a busy computer")
    options = parser.parse_args()
    with results.Run("field_cells", options) as run:
        for seed in results.seeds(options):
            with tempfile.TemporaryDirectory() as folder:
                success, detail = run_seed(seed, options.sensors, options.link_timeout, Path(folder))
            run.add(seed=seed, success=success, detail=detail)


if __name__ == "__main__":
    main()
