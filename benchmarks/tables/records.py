"""Replay, and the report's first failure."""

from benchmarks.results import Result
from benchmarks.tables import column, grid, groups, interval, percentile, share_of, table, tally, where

COMMANDS = {"replay": "replay --count 20", "blame": "blame --count 100"}


@table("replay")
def replay(result: Result) -> str:
    def medians(*keys: str) -> str:
        return "; ".join(percentile(column(result.cases, key), 50, unit="s") for key in keys)

    def sizes(key: str) -> str:
        by_sensors = sorted(groups(result.cases, "sensors").items())
        return ", ".join(f"{percentile(column(cases, key), 50, 1e-6, 'MB')} {name}" for name, cases in by_sensors)

    rows = [
        ["Records that replay exactly", share_of(column(result.cases, "exact"))],
        ["Those with a stop in mid-motion", share_of(column(where(result.cases, stopped=True), "exact"))],
        ["The run itself; its replay", medians("run", "replay")],
        ["Verify; report; MCAP", medians("verify", "report", "mcap")],
        ["Size of the blobs, by sensors", sizes("blobs_size")],
        ["Size of the report", sizes("report_size")],
    ]
    return grid(["What", "Result"], rows)


@table("blame")
def blame(result: Result) -> str:
    right = column(result.cases, "right")
    row = share_of(right), interval(sum(right), len(right)), tally(column(where(result.cases, right=False), "cause"))
    return grid(["The right call and stage", "Interval", "Causes that were blamed wrongly"], [row])
