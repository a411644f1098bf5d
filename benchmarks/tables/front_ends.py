"""What the ways to the arm cost: ROS, MCP, the planner loop and the operator's page."""

from benchmarks.results import Result
from benchmarks.tables import column, grid, groups, number, percentile, share_of, table, where

COMMANDS = {
    "ros": "ros --count 30",
    "planner_mcp": "planner_mcp --count 30",
    "planner_loop": "planner_loop --turns 300",
    "chores_blind": "blind_chores --folder $PLAYED_CHORES report",
    "oversight": "oversight",
}


def _median(seconds: list[float]) -> str:
    return percentile(seconds, 50, 1000, "ms")


@table("ros")
def ros_speed(result: Result) -> str:
    titles = {
        "note": "`note`",
        "observe": "`observe` with three cameras",
        "stop": "From `stop` to the interrupted move's result with its observation",
    }
    rows = [
        [titles[tool], len(cases[0]["seconds"]), *map(_median, column(cases, "seconds"))]
        for tool, cases in groups(where(result.cases, idle_percent=None), "tool").items()
    ]
    idle = f"A node with no client and no subscriber used {result.cases[0]['idle_percent']:.1f}% of a core."
    return f"{grid(['Median', 'Calls', 'Embedded', 'Over ROS'], rows)}\n\n{idle}"


@table("planner_mcp")
def mcp_cost(result: Result) -> str:
    rows = [
        [f"The list of {case['tools']} tools as JSON, `{case['presentation']}`", f"{case['characters']:,} characters"]
        for case in where(result.cases, tool=None)
    ]
    for case in where(result.cases, presentation=None):
        remote = f"{_median(case['remote'])} and {number(case['bytes'] / 1000, 'kB')} over stdio"
        rows.append(
            [f"`{case['tool']}`, median of {len(case['remote'])}", f"{remote}; {_median(case['direct'])} in Python"]
        )
    return grid(["Over MCP", "Result"], rows)


@table("planner_loop")
def loop_cost(result: Result) -> str:
    (case,) = result.cases
    sizes = case["characters"]
    turns = ", ".join(f"{sizes[turn - 1]:,} in turn {turn}" for turn in sorted({1, min(50, len(sizes)), len(sizes)}))
    rows = [
        ["Characters of context with `full`, tool descriptions included", f"{turns}; at most {max(sizes):,}"],
        ["Images in a turn", f"at most {case['pictures']}"],
        ["The loop's own time for a turn, median", _median(case["own_time"])],
    ]
    return grid(["In the planner loop", "Result"], rows)


@table("oversight")
def oversight(result: Result) -> str:
    titles = {
        "post": "From a stop over plain HTTP to the executor, with no page open",
        "click": "From a click on Stop to the executor, with all views streaming",
        "silence": "From a silent link to the page's warning",
    }
    rows = []
    for case in result.cases:
        if seconds := case.get("seconds"):
            spread = f"median {_median(seconds)}, worst {percentile(seconds, 100, 1000, 'ms')}"
            rows.append([f"{titles[case['what']]} ({len(seconds)} times)", spread])
    for case in where(result.cases, what="report"):
        size, report_size = (number(case[key] / 1e6, "MB") for key in ("size", "report_size"))
        verified, written, opened = (number(case[key], "s") for key in ("verify", "report", "opened"))
        rows.append([f"Verifying a record of {case['calls']:,} calls ({size})", verified])
        rows.append([f"Writing its report ({report_size}), and opening it", f"{written}, and {opened}"])
    return grid(["What is timed", "Result"], rows)


@table("chores_blind")
def chores_by_a_model(result: Result) -> str:
    costs = [percentile(column(result.cases, key), percent) for key in ("calls", "tokens") for percent in (50, 100)]
    failed = ", ".join(f"`{case.get('name') or case['chore']}`" for case in where(result.cases, success=False))
    heads = ["Chores done", "Calls, median", "At most", "Tokens of tool output, median", "At most", "Failed"]
    return grid(heads, [[share_of(column(result.cases, "success")), *costs, failed or "none"]])
