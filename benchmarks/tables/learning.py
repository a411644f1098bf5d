from collections import Counter

import numpy as np

from benchmarks.results import Result
from benchmarks.tables import column, grid, groups, interval, number, paragraph, percentile, share, table, tally, where

# $BLOCK_POLICY is the address at which `armbridge policy` serves the checkpoint of examples/learning.
COMMANDS = {
    "learning_export": "learning --count 12",
    "learning_memory": "learning_memory --count 100",
    "learning_streams": "learning_streams --count 100",
    "learning_policy": "learning_policy $BLOCK_POLICY --count 50",
    "learning_virtual": "learning_virtual $BLOCK_POLICY --count 5",
}
SEEN_WITHIN = 0.01  # metres between a contact and the nearest point that the cameras had seen
STEP_LIMIT = 0.005  # seconds


@table("learning_export")
def export_speed_and_fidelity(result: Result) -> str:
    cases = result.cases
    totals = [number(sum(column(cases, key)), "s") for key in ("seconds", "cpu_time", "wall_time")]
    errors = [percentile(column(cases, "error"), percent, 1000, "mm") for percent in (50, 100)]
    heads = ["Motion", "Processor time", "Wall time", "Streamed again, task done", "Off the path, median", "Worst"]
    return grid(heads, [[*totals, share(len(where(cases, done=True)), len(cases)), *errors]])


@table("learning_memory")
def export_memory(result: Result) -> str:
    last = max(column(result.cases, "episodes"))
    counts = sorted({min(10, last), last // 2, last})
    rows = [
        [
            work.capitalize(),
            *("".join(f"{size:,} MB" for size in column(where(cases, episodes=n), "megabytes")) for n in counts),
        ]
        for work, cases in groups(result.cases, "work").items()
    ]
    return grid(["Resident memory after", *(f"{count} episodes" for count in counts)], rows)


@table("learning_streams")
def random_streams(result: Result) -> str:
    endings, times = (sum(map(Counter, column(result.cases, key)), Counter()) for key in ("endings", "step_times"))
    touches = [touch["from_seen"] for case in result.cases for touch in case["touches"]]
    struck = sum(gap < SEEN_WITHIN for gap in touches)
    steps = np.array([int(bins) for bins in times.elements()]) * result.header["bin"]
    median, most, worst = (percentile(steps.tolist(), percent, 1000, "ms") for percent in (50, 99, 100))
    return paragraph(
        f"Of {endings.total():,} streams, {struck} struck a surface that the cameras had seen, "
        f"and {len(touches) - struck} one that they had not. "
        f"They ended as {tally(f'`{code}`' for code in endings.elements())}. The bridge's processor "
        f"time for a step had a median of {median} and a 99th percentile of {most}. Of {len(steps):,} steps, "
        f"{np.sum(steps > STEP_LIMIT + 1e-9):,} took over 5 ms, and the worst {worst}."
    )


@table("learning_policy")
def learned_policy(result: Result) -> str:
    rows = []
    for sees, cases in groups(result.cases, "sees").items():
        lifted, failed = len(where(cases, success=True)), where(cases, success=False)
        endings = tally(f"`{code}`" for code in column(failed, "code"))
        shown = "Its camera" if sees else "A still of another scene"
        rows.append([shown, share(lifted, len(cases)), interval(lifted, len(cases)), endings])
    return grid(["The policy is shown", "Lifted", "Interval", "Failed calls ended as"], rows)


@table("learning_virtual")
def policies_in_real_time(result: Result) -> str:
    played, rows = [case for case in result.cases if "policy" in case], []
    for policy, rate, frames in dict.fromkeys((case["policy"], case["rate"], case["frames"]) for case in played):
        cases = where(played, policy=policy, rate=rate, frames=frames)
        seconds, judged = sum(column(cases, "seconds")), column(cases, "success")
        pace = number(sum(column(cases, "steps")) / seconds, "Hz") if seconds else ""
        title = f"{policy.capitalize()} at {rate} Hz{', filmed' * bool(frames)}"
        endings = tally(f"`{code}`" for code in column(cases, "code"))
        rows.append([title, pace, sum(column(cases, "late")), endings, share(sum(judged), len(judged)) * bool(judged)])
    filmed = [
        f"Asked for {case['asked']} frames a second from three cameras, the record kept "
        f"{number(len(case['gaps']) / (sum(case['gaps']) or 1))}, with a longest gap of "
        f"{number(max(case['gaps'], default=0), 's')}. The export {'refused' if case['problem'] else 'took'} it."
        for case in result.cases
        if "gaps" in case
    ]
    heads = ["Policy", "Played at", "Late chunks", "Calls ended as", "Lifted"]
    return "\n\n".join([grid(heads, rows), *map(paragraph, filmed)])
