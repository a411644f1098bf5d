"""Camera checks and calibration."""

from itertools import chain

import numpy as np

from benchmarks.results import Case, Result
from benchmarks.tables import column, grid, groups, number, percentile, share, share_of, table, tally, where

COMMANDS = {
    "camera_checks": "camera_checks --sensors field --count 500",
    "field_cells": "field_cells --count 20 --link-timeout 3",
    "recorded_frames": "recorded_frames $FRAMES",
    "calibration_accuracy": "calibration --only accuracy --count 20",
    "calibration_bumps": "calibration --only bumps --count 20",
}

CAPTURES = ("rendered", "degraded")


@table("camera_checks")
def camera_checks(result: Result) -> str:
    rows = []
    for kind in ("on objects", "anywhere"):
        held, marks = np.sum([case["marks"][kind] for case in result.cases], axis=0)
        rows.append([f"A mark's `uncertainty` holds the true point, {kind}", share(held, marks)])
    turns = [turn for noticed in column(result.cases, "noticed") for turn in noticed.items()]
    noticed = f"{share_of([seen for _, seen in turns])}; missed: {tally(name for name, seen in turns if not seen)}"
    alarms = sum(map(len, column(result.cases, "false_alarms")))
    rows.append(["A camera turned by 1 degree is noticed in the next look", noticed])
    rows.append(["Calls with a false alarm", share(alarms, sum(column(result.cases, "calls")))])
    return grid(["What", "Result"], rows)


@table("field_cells")
def field_cells(result: Result) -> str:
    failures = tally(column(where(result.cases, success=False), "detail"))
    return grid(
        ["Calibrated, and then the demo succeeded", "Failures"], [[share_of(column(result.cases, "success")), failures]]
    )


@table("recorded_frames")
def recorded_frames(result: Result) -> str:
    mistaken, held, marks = (np.array(column(result.cases, key)) for key in ("mistaken", "held", "marks"))
    rows = [
        ["Bare table taken for an obstacle", f"{mistaken.mean():.2%}", f"{mistaken.max():.2%}"],
        ["A mark's `uncertainty` holds the plane", share(held.sum(), marks.sum()), f"{(held / marks).min():.0%}"],
    ]
    return grid(["What", f"All {len(result.cases)} frames", "Worst frame"], rows)


def _median_and_worst(captures: list[Case], method: str) -> list[str]:
    """A capture that is refused, or that the method cannot solve, counts as three cameras with an endless error."""
    errors = np.concatenate([each.get("errors", {}).get(method) or [[np.inf] * 2] * 3 for each in captures])
    return [
        " / ".join(map(number, pair)) if np.isfinite(pair).all() else "no result"
        for pair in (np.median(errors, axis=0), errors.max(axis=0))
    ]


@table("calibration_accuracy")
def calibration_accuracy(result: Result) -> str:
    cases = result.cases
    captures = {kind: column(cases, kind) for kind in CAPTURES}
    methods = dict.fromkeys(chain(*column(chain(*captures.values()), "errors")))
    heads = [f"{kind.title()}, {figure}" for kind in CAPTURES for figure in ("median", "worst")]
    errors = [[name, *chain(*(_median_and_worst(captures[kind], name) for kind in CAPTURES))] for name in methods]

    def by_capture(key: str) -> str:
        return ", ".join(f"{share_of([bool(each.get(key)) for each in captures[kind]])} {kind}" for kind in CAPTURES)

    times = [percentile(column(cases, "robot_time"), percent, unit="s") for percent in (50, 100)]
    tried = [case["passed_check_after"] and case["demo"] for case in cases if "demo" in case]
    others = [
        ["Cells that were refused", by_capture("refused")],
        ["Cells with every camera inside its 95% bound", by_capture("covered")],
        ["Robot time for each camera, at half of the speed limit", "{} median, {} worst".format(*times)],
        ["Cells that fail the check before calibration", share_of(column(cases, "failed_check_before"))],
        ["Cells that then pass it and succeed in the demo, of those tried", share_of(tried)],
    ]
    return f"{grid(['Camera error, mm / degrees', *heads], errors)}\n\n{grid(['Measure', 'Result'], others)}"


@table("calibration_bumps")
def calibration_bumps(result: Result) -> str:
    rows = [
        [size, *(share_of(column(bumps, key)) for key in ("noticed", "still", "named"))]
        for size, bumps in groups(chain(*column(result.cases, "bumps")), "size").items()
    ]
    alarms = f"False alarms in sound cells: {share_of(column(result.cases, 'false_alarm'))}."
    return f"{grid(['Bump', 'Noticed', 'Without moving', 'That camera alone is named'], rows)}\n\n{alarms}"
