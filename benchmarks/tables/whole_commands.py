"""Whole commands: the demo, starting up, sweeps and promotion."""

from statistics import median

from benchmarks.results import Case, Result
from benchmarks.tables import column, grid, groups, interval, number, percentile, share_of, table, where

ARMS = "--robot ur5e ur3e ur10e panda"
COMMANDS = {
    "beside": "beside 'pick_and_place --count 8 --layouts alone clutter --sensors realistic' --count 10",
    "startup": "startup --count 3",
    "demo": f"demo {ARMS} --count 25",
    "demo_over_ros": f"demo {ARMS} --ros --count 5",
    "demo_from_a_file": "demo --robot $XARM6 --count 50",
    "sweep_speed": "evaluation --only speed --episodes 100",
    "promotion": "evaluation --only promotion",
}


@table("beside")
def beside(result: Result) -> str:
    def compared(cases: list[Case], key: str, scale: float, unit: str) -> list[str]:
        sides = [column(where(cases, commit=commit), key) for commit in result.header["commits"]]
        old, new = (median(side) if side else None for side in sides)
        return [f"{number(old * scale)}, {number(new * scale, unit)}", f"{new / old:.2f}"] if old and new else ["", ""]

    rows = [
        [f"`{what}`", *compared(cases, "cpu", 1, "s"), *compared(cases, "peak", 1e-6, "MB")]
        for what, cases in groups(result.cases, "what").items()
    ]
    first = result.header["commits"][0]
    return grid(["What", f"Processor time: {first}, now", "Share", f"Peak memory: {first}, now", "Share"], rows)


@table("startup")
def startup(result: Result) -> str:
    names = {"first demo": "The first `armbridge demo`", "later demo": "A later one"}
    rows = [
        [names.get(what, f"`{what}`"), *(percentile(column(cases, key), 50, unit="s") for key in ("wall", "cpu"))]
        for what, cases in groups(result.cases, "what").items()
    ]
    return grid(["Median", "On the wall", "Processor time"], rows)


@table("demo_from_a_file")
def demo_from_a_file(result: Result) -> str:
    return demo_on_each_arm(result)


@table("demo_from_a_file")
def demo_from_a_file_headline(result: Result) -> str:
    return share_of([not case["failure"] for case in result.cases])


@table("demo")
def demo_on_each_arm(result: Result) -> str:
    outcomes = {
        robot: [not case["failure"] for case in cases] for robot, cases in groups(result.cases, "robot").items()
    }
    rows = [[f"`{robot}`", share_of(each), interval(sum(each), len(each))] for robot, each in outcomes.items()]
    return grid(["`robot`", "Succeeded", "Interval"], rows)


@table("demo_over_ros")
def demo_over_ros(result: Result) -> str:
    return demo_on_each_arm(result)


@table("sweep_speed")
def sweep_speed(result: Result) -> str:
    rows = [
        [
            "Now" if case["commit"] == "HEAD" else case["commit"],
            case["workers"],
            share_of(case["passed"]),
            number(60 * len(case["passed"]) / case["wall"]),
            f"{before['wall'] / case['wall']:.2f}" if before else "",
            number(case["cpu"] / len(case["passed"]), "s"),
            case["differ"] if case["workers"] > 1 else "",
        ]
        for before, case in zip([None, *result.cases], result.cases, strict=False)
    ]
    heads = ["Commit", "Workers", "Passed", "Episodes a minute", "Times the row above", "Processor time of each"]
    return grid([*heads, "Results unlike one worker's"], rows)


@table("promotion")
def promotion(result: Result) -> str:
    rows = [
        [case["skill"], "promoted" if case["promoted"] else "refused", *list(case["findings"].items())[-1]]
        for case in result.cases
    ]
    return grid(["Skill", "Decision", "Last check", "Its finding"], rows)
