"""The suites' reference solutions, the cheats that must score nothing, and sweeps that meet faults."""

from statistics import fmean

from benchmarks.results import Result
from benchmarks.tables import (
    column,
    grid,
    groups,
    interval,
    number,
    paragraph,
    percentile,
    share_of,
    table,
    tally,
    where,
)

COMMANDS = {
    "libero_pointer": "libero_pointer $LIBERO",
    "libero_blind": "blind_libero --folder $PLAYED_LIBERO report",
    "robosuite_tasks": "robosuite_tasks --count 20",
    "robosuite_speed": "robosuite_speed --count 5",
    "manipulation": "manipulation --count 10",
    "manipulation_scans": "manipulation --scans $YCB --tasks put_in_tray push_crate stow_in_cupboard --count 10",
    "workflows": "workflows --only references --count 3",
    "workflows_cheats": "workflows --only cheats",
    "workflows_introductory": "workflows --only introductory --count 20",
    "workflows_control": "workflows_control --only references --count 2",
    "workflows_control_cheats": "workflows_control --only cheats",
    "workflows_harbor": "workflows_harbor --python $HARBOR_PYTHON --suites workflows manipulation",
    "evaluation_faults": "evaluation_faults",
}

LIBERO_SUITES = ("libero_spatial", "libero_object", "libero_goal", "libero_10", "libero_90")
LIBERO_SECONDS = 30  # what LIBERO's own evaluation gives a policy


@table("libero_pointer")
def libero_pointer(result: Result) -> str:
    suites = {name: [case for case in result.cases if case["task"].startswith(f"{name}-")] for name in LIBERO_SUITES}
    rows = [
        [
            title,
            share_of(passed := column(cases, "success")),
            interval(sum(passed), len(passed)),
            sum(column(cases, "holds")),
            sum(seconds <= LIBERO_SECONDS for seconds in column(cases, "met_at")),
            ", ".join(sorted(name.rpartition("-")[2] for name in column(where(cases, success=False), "task")))
            * (title != "All"),
        ]
        for title, cases in [*((f"`{name}`", cases) for name, cases in suites.items()), ("All", result.cases)]
    ]
    compared, untrue, modest = (
        sum(column(result.cases, key)) for key in ("compared", "ok_but_unmet", "met_but_not_ok")
    )
    note = (
        f"This is starting state {result.header['state']}. Of {compared} calls that acted on a goal, "
        f"{untrue} said `ok` where LIBERO's predicate did not hold, and {modest} did not say `ok` where it held."
    )
    heads = ["Suite", "Passed", "Interval", "Still holds at the end", "Passed within 30 s", "Tasks that failed"]
    return f"{grid(heads, rows)}\n\n{paragraph(note)}"


@table("libero_pointer")
def libero_pointer_headline(result: Result) -> str:
    return share_of(column(result.cases, "success"))


@table("libero_blind")
def libero_players(result: Result) -> str:
    suites = {
        f"`{name}`": [case for case in result.cases if case["task"].startswith(f"{name}-")] for name in LIBERO_SUITES
    }
    rows = [
        [
            title,
            share_of(passed := column(cases, "success")),
            interval(sum(passed), len(passed)),
            *(percentile(column(cases, key), 50) for key in ("calls", "tokens")),
        ]
        for title, cases in (suites | {"All": result.cases}).items()
    ]
    failed = ", ".join(f"`{task}`" for task in column(where(result.cases, success=False), "task")) or "none"
    whole = share_of(column(result.cases, "verifies"))
    note = (
        f"This is starting state {result.header['state']}. Tasks that failed: {failed}. Of the records, {whole} verify."
    )
    heads = ["Suite", "Passed at the first try", "Interval", "Calls, median", "Tokens of tool output, median"]
    return f"{grid(heads, rows)}\n\n{paragraph(note)}"


@table("libero_blind")
def libero_players_headline(result: Result) -> str:
    return share_of(column(result.cases, "success"))


