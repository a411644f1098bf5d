from benchmarks.results import Case, Result
from benchmarks.tables import column, grid, groups, interval, percentile, share, table, tally, where

COMMANDS = {"pick_and_place": "pick_and_place --sensors field --layouts alone clutter shelf --count 96"}

HEADS = ["Scene", "Succeeded", "Interval", "False claims", "Place error, 95th percentile", "Robot time", "Failures"]
SCENES = {"alone": "Alone", "clutter": "In clutter", "shelf": "Under a shelf"}


def row(title: str, cases: list[Case]) -> list[object]:
    done = where(cases, failure=None)
    return [
        title,
        share(len(done), len(cases)),
        interval(len(done), len(cases)),
        len(where(cases, false_claim=True)),
        percentile(column(done, "error"), 95, 1000, "mm"),
        percentile(column(done, "robot_time"), 50, unit="s"),
        tally(f"`{failure}`" for failure in column(cases, "failure")),
    ]


@table("pick_and_place")
def generated_objects(result: Result) -> str:
    return grid(HEADS, [row(SCENES.get(name, name), cases) for name, cases in groups(result.cases, "layout").items()])
