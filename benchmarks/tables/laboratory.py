from benchmarks.results import Case, Result
from benchmarks.tables import column, grid, groups, number, share, table, where

COMMANDS = {
    "laboratory": "laboratory --workers 2",
    "laboratory_chosen": "laboratory --workers 2 --experiments optical_relay plate_index torsion_centroid lens_focal "
    "hooke_k rectifier_supply titration_basic titration_weak_acid",
    "laboratory_torsion_centroid": "laboratory --experiments torsion_centroid",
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


@table("laboratory", "laboratory_chosen", "laboratory_torsion_centroid")
def laboratory_solvers(*runs: Result) -> str:
    titles = ("The thirty", "Eight of them, at a later commit", "`torsion_centroid`, at the latest")
    latest = {task: some for run in runs for task, some in groups(run.cases, "task").items()}
    sound = sum(len(where(some, failure=None)) >= 0.9 * len(some) for some in latest.values())
    verdict = f"In their latest runs, {sound} of the {len(latest)} solvers succeeded at least 9 times in 10."
    return f"{grid(HEADS, map(_row, titles, runs))}\n\n{verdict}"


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
