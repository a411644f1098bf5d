"""Fusing depth, planning in fused scenes, and MotionBenchMaker."""

import numpy as np

from benchmarks.results import Case, Result
from benchmarks.tables import column, grid, groups, number, paragraph, percentile, share, table, where

COMMANDS = {"fusion": "fusion", "planning": "planning --count 20", "motion_bench_maker": "motion_bench_maker $VAMP"}
DEVELOPED_ON = 10  # the first problems of each of MotionBenchMaker's scenes


def _sums(cases: list[Case], *keys: str) -> list[float]:
    return [sum(case.get(key) or 0 for key in keys) for case in cases]


def _times(values: list[float]) -> list[str]:
    return [percentile(values, percent, 1000, "ms") for percent in (50, 95)]


def _ratio(ours: list[float], theirs: list[float]) -> str:
    return f"{np.median(ours) / np.median(theirs):.2f}" if ours and theirs else ""


@table("fusion")
def fusing(result: Result) -> str:
    parts, rows = ("checking", "fusing", "obstacles"), []
    for sensors, some in groups(result.cases, "sensors").items():
        for scene, cases in groups(some, "scene").items():
            now, before = _sums(cases, *parts), column(cases, "first_release")
            times = [
                percentile(values, 50, 1000, "ms") for values in (*(column(cases, part) for part in parts), now, before)
            ]
            rows.append([f"`{sensors}`", scene, *times, _ratio(now, before), f"{sum(now) / sum(before):.2f}"])
    heads = [
        "Sensors",
        "Scene",
        "Checking the cameras",
        "Fusing",
        "Obstacles",
        "All",
        "f37d31d",
        "Ratio",
        "Ratio of means",
    ]
    return grid(heads, rows)


@table("planning")
def planning(result: Result) -> str:
    arrived, both = (
        where(result.cases, status="ok"),
        [case for case in result.cases if case.get("ours") and case.get("ompl")],
    )
    solvable, touched = where(result.cases, solvable=True), where(result.cases, touched=True)
    rows = [
        [
            label,
            *_times(column(both, name)),
            *_times(_sums(both, name, "fusing")),
            *(
                percentile(column(both, f"{name}_{key}"), 50, 1, unit)
                for key, unit in (("length", "rad"), ("duration", "s"))
            ),
            number(float(np.mean(column(both, f"{name}_duration") or [0])), "s"),
        ]
        for label, name in (("The bridge", "ours"), ("RRT-Connect", "ompl"))
    ]
    heads = ["", "Planning", "95th percentile", "With fusion", "95th percentile", "Path", "Motion", "Motion, mean"]
    error = percentile(column(arrived, "position_error"), 100, 1000, "mm")
    ours, theirs = (column(result.cases, name) for name in ("ours", "ompl"))
    alone = _ratio(column(both, "ours"), column(both, "ompl"))
    fused = _ratio(_sums(both, "ours", "fusing"), _sums(both, "ompl", "fusing"))
    fusion, search = (_times(column(both, name))[0] for name in ("fusing", "ompl_search"))
    summary = (
        f"The table is of the {len(both)} moves that both solved; the bridge solved {len(ours)} and OMPL "
        f"{len(theirs)}. The bridge takes {alone} of OMPL's time to plan, and {fused} with fusion, which takes "
        f"{fusion} for either. RRT-Connect's search alone takes {search}. `move_to` arrived in "
        f"{share(len(arrived), len(solvable))} moves that can be made, within {error}, and touched something in "
        f"{len(touched)}."
    )
    return f"{grid(heads, rows)}\n\n{paragraph(summary)}"


@table("motion_bench_maker")
def motion_bench_maker(result: Result) -> str:
    valid = where(result.cases, valid=True)
    fresh = [case for case in valid if case["number"] > DEVELOPED_ON]
    sets = {f"`{scene}`": cases for scene, cases in groups(fresh, "scene").items()}
    sets |= {"**All of those**": fresh, "Developed on": [case for case in valid if case["number"] <= DEVELOPED_ON]}
    rows = []
    for name, cases in sets.items():
        both, ours = where(cases, ours_clear=True, ompl_clear=True), column(cases, "ours_waypoints")
        theirs = _sums(cases, "ompl_search", "ompl_simplify")
        solved = [len(where(cases, **{f"{planner}_clear": True})) for planner in ("ours", "ompl")]
        lengths = [percentile(column(both, f"{planner}_length"), 50, 1, "rad") for planner in ("ours", "ompl")]
        rows.append([name, len(cases), *solved, _times(ours)[0], _times(theirs)[0], _ratio(ours, theirs), *lengths])
    heads = ["Problems", "Valid", "Solved", "by OMPL", "Time", "OMPL's", "Ratio", "Path", "OMPL's"]
    return grid(heads, rows) + (f"\n\n{_beside_ompl(fresh)}" if fresh else "")


@table("motion_bench_maker")
def motion_bench_maker_headline(result: Result) -> str:
    fresh = [case for case in where(result.cases, valid=True) if case["number"] > DEVELOPED_ON]
    ours, theirs = (len(where(fresh, **{f"{planner}_clear": True})) for planner in ("ours", "ompl"))
    return f"{ours} of {len(fresh)}; OMPL's RRT-Connect solves {theirs}"


def _beside_ompl(cases: list[Case]) -> str:
    ours, both = column(cases, "ours_time"), where(cases, ours_clear=True, ompl_clear=True)
    waypoints, search = column(cases, "ours_waypoints"), column(cases, "ompl_search")
    stages = {
        "A first path": ([], search),
        "Shortened waypoints": (waypoints, _sums(cases, "ompl_search", "ompl_simplify")),
        "A rounded, dense and checked path": (ours, _sums(cases, "ompl_search", "ompl_simplify", "ompl_round")),
    }
    rows = [[name, *_times(own), *_times(theirs), _ratio(own, theirs)] for name, (own, theirs) in stages.items()]
    heads = ["Not developed on: time to", "The bridge", "95th percentile", "OMPL", "95th percentile", "Ratio"]
    answered = [case for case in cases if case.get("ompl_checks")]
    checking = [case["ompl_checks"] / (case["ompl_search"] + case["ompl_simplify"]) for case in answered]
    shorter = sum(case["ours_length"] <= case["ompl_length"] for case in both)
    motions = [percentile(column(both, f"{name}_duration"), 50, 1, "s") for name in ("ours", "ompl")]
    wrong = [len(where(cases, **{f"{name}_clear": False})) for name in ("ours", "ompl")]
    summary = (
        f"The collision checks alone take {percentile(checking, 50, 100, '%')} of OMPL's search and simplifier, so "
        f"its Python bindings cost it at most the rest. The bridge's path is no longer than OMPL's in "
        f"{share(shorter, len(both))} problems, and its motion takes {motions[0]} against {motions[1]}. MuJoCo found "
        f"{wrong[0]} of the bridge's paths in contact and {wrong[1]} of OMPL's; such a path counts as not solved. "
        f"In {len(where(cases, tight=True))} problems the goal leaves less than the 1 mm that the tools ask for, so "
        "they would refuse it."
    )
    return f"{grid(heads, rows)}\n\n{paragraph(summary)}"
