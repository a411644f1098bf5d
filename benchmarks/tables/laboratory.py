from benchmarks.results import Case, Result
from benchmarks.tables import column, grid, groups, number, share, table, where

COMMANDS = {
    "laboratory": "laboratory --workers 2",
    "laboratory_chosen": "laboratory --workers 2 --experiments optical_relay plate_index torsion_centroid lens_focal "
    "hooke_k rectifier_supply titration_basic titration_weak_acid",
    "laboratory_blind": "laboratory_blind --folder $PLAYED report",
    "laboratory_introductory": "laboratory --introductory --count 2",
    "laboratory_field": "laboratory --sensors field --count 1",
}
TIERS = ("T2", "T1", "T0")


def _solvers(result: Result) -> str:
    cases = result.cases
    fewest = min(groups(cases, "task").values(), key=lambda some: len(where(some, failure=None)) / len(some))
    figures = {
        "Succeeded": _succeeded(cases),
        "The weakest solver": _succeeded(fewest),
        "Worst error, of the tolerance": f"{max(column(where(cases, failure=None), 'error'), default=0):.0%}",
        "Most calls": max(column(cases, "calls"), default=""),
        "Longest episode: processor, wall": ", ".join(
            number(max(column(cases, key)), "s") for key in ("cpu_time", "wall_time")
        ),
        "Peak memory": number(max(column(cases, "peak")) / 1e9, "GB"),
    }
    parts = [grid(list(figures), [figures.values()])]
    if failed := [case for case in cases if case["failure"]]:
        rows = [[f"`{case['task']}`", case["seed"], case["failure"].split(". ")[0][:160]] for case in failed]
        parts.append(grid(["Failed", "Seed", "Why"], rows))
    return "\n\n".join(parts)


def _succeeded(cases: list[Case]) -> str:
    return share(len(where(cases, failure=None)), len(cases))


@table("laboratory")
def laboratory_solvers(result: Result) -> str:
    return _solvers(result)


@table("laboratory_chosen")
def laboratory_chosen(result: Result) -> str:
    return _solvers(result)


@table("laboratory_introductory")
def laboratory_introductory(result: Result) -> str:
    return _solvers(result)


@table("laboratory_field")
def laboratory_field(result: Result) -> str:
    return _solvers(result)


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