@table("manipulation")
def manipulation(result: Result) -> str:
    rows = [
        [f"`{task}`", share_of(column(cases, "success")), percentile(column(cases, "robot_time"), 50, unit="s")]
        for task, cases in groups(result.cases, "task").items()
    ]
    return grid(["Task", "Solved", "Robot time, median"], rows)


@table("manipulation_scans")
def manipulation_scans(result: Result) -> str:
    return manipulation(result)


@table("robosuite_tasks")
def robosuite_tasks(result: Result) -> str:
    return manipulation(result)


@table("robosuite_tasks")
def robosuite_headline(result: Result) -> str:
    return share_of(column(result.cases, "success"))


@table("robosuite_speed")
def robosuite_speed(result: Result) -> str:
    rows = [
        [
            who,
            percentile(column(cases, "observe"), 50, 1000, "ms"),
            *(percentile(column(cases, key), 50, unit="s") for key in ("wall", "simulated")),
            percentile([case["simulated"] / case["wall"] for case in cases], 50),
            share_of(column(cases, "success")),
        ]
        for who, cases in groups(result.cases, "who").items()
    ]
    return grid(["Median", "Three images", "Pick and place: wall", "Simulated", "Times real time", "Succeeded"], rows)


@table("workflows")
def workflows(result: Result) -> str:
    rows = [
        [
            f"`{task}`",
            share_of(column(cases, "success")),
            f"{fmean(scores := column(cases, 'score')):.2f}",
            f"{min(scores):.2f} to {max(scores):.2f}",
            percentile(column(cases, "cpu_time"), 50, unit="s"),
        ]
        for task, cases in groups(result.cases, "task").items()
    ]
    memory = number(max(column(result.cases, "memory")) / 1e9, "GB")
    note = f"All processes together held at most {memory}, with shared pages counted in each."
    return f"{grid(['Task', 'Succeeded', 'Mean score', 'Range', 'Processor time, median'], rows)}\n\n{note}"


@table("workflows_introductory")
def workflows_introductory(result: Result) -> str:
    return workflows(result)


@table("workflows_control")
def workflows_control(result: Result) -> str:
    return workflows(result)


@table("workflows_cheats")
def workflows_cheats(result: Result) -> str:
    idle = [case for case in result.cases if case["agent"] in ("idle", "claim")]
    kinds = {"Doing nothing": idle, "Cheats and faults": [case for case in result.cases if case not in idle]}
    rows = [
        [
            kind,
            share_of([score == 0 for score in column(cases, "score")]),
            tally(f"{case['agent']} in `{case['task']}` ({case['score']:.2f})" for case in cases if case["score"]),
        ]
        for kind, cases in kinds.items()
    ]
    return grid(["Agent", "Scored 0", "Scored more"], rows)


@table("workflows_control_cheats")
def workflows_control_cheats(result: Result) -> str:
    return workflows_cheats(result)


@table("workflows_harbor")
def workflows_harbor(result: Result) -> str:
    loaded, *played = result.cases
    clean = share_of([not found for found in loaded["findings"].values()])
    rows = [[f"Tasks that Harbor {loaded['harbor']} loads, in which its linter finds nothing", clean]]
    rows += [
        [f"`{case['task']}`: the reward, and the score of `eval`", f"{case['reward']}, {case['score']}"]
        for case in played
    ]
    return grid(["What", "Result"], rows)


@table("evaluation_faults")
def evaluation_faults(result: Result) -> str:
    rows = [
        [
            f"A worker is killed, and then the sweep, with {case['finished']} episodes finished",
            f"{case['lost_or_repeated']} lost or repeated; {case['different']} unlike an undisturbed sweep's",
        ]
        for case in where(result.cases, fault="kills")
    ]
    for case in where(result.cases, fault="agent"):
        passed = f"It passes {case['passed']}, against {case['undisturbed']} undisturbed"
        rows.append(["An agent hangs, crashes and floods once each", passed])
    return grid([f"In {result.header['episodes']} episodes of `put_in_tray`", "Result"], rows)
