"""`armbridge calibrate`, then `armbridge demo`, on virtual cells with field errors and roughly guessed camera poses.

Each seed is one cell, started twice: with the boards, and with the demo's things. The simulator's truth judges.
"""

import json
import tempfile
from contextlib import redirect_stderr, redirect_stdout, suppress
from io import StringIO
from pathlib import Path

import yaml

from benchmarks import shared
from bridge import cli
from bridge.sim_backend.virtual_cell import running_cell
from bridge.sim_backend.virtual_cell.protocol import LINK_TIMEOUT


def command(*words):
    """Its JSON, or None, and the last line of its errors."""
    with redirect_stdout(StringIO()) as out, redirect_stderr(StringIO()) as errors, suppress(SystemExit):
        cli.main([*map(str, words), "--json"])
    return json.loads(out.getvalue() or "null"), errors.getvalue().strip().rpartition("\n")[2]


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


def main(arguments=None):
    parser = shared.parser(__doc__, 20)
    parser.set_defaults(sensors="field")
    parser.add_argument("--link-timeout", type=float, default=LINK_TIMEOUT, help="seconds; more on a busy computer")
    options, successes = parser.parse_args(arguments), 0
    for seed in shared.seeds(options):
        with tempfile.TemporaryDirectory() as folder:
            success, detail = run_seed(seed, options.sensors, options.link_timeout, Path(folder))
        successes += success
        print(f"seed {seed}: {'success' if success else 'FAILURE'}: {detail}", flush=True)
    print(f"Calibrated, then the demo, with {options.sensors} sensors: {shared.rate(successes, options.count)}")


if __name__ == "__main__":
    main()
