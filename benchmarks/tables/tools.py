"""The tools' accuracy and reliability, apart from pick and place."""

import math
import re
from itertools import chain

from benchmarks.results import Result
from benchmarks.tables import (
    column,
    grid,
    groups,
    interval,
    number,
    paragraph,
    percentile,
    share,
    share_of,
    table,
    tally,
    where,
)

COMMANDS = {
    "accuracy": "accuracy --count 30",
    "scaling": "scaling --calls 1000",
    "chores": "chores --sensors field --trials push swing wipe insert place pour --count 100",
    "dose": "chores --sensors field --trials dose --count 100",
    "finding": "finding $YCB --match '?[!_]*' --sensors field --count 10",
    "finding_names": "finding $YCB --match '?[!_]*' --names --sensors field --count 10",
    "random_calls": "random_calls --actions 10000",
}

# Each trial's title, and the unit of its error.
CHORES = {
    "push": ("`push`", "mm"),
    "swing": ("`swing`", "degrees"),
    "wipe": ("`wipe`", "N"),
    "insert": ("`insert`, into a side", "mm"),
    "place": ("`place`, in a new pose", "degrees"),
    "pour": ("`pour`, everything", "beads astray"),
    "dose": ("`pour` with `mass`", "of the stated limit"),
}
WITHIN = 0.004  # metres


@table("accuracy")
def accuracy(result: Result) -> str:
    def row(title: str, errors: list[float], tried: int, held: str = "") -> list[object]:
        spread = [percentile(errors, percent, 1000, "mm") for percent in (50, 95, 100)]
        return [title, share(len(errors), tried), *spread, held]

    rows = []
    for sensors, cases in groups(result.cases, "sensors").items():
        marks = list(chain(*column(cases, "marks")))
        made = [(error, stated) for error, stated in marks if error is not None]
        held = share_of([error <= stated for error, stated in made])
        rows.append(row(f"`mark_point`, {sensors} sensors", [error for error, _ in made], len(marks), held))
    rows.append(row("`move_to`, at the true flange", column(result.cases, "offset"), len(result.cases)))
    turn = percentile(column(result.cases, "turn"), 100, math.degrees(1), "°")
    heads = ["Error", "Calls that said `ok`", "Median", "95th percentile", "Worst", "Within the stated `uncertainty`"]
    return f"{grid(heads, rows)}\n\nThe worst error of `move_to`'s orientation was {turn}."


@table("scaling")
def scaling(result: Result) -> str:
    spells = where(result.cases, objects=None)
    rows = [
        ["Time a call", *(percentile(spell["per_call"], 50, 1000, "ms") for spell in spells)],
        ["Resident memory", *(number(spell["memory"] / 1e6, "MB") for spell in spells)],
    ]
    rounds = [
        f"{percentile(case['rounds'], 50, unit='s')} with {case['objects']} objects"
        for case in where(result.cases, calls=None)
    ]
    heads = ["Calls", *(f"to {spell['calls']:,}" for spell in spells)]
    return f"{grid(heads, rows)}\n\nOne round takes {', and '.join(rounds)} on the table."


@table("chores")
def chores(result: Result) -> str:
    rows = []
    for trial, cases in groups(result.cases, "trial").items():
        (title, unit), done = CHORES[trial], where(cases, failure=None)
        rate = share(len(done), len(cases)), interval(len(done), len(cases))
        honest = tally(f"`{code}`" for code in column(where(cases, false_claim=False), "failure"))
        error = percentile(column(done, "error"), 95, unit=unit)
        rows.append([title, *rate, len(where(cases, false_claim=True)), error, honest])
    heads = ["Trial", "Succeeded", "Interval", "Untrue `ok`", "Error of the successes, 95th percentile"]
    return grid([*heads, "Other failures"], rows)


@table("dose")
def dose(result: Result) -> str:
    return chores(result)


def _cost_of_finding(result: Result, named: bool) -> str:
    labels = dict.fromkeys(label for times in column(result.cases, "times") for label in times)
    seconds = {label: list(chain(*(case["times"].get(label, []) for case in result.cases))) for label in labels}
    rows = [
        [label, percentile(values, 50, unit="s"), percentile(values, 100, unit="s")]
        for label, values in seconds.items()
        if ("by name" in label) == named
    ]
    memory = number(max(column(result.cases, "peak_memory")) / 1e9, "GB")
    rest = (
        f"The first `find` of a process, which loads what it needs, took {number(result.header['first_find'], 's')}. "
        f"Peak memory was {memory}, with the simulator and all {result.header['objects']} meshes in the same process."
    )
    return f"{grid(['Processor time', 'Median', 'Worst'], rows)}\n\n{paragraph(rest)}"


@table("finding")
def finding(result: Result) -> str:
    objects, shown = list(chain(*column(result.cases, "objects"))), result.header["shown"]
    rows = [
        [f"`find` with no words lists exactly {shown}", share_of([n == shown for n in column(result.cases, "listed")])]
    ]
    for title, key in (("centre", "centre"), ("every side", "side")):
        errors = column(objects, key)
        within = share(sum(error <= WITHIN for error in errors), len(objects))
        spread = f"median {percentile(errors, 50, 1000, 'mm')}, worst {percentile(errors, 100, 1000, 'mm')}"
        rows.append([f"`segment`: {title} within 4 mm", f"{within}; {spread}"])
    rows.append(["`segment` gave no object", len(where(objects, centre=None))])
    return f"{grid(['What', 'Result'], rows)}\n\n{_cost_of_finding(result, named=False)}"


@table("finding_names")
def finding_names(result: Result) -> str:
    objects = list(chain(*column(result.cases, "objects")))
    missed = tally(column(where(objects, first=False), "words"))
    rows = [
        ["`find` puts the named object first", f"{share_of(column(objects, 'first'))}; missed: {missed}"],
        ["An absent object's name matches nothing", share_of(column(result.cases, "absent_unmatched"))],
    ]
    return f"{grid(['What', 'Result'], rows)}\n\n{_cost_of_finding(result, named=True)}"


@table("random_calls")
def random_calls(result: Result) -> str:
    faults = [re.match(r"seed \d+, call \d+, (\w+): (.*)", line) for line in chain(*column(result.cases, "faults"))]
    faults = [{"tool": f"`{fault[1]}`", "kind": re.split(", | with ", fault[2])[0]} for fault in faults]
    promises = "an unchecked motion", "a held object is forgotten", "the robot is in the keep-out zone"
    kinds = dict.fromkeys([*promises, "an unreported contact", "a false ok"], ()) | groups(faults, "kind")
    rows = [
        [kind.capitalize(), len(found), tally(column(found, "tool")) * bool(found)] for kind, found in kinds.items()
    ]
    calls = sum(sum(codes.values()) for codes in column(result.cases, "codes"))
    return grid([f"Fault, in {calls:,} calls", "Times", "In"], rows)
