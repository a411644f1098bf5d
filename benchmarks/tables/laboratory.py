from benchmarks.results import Case, Result
from benchmarks.tables import column, grid, groups, number, share, table, where

COMMANDS = {
    "laboratory": "laboratory --workers 2",
    "laboratory_blind": "laboratory_blind --folder $PLAYED report",
    "laboratory_introductory": "laboratory --introductory --count 2",
    "laboratory_field": "laboratory --sensors field --count 1",
}
TIERS = ("T2", "T1", "T0")


HEADS = ["Solvers", "Succeeded", "Under 9 in 10", "Most calls", "Longest: processor, wall", "Peak memory"]


def _row(title: str, result: Result) -> list[object]:
    cases = result.cases
    weak = [
        f"`{task}`" + f" {len(where(some, failure=None))}" * (len(some) > 1)
        for task, some in groups(cases, "task").items()
        if len(where(some, failure=None)) < 0.9 * len(some)
    ]
    longest = ", ".join(number(max(column(cases, key)), "s") for key in ("cpu_time", "wall_time"))
    calls, peak = max(column(cases, "calls"), default=""), number(max(column(cases, "peak")) / 1e9, "GB")
    return [title, _succeeded(cases), ", ".join(weak) or "none", calls, longest, peak]


def _succeeded(cases: list[Case]) -> str:
    return share(len(where(cases, failure=None)), len(cases))


@table("laboratory")
def laboratory_solvers(result: Result) -> str:
    return grid(HEADS, [_row("The thirty", result)])


@table("laboratory_introductory", "laboratory_field")
def laboratory_others(introductory: Result, field: Result) -> str:
    return grid(HEADS, [_row("The introductory ten", introductory), _row("The thirty with `field` sensors", field)])


@table("laboratory_blind")
def laboratory_players(result: Result) -> str:
    def outcome(cases: list[Case]) -> str:
        return "; again: ".join(f"{case['failure'] or 'success'}, {case['calls']} calls" for case in cases)

    rows = [
        [f"`{task}`", cases[0]["level"], *(outcome(where(cases, tier=tier)) for tier in TIERS)]
        for task, cases in groups(result.cases, "task").items()
    ]
    totals = [f"**{_succeeded(where(result.cases, tier=tier, again=None))}**" for tier in TIERS]
    return grid(["Experiment", "Level", *TIERS], [*rows, ["At the first try", "", *totals]])


@table("laboratory_blind")
def laboratory_players_in_all(result: Result) -> str:
    return ", ".join(f"{_succeeded(where(result.cases, tier=tier, again=None))} at {tier}" for tier in TIERS)
