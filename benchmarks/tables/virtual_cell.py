"""The robot backend against the virtual cell."""

from benchmarks.results import Result
from benchmarks.tables import column, grid, groups, number, paragraph, percentile, share, share_of, table, tally, where

COMMANDS = {
    "robot_demo": "robot_demo --robot ur3e ur5e ur10e --compare --link-timeout 3 --count 20",
    "robot_faults": "robot_faults",
    "robot_timing": "robot_timing",
}


@table("robot_demo")
def robot_demo(result: Result) -> str:
    rows = [
        [
            f"`{robot}`",
            share_of(column(cases, "success")),
            share_of(column(cases, "like_simulation")),
            tally(column(where(cases, success=False), "detail")),
        ]
        for robot, cases in groups(result.cases, "robot").items()
    ]
    return grid(["Arm", "Succeeded", "With the simulation's chain of tools and evidence", "Failures"], rows)


@table("robot_faults")
def robot_faults(result: Result) -> str:
    titles = {
        "idle": "When idle",
        "moving": "In mid-move",
        "gripping": "In mid-grasp",
        "afterwards": "The demo, afterwards",
    }
    rows = [
        [
            titles[moment],
            share(len(where(cases, failure=None)), len(cases)),
            percentile(column(cases, "delay"), 100, unit="s"),
            tally(f"`{case.get('fault', 'demo')}`" for case in cases if "failure" in case),
        ]
        for moment, cases in groups(result.cases, "moment").items()
    ]
    return grid(["Moment", "Passed", "Slowest answer", "Failed"], rows)


@table("robot_timing")
def robot_timing(result: Result) -> str:
    loads, stalls = where(result.cases, stall=None), where(result.cases, load=None)

    def median_and_worst(key: str) -> list[str]:
        return [f"{percentile(case[key], 50, 1000)}, {percentile(case[key], 100, 1000, 'ms')}" for case in loads]

    intervals = [", ".join(number(1000 * each) for each in case["intervals"]) + " ms" for case in loads]
    rows = [
        [f"`stop` to braking, {len(loads[0]['braking'])} stops: median, worst", *median_and_worst("braking")],
        ["`stop` to rest: median, worst", *median_and_worst("resting")],
        ["Between servo targets (2 ms): median, 99th percentile, worst", *intervals],
        ["Control cycles with no new target", *(f"{case['missed']:.2%}" for case in loads)],
    ]
    frozen = ", ".join(f"{1000 * seconds:g}" for seconds in column(stalls, "stall"))
    step = percentile(column(stalls, "step"), 100)
    note = (
        f"After the servo process was frozen in mid-move for {frozen} ms, the largest step was {step} cycles' travel."
    )
    return grid(["", *column(loads, "load")], rows) + f"\n\n{paragraph(note)}" * bool(stalls)
