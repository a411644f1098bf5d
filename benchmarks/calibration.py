"""Calibration on random cells whose true mountings are hidden, beside OpenCV's hand-eye methods.

accuracy: each cell starts 20 mm and 3 degrees off, is checked and calibrated. Every fifth then runs the demo.
bumps: each sound cell is checked, then each of its cameras is bumped by 5 mm, and by 0.5 degrees.
"""

import contextlib
import tempfile
from itertools import product
from pathlib import Path

import cv2
import numpy as np

import bridge
from benchmarks import calibration_cells as cells
from benchmarks import results, shared
from bridge.calibration import check
from bridge.calibration.bundle import mount_to_mount
from bridge.calibration.calibrating import collect
from bridge.calibration.cameras import fit_cameras
from bridge.calibration.solving import bounds, solve
from bridge.demo.program import put_sponge_in_tray
from bridge.geometry import make_pose
from bridge.sim_backend import SimBackend

PEERS = ("TSAI", "PARK", "HORAUD", "ANDREFF", "DANIILIDIS")
SCENES = ("sponge", "empty", "calibration")
BUMPS = {"5 mm": (0.005, 0), "0.5 degrees": (0, 0.5)}


def opencv(fit, method):
    """OpenCV is given our corners and the views that we kept, which is the best input that it could have."""
    found = {}
    for name, camera in fit.cameras.items():
        seen = [view.sighting for view in fit.moving if view.sighting.camera == name]
        if len(seen) < 3:  # the camera was tied in by the table board alone, which a hand-eye method cannot use
            return None
        carriers = np.array([mount_to_mount(fit.bundle.config, fit.bundle.flanges, sighting) for sighting in seen])
        boards = np.array([sighting.pose for sighting in seen])
        parts = [list(poses[:, :3, part].copy()) for poses in (carriers, boards) for part in (slice(3), 3)]
        rotation, position = cv2.calibrateHandEye(*parts, method=getattr(cv2, f"CALIB_HAND_EYE_{method}"))
        found[name] = camera.model_copy(update={"pose": make_pose(rotation, position.ravel())})
    return found


def judge(fit, true):
    """Each camera's error in millimetres and degrees by each method, and the bounds that Armbridge states."""
    errors = {"Armbridge": cells.errors(fit.cameras, {name: true[name] for name in fit.cameras})}
    for method in PEERS:
        found = opencv(fit, method)
        errors[f"OpenCV {method.title()}"] = found and cells.errors(found, true)
    stated = np.array([bounds(camera) for camera in fit.cameras.values()]) * (1000, 180 / np.pi)
    return {"errors": errors, "bounds": stated, "covered": (errors["Armbridge"] <= stated).all()}


def calibrate_cell(seed, sensors):
    """One case. A capture that is refused has the reason in place of its errors."""
    true, case = cells.random_mountings(seed), {}
    try:
        with bridge.connect(cells.miscalibrated_cell(true, seed, sensors=sensors)) as cell:
            case["failed_check_before"] = not check(cell).ok
            capture = collect(cell)
    except bridge.ArmbridgeError as error:
        return case | {kind: {"refused": str(error)} for kind in ("rendered", "degraded")}
    case["robot_time"] = capture.robot_seconds / len(true)
    try:
        case["degraded"] = judge(fit_cameras(cells.degraded(capture, seed)), true)
    except bridge.ArmbridgeError as error:
        case["degraded"] = {"refused": str(error)}
    try:
        solution = solve(capture)
    except bridge.ArmbridgeError as error:
        return case | {"rendered": {"refused": str(error)}}
    found = solution.calibration
    case["rendered"], case["notes"] = judge(solution.fit, true), found.notes
    case["table_error"] = abs(found.apply(capture.config).table.height_at(0.5, 0))
    return case | (try_calibration(found, true, seed, sensors) if seed % 5 == 0 else {})


def try_calibration(calibration, true, seed, sensors):
    with tempfile.TemporaryDirectory() as folder:
        calibration.save(path := Path(folder, "calibration.json"))
        config = {"cameras": cells.guessed(true, seed)}
        backend = SimBackend("sponge", seed, sensors, mountings=true, config=config, calibration=path)
    with bridge.connect(backend) as cell:
        passed = check(cell).ok
        with contextlib.suppress(bridge.ArmbridgeError):  # the verdict tells
            put_sponge_in_tray(cell)
        return {"passed_check_after": passed, "demo": backend.verdict()["success"]}


def bump_cell(seed, sensors):
    true, random, bumps = cells.random_mountings(seed), np.random.default_rng(seed), []
    backend = SimBackend(SCENES[seed % len(SCENES)], seed, sensors, mountings=true)
    with bridge.connect(backend) as cell:
        false_alarm = not check(cell).ok  # fails if the still check does
        for name, (size, amount) in product(true, BUMPS.items()):
            with cells.bumped(backend, name, random, *amount):
                still = check(cell, move=False)
                found = check(cell) if still.ok else still
            blamed = [other for other, camera in found.cameras.items() if camera.status in ("moved", "lost")]
            noticed = {"noticed": not found.ok, "still": not still.ok, "named": blamed == [name]}
            bumps.append({"camera": name, "size": size, **noticed})
    return {"false_alarm": false_alarm, "bumps": bumps}


def main():
    parser = shared.parser(__doc__, 20)
    parser.add_argument("--only", choices=("accuracy", "bumps"))
    options = parser.parse_args()
    for part, measure in (("accuracy", calibrate_cell), ("bumps", bump_cell)):
        if options.only in (None, part):
            with results.Run(f"calibration_{part}", options, opencv=cv2.__version__) as run:
                for seed in results.seeds(options):
                    run.add(seed=seed, **measure(seed, options.sensors))


if __name__ == "__main__":
    main()
