from benchmarks.results import Case, Result
from benchmarks.tables import column, grid, groups, interval, paragraph, percentile, share, table, tally, where

COMMANDS = {
    "scanned": "scanned $YCB --sensors field --count 200",
    "scanned_heaps": "scanned $YCB --heaps --sensors field --count 8",
    "pick_and_place": "pick_and_place --sensors field --layouts alone clutter shelf --count 96",
    "soft": "soft --sensors field --count 100",
}

HEADS = ["Scene", "Succeeded", "Interval", "False claims", "Place error, 95th percentile"]
SCENES = {"alone": "Alone", "clutter": "In clutter", "shelf": "Under a shelf"}


def _row(title: str, cases: list[Case]) -> list[object]:
    done = where(cases, failure=None)
    rate = share(len(done), len(cases)), interval(len(done), len(cases))
    return [title, *rate, len(where(cases, false_claim=True)), percentile(column(done, "error"), 95, 1000, "mm")]


def _failures(cases: list[Case]) -> str:
    return tally(f"`{failure}`" for failure in column(cases, "failure"))


def _false_claims(count: int) -> str:
    return f"{count or 'no'} false claim{'s' * (count > 1)} of success"


def _total(result: Result, key: str) -> int:
    return sum(column(result.cases, key))


@table("scanned")
def scanned_alone(result: Result) -> str:
    left_out = ", ".join(f"`{name}`" for name in result.header["left_out"]) or "none"
    counted = paragraph(f"{result.header['objects']} objects count. Left out: {left_out}.")
    failed = sorted(groups(result.cases, "failure").items(), key=lambda entry: -len(entry[1]))
    causes = [[f"`{cause}`", len(cases), tally(column(cases, "object"))] for cause, cases in failed if cause]
    parts = grid(HEADS, [_row("Alone", result.cases)]), grid(["Failure", "Times", "Objects"], causes), counted
    return "\n\n".join(parts)


@table("scanned")
def scanned_alone_headline(result: Result) -> str:
    done, untrue = where(result.cases, failure=None), where(result.cases, false_claim=True)
    return f"{share(len(done), len(result.cases))}, with {_false_claims(len(untrue))}"


@table("scanned_heaps")
def scanned_heaps(result: Result) -> str:
    cleared = share(_total(result, "cleared"), _total(result, "objects"))
    held = share(_total(result, "held"), _total(result, "grasps"))
    row = [len(result.cases), cleared, held, _total(result, "false_claims")]
    causes = [cause for notes in column(result.cases, "notes") for cause, *_ in notes]
    tries = tally(f"`{cause}`" for cause in causes if not cause.startswith("left: "))
    left = tally(f"`{cause.removeprefix('left: ')}`" for cause in causes if cause.startswith("left: "))
    why = paragraph(f"Tries that failed, by their last call: {tries}. Objects that were not cleared: {left}.")
    return grid(["Heaps of six to ten", "Objects cleared", "Grasps that held", "False claims"], [row]) + f"\n\n{why}"


@table("scanned_heaps")
def scanned_heaps_headline(result: Result) -> str:
    cleared = share(_total(result, "cleared"), _total(result, "objects"))
    return f"{cleared}, with {_false_claims(_total(result, 'false_claims'))}"


@table("pick_and_place")
def generated_objects(result: Result) -> str:
    def row(layout: str, cases: list[Case]) -> list[object]:
        robot_time = percentile(column(where(cases, failure=None), "robot_time"), 50, unit="s")
        return [*_row(SCENES.get(layout, layout), cases), robot_time, _failures(cases)]

    return grid([*HEADS, "Robot time", "Failures"], [row(*each) for each in groups(result.cases, "layout").items()])


@table("soft")
def soft_blocks(result: Result) -> str:
    return grid([*HEADS, "Failures"], [[*_row("Soft blocks", result.cases), _failures(result.cases)]])
